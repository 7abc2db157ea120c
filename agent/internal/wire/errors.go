package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

// Providers agree on no error codes, so their words decide what can be done.
var (
	quotaPhrases = []string{"insufficient_quota", "exceeded_current_quota", "insufficient balance", "余额不足"}

	overflowPhrases = []string{
		"context_length", "context length", "context_window", "context window", "context size",
		"prompt is too long",                         // Anthropic
		"input is too long", "too many input tokens", // Bedrock
		"input token count",                 // Gemini
		"prompt token count",                // GitHub Copilot
		"reduce the length of the messages", // Groq
		"exceeded model token limit",        // Kimi
		"range of input length",             // Qwen
		"maximum prompt length",             // xAI

		"prompt too long", "prompt exceeds max length", "more than max tokens allowed", "prompt 超长", // z.ai
	}

	noToolsPhrases = []string{
		"does not support tools",                                   // Ollama
		"does not support function calling",                        // DeepSeek
		"no endpoints found that support tool use",                 // OpenRouter
		"tool choice requires --enable-auto-tool-choice",           // vLLM
		"tools param requires --jinja", "unsupported param: tools", // llama.cpp, with status 500
	}

	// llama.cpp refuses an image with status 500, which is otherwise worth a retry.
	noImagesPhrase = "image input is not supported"

	// The service could not parse or validate a call that the model wrote. Another try may well be right.
	badCallPhrases = []string{"tool_use_failed", "malformed_function_call"}

	// These mark a passing fault inside a stream, where there is no status to go by.
	transientPhrases = []string{"overloaded", "rate_limit", "server_error", "api_error", "timeout", "unavailable"}
)

// Dropped is the failure of a stream that broke, or ended before its finish
// marker. Cause may be nil.
func Dropped(cause error) error {
	message := "the model's reply broke off"
	if cause != nil {
		message += ": " + cause.Error()
	}
	return &agent.ModelError{Message: message, Remedy: agent.Retry}
}

// Failure reads an error that came with an HTTP status, or inside a stream with status 200.
func Failure(status int, body []byte) *agent.ModelError {
	r := readReport(body)
	if code, err := strconv.Atoi(string(r.Code)); err == nil && status == http.StatusOK {
		status = code
	}

	message := cmp.Or(r.Message, string(body))
	if upstream := r.upstream(); upstream != "" {
		message += ": " + upstream
	}
	message = strings.Join(strings.Fields(message), " ")

	// The body has the codes, and the message has the words without their JSON escapes.
	words := strings.ToLower(message + " " + string(body))
	return &agent.ModelError{Message: fmt.Sprintf("%.500s", message), Remedy: remedyFor(status, words)}
}

func remedyFor(status int, words string) agent.Remedy {
	switch {
	case containsAny(words, quotaPhrases...), containsAny(words, noImagesPhrase):
		return agent.GiveUp
	case containsAny(words, noToolsPhrases...):
		return agent.OfferNoTools
	case status == http.StatusTooManyRequests, containsAny(words, badCallPhrases...):
		return agent.Retry
	case status == http.StatusRequestEntityTooLarge, containsAny(words, overflowPhrases...):
		return agent.Shorten
	case status == http.StatusBadRequest && refusesReasoning(words):
		return agent.DropReasoning
	case status == http.StatusRequestTimeout, status >= 500 && status != http.StatusNotImplemented:
		return agent.Retry
	case status == http.StatusOK && containsAny(words, transientPhrases...):
		return agent.Retry
	}
	return agent.GiveUp
}

func refusesReasoning(words string) bool {
	if strings.Contains(words, "invalid_encrypted_content") {
		return true
	}
	return strings.Contains(words, "thinking") && containsAny(words, "signature", "modified", "prefix")
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// A report is any provider's error: flat, or under "error" as an object or a string.
type report struct {
	Error    json.RawMessage
	Message  string
	Code     json.RawMessage
	Metadata struct{ Raw any }
}

func readReport(body []byte) report {
	body = bytes.Trim(body, "[] \r\n") // Gemini sends a list of one
	var r report
	_ = json.Unmarshal(body, &r) // what is not understood is shown as it came
	if r.Error == nil {
		return r
	}
	if err := json.Unmarshal(r.Error, &r.Message); err != nil {
		return readReport(r.Error)
	}
	return r
}

// upstream returns what the provider behind OpenRouter said. OpenRouter's own
// message is then only "Provider returned error".
func (r report) upstream() string {
	if r.Metadata.Raw == nil {
		return ""
	}
	raw := exactjson.Text(r.Metadata.Raw)
	return cmp.Or(readReport([]byte(raw)).Message, raw)
}

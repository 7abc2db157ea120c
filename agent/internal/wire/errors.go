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

// Filtered is the failure of a reply that the provider withheld.
func Filtered() error {
	return &agent.ModelError{Message: "the provider's content filter stopped the reply"}
}

// A report is any provider's error: flat, or under "error" as an object or a string.
type report struct {
	Error   json.RawMessage
	Message string
	Code    json.RawMessage
}

func readReport(body []byte) (r report) {
	body = bytes.Trim(body, "[] \r\n") // Gemini sends a list of one
	_ = json.Unmarshal(body, &r)       // what is not understood is shown as it came
	if json.Unmarshal(r.Error, &r.Message) != nil && r.Error != nil {
		return readReport(r.Error)
	}
	return r
}

// holdsError reports whether body is a provider's error.
func holdsError(body []byte) bool { return readReport(body).Message != "" }

// Failure reads an error that came with an HTTP status, or inside a stream with
// status 200. Providers agree on no codes, so their words decide too.
func Failure(status int, body []byte) *agent.ModelError {
	r := readReport(body)
	if code, err := strconv.Atoi(string(r.Code)); err == nil && status == http.StatusOK {
		status = code
	}
	text := strings.ToLower(string(body))
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
	}
	failure := &agent.ModelError{Message: fmt.Sprintf("%.500s", strings.Join(strings.Fields(cmp.Or(r.Message, string(body))), " "))}
	switch {
	case says("insufficient_quota", "exceeded_current_quota", "insufficient balance", "余额不足"):
	case status == http.StatusTooManyRequests:
		failure.Remedy = agent.Retry
	case status == http.StatusRequestEntityTooLarge, says("context_length", "context length", "context window", "context size", "prompt is too long",
		"exceeded model token limit", "range of input length", "input token count", "prompt exceeds max length"):
		failure.Remedy = agent.Shorten
	case status == http.StatusBadRequest && (says("thinking") && says("signature", "modified", "prefix") || says("invalid_encrypted_content")):
		failure.Remedy = agent.DropReasoning
	case status == http.StatusRequestTimeout, status >= 500 && status != http.StatusNotImplemented,
		status == http.StatusOK && says("overloaded", "rate_limit", "server_error", "api_error", "timeout", "unavailable"):
		failure.Remedy = agent.Retry
	}
	return failure
}

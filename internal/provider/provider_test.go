package provider_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/provider"
)

// A setup is what a user has given. Choosing connects to nothing.
type setup struct {
	model, baseURL string
	config         provider.Config
	vars           string // NAME=value, separated by spaces
}

func (s setup) choose() (provider.Choice, error) {
	vars := map[string]string{}
	for pair := range strings.FieldsSeq(s.vars) {
		name, value, _ := strings.Cut(pair, "=")
		vars[name] = value
	}
	return provider.Choose(s.model, s.baseURL, s.config, func(name string) string { return vars[name] })
}

const allKeys = "OPENAI_API_KEY=o ANTHROPIC_API_KEY=a DEEPSEEK_API_KEY=d DASHSCOPE_API_KEY=q " +
	"MOONSHOT_API_KEY=m ZHIPU_API_KEY=zh ZAI_API_KEY=z GEMINI_API_KEY=g OPENROUTER_API_KEY=r"

func TestChoices(t *testing.T) {
	relay := provider.Config{Model: "deepseek/x", BaseURL: "https://relay.test/v1", APIKey: "relay"}
	for want, s := range map[string]setup{
		"openai/x Responses https://api.openai.com/v1 o": {
			model: "openai/x", vars: allKeys,
		},
		"anthropic/x Messages https://api.anthropic.com a": {
			model: "anthropic/x", vars: allKeys,
		},
		"deepseek/X Chat Completions https://api.deepseek.com/v1 d": {
			model: "DeepSeek/X", vars: allKeys,
		},
		"qwen/x Chat Completions https://dashscope.aliyuncs.com/compatible-mode/v1 q": {
			model: "qwen/x", vars: allKeys,
		},
		"moonshot/x Chat Completions https://api.moonshot.ai/v1 m": {
			model: "moonshot/x", vars: allKeys,
		},
		"zhipu/x Chat Completions https://open.bigmodel.cn/api/paas/v4 zh": {
			model: "zhipu/x", vars: allKeys,
		},
		"gemini/x Chat Completions https://generativelanguage.googleapis.com/v1beta/openai g": {
			model: "gemini/x", vars: allKeys,
		},
		"openrouter/a/b Chat Completions https://openrouter.ai/api/v1 r": {
			model: "openrouter/a/b", vars: allKeys,
		},
		"ollama/qwen3:4b Chat Completions http://localhost:11434/v1 ": {
			model: "ollama/qwen3:4b", vars: allKeys,
		},
		"llamacpp/default Chat Completions http://localhost:8080/v1 ": {
			model: "llama.cpp", vars: allKeys,
		},

		// A sole key chooses.
		"zai/glm-5.3 Chat Completions https://api.z.ai/api/paas/v4 z": {
			vars: "ZAI_API_KEY=z",
		},
		"deepseek/deepseek-flash Chat Completions https://api.deepseek.com/v1 d": {
			vars: "DEEPSEEK_API_KEY=d",
		},
		"qwen/qwen3.7-plus Chat Completions https://dashscope.aliyuncs.com/compatible-mode/v1 q": {
			vars: "DASHSCOPE_API_KEY=q",
		},
		"anthropic/claude-sonnet-5-5 Messages https://relay.test t": {
			vars: "ANTHROPIC_API_KEY=a ANTHROPIC_AUTH_TOKEN=t ANTHROPIC_BASE_URL=https://relay.test/v1/",
		},

		// Another address.
		"openai/x Chat Completions https://flag.test/v1 o": {
			model: "openai/x", baseURL: "https://flag.test/v1/chat/completions",
			vars: allKeys + " OPENAI_BASE_URL=https://var.test",
		},
		"openai/x Chat Completions https://var.test ": {
			model: "openai/x", vars: "OPENAI_BASE_URL=https://var.test",
		},
		"openai/y Responses https://api.openai.com/v1 o": {
			model: "openai/y", vars: allKeys + " OPENAI_BASE_URL=https://api.openai.com/v1/",
		},
		"openai-responses/x Responses https://var.test o": {
			model: "openai-responses/x", vars: allKeys + " OPENAI_BASE_URL=https://var.test",
		},
		"llamacpp/x Chat Completions http://box.test:81/v1 k": {
			config: provider.Config{Model: "llama.cpp/x", BaseURL: "http://box.test:81/v1", APIKey: "k"},
		},

		// The config's address and key are for its provider alone.
		"deepseek/x Chat Completions https://relay.test/v1 relay": {
			config: relay, vars: allKeys,
		},
		"deepseek/y Chat Completions https://relay.test/v1 relay": {
			model: "deepseek/y", config: relay, vars: allKeys,
		},
		"anthropic/y Messages https://api.anthropic.com a": {
			model: "anthropic/y", config: relay, vars: allKeys,
		},
		"openai/z Chat Completions https://relay.test k": {
			model: "openai/z", config: provider.Config{BaseURL: "https://relay.test", APIKey: "k"},
		},
		"openai/z Chat Completions https://flag.test ": {
			model: "openai/z", baseURL: "https://flag.test",
			config: provider.Config{BaseURL: "https://relay.test", APIKey: "k"},
		},
	} {
		c, err := s.choose()
		if got := fmt.Sprintf("%s %s %s %s", c, c.Format, c.BaseURL, c.APIKey); got != want || err != nil {
			t.Errorf("%+v\n got %s, %v\nwant %s", s, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, s := range map[string]setup{
		"no model is chosen":                  {},
		"ZAI_API_KEY is the key of zai/x":     {model: "zhipu/x", vars: "ZAI_API_KEY=z"},
		"ZHIPU_API_KEY is the key of zhipu/x": {model: "zai/x", vars: "ZHIPU_API_KEY=z"},
		"DEEPSEEK_API_KEY (set)":              {vars: "DEEPSEEK_API_KEY=d GEMINI_API_KEY=g"},
		"export DEEPSEEK_API_KEY":             {model: "deepseek/x", vars: "OPENAI_API_KEY=o"},
		`did you mean "deepseek"?`:            {model: "depseek/x"},
		"a model is PROVIDER/NAME":            {model: "gpt-6-luna"},
		"as in ollama/NAME":                   {model: "ollama"},
		"must begin with https://":            {model: "openai/x", baseURL: "localhost:8080"},
		"it is unclear whose key that is":     {model: "openai/x", config: provider.Config{APIKey: "k"}},
		"a character that no key has; copy ":  {vars: "OPENAI_API_KEY=sk-…"},
	} {
		if _, err := s.choose(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", s, err, want)
		}
	}
}

func TestOllamaWarnsOnceNearItsDefaultContext(t *testing.T) {
	for tokens, want := range map[int]int{500: 0, 4096: 1, 9000: 0} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, "data: {\"usage\":{\"prompt_tokens\":%d}}\n\ndata: [DONE]\n\n", tokens)
		}))
		defer server.Close()
		model := provider.Choice{Provider: "ollama", Model: "x", Format: provider.Chat, BaseURL: server.URL}.Open()
		warnings := ""
		for range 2 {
			_, err := model.Reply(t.Context(), agent.Request{}, func(e agent.Event) { warnings += e.Text })
			if err != nil {
				t.Fatal(err)
			}
		}
		if strings.Count(warnings, "OLLAMA_CONTEXT_LENGTH") != want {
			t.Errorf("at %d tokens: %q", tokens, warnings)
		}
	}
}

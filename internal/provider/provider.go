// Package provider turns a name such as deepseek/deepseek-v4-flash into a model,
// with the right address, wire format and key.
package provider

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/agent/anthropic"
	"github.com/miniclaw/miniclaw/agent/openai"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
	"github.com/miniclaw/miniclaw/internal/terminal"
)

// A Format is a wire format.
type Format string

// The formats.
const (
	Chat      Format = "Chat Completions"
	Responses Format = "Responses"
	Messages  Format = "Messages"
)

type provider struct {
	name    string
	format  Format
	baseURL string
	urlVar  string   // names another base URL
	keyVars []string // the first that is set holds the key
	model   string   // the default
	variant bool     // of the row above, so its key alone never chooses it
}

var providers = []provider{
	{name: "openai", format: Responses, baseURL: "https://api.openai.com/v1", urlVar: "OPENAI_BASE_URL", keyVars: []string{"OPENAI_API_KEY"}, model: "gpt-6-luna"},
	{name: "openai-responses", format: Responses, baseURL: "https://api.openai.com/v1", urlVar: "OPENAI_BASE_URL", keyVars: []string{"OPENAI_API_KEY"}, model: "gpt-6-luna", variant: true},
	{name: "anthropic", format: Messages, baseURL: "https://api.anthropic.com", urlVar: "ANTHROPIC_BASE_URL", keyVars: []string{"ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"}, model: "claude-sonnet-5-5"},
	{name: "deepseek", format: Chat, baseURL: "https://api.deepseek.com/v1", keyVars: []string{"DEEPSEEK_API_KEY"}, model: "deepseek-v4-flash"},
	{name: "qwen", format: Chat, baseURL: "https://dashscope.aliyuncs.com/compatible-mode/v1", keyVars: []string{"DASHSCOPE_API_KEY"}, model: "qwen3.7-plus"},
	{name: "qwen-intl", format: Chat, baseURL: "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", keyVars: []string{"DASHSCOPE_API_KEY"}, model: "qwen3.7-plus", variant: true},
	{name: "moonshot", format: Chat, baseURL: "https://api.moonshot.ai/v1", keyVars: []string{"MOONSHOT_API_KEY"}, model: "kimi-k3"},
	{name: "moonshot-cn", format: Chat, baseURL: "https://api.moonshot.cn/v1", keyVars: []string{"MOONSHOT_API_KEY"}, model: "kimi-k3", variant: true},
	{name: "zhipu", format: Chat, baseURL: "https://open.bigmodel.cn/api/paas/v4", keyVars: []string{"ZHIPU_API_KEY", "ZAI_API_KEY"}, model: "glm-5.3"},
	{name: "gemini", format: Chat, baseURL: "https://generativelanguage.googleapis.com/v1beta/openai", keyVars: []string{"GEMINI_API_KEY"}, model: "gemini-3.7-flash"},
	{name: "openrouter", format: Chat, baseURL: "https://openrouter.ai/api/v1", keyVars: []string{"OPENROUTER_API_KEY"}, model: "openrouter/auto"},
	{name: "ollama", format: Chat, baseURL: "http://localhost:11434/v1"},
	{name: "llamacpp", format: Chat, baseURL: "http://localhost:8080/v1", model: "default"},
}

// Config is the model's part of the config. BaseURL and APIKey belong to the
// provider that Model names, and no other is given them.
type Config struct{ Model, BaseURL, APIKey string }

// A Choice is a model and the way to reach it.
type Choice struct {
	Provider, Model string
	Format          Format
	BaseURL, APIKey string
}

// String returns the name that chooses c again.
func (c Choice) String() string { return c.Provider + "/" + c.Model }

// Of returns the provider that a model's name begins with, spelled one way:
// Llama.cpp/x and llamacpp/y have the same.
func Of(name string) string {
	prefix, _, _ := strings.Cut(name, "/")
	return strings.ToLower(strings.ReplaceAll(prefix, ".", ""))
}

// Choose finds the named model or, if name is empty, the configured one or that
// of the only provider with a key. BaseURL, if not empty, overrides all others.
// Lookup returns the value of a variable.
func Choose(name, baseURL string, config Config, lookup func(string) string) (Choice, error) {
	p, model, err := find(cmp.Or(name, config.Model), lookup)
	if err != nil {
		return Choice{}, err
	}
	configured := Of(config.Model)
	if configured == "" && config.APIKey != "" && config.BaseURL == "" {
		return Choice{}, errors.New("the config has api_key but no model, so it is unclear whose key that is; add model: PROVIDER/NAME")
	}
	// With no model in the config, its key belongs to its base URL.
	if configured != p.name && (configured != "" || baseURL != "") {
		config = Config{}
	}
	if p.urlVar != "" {
		config.BaseURL = cmp.Or(config.BaseURL, lookup(p.urlVar))
	}
	choice := Choice{
		Provider: p.name, Model: model, Format: p.format,
		BaseURL: strings.TrimRight(strings.TrimSpace(cmp.Or(baseURL, config.BaseURL, p.baseURL)), "/"),
		APIKey:  strings.TrimSpace(cmp.Or(config.APIKey, p.key(lookup))),
	}
	if u, err := url.Parse(choice.BaseURL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return Choice{}, fmt.Errorf("the base URL %q must begin with https:// or http://, as %s does", choice.BaseURL, p.baseURL)
	}
	// People paste the endpoint's whole address as often as its base.
	for _, endpoint := range []string{"/chat/completions", "/responses", "/messages"} {
		choice.BaseURL = strings.TrimSuffix(choice.BaseURL, endpoint)
	}
	if p.format == Messages {
		choice.BaseURL = strings.TrimSuffix(choice.BaseURL, "/v1")
	}
	switch elsewhere := choice.BaseURL != p.baseURL; {
	case elsewhere && p.name == "openai":
		choice.Format = Chat
	case !elsewhere && choice.APIKey == "" && p.keyVars != nil:
		variable := p.keyVars[len(p.keyVars)-1]
		return Choice{}, fmt.Errorf("%s needs a key: export %s, or run `miniclaw secret set %s`", choice, strings.Join(p.keyVars, " or "), variable)
	}
	if strings.ContainsFunc(choice.APIKey, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return Choice{}, fmt.Errorf("the key for %s holds a space or a character that no key has; copy it again", p.name)
	}
	return choice, nil
}

func find(name string, lookup func(string) string) (_ provider, model string, _ error) {
	if name == "" {
		return soleKey(lookup)
	}
	prefix, model, _ := strings.Cut(name, "/")
	var names []string
	for _, p := range providers {
		if names = append(names, p.name); p.name != Of(name) {
			continue
		}
		if model = cmp.Or(model, p.model); model == "" {
			return p, "", fmt.Errorf("name one of the models that %s has, as in %[1]s/NAME", p.name)
		}
		return p, model, nil
	}
	return provider{}, "", fmt.Errorf("a model is PROVIDER/NAME, or openai/NAME with --base-url for any other compatible service; %q is no provider%s", prefix, suggest.Hint(prefix, names))
}

func soleKey(lookup func(string) string) (_ provider, model string, _ error) {
	keyed := slices.DeleteFunc(slices.Clone(providers), func(p provider) bool { return p.variant || p.key(lookup) == "" })
	if len(keyed) == 1 {
		return keyed[0], keyed[0].model, nil
	}
	rows := [][]string{{"", "MODEL", "KEY"}}
	for _, p := range providers {
		key := cmp.Or(strings.Join(p.keyVars, " or "), "none")
		if p.key(lookup) != "" {
			key += " (set)"
		}
		if !p.variant {
			rows = append(rows, []string{"", p.name + "/" + cmp.Or(p.model, "NAME"), key})
		}
	}
	advice := "no model is chosen: export one of these keys, store it with `miniclaw secret set NAME`, or pass --model"
	if len(keyed) > 1 {
		advice = "several providers have a key, so choose one with --model, or with `model` in the config"
	}
	return provider{}, "", fmt.Errorf("%s\n\n%s", advice, strings.TrimSuffix(terminal.Table(rows, 0), "\n"))
}

func (p provider) key(lookup func(string) string) (key string) {
	for _, variable := range p.keyVars {
		key = cmp.Or(key, lookup(variable))
	}
	return key
}

// Open returns the chosen model. It connects on first use.
func (c Choice) Open() agent.Model {
	options := openai.Options{Model: c.Model, APIKey: c.APIKey, BaseURL: c.BaseURL}
	switch {
	case c.Format == Messages:
		return anthropic.New(anthropic.Options{Model: c.Model, APIKey: c.APIKey, BaseURL: c.BaseURL})
	case c.Format == Responses:
		return openai.Responses(options)
	case c.Provider == "ollama":
		return &ollama{Model: openai.Chat(options)}
	}
	return openai.Chat(options)
}

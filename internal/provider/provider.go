// Package provider turns a name such as deepseek/deepseek-flash into a model,
// with the right address, wire format and key. Begin with [Choose]; the
// providers are listed in table.go.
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
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

// Config is the model's part of the config. BaseURL and APIKey belong to the
// provider that Model names, and no other is given them.
type Config struct{ Model, BaseURL, APIKey string }

// A Choice is a model and the way to reach it.
type Choice struct {
	Provider, Model string
	Format          Format
	BaseURL, APIKey string
	KeyVariable     string // the provider's variable that gave APIKey, if one did
}

// String returns the name that chooses c again.
func (c Choice) String() string { return c.Provider + "/" + c.Model }

// IsLocal reports whether the model runs in a server of the user's own.
func (c Choice) IsLocal() bool { return c.Provider == "ollama" || c.Provider == "llamacpp" }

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
	config, err = config.forProvider(p, baseURL != "")
	if err != nil {
		return Choice{}, err
	}
	if p.urlVar != "" {
		config.BaseURL = cmp.Or(config.BaseURL, lookup(p.urlVar))
	}
	address, err := p.cleanBaseURL(cmp.Or(baseURL, config.BaseURL, p.baseURL))
	if err != nil {
		return Choice{}, err
	}

	key := strings.TrimSpace(cmp.Or(config.APIKey, p.key(lookup)))
	choice := Choice{Provider: p.name, Model: model, Format: p.format, BaseURL: address, APIKey: key}
	if config.APIKey == "" {
		choice.KeyVariable = p.keyVariable(lookup)
	}
	official := address == p.baseURL
	if !official && p.name == "openai" {
		choice.Format = Chat // which far more services speak
	}

	if official && key == "" && p.keyVars != nil {
		return Choice{}, p.missingKey(choice, lookup)
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return Choice{}, fmt.Errorf("the key for %s holds a space or a character that no key has; copy it again", p.name)
	}
	return choice, nil
}

// forProvider returns c if its address and key are meant for p, and else an empty config.
func (c Config) forProvider(p provider, addressOverridden bool) (Config, error) {
	if c.Model != "" {
		if Of(c.Model) != p.name {
			return Config{}, nil
		}
		return c, nil
	}

	// With no model in the config, its key belongs to its base URL.
	if c.APIKey != "" && c.BaseURL == "" {
		return Config{}, errors.New("the config has api_key but no model, so it is unclear whose key that is; " +
			"add model: PROVIDER/NAME")
	}
	if addressOverridden {
		return Config{}, nil
	}
	return c, nil
}

// cleanBaseURL checks an address, and cuts off the endpoint's path, which people often paste with it.
func (p provider) cleanBaseURL(address string) (string, error) {
	address = strings.TrimRight(strings.TrimSpace(address), "/")
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return "", fmt.Errorf("the base URL %q must begin with https:// or http://, as %s does", address, p.baseURL)
	}

	for _, endpoint := range []string{"/chat/completions", "/responses", "/messages"} {
		address = strings.TrimSuffix(address, endpoint)
	}
	if p.format == Messages {
		address = strings.TrimSuffix(address, "/v1")
	}
	return address, nil
}

// missingKey says how to give p a key, and which provider a key for the same models belongs to.
func (p provider) missingKey(choice Choice, lookup func(string) string) error {
	usual := p.keyVars[len(p.keyVars)-1]
	advice := fmt.Sprintf("export %s, or run `miniclaw secret set %s`", strings.Join(p.keyVars, " or "), usual)
	for _, other := range providers {
		if other.model == p.model && other.key(lookup) != "" {
			advice += fmt.Sprintf("; %s is the key of %s/%s", other.keyVars[0], other.name, choice.Model)
		}
	}
	return fmt.Errorf("%s needs a key: %s", choice, advice)
}

func find(name string, lookup func(string) string) (p provider, model string, err error) {
	if name == "" {
		p, err = soleProvider(lookup)
		return p, p.model, err
	}

	prefix, model, _ := strings.Cut(name, "/")
	var names []string
	for _, known := range providers {
		names = append(names, known.name)
	}
	i := slices.Index(names, Of(name))
	if i < 0 {
		const usage = "a model is PROVIDER/NAME, or openai/NAME with --base-url for any other compatible service"
		return provider{}, "", fmt.Errorf("%s; %q is no provider%s", usage, prefix, suggest.Hint(prefix, names))
	}

	p = providers[i]
	model = cmp.Or(model, p.model)
	if model == "" {
		return provider{}, "", fmt.Errorf("name one of the models that %s has, as in %[1]s/NAME", p.name)
	}
	return p, model, nil
}

// soleProvider returns the only provider that has a key, or an error that lists the choices.
func soleProvider(lookup func(string) string) (provider, error) {
	var keyed []provider
	rows := [][]string{{"", "MODEL", "KEY"}}
	for _, p := range providers {
		if p.variant {
			continue
		}
		key := cmp.Or(strings.Join(p.keyVars, " or "), "none")
		if p.key(lookup) != "" {
			keyed = append(keyed, p)
			key += " (set)"
		}
		rows = append(rows, []string{"", p.name + "/" + cmp.Or(p.model, "NAME"), key})
	}
	if len(keyed) == 1 {
		return keyed[0], nil
	}

	advice := "no model is chosen: export a provider's key or store it with `miniclaw secret set NAME`, " +
		"or name a model with --model or `model` in the config"
	if len(keyed) > 1 {
		advice = "several providers have a key, so choose one with --model, or with `model` in the config"
	}
	return provider{}, fmt.Errorf("%s\n\n%s", advice, strings.TrimSuffix(terminal.Table(rows, 0), "\n"))
}

// Open returns the chosen model. It connects on first use.
func (c Choice) Open() agent.Model { return tracedModel{c.open(), c.Model} }

func (c Choice) open() agent.Model {
	options := openai.Options{Model: c.Model, APIKey: c.APIKey, BaseURL: c.BaseURL}
	switch {
	case c.Format == Messages:
		return anthropic.New(anthropic.Options{Model: c.Model, APIKey: c.APIKey, BaseURL: c.BaseURL})
	case c.Format == Responses:
		return openai.Responses(options)
	case c.Provider == "ollama":
		return &ollama{Model: openai.Local(options)}
	case c.IsLocal():
		return openai.Local(options)
	}
	return openai.Chat(options)
}

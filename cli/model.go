package cli

import (
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/provider"
)

// model returns the model named PROVIDER/NAME or, for "", the configured one or
// that of the only provider with a key.
func (h *host) model(name string) (agent.Model, error) {
	choice, err := h.chooseModel(name, "")
	if err != nil {
		return nil, err
	}
	return choice.Open(), nil
}

func (h *host) chooseModel(name, baseURL string) (_ provider.Choice, err error) {
	expand := func(key, setting string) string {
		value, failure := h.vars.Expand(setting)
		if failure != nil {
			err = h.file.Locate(config.At(failure, key))
		}
		return value
	}
	configured := provider.Config{Model: expand("model", h.settings.Model)}
	// An unset variable is an error only for the provider that needs it.
	if name == "" || configured.Model == "" || provider.Of(name) == provider.Of(configured.Model) {
		configured.BaseURL, configured.APIKey = expand("base_url", h.settings.BaseURL), expand("api_key", h.settings.APIKey)
	}
	if err != nil {
		return provider.Choice{}, err
	}
	h.secrets.Add(configured.APIKey)
	return provider.Choose(name, baseURL, configured, h.vars.Get)
}

package host

import "github.com/miniclaw/miniclaw/internal/provider"

// ChooseModel returns the model named PROVIDER/NAME or, for "", the configured one
// or that of the only provider with a key. BaseURL, if not empty, replaces its address.
func (r *Runtime) ChooseModel(name, baseURL string) (provider.Choice, error) {
	c := r.Config
	var configured provider.Config
	var err error
	if configured.Model, err = c.expand(c.Model, "model"); err != nil {
		return provider.Choice{}, err
	}
	// The address and the key are the configured provider's, so an unset variable is an error only for it.
	if name == "" || configured.Model == "" || provider.Of(name) == provider.Of(configured.Model) {
		if configured.BaseURL, err = c.expand(c.BaseURL, "base_url"); err != nil {
			return provider.Choice{}, err
		}
		if configured.APIKey, err = c.expand(c.APIKey, "api_key"); err != nil {
			return provider.Choice{}, err
		}
		c.secrets.Add(configured.APIKey)
	}
	return provider.Choose(name, baseURL, configured, c.Vars.Get)
}

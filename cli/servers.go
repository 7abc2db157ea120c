package cli

import "github.com/miniclaw/miniclaw/toolset/remote"

// addServers starts nothing: a server starts when its tools are listed or called.
func (h *host) addServers() (err error) {
	h.servers, err = remote.New(h.settings.Servers, remote.Options{
		File: h.file, Vars: h.vars, Secrets: h.secrets, Name: h.app.Name, Version: h.app.Version,
	})
	if err == nil {
		h.onClose(h.servers.Close)
		for _, source := range h.servers.Sources() {
			h.registry.AddSource(source)
		}
	}
	return err
}

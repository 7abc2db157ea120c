package cli

import (
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/toolset/declared"
)

// addDeclared connects to nothing.
func (h *host) addDeclared() (err error) {
	if h.declared, err = declared.New(h.settings.Declared, declared.Options{File: h.file, Vars: h.vars, Roots: h.roots}); err != nil {
		return err
	}
	h.onClose(h.declared.Close)
	if h.registry.Add(h.declared.Tools()...) == nil {
		return nil
	}
	for _, tool := range h.declared.Tools() { // slower, but it finds the line
		if err := h.registry.Add(tool); err != nil {
			return config.At(err, "tools", tool.Name)
		}
	}
	return nil
}

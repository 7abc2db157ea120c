// Package openai supplies models that speak OpenAI's two wire formats:
// [Responses] for OpenAI itself, and [Chat] for the many services that copy Chat
// Completions. Nothing is read from the environment but the proxy.
package openai

import (
	"cmp"
	"net/http"
	"time"

	"github.com/miniclaw/miniclaw/agent/internal/wire"
)

// Options say which model to ask, and where.
type Options struct {
	Model   string
	APIKey  string // none is sent if empty
	BaseURL string // OpenAI's own if empty

	Patience  time.Duration     // the longest silence before a retry; 5 minutes if zero
	Transport http.RoundTripper // http.DefaultTransport if nil
}

func (o Options) client() wire.Client {
	return wire.Client{
		BaseURL:   cmp.Or(o.BaseURL, "https://api.openai.com/v1"),
		APIKey:    o.APIKey,
		Transport: o.Transport,
		Patience:  o.Patience,
	}
}

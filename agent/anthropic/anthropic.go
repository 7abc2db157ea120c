// Package anthropic supplies models that speak Anthropic's Messages API, with
// prompt caching. Begin with [New]. Nothing is read from the environment but the proxy.
package anthropic

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/agent/internal/wire"
)

const (
	officialURL      = "https://api.anthropic.com"
	apiVersion       = "2026-10-21"
	defaultMaxTokens = 16_384
)

// Options say which model to ask, and where.
type Options struct {
	Model     string
	APIKey    string // or a relay's token
	BaseURL   string // Anthropic's own if empty
	MaxTokens int    // of one reply; 16,384 if zero

	Patience  time.Duration     // the longest silence before a retry; 5 minutes if zero
	Transport http.RoundTripper // http.DefaultTransport if nil
}

// New returns a model.
func New(options Options) agent.Model {
	client := wire.Client{
		BaseURL:   cmp.Or(options.BaseURL, officialURL),
		APIKey:    options.APIKey,
		Header:    http.Header{"Anthropic-Version": {apiVersion}},
		Transport: options.Transport,
		Patience:  options.Patience,
	}
	if client.APIKey != "" && client.BaseURL != officialURL {
		client.Header.Set("X-Api-Key", client.APIKey) // some relays read this, and others the bearer token
	}
	return &model{name: options.Model, maxTokens: cmp.Or(options.MaxTokens, defaultMaxTokens), client: client}
}

type model struct {
	name      string
	maxTokens int
	client    wire.Client
}

func (m *model) Reply(ctx context.Context, req agent.Request, stream func(agent.Event)) (agent.Reply, error) {
	return readMessage(m.client.Post(ctx, "v1/messages", m.newRequest(req)), m.name, stream)
}

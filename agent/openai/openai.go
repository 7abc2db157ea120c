// Package openai supplies models that speak OpenAI's two wire formats:
// [Responses] for OpenAI itself, and [Chat] for the many services that copy Chat
// Completions. Nothing is read from the environment but the proxy.
package openai

import (
	"bytes"
	"cmp"
	"iter"
	"net/http"
	"time"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"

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

// forSDK is for a service's constructor: the SDK's client would send what it
// finds in the environment to any address.
func (o Options) forSDK() []option.RequestOption {
	return []option.RequestOption{
		option.WithBaseURL(cmp.Or(o.BaseURL, "https://api.openai.com/v1")),
		option.WithAPIKey(o.APIKey),
		option.WithMaxRetries(0),
		option.WithHTTPClient(wire.Client{Transport: o.Transport, Patience: o.Patience}),
	}
}

// events yields the data of each event, and then the error if the stream broke.
// The SDK's typed stream would hide the finish marker and some errors.
func events(res *http.Response) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		decoder := ssestream.NewDecoder(res)
		defer decoder.Close()
		for decoder.Next() {
			if data := bytes.TrimSpace(decoder.Event().Data); len(data) > 0 && !yield(data, nil) {
				return
			}
		}
		if err := decoder.Err(); err != nil {
			yield(nil, err)
		}
	}
}

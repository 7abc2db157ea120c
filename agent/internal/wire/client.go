// Package wire holds what the model formats share. Begin with [Client.Post],
// which sends a request and yields the events of its reply. A [Draft] gathers
// those into a reply, and [Failure] reads a provider's error.
package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

const (
	defaultPatience = 5 * time.Minute // a model may think for long without a word
	maxErrorSize    = 64 << 10
)

// A Client posts JSON to a model service. It follows no redirect, because the
// prompt and the key are meant for one address.
type Client struct {
	BaseURL   string
	APIKey    string            // sent as a bearer token, unless empty
	Header    http.Header       // further headers
	Transport http.RoundTripper // the default one, which honours HTTPS_PROXY, if nil
	Patience  time.Duration     // the longest silence
}

// Post sends body to a path under the base URL, and yields the data of each
// server-sent event in the reply. An error is the last thing yielded; one that
// the service or the network caused is an *agent.ModelError.
func (c Client) Post(ctx context.Context, path string, body any) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		req, err := c.newRequest(ctx, path, body)
		if err != nil {
			yield(nil, err)
			return
		}
		res, err := c.send(req)
		if err != nil {
			yield(nil, unreachable(req.URL.Host, err))
			return
		}
		defer res.Body.Close()

		stream := bufio.NewReader(res.Body)
		if err := checkResponse(req, res, stream); err != nil {
			yield(nil, err)
			return
		}
		events(stream)(yield)
	}
}

func (c Client) newRequest(ctx context.Context, path string, body any) (*http.Request, error) {
	address, err := url.JoinPath(c.BaseURL, path)
	if err != nil {
		return nil, fmt.Errorf("the model's base URL is wrong: %w", err)
	}
	data, err := exactjson.Marshal(body)
	if err != nil {
		return nil, fmt.Errorf("encoding the request to the model: %w", err)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}

	req.Header.Set("Accept", "application/json") // as the providers' own clients send, even for a stream
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "miniclaw")
	if c.APIKey != "" {
		req.Header.Set("Authorization", "Bearer "+c.APIKey)
	}
	maps.Copy(req.Header, c.Header)
	return req, nil
}

// send makes one round trip, which ends if the headers or any piece of the body take too long to come.
func (c Client) send(req *http.Request) (*http.Response, error) {
	watch := newWatchdog(req.Context(), cmp.Or(c.Patience, defaultPatience))
	transport := cmp.Or(c.Transport, http.DefaultTransport)

	res, err := transport.RoundTrip(req.WithContext(watch.ctx))
	watch.timer.Stop()
	if err != nil {
		defer watch.cancel(nil)
		return nil, watch.explain(err)
	}
	res.Body = watchedBody{body: res.Body, watch: watch}
	return res, nil
}

// checkResponse returns an error unless body is an event stream. It judges by
// the first byte, because relays mislabel both streams and errors.
func checkResponse(req *http.Request, res *http.Response, body *bufio.Reader) error {
	if res.StatusCode == http.StatusOK {
		first, err := body.Peek(1)
		if err != nil {
			return Dropped(err)
		}
		if first[0] != '<' && first[0] != '{' {
			return nil
		}
	}
	text, _ := io.ReadAll(io.LimitReader(body, maxErrorSize)) // the status says enough without it
	return refusal(req, res, text)
}

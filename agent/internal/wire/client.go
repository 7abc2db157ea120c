// Package wire holds what the wire formats share: an HTTP client for event
// streams, and the reading of providers' errors.
package wire

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw/agent"
)

const (
	defaultPatience = 5 * time.Minute // a model may think for long without a word
	largestError    = 64 << 10
)

// A Client sends an SDK's requests. What it returns is an event stream or an
// [agent.ModelError], since the SDKs' own errors lose the status or the body.
type Client struct {
	Transport http.RoundTripper // the default one, which honours HTTPS_PROXY, if nil
	Patience  time.Duration     // the longest silence
}

// Do sends one request, and follows no redirect: the prompt and the key are
// meant for one address.
func (c Client) Do(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	body := &watchedBody{ctx: ctx, cancel: cancel, patience: cmp.Or(c.Patience, defaultPatience)}
	body.timer = time.AfterFunc(body.patience, func() { cancel(fmt.Errorf("nothing came for %s", body.patience)) })
	res, err := cmp.Or(c.Transport, http.DefaultTransport).RoundTrip(req.WithContext(ctx))
	body.timer.Stop()
	if err != nil {
		defer cancel(nil)
		return nil, unreachable(req.URL.Host, cmp.Or(context.Cause(ctx), err))
	}
	body.body = res.Body
	// The SDKs' decoders lose a last event that no blank line follows.
	events := bufio.NewReader(io.MultiReader(body, strings.NewReader("\n\n")))
	first, err := events.Peek(1)
	if res.StatusCode == http.StatusOK && err == nil && first[0] != '<' && first[0] != '{' {
		res.Body = struct {
			io.Reader
			io.Closer
		}{events, body}
		return res, nil
	}
	defer body.Close()
	if res.StatusCode == http.StatusOK && err != nil {
		return nil, Dropped(err)
	}
	text, _ := io.ReadAll(io.LimitReader(events, largestError)) // the status says enough without it
	return nil, refusal(req, res, text)
}

func unreachable(host string, err error) error {
	failure := &agent.ModelError{Message: fmt.Sprintf("no answer from %s: %v", host, err), Remedy: agent.Retry}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	unwelcome := err.Error() == http.StatusText(http.StatusProxyAuthRequired) // all that net/http keeps of a proxy's refusal
	if op, ok := errors.AsType[*net.OpError](err); untrusted || unwelcome || ok && (op.Op == "dial" || op.Op == "proxyconnect") && !op.Timeout() {
		failure.Message += "; check the base URL and the proxy, and that the server is running"
		failure.Remedy = agent.GiveUp
	}
	return failure
}

func refusal(req *http.Request, res *http.Response, body []byte) error {
	failure, said := Failure(res.StatusCode, body), "answered "+res.Status
	switch status := res.StatusCode; {
	case status == http.StatusOK && !holdsError(body):
		failure = &agent.ModelError{Message: "that is not an event stream; check the base URL, which often ends in /v1"}
	case status/100 == 3:
		failure = &agent.ModelError{Message: fmt.Sprintf("redirects are not followed; if you trust %s, put it in the base URL", res.Header.Get("Location"))}
	case status == http.StatusUnauthorized:
		failure.Message += "; check the API key"
	case status == http.StatusNotFound:
		failure.Message += "; check the model's name and the base URL"
	}
	failure.Message = fmt.Sprintf("%s %s: %s", req.URL.Host, said, failure.Message)
	failure.Wait = retryAfter(res.Header)
	return failure
}

func retryAfter(header http.Header) time.Duration {
	const year = 365 * 24 * 3600
	if millis, err := strconv.ParseUint(header.Get("Retry-After-Ms"), 10, 32); err == nil {
		return time.Duration(millis) * time.Millisecond
	}
	if seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, year) * float64(time.Second))
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(date), 0)
	}
	return 0
}

// A watchedBody ends its request when one read waits too long. A stream that
// keeps coming has no limit.
type watchedBody struct {
	body     io.ReadCloser
	ctx      context.Context
	cancel   context.CancelCauseFunc
	timer    *time.Timer
	patience time.Duration
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.patience)
	defer b.timer.Stop()
	n, err := b.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = cmp.Or(context.Cause(b.ctx), err)
	}
	return n, err
}

// Close gives the stream a moment to end, so that its connection can be reused.
func (b *watchedBody) Close() error {
	defer b.cancel(nil)
	defer b.timer.Stop()
	b.timer.Reset(50 * time.Millisecond)
	_, _ = io.Copy(io.Discard, b.body) // on an error the connection is closed instead
	return b.body.Close()
}

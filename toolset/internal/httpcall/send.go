package httpcall

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/tracing"
	"github.com/miniclaw/miniclaw/toolset/internal/results"
)

const (
	userAgent = "miniclaw"

	maxIdleConnections = 8
	maxRedirects       = 5
	maxReadTries       = 3
	maxRetryPause      = 5 * time.Second
	retryStep          = 200 * time.Millisecond // the pause grows by this with each try
)

var (
	readClient = sync.OnceValue(func() *http.Client { return newClient(true) })
	// changeClient reuses no connection, since net/http repeats a GET by itself if a reused one drops.
	changeClient = sync.OnceValue(func() *http.Client { return newClient(false) })
)

func newClient(reusesConnections bool) *http.Client {
	return &http.Client{
		CheckRedirect: checkRedirect,
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DisableKeepAlives:   !reusesConnections,
			MaxIdleConnsPerHost: maxIdleConnections,
			IdleConnTimeout:     time.Minute,
		},
	}
}

// checkRedirect lets no header and no body leave the first host: any may hold a credential.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return fmt.Errorf("more than %d redirects", maxRedirects)
	}

	first := via[0].URL
	isForeign := func(r *http.Request) bool {
		losesTLS := r.URL.Scheme != first.Scheme && r.URL.Scheme != "https"
		return r.URL.Host != first.Host || losesTLS
	}
	if !isForeign(next) && !slices.ContainsFunc(via, isForeign) {
		return nil
	}

	if next.ContentLength != 0 {
		return fmt.Errorf("the body was not sent on to another host, %s; "+
			"if that host is right, put it in the config", next.URL.Host)
	}
	next.Header = http.Header{"User-Agent": {userAgent}}
	return nil
}

// send makes a request. Only a read is ever tried again.
func send(req *http.Request, body *body, reads bool) (*http.Response, error) {
	if reads {
		return sendRead(req, body)
	}

	reply, err := sendOnce(changeClient(), req, body)
	netErr, isNetErr := errors.AsType[*net.OpError](err)
	neverConnected := isNetErr && netErr.Op == "dial"
	if err != nil && !neverConnected {
		return nil, results.MayHaveWritten(err)
	}
	return reply, err
}

func sendRead(req *http.Request, body *body) (*http.Response, error) {
	for try := 1; ; try++ {
		reply, err := sendOnce(readClient(), req, body)
		pause, retry := retryAfter(reply, try)
		if !retry {
			return reply, err
		}
		if reply != nil {
			_ = reply.Body.Close()
		}

		select {
		case <-time.After(pause):
		case <-req.Context().Done():
			return nil, req.Context().Err()
		}
	}
}

func sendOnce(client *http.Client, req *http.Request, body *body) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.ContentLength = body.size()
	if req.ContentLength > 0 {
		req.Body = body.open()
		req.GetBody = func() (io.ReadCloser, error) { return body.open(), nil }
	}
	if body.contentType != "" {
		req.Header.Set("Content-Type", body.contentType)
	}

	reply, err := tracing.Send(client, req)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", req.URL.Host, withoutURL(err))
	}
	return reply, nil
}

// retryAfter says whether and when to try a read again. Reply is nil if there was none.
func retryAfter(reply *http.Response, try int) (pause time.Duration, retry bool) {
	if try == maxReadTries {
		return 0, false
	}
	pause = time.Duration(try) * retryStep
	if reply == nil {
		return pause, true
	}

	if seconds, err := strconv.ParseInt(reply.Header.Get("Retry-After"), 10, 32); err == nil {
		pause = time.Duration(seconds) * time.Second
	}
	isTemporary := slices.Contains([]int{429, 502, 503, 504}, reply.StatusCode)
	return pause, isTemporary && pause <= maxRetryPause
}

// withoutURL drops the address that net/http quotes, since its query may hold a key.
func withoutURL(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err
	}
	return err
}

// Package httpcall makes the requests of declared HTTP tools and of APIs: it
// encodes the body, adds the token, keeps credentials on their host, tries a read
// again, and turns the reply into a result.
//
// Begin with [Request.Do].
package httpcall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/miniclaw/miniclaw"
)

// ErrNotFound is the error for a 404, if [Request.MustFind] is set.
var ErrNotFound = errors.New("not found")

// A Request is one call's request, with all its values in place.
type Request struct {
	Method string
	URL    string
	Header http.Header
	Token  *Token // nil without OAuth

	// Body is encoded as the Content-Type header says. It is JSON's data, in which
	// an object may be a yamlfile.Object, and a file is an [Upload].
	Body    any
	HasBody bool

	Reads    bool // it changes nothing, so it may be tried again
	MustFind bool
	Select   Selection
	KeepHTML bool
	// ParamFor returns the tool's parameter for a key of the query, by which a call gets the next page.
	ParamFor func(key string) (name string, ok bool)
}

// Do makes the request, and returns the reply as a tool's result.
func (r *Request) Do(ctx context.Context) (miniclaw.Result, error) {
	response, err := r.Send(ctx)
	if err != nil {
		return miniclaw.Result{}, err
	}
	defer response.Body.Close()
	return r.result(ctx, response)
}

// Send makes the request. The caller must close the response's body.
func (r *Request) Send(ctx context.Context) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, r.Method, r.URL, nil)
	if err != nil {
		return nil, withoutURL(err)
	}
	if err := r.setHeaders(req); err != nil {
		return nil, err
	}

	content := &body{}
	if r.HasBody {
		content, err = encodeBody(r.Body, MediaType(req.Header.Get("Content-Type")))
		if err != nil {
			return nil, err
		}
	}
	response, err := r.sendWithToken(req, content)
	if err != nil {
		content.close()
		return nil, err
	}
	response.Body = closingBoth{response.Body, content}
	return response, nil
}

// closingBoth keeps an upload open as long as its response, which may come before all is sent.
type closingBoth struct {
	io.ReadCloser
	sent *body
}

func (c closingBoth) Close() error {
	defer c.sent.close()
	return c.ReadCloser.Close()
}

func (r *Request) setHeaders(req *http.Request) error {
	req.Header.Set("User-Agent", userAgent)
	req.Header.Set("Accept", "application/json, */*;q=0.8")

	isControl := func(c rune) bool { return c < ' ' && c != '\t' }
	for key, values := range r.Header {
		if strings.ContainsFunc(strings.Join(values, ""), isControl) {
			return fmt.Errorf("the header %s cannot hold a line break or another control character", key)
		}
		req.Header[key] = values
	}

	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	return nil
}

// sendWithToken sends a request again if an old token is refused, since the server has then done nothing.
func (r *Request) sendWithToken(req *http.Request, content *body) (*http.Response, error) {
	if r.Token == nil {
		return send(req, content, r.Reads)
	}

	refused := ""
	for {
		token, isNew, err := r.Token.get(req.Context(), refused)
		if err != nil {
			return nil, err
		}
		req.Header.Set("Authorization", "Bearer "+token)

		response, err := send(req, content, r.Reads)
		if err != nil || isNew || refused != "" || !refusesToken(response) {
			return response, err
		}
		_ = response.Body.Close()
		refused = token
	}
}

// refusesToken is false after a redirect, before which the request may have had its effect.
func refusesToken(response *http.Response) bool {
	return response.StatusCode == http.StatusUnauthorized && response.Request.Response == nil
}

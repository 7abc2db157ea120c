package oauth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/miniclaw/miniclaw/internal/access"
	"github.com/miniclaw/miniclaw/internal/web"
)

// A Request is a client's request for a person's consent.
type Request struct {
	Client   Client
	Redirect *url.URL // where the person's browser takes the answer
	// Fault, if not nil, is what is wrong with the request of a client on loopback, which [Request.Refuse] tells it.
	Fault *Error

	server *Server
	query  url.Values
	issuer string
}

// ParseRequest reads the query of a request to [AuthorizePath]. An [*Error] is one
// for the person, since there is then no address that the client can safely be told at.
func (s *Server) ParseRequest(r *http.Request) (*Request, error) {
	query := r.URL.Query()
	client, err := s.findClient(r.Context(), query.Get("client_id"))
	if err != nil {
		return nil, err
	}
	if !query.Has("redirect_uri") && len(client.Redirects) == 1 {
		query.Set("redirect_uri", client.Redirects[0])
	}
	if !client.mayRedirectTo(query.Get("redirect_uri")) {
		return nil, &Error{"invalid_request", "the client asks to be answered at an address that is not one of its own"}
	}

	request := &Request{Client: client, server: s, query: query, issuer: web.BaseURL(r)}
	request.Redirect, _ = url.Parse(query.Get("redirect_uri")) // it has been checked
	switch {
	case query.Get("response_type") != "code":
		request.Fault = &Error{"unsupported_response_type", "response_type is code"}
	case query.Get("code_challenge_method") != "S256" || !isChallenge(query.Get("code_challenge")):
		request.Fault = &Error{"invalid_request", "a code_challenge is needed, by the method S256"}
	default:
		request.Fault, _ = errors.AsType[*Error](checkResource(request.issuer, query))
	}
	// Anyone can register any site. A redirect to it with no question would lend this server's name to a bad link.
	if request.Fault != nil && !isLoopback(request.Redirect) {
		return nil, request.Fault
	}
	return request, nil
}

func isChallenge(text string) bool {
	hash, err := base64.RawURLEncoding.DecodeString(text)
	return err == nil && len(hash) == sha256.Size
}

// IsLocal reports whether the answer goes to a program on the person's own computer.
func (r *Request) IsLocal() bool { return isLoopback(r.Redirect) || r.Redirect.Scheme != "https" }

// Grant lets the client act for owner, and returns where to send the browser.
func (r *Request) Grant(ctx context.Context, owner string) (string, error) {
	if err := r.server.keepClient(ctx, r.Client.ID); err != nil {
		return "", err
	}
	code, err := r.server.access.Connect(ctx, access.Connection{
		Owner: owner, Client: r.Client.ID, ClientName: cmp.Or(r.Client.Name, r.Redirect.Host),
		Resource: r.server.resource, Redirect: r.query.Get("redirect_uri"), Challenge: r.query.Get("code_challenge"),
	})
	return r.answer(url.Values{"code": {code}}), err
}

// Refuse returns where to send the browser with the request's fault, or else with the person's no.
func (r *Request) Refuse() string {
	fault := cmp.Or(r.Fault, &Error{"access_denied", "the user said no"})
	return r.answer(url.Values{"error": {fault.Code}, "error_description": {fault.Description}})
}

func (r *Request) answer(values url.Values) string {
	values.Set("iss", r.issuer)
	if r.query.Has("state") {
		values.Set("state", r.query.Get("state"))
	}
	answer := *r.Redirect
	answer.RawQuery = strings.TrimPrefix(answer.RawQuery+"&"+values.Encode(), "&")
	return answer.String()
}

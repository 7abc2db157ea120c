// Package oauth makes `serve --http` its own OAuth authorization server, as the
// MCP specification describes. Clients are public, and prove themselves by PKCE.
//
// Begin with [New], whose handler has all but the consent page. The console shows
// that, with [Server.ParseRequest]. Package access keeps the tokens.
package oauth

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"github.com/miniclaw/miniclaw/internal/access"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/web"
)

// AuthorizePath is where the consent page is.
const AuthorizePath = "/oauth/authorize"

const maxBodyBytes = 16 << 10

// A Server registers clients, and exchanges their codes and refresh tokens.
type Server struct {
	access   *access.Access
	db       *db.DB
	resource string
	fetcher  *http.Client
}

// New returns the server of the MCP endpoint at the URL resource.
func New(members *access.Access, database *db.DB, resource string) *Server {
	return &Server{access: members, db: database, resource: resource, fetcher: newFetcher()}
}

// Handler serves the endpoints that need no sign-in, behind package web.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	for pattern, endpoint := range map[string]func(*http.Request) (any, error){
		"GET " + web.ResourceMetadataPath:                 resourceMetadata,
		"GET /.well-known/oauth-protected-resource":       resourceMetadata,
		"GET /.well-known/oauth-authorization-server":     serverMetadata,
		"GET /.well-known/oauth-authorization-server/mcp": serverMetadata,
		"POST " + web.RegisterPath:                        s.register,
		"POST " + web.TokenPath:                           s.token,
		"POST " + web.RevokePath:                          s.revoke,
	} {
		mux.Handle(pattern, answering(endpoint))
	}
	return http.MaxBytesHandler(mux, maxBodyBytes)
}

func resourceMetadata(r *http.Request) (any, error) {
	base := web.BaseURL(r)
	return map[string]any{
		"resource":                 base + web.MCPPath,
		"authorization_servers":    []string{base},
		"bearer_methods_supported": []string{"header"},
	}, nil
}

func serverMetadata(r *http.Request) (any, error) {
	base := web.BaseURL(r)
	return map[string]any{
		"issuer":                 base,
		"authorization_endpoint": base + AuthorizePath,
		"token_endpoint":         base + web.TokenPath,
		"registration_endpoint":  base + web.RegisterPath,
		"revocation_endpoint":    base + web.RevokePath,

		"response_types_supported":                   []string{"code"},
		"grant_types_supported":                      grantTypes,
		"code_challenge_methods_supported":           []string{"S256"},
		"token_endpoint_auth_methods_supported":      []string{"none"},
		"revocation_endpoint_auth_methods_supported": []string{"none"},

		"client_id_metadata_document_supported":          true,
		"authorization_response_iss_parameter_supported": true,
	}, nil
}

var grantTypes = []string{"authorization_code", "refresh_token"}

// An Error is one that OAuth has a code for.
type Error struct {
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func (e *Error) Error() string { return e.Description }

// answering makes a handler of an endpoint that returns JSON.
func answering(endpoint func(*http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := endpoint(r)
		status := http.StatusOK
		if err != nil {
			status, body = failureOf(err)
		} else if r.URL.Path == web.RegisterPath {
			status = http.StatusCreated
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body) // nobody is left to tell
	}
}

func failureOf(err error) (status int, body *Error) {
	if known, ok := errors.AsType[*Error](err); ok {
		return http.StatusBadRequest, known
	}
	if errors.Is(err, access.ErrBadGrant) {
		return http.StatusBadRequest, &Error{"invalid_grant", err.Error()}
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return http.StatusRequestEntityTooLarge, &Error{"invalid_request", "the request is over 16 KiB"}
	}
	slog.Warn("an OAuth request failed", "error", err)
	const advice = "the store cannot be reached; try again shortly"
	return http.StatusServiceUnavailable, &Error{"temporarily_unavailable", advice}
}

// checkResource accepts a request that names no resource, as clients of older revisions send.
func checkResource(base string, params url.Values) error {
	for _, named := range params["resource"] {
		named = strings.TrimSuffix(named, "/")
		if !strings.EqualFold(named, base+web.MCPPath) && !strings.EqualFold(named, base) {
			return &Error{"invalid_target", "this server gives tokens only for " + base + web.MCPPath}
		}
	}
	return nil
}

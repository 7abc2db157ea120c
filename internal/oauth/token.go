package oauth

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"

	"github.com/miniclaw/miniclaw/internal/access"
	"github.com/miniclaw/miniclaw/internal/web"
)

const minVerifierLength = 43

func (s *Server) token(r *http.Request) (any, error) {
	if err := parseForm(r); err != nil {
		return nil, err
	}
	if err := checkResource(web.BaseURL(r), r.Form); err != nil {
		return nil, err
	}

	var tokens access.Tokens
	var err error
	switch form := r.PostForm; form.Get("grant_type") {
	case "authorization_code":
		tokens, err = s.access.Redeem(r.Context(), form.Get("code"), func(c access.Connection) error {
			if err := s.checkClient(r, c); err != nil {
				return err
			}
			return checkProof(form, c)
		})
	case "refresh_token":
		tokens, err = s.access.Renew(r.Context(), form.Get("refresh_token"), func(c access.Connection) error {
			return s.checkClient(r, c)
		})
	default:
		err = &Error{"unsupported_grant_type", "grant_type is authorization_code or refresh_token"}
	}
	return map[string]any{
		"token_type":    "Bearer",
		"access_token":  tokens.Access,
		"expires_in":    int(access.AccessLifetime.Seconds()),
		"refresh_token": tokens.Refresh,
	}, err
}

func parseForm(r *http.Request) error {
	err := r.ParseForm()
	if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); err == nil || isTooLarge {
		return err
	}
	return &Error{"invalid_request", "the form could not be read"}
}

// checkClient refuses a grant that is another client's, or another server's.
func (s *Server) checkClient(r *http.Request, c access.Connection) error {
	client := r.PostForm.Get("client_id")
	if user, _, ok := r.BasicAuth(); ok && client == "" { // as golang.org/x/oauth2 tries first
		client, _ = url.QueryUnescape(user)
	}
	if client != c.Client {
		return &Error{"invalid_grant", "it was given to another client"}
	}
	if c.Resource != s.resource {
		return &Error{"invalid_grant", "it was given for another server"}
	}
	return nil
}

// checkProof makes sure that whoever redeems a code is who asked for it.
func checkProof(form url.Values, c access.Connection) error {
	if form.Has("redirect_uri") && form.Get("redirect_uri") != c.Redirect {
		return &Error{"invalid_grant", "redirect_uri is not the one that the code was sent to"}
	}
	verifier := form.Get("code_verifier")
	sum := sha256.Sum256([]byte(verifier))
	if len(verifier) < minVerifierLength || base64.RawURLEncoding.EncodeToString(sum[:]) != c.Challenge {
		return &Error{"invalid_grant", "code_verifier does not fit the code's challenge"}
	}
	return nil
}

func (s *Server) revoke(r *http.Request) (any, error) {
	if err := parseForm(r); err != nil {
		return nil, err
	}
	return struct{}{}, s.access.GiveUp(r.Context(), r.PostForm.Get("token"))
}

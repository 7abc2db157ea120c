package declared

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
	"github.com/miniclaw/miniclaw/internal/lib/template"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/toolset/internal/httpcall"
)

// HTTP is one request.
type HTTP struct {
	Method  string            `yaml:"method" description:"GET, or POST if there is a body, if left out"`
	URL     string            `yaml:"url" description:"A {{name}} may stand in the path or the query"`
	Query   map[string]string `yaml:"query" description:"Query parameters; one whose value is left out of a call is not sent"`
	Headers map[string]string `yaml:"headers" description:"Headers; one whose value is left out of a call is not sent"`
	Body    yamlfile.Value    `yaml:"body" description:"Sent as JSON, or as a form, an upload, XML or text if the Content-Type header says so"`
	Select  []string          `yaml:"select" description:"The fields of a JSON reply to keep, such as status or items.sku"`

	OAuth    *OAuth `yaml:"oauth" description:"Client credentials, for a token that is fetched, renewed and kept hidden"`
	KeepHTML bool   `yaml:"keep_html" description:"Give an HTML reply as it is, and not as Markdown"`
}

// OAuth holds the client credentials of an HTTP tool.
type OAuth = httpcall.OAuth

// method returns the stated method in capitals, or else the default.
func (h *HTTP) method() string {
	switch {
	case h.Method != "":
		return strings.ToUpper(h.Method)
	case h.Body.Data != nil:
		return http.MethodPost
	}
	return http.MethodGet
}

// mediaType returns that of the Content-Type header, or "".
func (h *HTTP) mediaType() string {
	for key, value := range h.Headers {
		if strings.EqualFold(key, "Content-Type") {
			return httpcall.MediaType(value)
		}
	}
	return ""
}

// A request is the action of an HTTP tool.
type request struct {
	fixed   httpcall.Request // what is the same in every call
	url     urlTemplate
	headers map[string]template.Template
	body    *bodyTemplate // nil if there is none
}

func newRequest(t *Tool, c *compiler, roots *roots.Set, tokens *httpcall.Tokens) (*request, error) {
	h := t.HTTP
	r := &request{}
	r.fixed = httpcall.Request{
		Method:   h.method(),
		Reads:    t.effect() == miniclaw.Read,
		MustFind: t.NotFound != "",
		Select:   httpcall.NewSelection(h.Select),
		KeepHTML: h.KeepHTML,
		ParamFor: r.url.paramFor,
	}

	methods := []string{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"}
	if !slices.Contains(methods, r.fixed.Method) {
		return nil, yamlfile.At(fmt.Errorf("unknown method %q%s", h.Method, suggest.Hint(h.Method, methods)), "method")
	}
	if err := r.url.compile(h.URL, c); err != nil {
		return nil, yamlfile.At(err, "url")
	}
	if err := r.url.addQuery(h.Query, c); err != nil {
		return nil, yamlfile.At(err, "query")
	}
	if err := r.compileHeaders(h.Headers, c); err != nil {
		return nil, yamlfile.At(err, "headers")
	}

	if err := r.compileOAuth(h.OAuth, c, tokens); err != nil {
		return nil, yamlfile.At(err, "oauth")
	}

	body, err := newBodyTemplate(h.Body.Data, h.mediaType(), c, roots)
	if err != nil {
		return nil, yamlfile.At(err, "body")
	}
	r.body = body
	return r, nil
}

func (r *request) compileHeaders(headers map[string]string, c *compiler) error {
	r.headers = map[string]template.Template{}
	for key, text := range headers {
		value, err := c.compile(text)
		if err != nil {
			return yamlfile.At(err, key)
		}
		if strings.EqualFold(key, "Host") && value.Values() != nil {
			return yamlfile.At(errors.New("a value may not choose the host"), key)
		}
		r.headers[key] = value

		isConstant := len(value) == 1 && !value[0].IsValue
		if isConstant && c.unset == nil {
			c.vars.ProtectHeader(key, value[0].Text)
		}
	}
	return nil
}

func (r *request) compileOAuth(written *OAuth, c *compiler, tokens *httpcall.Tokens) error {
	if written == nil {
		return nil
	}

	settings := written.Map(func(text string) string { return c.expand(text, c.vars.Expand) })
	if c.unset == nil {
		c.vars.Protect(settings.ClientSecret)
	}
	r.fixed.Token = tokens.For(settings)
	return written.Check()
}

func (r *request) check(context.Context) error { return nil }

func (r *request) run(ctx context.Context, args arguments) (result miniclaw.Result, err error) {
	call := r.fixed
	call.URL, err = r.url.fill(args)
	if err != nil {
		return miniclaw.Result{}, err
	}

	call.Header = http.Header{}
	if r.body != nil {
		call.Header.Set("Content-Type", "application/json")
	}
	for key, t := range r.headers {
		if value, complete := args.fill(t, nil); complete {
			call.Header.Set(key, value)
		}
	}

	if r.body != nil {
		call.Body, call.HasBody, err = r.body.fill(ctx, args, httpcall.MediaType(call.Header.Get("Content-Type")))
		if err != nil {
			return miniclaw.Result{}, err
		}
	}

	result, err = call.Do(ctx)
	if errors.Is(err, httpcall.ErrNotFound) {
		return miniclaw.Result{}, errNotFound
	}
	return result, err
}

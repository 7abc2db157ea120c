package declared

import (
	"cmp"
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
)

// HTTP is one request.
type HTTP struct {
	Method  string            `yaml:"method" description:"GET, or POST if there is a body, if left out"`
	URL     string            `yaml:"url" description:"A {{name}} may stand in the path or the query"`
	Query   map[string]string `yaml:"query" description:"Query parameters; one whose value is left out of a call is not sent"`
	Headers map[string]string `yaml:"headers" description:"Headers; one whose value is left out of a call is not sent"`
	Body    yamlfile.Value    `yaml:"body" description:"Sent as JSON, or as a form or an upload if the Content-Type header says so"`
	Select  []string          `yaml:"select" description:"The fields of a JSON reply to keep, such as status or items.sku"`
}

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

// A request is the action of an HTTP tool.
type request struct {
	method   string
	url      urlTemplate
	headers  map[string]template.Template
	body     *bodyTemplate // nil if there is none
	fields   selection
	reads    bool
	mustFind bool
}

func newRequest(t *Tool, c *compiler, roots *roots.Set) (*request, error) {
	h := t.HTTP
	r := &request{
		method:   h.method(),
		fields:   newSelection(h.Select),
		reads:    t.effect() == miniclaw.Read,
		mustFind: t.NotFound != "",
	}

	methods := []string{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"}
	if !slices.Contains(methods, r.method) {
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

	body, err := newBodyTemplate(h.Body.Data, c, roots)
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

func (r *request) check(context.Context) error { return nil }

func (r *request) run(ctx context.Context, args arguments) (miniclaw.Result, error) {
	address, err := r.url.fill(args)
	if err != nil {
		return miniclaw.Result{}, err
	}
	req, err := http.NewRequestWithContext(ctx, r.method, address, nil)
	if err != nil {
		return miniclaw.Result{}, withoutURL(err)
	}
	if err := r.setHeaders(req, args); err != nil {
		return miniclaw.Result{}, err
	}

	body, err := r.body.fill(ctx, args, req.Header.Get("Content-Type"))
	if err != nil {
		return miniclaw.Result{}, err
	}
	defer body.close()

	reply, err := send(req, body, r.reads)
	if err != nil {
		return miniclaw.Result{}, err
	}
	defer reply.Body.Close()
	return r.result(ctx, reply)
}

func (r *request) setHeaders(req *http.Request, args arguments) error {
	req.Header.Set("User-Agent", userAgent)
	req.Header.Set("Accept", "application/json, */*;q=0.8")
	if r.body != nil {
		req.Header.Set("Content-Type", "application/json")
	}

	for key, t := range r.headers {
		value, complete := args.fill(t, nil)
		if strings.ContainsFunc(value, func(c rune) bool { return c < ' ' && c != '\t' }) {
			return fmt.Errorf("the header %s cannot hold a line break or another control character", key)
		}
		if complete {
			req.Header.Set(key, value)
		}
	}

	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	return nil
}

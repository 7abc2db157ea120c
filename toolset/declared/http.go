package declared

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/suggest"
	"github.com/miniclaw/miniclaw/internal/template"
)

// HTTP is one request.
type HTTP struct {
	Method  string            `yaml:"method" description:"GET, or POST if there is a body, if left out"`
	URL     string            `yaml:"url" description:"A {{name}} may stand in the path or the query"`
	Query   map[string]string `yaml:"query" description:"Query parameters; one whose value is left out of a call is not sent"`
	Headers map[string]string `yaml:"headers" description:"Headers; one whose value is left out of a call is not sent"`
	Body    config.Value      `yaml:"body" description:"Sent as JSON, or as a form if the Content-Type header says so"`
	Select  []string          `yaml:"select" description:"The fields of a JSON reply to keep, such as status or items.sku"`
}

type request struct {
	method   string
	route    []template.Template // the URL up to its query, cut at each /
	query    []template.Template // each is key=value
	headers  map[string]template.Template
	body     any
	strings  map[string]template.Template // those of the body, by their text
	fields   selection
	reads    bool
	mustFind bool
}

func newRequest(t *Tool, c *compiler) (*request, error) {
	h := t.HTTP
	r := &request{
		method: strings.ToUpper(h.Method), body: h.Body.Data, fields: newSelection(h.Select), mustFind: t.NotFound != "",
		headers: map[string]template.Template{}, strings: map[string]template.Template{},
	}
	if r.method == "" && r.body != nil {
		r.method = http.MethodPost
	}
	methods := []string{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"}
	if r.method = cmp.Or(r.method, http.MethodGet); !slices.Contains(methods, r.method) {
		return nil, config.At(fmt.Errorf("unknown method %q%s", h.Method, suggest.Hint(h.Method, methods)), "method")
	}
	if r.method == http.MethodGet {
		t.Effect = cmp.Or(t.Effect, miniclaw.Read)
	}
	r.reads = t.Effect == miniclaw.Read
	if err := r.setURL(h.URL, c); err != nil {
		return nil, config.At(err, "url")
	}
	for _, key := range slices.Sorted(maps.Keys(h.Query)) {
		value, err := c.compile(h.Query[key])
		if err != nil {
			return nil, config.At(err, "query", key)
		}
		for i, segment := range value {
			if !segment.IsValue {
				value[i].Text = escapeQuery(segment.Text)
			}
		}
		r.query = append(r.query, slices.Insert(value, 0, template.Segment{Text: escapeQuery(key) + "="}))
	}
	for key, text := range h.Headers {
		value, err := c.compile(text)
		if err == nil && strings.EqualFold(key, "Host") && value.Values() != nil {
			err = errors.New("a value may not choose the host")
		}
		if err != nil {
			return nil, config.At(err, "headers", key)
		}
		if r.headers[key] = value; len(value) == 1 && !value[0].IsValue && c.unset == nil {
			c.vars.ProtectHeader(key, value[0].Text)
		}
	}
	_, _, err := config.MapStrings(r.body, func(text string) (_ any, _ bool, err error) {
		r.strings[text], err = c.compile(text)
		return nil, false, err
	})
	if text, ok := r.body.(string); ok && err == nil {
		if _, whole := r.strings[text].Only(); !whole {
			err = errors.New(`write the body as YAML, such as {name: "{{name}}"}, so that each value can be escaped`)
		}
	}
	return r, config.At(err, "body")
}

func (r *request) setURL(text string, c *compiler) error {
	address, err := c.compile(text)
	if err != nil || c.unset != nil {
		return err
	}
	if len(address) == 0 || address[0].IsValue {
		return errors.New("begin with http:// or https:// and the host, which no value may choose")
	}
	_, rest, _ := strings.Cut(address[0].Text, "://")
	if len(address) > 1 && !strings.ContainsAny(rest, "/?") {
		return errors.New("a value may not choose the host; put a / before it")
	}
	if u, err := url.Parse(address[0].Text); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("give a URL that begins with http:// or https://")
	}
	parts := split(split(address, "#", 2)[0], "?", 2)
	for _, name := range parts[0].Values() {
		if c.optional(name) {
			return fmt.Errorf("{{%s}} is in the path, so it cannot be optional; give it a default", name)
		}
	}
	if r.route = split(parts[0], "/", -1); len(parts) > 1 {
		r.query = split(parts[1], "&", -1)
	}
	const origin = 3 // the scheme, nothing between its slashes, and the host
	for _, part := range slices.Concat(r.route[origin:], r.query) {
		for i, segment := range part {
			if !segment.IsValue {
				part[i].Text = escapeTyped(segment.Text)
			}
		}
	}
	return nil
}

// escapeTyped escapes what a URL may not hold, and keeps the escapes that it has.
// Given one such byte, net/url would spell the whole path anew, and turn a
// value's %2F back into a slash.
func escapeTyped(text string) string {
	var escaped strings.Builder
	for i := range len(text) {
		_, badEscape := url.PathUnescape(text[i:min(i+3, len(text))])
		if c := text[i : i+1]; strings.Contains("!$&'()*+,/:;=?@[]", c) || c == "%" && badEscape == nil {
			escaped.WriteString(c)
		} else {
			escaped.WriteString(escapeQuery(c))
		}
	}
	return escaped.String()
}

// split cuts t at each separator in its plain text, into at most n parts unless n is negative.
func split(t template.Template, separator string, n int) []template.Template {
	parts := []template.Template{nil}
	for _, segment := range t {
		for !segment.IsValue && len(parts) != n {
			before, after, found := strings.Cut(segment.Text, separator)
			if !found {
				break
			}
			parts[len(parts)-1] = append(parts[len(parts)-1], template.Segment{Text: before})
			parts, segment.Text = append(parts, nil), after
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], segment)
	}
	return parts
}

// escapeQuery writes a space as %20, which every server reads as one.
func escapeQuery(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func (r *request) address(args arguments) (string, error) {
	route := make([]string, len(r.route))
	for i, part := range r.route {
		// Some servers decode %2F before they resolve dots.
		plain, _ := args.fill(part, nil)
		dots := slices.Contains(strings.FieldsFunc(plain, func(c rune) bool { return c == '/' || c == '\\' }), "..")
		if names := part.Values(); names != nil && (dots || plain == "" || plain == ".") {
			return "", fmt.Errorf("%s may not be empty, . or .., which would change the route", names[0])
		}
		route[i], _ = args.fill(part, escapeQuery)
	}
	var pairs []string
	for _, pair := range r.query {
		pairs = append(pairs, args.each(pair, escapeQuery)...)
	}
	if pairs == nil {
		return strings.Join(route, "/"), nil
	}
	return strings.Join(route, "/") + "?" + strings.Join(pairs, "&"), nil
}

func (r *request) build(ctx context.Context, args arguments) (*http.Request, error) {
	address, err := r.address(args)
	if err != nil {
		return nil, err
	}
	header := http.Header{"User-Agent": {"miniclaw"}, "Accept": {"application/json, */*;q=0.8"}}
	if r.body != nil {
		header.Set("Content-Type", "application/json")
	}
	for key, t := range r.headers {
		value, complete := args.fill(t, nil)
		if strings.ContainsFunc(value, func(c rune) bool { return c < ' ' && c != '\t' }) {
			return nil, fmt.Errorf("the header %s cannot hold a line break or another control character", key)
		}
		if complete {
			header.Set(key, value)
		}
	}
	req, err := http.NewRequestWithContext(ctx, r.method, address, bytes.NewReader(r.encodeBody(args, header.Get("Content-Type"))))
	if err != nil {
		return nil, withoutURL(err)
	}
	req.Header, req.Host = header, cmp.Or(header.Get("Host"), req.Host)
	return req, nil
}

func (r *request) encodeBody(args arguments, contentType string) []byte {
	body, keep, _ := config.MapStrings(r.body, func(text string) (any, bool, error) {
		if name, whole := r.strings[text].Only(); whole {
			return args[name], args[name] != nil, nil
		}
		text, complete := args.fill(r.strings[text], nil)
		return text, complete, nil
	})
	object, isObject := body.(config.Object)
	switch text, isText := body.(string); {
	case body == nil || !keep:
		return nil
	case isText && !strings.Contains(contentType, "json"):
		return []byte(text)
	case !isObject || !strings.HasPrefix(contentType, "application/x-www-form-urlencoded"):
		return appendJSON(nil, body)
	}
	form := url.Values{}
	for _, member := range object {
		form[member.Key] = arguments{"": member.Value}.each(template.Template{{IsValue: true}}, nil)
	}
	return []byte(form.Encode())
}

func (r *request) check(context.Context) error { return nil }

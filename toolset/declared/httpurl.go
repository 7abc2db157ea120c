package declared

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/template"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/toolset/internal/httpcall"
)

// A urlTemplate is a tool's URL, with its plain text already escaped.
type urlTemplate struct {
	route []template.Template // the URL up to its query, cut at each /
	query []template.Template // each is key=value
}

func (u *urlTemplate) compile(text string, c *compiler) error {
	address, err := c.compile(text)
	if err != nil || c.unset != nil { // with a variable unset, the URL's shape is unknown
		return err
	}
	if err := checkOrigin(address); err != nil {
		return err
	}

	withoutFragment := split(address, "#", 2)[0]
	parts := split(withoutFragment, "?", 2)
	for _, name := range parts[0].Values() {
		if c.mayBeAbsent(name) {
			return fmt.Errorf("{{%s}} is in the path, so it cannot be optional; give it a default", name)
		}
	}
	u.route = split(parts[0], "/", -1)
	if len(parts) > 1 {
		u.query = split(parts[1], "&", -1)
	}

	const originParts = 3 // the scheme, nothing between its slashes, and the host
	for _, part := range slices.Concat(u.route[originParts:], u.query) {
		escapeText(part, httpcall.EscapeTyped)
	}
	return nil
}

// checkOrigin refuses a URL whose scheme or host a call could choose.
func checkOrigin(address template.Template) error {
	if len(address) == 0 || address[0].IsValue {
		return errors.New("begin with http:// or https:// and the host, which no value may choose")
	}

	_, rest, _ := strings.Cut(address[0].Text, "://")
	if len(address) > 1 && !strings.ContainsAny(rest, "/?") {
		return errors.New("a value may not choose the host; put a / before it")
	}

	u, err := url.Parse(address[0].Text)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("give a URL that begins with http:// or https://")
	}
	return nil
}

func (u *urlTemplate) addQuery(query map[string]string, c *compiler) error {
	for _, key := range slices.Sorted(maps.Keys(query)) {
		value, err := c.compile(query[key])
		if err != nil {
			return yamlfile.At(err, key)
		}
		escapeText(value, httpcall.Escape)
		u.query = append(u.query, slices.Insert(value, 0, template.Segment{Text: httpcall.Escape(key) + "="}))
	}
	return nil
}

func (u *urlTemplate) fill(args arguments) (string, error) {
	route := make([]string, len(u.route))
	for i, part := range u.route {
		plain, _ := args.fill(part, nil)
		if names := part.Values(); names != nil && httpcall.ChangesRoute(plain) {
			return "", fmt.Errorf("%s may not be empty, . or .., which would change the route", names[0])
		}
		route[i], _ = args.fill(part, httpcall.Escape)
	}
	address := strings.Join(route, "/")

	var pairs []string
	for _, pair := range u.query {
		pairs = append(pairs, args.fillEach(pair, httpcall.Escape)...)
	}
	if pairs == nil {
		return address, nil
	}
	return address + "?" + strings.Join(pairs, "&"), nil
}

// paramFor returns the parameter that is the whole value of a key in the query.
func (u *urlTemplate) paramFor(key string) (name string, ok bool) {
	for _, pair := range u.query {
		if len(pair) != 2 || !pair[1].IsValue {
			continue
		}
		if text, _ := url.QueryUnescape(pair[0].Text); text == key+"=" {
			return pair[1].Text, true
		}
	}
	return "", false
}

// escapeText escapes t's plain text in place.
func escapeText(t template.Template, escape func(string) string) {
	for i, segment := range t {
		if !segment.IsValue {
			t[i].Text = escape(segment.Text)
		}
	}
}

// split cuts t at each separator in its plain text, into at most n parts unless n is negative.
func split(t template.Template, separator string, n int) []template.Template {
	var parts []template.Template
	var current template.Template
	for _, segment := range t {
		for !segment.IsValue && len(parts)+1 != n {
			before, after, found := strings.Cut(segment.Text, separator)
			if !found {
				break
			}
			parts = append(parts, append(current, template.Segment{Text: before}))
			current = nil
			segment.Text = after
		}
		current = append(current, segment)
	}
	return append(parts, current)
}

package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
)

var (
	//go:embed assets/*.html
	pages embed.FS
	//go:embed assets/console.css
	style string
	//go:embed assets/console.js
	script string
)

type bundle struct {
	templates *template.Template
	policy    string
}

// The style and the script are inside each page, so that no address is open
// without a token. The policy allows those two, by their hashes, and nothing else.
var assets = sync.OnceValue(func() bundle {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n"))) // as a browser reads it
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return bundle{
		templates: template.Must(template.ParseFS(pages, "assets/*.html")),
		policy: fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; img-src data:; connect-src 'self'; "+
			"form-action 'self'; base-uri 'none'; frame-ancestors 'none'", hash(style), hash(script)),
	}
})

// A frame is what every page has around its own data.
type frame struct {
	Program, Title, Member string
	Tabs                   []link
	Style                  template.CSS
	Script                 template.JS
	Data                   any
}

type link struct {
	Text, URL string
	Current   bool
}

func (c *console) render(v *visit, status int, name, title string, data any) {
	f := frame{
		Program: c.Registry.Name(),
		Title:   title,
		Member:  v.name,
		Style:   template.CSS(style),
		Script:  template.JS(script),
		Data:    data,
	}
	if status != http.StatusUnauthorized {
		f.Tabs = c.tabs(v)
	}
	var page bytes.Buffer
	if err := assets().templates.ExecuteTemplate(&page, name, f); err != nil {
		slog.Error("rendering a page", "page", name, "error", err)
		http.Error(v.w, "the page could not be rendered", http.StatusInternalServerError)
		return
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = page.WriteTo(v.w) // nobody is left to tell
}

func (c *console) tabs(v *visit) (tabs []link) {
	for _, tab := range []struct {
		text, path string
		shown      bool
	}{
		{"Tools", "/", true},
		{"Questions", "/questions", true},
		{"Activity", "/activity", true},
		{"Runs", "/runs", true},
		{"Todos", "/todos", c.may(v, "list_todos")},
		{"Notes", "/notes", c.may(v, "search_notes")},
	} {
		if path := v.r.URL.Path; tab.shown {
			current := path == tab.path || strings.HasPrefix(path, "/"+strings.ToLower(tab.text)+"/")
			tabs = append(tabs, link{tab.text, tab.path, current})
		}
	}
	return tabs
}

func (c *console) may(v *visit, tool string) bool {
	_, err := c.Registry.Get(v.r.Context(), v.caller, tool)
	return err == nil
}

// here returns this page's address with one query parameter set, from its first
// page. An empty value removes the parameter.
func (v *visit) here(key, value string) string {
	query := v.r.URL.Query()
	query.Del("offset")
	query.Del("edit")
	query.Set(key, value)
	if value == "" {
		query.Del(key)
	}
	return (&url.URL{Path: v.r.URL.Path, RawQuery: query.Encode()}).String()
}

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
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/clip"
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
		templates: template.Must(template.New("").Funcs(functions).ParseFS(pages, "assets/*.html")),
		policy: fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; img-src data:; connect-src 'self'; "+
			"form-action 'self'; base-uri 'none'; frame-ancestors 'none'", hash(style), hash(script)),
	}
})

var functions = template.FuncMap{
	"arguments":  argumentsOf,
	"join":       strings.Join,
	"visible":    visible,
	"shorten":    shorten,
	"took":       milliseconds,
	"with_param": withParam,
	// part gives a template its own data, and the frame with it.
	"part": func(f frame, data any) frame {
		f.Data = data
		return f
	},
}

// A frame is what every page has around its own data.
type frame struct {
	Program, Title string
	Member         string // empty for someone who is not signed in
	Tabs           []link
	Waiting        string // how many questions wait for them, if any
	Outcome        *outcome

	Here, Token string // which each form sends along
	InPerson    bool
	Posted      bool // the page follows a form
	query       url.Values
	now         time.Time

	Style  template.CSS
	Script template.JS
	Data   any
}

// Param returns one parameter of the page's address.
func (f frame) Param(name string) string { return f.query.Get(name) }

// When returns a time in the visitor's zone, as briefly as is clear.
func (f frame) When(t time.Time) string {
	t = t.In(f.now.Location())
	switch {
	case t.Year() != f.now.Year():
		return t.Format("Jan 2 2006 15:04")
	case t.YearDay() != f.now.YearDay():
		return t.Format("Mon Jan 2 15:04")
	}
	return t.Format(time.TimeOnly)
}

// Exactly returns a time in the visitor's zone, in full.
func (f frame) Exactly(t time.Time) string {
	return t.In(f.now.Location()).Format(time.DateTime + " MST")
}

// shorten keeps a step's input or output, which may be millions of characters, from filling the page.
func shorten(text string) string {
	const maxLength = 4000
	if short := clip.Text(text, maxLength); short != text {
		return visible(short) + "\n[cut; `miniclaw runs ID` prints all of it]"
	}
	return visible(text)
}

func milliseconds(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
}

// show renders a page that is as it should be.
func (c *console) show(v *visit, name, title string, data any) error {
	c.render(v, http.StatusOK, name, title, data)
	return nil
}

func (c *console) render(v *visit, status int, name, title string, data any) {
	f := frame{
		Program: c.Registry.Name(), Title: title, Member: v.caller.Name, Outcome: v.earlier,
		Here: v.here(), Token: v.pageToken(), InPerson: v.inPerson,
		Posted: v.posted() || v.earlier != nil, query: v.r.URL.Query(), now: v.caller.Now(),
		Style: template.CSS(style), Script: template.JS(script), Data: data,
	}
	if f.Member != "" {
		f.Tabs = c.tabs(v)
	}
	if f.Member != "" && status != http.StatusServiceUnavailable {
		f.Waiting, _ = c.countWaiting(v) // the page is worth showing without it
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
		{"Changes", "/changes", v.isOwner()},
		{"Runs", "/runs", true},
		{"Todos", "/todos", c.may(v, "list_todos")},
		{"Notes", "/notes", c.may(v, "search_notes")},
		{"Connections", "/connections", v.isOwner()},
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

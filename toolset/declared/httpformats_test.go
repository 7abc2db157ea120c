package declared_test

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"testing"
)

func echoBody(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "text/plain")
	fmt.Fprintf(w, "%s %s", r.Header.Get("Content-Type"), body)
}

func TestXMLAndRawBodies(t *testing.T) {
	f := load(t, `
tools:
  tree:
    description: d
    params: {id: {type: string}, items: {type: array}, note: {type: string, optional: true}}
    http:
      url: %[1]s
      headers: {Content-Type: application/xml}
      body: {order: {"@id": "{{id}}", item: "{{items}}", note: "{{note}}"}}
  soap:
    description: d
    params: {id: {type: string}}
    http: {url: %[1]s, headers: {content-type: text/xml}, body: "<a b='{{id}}'>{{id}}</a>"}
  plain:
    description: d
    params: {id: {type: string}}
    http: {url: %[1]s, headers: {Content-Type: text/plain}, body: "done: {{id}}"}
  file:
    description: d
    params: {file: {type: string, format: path}}
    http: {url: %[1]s, method: PUT, headers: {Content-Type: image/png}, body: "{{file}}"}`, serve(t, echoBody))
	write(t, filepath.Join(f.dir, "a.png"), "pixels")
	write(t, filepath.Join(f.dir, ".env"), "KEY=1")

	f.gives(t, "tree", `{"id":"\"<","items":[9007199254740993,{"名":"a&b"}]}`,
		"application/xml <?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"+
			`<order id="&#34;&lt;"><item>9007199254740993</item><item><名>a&amp;b</名></item></order>`)
	f.refuses(t, "tree", `{"id":"1","items":[{"a><b":1}]}`, "cannot be a name in XML")
	f.gives(t, "soap", `{"id":"'</a>"}`, `text/xml <a b='&#39;&lt;/a&gt;'>&#39;&lt;/a&gt;</a>`)
	f.gives(t, "plain", `{"id":"<1>"}`, "text/plain done: <1>")
	f.gives(t, "file", `{"file":"a.png"}`, "image/png pixels")
	f.refuses(t, "file", `{"file":".env"}`, "secret")
	f.refuses(t, "file", fmt.Sprintf(`{"file":%q}`, filepath.Join(f.dir, "..", "a.png")), "outside")
}

func TestHTMLComesAsMarkdown(t *testing.T) {
	const page = `<html><script>run()</script><h1>Цены</h1><a href="b">more_of_it</a>` +
		`<table><tr><th>a</th></tr><tr><td>1</td></tr></table></html>`
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		if r.URL.Path == "/php" {
			fmt.Fprint(w, `{"a":"<b>x</b>"}`)
			return
		}
		fmt.Fprint(w, page)
	})
	f := load(t, `
tools:
  page: {description: d, http: {url: "%[1]s/docs/a?key=1"}}
  kept: {description: d, http: {url: "%[1]s/", keep_html: true}}
  php: {description: d, http: {url: "%[1]s/php"}}`, url)

	f.gives(t, "page", `{}`, "# Цены\n\n[more_of_it]("+url+"/docs/b)\n\n| a |\n|---|\n| 1 |")
	f.gives(t, "kept", `{}`, page)
	f.gives(t, "php", `{}`, `{"a":"<b>x</b>"}`)
}

func TestOAuthTokenIsSharedRenewedAndHidden(t *testing.T) {
	var issued, revoked, lifetime atomic.Int64
	lifetime.Store(3600)
	issuer := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if id, secret, _ := r.BasicAuth(); id != "me" || secret != "client-secret" || r.FormValue("scope") != "a b" {
			http.Error(w, "no client has "+r.FormValue("client_secret"), http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"access-token-%d","expires_in":%d}`, issued.Add(1), lifetime.Load())
	})
	elsewhere := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "it got %q", r.Header.Get("Authorization"))
	})
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch given := r.Header.Get("Authorization"); {
		case r.URL.Path == "/moved":
			http.Redirect(w, r, elsewhere, http.StatusFound)
		case given == fmt.Sprint("Bearer access-token-", revoked.Load()):
			w.WriteHeader(http.StatusUnauthorized)
		default:
			body, _ := io.ReadAll(r.Body)
			fmt.Fprintf(w, "%s, %d issued%s", given, issued.Load(), body)
		}
	})
	t.Setenv("DESK", "client-secret")
	f := load(t, `
tools:
  get:
    description: d
    http: {url: %[1]s, oauth: &desk {token_url: %[2]s, client_id: me, client_secret: "${DESK}", scopes: [a, b]}}
  post: {description: d, http: {url: %[1]s, body: [1], oauth: *desk}}
  moved: {description: d, http: {url: %[1]s/moved, oauth: *desk}}
  wrong: {description: d, http: {url: %[1]s, oauth: {token_url: %[2]s, client_id: me, client_secret: wrong-secret}}}
  unset: {description: d, http: {url: %[1]s, oauth: {token_url: %[2]s, client_id: me, client_secret: "${NO_DESK}"}}}`,
		api, issuer)

	f.gives(t, "get", `{}`, "Bearer [secret hidden], 1 issued")
	f.gives(t, "post", `{}`, "Bearer [secret hidden], 1 issued[1]")
	f.gives(t, "moved", `{}`, `it got ""`)

	revoked.Store(1)
	lifetime.Store(1) // which is as good as expired
	f.gives(t, "post", `{}`, "Bearer [secret hidden], 2 issued[1]")
	f.gives(t, "get", `{}`, "Bearer [secret hidden], 3 issued")

	f.refuses(t, "wrong", `{}`, "no client has [secret hidden]")
	f.refuses(t, "unset", `{}`, "NO_DESK is not set")
}

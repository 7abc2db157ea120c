package declared_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/miniclaw/miniclaw"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %s %q %s", r.Method, r.RequestURI, r.Header["X-Note"], body)
}

func TestRequestEscapesValues(t *testing.T) {
	f := load(t, `
tools:
  json:
    description: d
    params: &p
      code: {type: string}
      note: {type: string, optional: true}
      ids: {type: array, items: {type: integer}, optional: true}
    http:
      url: "%[1]s/parcels/{{code}}?v=1&note={{note}}"
      query: {id: "{{ids}}"}
      headers: {X-Note: "{{note}}"}
      body: {note: "{{note}}", ids: "{{ids}}", label: "for {{code}}", price: 19.90}
  form:
    description: d
    params: *p
    http:
      url: "%[1]s/"
      headers: {Content-Type: application/x-www-form-urlencoded}
      body: {code: "{{code}}", note: "{{note}}"}`, serve(t, echo))
	f.gives(t, "json", `{"code":"A/7?b"}`, `POST /parcels/A%2F7%3Fb?v=1 [] {"label":"for A/7?b","price":19.90}`)
	f.gives(t, "json", `{"code":"{{note}}${HOME}","note":"5\" disk#","ids":[9007199254740993,2]}`,
		`POST /parcels/%7B%7Bnote%7D%7D%24%7BHOME%7D?v=1&note=5%22%20disk%23&id=9007199254740993&id=2 ["5\" disk#"] `+
			`{"note":"5\" disk#","ids":[9007199254740993,2],"label":"for {{note}}${HOME}","price":19.90}`)
	f.gives(t, "form", `{"code":"a&b=c"}`, `POST / [] code=a%26b%3Dc`)
	for _, code := range []string{"..", ".", "", "a/../../admin", `..\\x`} {
		f.refuses(t, "json", `{"code":"`+code+`"}`, "would change the route")
	}
	f.refuses(t, "json", `{"code":"a","note":"x\r\nX-Admin: 1"}`, "line break")
}

func TestTypedURLKeepsValuesInOneSegment(t *testing.T) {
	server := serve(t, echo)
	for typed, sent := range map[string]string{"订单": "%E8%AE%A2%E5%8D%95", "a b|c": "a%20b%7Cc", "a%2Fb:c": "a%2Fb:c"} {
		f := load(t, `
tools:
  get: {description: d, params: {v: {type: string}}, http: {url: "%s/%s/{{v}}?q=%[2]s&off=5%%"}}`, server, typed)
		f.gives(t, "get", `{"v":"7/cancel"}`, "GET /"+sent+"/7%2Fcancel?q="+sent+"&off=5%25 [] ")
	}
}

func TestReplies(t *testing.T) {
	t.Setenv("POST_TOKEN", "dummy-token-0123456789")
	f := load(t, `
tools:
  get:
    description: d
    params: &p {p: {type: string}}
    not_found: "No {{p}}."
    http: {url: "%[1]s/{{p}}", headers: {X-Key: "${POST_TOKEN}"}}
  pick: {description: d, params: *p, http: {url: "%[1]s/{{p}}", select: [id, items.sku]}}`,
		serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/order":
				fmt.Fprint(w, `{"id": 9007199254740993, "items": [{"sku": "a", "cost": 1.10}], "noise": 1}`)
			case "/other":
				fmt.Fprint(w, `{"data": 1}`)
			case "/gbk":
				w.Header().Set("Content-Type", "text/plain; charset=gbk")
				fmt.Fprint(w, "\xd7\xee\xb6\xcc\xc2\xb7")
			case "/undeclared":
				fmt.Fprint(w, "{\"id\": \"\xd7\xee\"}")
			case "/denied":
				http.Error(w, "bad key "+r.Header.Get("X-Key")+strings.Repeat(" and more", 1000), http.StatusForbidden)
			case "/endless":
				for err := error(nil); err == nil; {
					_, err = fmt.Fprint(w, strings.Repeat("x", 1<<16))
				}
			default:
				http.NotFound(w, r)
			}
		}))
	f.gives(t, "get", `{"p":"order"}`, `{"id":9007199254740993,"items":[{"sku":"a","cost":1.10}],"noise":1}`)
	f.gives(t, "pick", `{"p":"order"}`, `{"id":9007199254740993,"items":[{"sku":"a"}]}`)
	f.gives(t, "get", `{"p":"gbk"}`, "最短路")
	const undecoded = "[some of this text is wrong: the reply is not UTF-8, " +
		"and its Content-Type does not give the right charset]\n"
	f.gives(t, "get", `{"p":"undeclared"}`, undecoded+"{\"id\": \"\ufffd\ufffd\"}")
	f.gives(t, "pick", `{"p":"undeclared"}`, undecoded+"{\"id\":\"\ufffd\ufffd\"}")
	f.refuses(t, "pick", `{"p":"other"}`, `none of the fields in select; it has ["data"]`)
	f.refuses(t, "get", `{"p":"gone"}`, "No gone.")
	f.refuses(t, "pick", `{"p":"gone"}`, "HTTP 404")
	text := f.Fails(t, "get", `{"p":"denied"}`)
	if !strings.HasPrefix(text, "HTTP 403 Forbidden: bad key") || strings.Contains(text, "dummy-token") ||
		len(text) > 400 {
		t.Errorf("got %s", text)
	}
	result := f.Call(t, "get", `{"p":"endless"}`)
	if !result.Partial || !strings.HasSuffix(result.Text, "over 4 MiB; ask for less]") {
		t.Errorf("got %s: %.100s", result.Outcome, result.Text)
	}
}

func TestCredentialsStayWithTheirHost(t *testing.T) {
	report := func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "saw(%s%s%s)", r.Header.Get("Authorization"), r.Header.Get("X-Key"), r.Referer())
	}
	other := serve(t, report)
	f := load(t, `
tools:
  get:
    description: d
    params: {p: {type: string}}
    http: {url: "%[1]s/{{p}}?key=c", headers: {Authorization: a, X-Key: b}}
  post: {description: d, http: {url: "%[1]s/away", body: {key: d}}}`,
		serve(t, func(w http.ResponseWriter, r *http.Request) {
			if to := map[string]string{"/away": other, "/near": "/report"}[r.URL.Path]; to != "" {
				http.Redirect(w, r, to, http.StatusTemporaryRedirect)
				return
			}
			r.Header.Del("Referer")
			report(w, r)
		}))
	f.gives(t, "get", `{"p":"near"}`, "saw(ab)")
	f.gives(t, "get", `{"p":"away"}`, "saw()")
	f.refuses(t, "post", `{}`, "not sent on to another host")
}

func TestOnlyReadsAreRetried(t *testing.T) {
	var requests atomic.Int32
	f := load(t, `
tools:
  read: {description: d, http: {url: "%[1]s/busy"}}
  post: {description: d, http: {url: "%[1]s/busy", method: POST}}
  drop: {description: d, effect: irreversible, http: {url: "%[1]s/drop"}}`,
		serve(t, func(w http.ResponseWriter, r *http.Request) {
			if n := requests.Add(1); r.URL.Path == "/drop" {
				panic(http.ErrAbortHandler)
			} else if n != 3 {
				w.Header().Set("Retry-After", "0")
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}))
	f.gives(t, "read", `{}`, "HTTP 200 OK")
	f.refuses(t, "post", `{}`, "HTTP 503")
	f.refuses(t, "drop", `{}`, "may have happened")
	if n := requests.Load(); n != 5 {
		t.Errorf("%d requests, want 3 reads and each change once", n)
	}
}

func TestNullInARequest(t *testing.T) {
	f := load(t, `
tools:
  json:
    description: d
    params: &p {who: {type: [string, "null"], optional: true}}
    http: {url: "%[1]s/?who={{who}}", headers: {X-Note: "{{who}}"}, body: {who: "{{who}}", n: 1}}
  form:
    description: d
    params: *p
    http:
      url: "%[1]s/"
      headers: {Content-Type: Application/X-WWW-Form-Urlencoded}
      body: {who: "{{who}}", n: 1}`, serve(t, echo))
	f.gives(t, "json", `{"who":null}`, `POST / [] {"who":null,"n":1}`)
	f.gives(t, "json", `{}`, `POST / [] {"n":1}`)
	f.gives(t, "form", `{"who":null}`, `POST / [] n=1&who=`)
	f.gives(t, "form", `{}`, `POST / [] n=1`)
}

func TestPagesAreMarked(t *testing.T) {
	const list = `[{"id":1},{"id":2}]`
	for _, test := range []struct{ headers, body, notice string }{
		{`Link: </?key=k&p=2>; rel="next", </?p=9>; rel="last"`, list, "for the next, call again with page=2"},
		{"Link: </?p=1>; rel=prev\nLink: </?after=a,b>; title=\"<\"; REL=Next", list, "at after=a,b, for which"},
		{"Link: </more>; rel=next", "plain text", "the next is at /more"},
		{"X-Total-Count: 35", list, "this page has 2 of 35 items"},
		{"X-Total: 35\nX-Next-Page: 2", `{"items":` + list + `}`, "2 of 35 items; for the next, X-Next-Page is 2"},
		{"Content-Range: 0-1/35", list, "2 of 35 items"},
		{"X-Page: 1\nX-Total-Pages: 3", list, "one page of several"},
		{"", `{"items":` + list + `,"has_more":true}`, "one page of several"},
		{"", `{"items":` + list + `,"meta":{"next_cursor":"c2"}}`, "next_cursor is c2"},
		{"", `{"items":` + list + `,"truncated":false,"_links":{"next":{"href":"/?p=2"}}}`, "page=2"},
		{"", `{"total_count":35,"items":` + list + `}`, "2 of 35 items"},
		{"", `{"startAt":0,"total":35,"items":` + list + `}`, "2 of 35 items"},

		{"", `{"order":1,"total":35,"items":` + list + `}`, ""},
		{"X-Total-Count: 2", list, ""},
		{"X-Total-Count: 35\nLink: </?p=17>; rel=prev", list, ""},
		{"Content-Range: items 33-34/35", list, ""},
		{`Link: </a.css>; rel=preload; title="next"`, list, ""},
		{"", `{"items":` + list + `,"has_more":false,"next_cursor":"c2"}`, ""},
		{"", `{"id":1,"next":"/episodes/2"}`, ""},
	} {
		server := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			for line := range strings.Lines(test.headers) {
				name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
				w.Header().Add(name, value)
			}
			fmt.Fprint(w, test.body)
		})
		f := load(t, `
tools:
  all: {description: d, params: &p {page: {type: integer, default: 1}}, http: {url: "%[1]s/?key=k&p={{page}}"}}
  some: {description: d, params: *p, http: {url: "%[1]s/?key=k&p={{page}}", select: [id, items.id]}}`, server)

		results := []miniclaw.Result{f.Call(t, "all", `{}`), f.whole(t, "all", `{}`)}
		if test.body != "plain text" {
			results = append(results, f.Call(t, "some", `{}`))
		}
		for _, result := range results {
			isValid := result.Outcome == miniclaw.OK && (result.Structured == nil || json.Valid(result.Structured))
			if !isValid || result.Partial != (test.notice != "") || !strings.Contains(result.Text, test.notice) {
				t.Errorf("%q %s: got %s", test.headers, test.body, result.Text)
			}
		}
	}
}

func TestWholeReply(t *testing.T) {
	f := load(t, `tools: {get: {description: d, params: {mb: {type: integer}}, http: {url: "%s/?mb={{mb}}"}}}`,
		serve(t, func(w http.ResponseWriter, r *http.Request) {
			megabytes, _ := strconv.Atoi(r.FormValue("mb"))
			for range megabytes {
				fmt.Fprint(w, strings.Repeat("x", 1e6))
			}
		}))
	if result := f.whole(t, "get", `{"mb":5}`); result.Partial || len(result.Text) != 5e6 {
		t.Errorf("got %s with %d bytes", result.Outcome, len(result.Text))
	}
	if result := f.whole(t, "get", `{"mb":70}`); result.Outcome != miniclaw.Failed {
		t.Errorf("got %s: %.100s", result.Outcome, result.Text)
	}
}

func describeUpload(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/moved" {
		http.Redirect(w, r, "/", http.StatusTemporaryRedirect)
		return
	}
	parts, err := r.MultipartReader()
	if err != nil || r.ContentLength <= 0 {
		http.Error(w, fmt.Sprint(err, r.ContentLength), http.StatusBadRequest)
		return
	}

	for {
		part, err := parts.NextPart()
		if err != nil {
			return
		}
		data, _ := io.ReadAll(part)
		fmt.Fprintf(w, "%s(%s %s)=%q ", part.FormName(), part.FileName(), part.Header.Get("Content-Type"), data)
	}
}

func TestUpload(t *testing.T) {
	f := load(t, `
tools:
  send:
    description: d
    params:
      files: {type: array, items: {type: string, format: path}}
      title: {type: string, optional: true}
    http:
      url: %s/moved
      headers: {Content-Type: multipart/form-data}
      body: {title: "{{title}}", file: "{{files}}", meta: {n: 1}}`, serve(t, describeUpload))
	write(t, filepath.Join(f.dir, "图 1.png"), "\x89\x00\r\n")
	write(t, filepath.Join(f.dir, "empty"), "")
	write(t, filepath.Join(f.dir, ".env"), "A=b")

	f.gives(t, "send", `{"files":["图 1.png","empty"],"title":"empty"}`,
		`title( )="empty" file(图 1.png image/png)="\x89\x00\r\n" `+
			`file(empty application/octet-stream)="" meta( )="{\"n\":1}" `)
	for file, refusal := range map[string]string{"../a": "outside", ".env": "secret", ".": "folder", "gone": "gone"} {
		f.refuses(t, "send", `{"files":["`+file+`"]}`, refusal)
	}
}

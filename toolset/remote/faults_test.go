package remote_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/toolset/remote"
)

// A rawServer speaks MCP by hand, to send what the SDK would not. It handles one
// request at a time.
type rawServer struct {
	Pages []string // the results of tools/list, in turn; the last one is repeated
	next  int
}

type rawRequest struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name      string
		Cursor    *string
		Arguments json.RawMessage
	}
}

func (s *rawServer) answer(w io.Writer, req rawRequest) {
	result := "{}"
	switch req.Method + " " + req.Params.Name {
	case "initialize ":
		result = `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"r","version":"1"}}`
	case "tools/list ":
		if req.Params.Cursor == nil {
			s.next = 0
		}
		result = s.Pages[min(s.next, len(s.Pages)-1)]
		s.next++
	case "tools/call echo":
		result = `{"content":[],"structuredContent":` + string(req.Params.Arguments) + `}`
	case "tools/call pid":
		result = fmt.Sprintf(`{"content":[{"type":"text","text":"%d"}]}`, os.Getpid())
	case "tools/call long":
		result = `{"content":[{"type":"text","text":"` + strings.Repeat("x", 1e6) + `"}]}`
	case "tools/call hang":
		time.Sleep(time.Hour)
	case "tools/call flood": // with requests of its own, whose answers it never reads
		for i := 0; ; i++ {
			if _, err := fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%d,"method":"ping"}`+"\n", i); err != nil {
				return
			}
		}
	case "tools/call ignore":
		return
	case "tools/call endless":
		for {
			if _, err := io.WriteString(w, strings.Repeat(" ", 1<<16)); err != nil {
				return
			}
		}
	}
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", req.ID, result)
}

func serveRawOnStdio(settings string) {
	var server rawServer
	_ = json.Unmarshal([]byte(settings), &server)

	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		var req rawRequest
		if json.Unmarshal(lines.Bytes(), &req) == nil && req.ID != nil {
			server.answer(os.Stdout, req)
		}
	}
}

func (s *rawServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var req rawRequest
	switch {
	case json.NewDecoder(r.Body).Decode(&req) != nil:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case req.ID == nil:
		w.WriteHeader(http.StatusAccepted)
	default:
		w.Header().Set("Content-Type", "application/json")
		s.answer(w, req)
	}
}

func rawOnStdio(t *testing.T, pages ...string) remote.Server {
	settings, _ := json.Marshal(rawServer{Pages: pages})
	return playing(t, "raw", string(settings))
}

func eachTransport(t *testing.T, pages []string, test func(*testing.T, remote.Server)) {
	t.Run("stdio", func(t *testing.T) { test(t, rawOnStdio(t, pages...)) })
	t.Run("http", func(t *testing.T) {
		site := httptest.NewServer(&rawServer{Pages: pages})
		t.Cleanup(site.Close)
		test(t, remote.Server{URL: site.URL})
	})
}

// page returns a result of tools/list. Cursor is JSON.
func page(names, cursor string) string {
	var tools []string
	for name := range strings.FieldsSeq(names) {
		tools = append(tools, `{"name":"`+name+`","inputSchema":{"type":"object"}}`)
	}
	return `{"tools":[` + strings.Join(tools, ",") + `],"nextCursor": ` + cursor + `}`
}

func offered(t *testing.T, server remote.Server) string {
	t.Helper()
	set, _ := start(t, server)
	tools, _ := set.Sources[0].Load(t.Context())

	var names []string
	for _, tool := range tools {
		names = append(names, strings.TrimPrefix(tool.Name, "mcp__crm__"))
	}
	return strings.Join(names, " ")
}

func TestOddCursorsLoseNoTools(t *testing.T) {
	for name, pages := range map[string][]string{
		"empty":               {page("a", `""`), page("b", `"2"`), page("c", "null")},
		"empty at the end":    {page("a b c", `""`)},
		"repeated":            {page("a", `"x"`), page("b", `"x"`), page("c", "null")},
		"repeated at the end": {page("a b", `"x"`), page("c", `"x"`)},
		"page with no tools":  {page("a", `"1"`), page("", `"2"`), page("b c", "null")},
	} {
		t.Run(name, func(t *testing.T) {
			eachTransport(t, pages, func(t *testing.T, server remote.Server) {
				if got := offered(t, server); got != "a b c" {
					t.Errorf("got %q", got)
				}
			})
		})
	}
}

func TestToolsForAppsAreNotOffered(t *testing.T) {
	server := rawOnStdio(t, `{"tools":[
		{"name":"app","_meta":{"ui":{"visibility":["app"]}}},
		{"name":"both","_meta":{"ui":{"visibility":["app","model"]}}},
		{"name":"nobody","_meta":{"ui":{"visibility":[]}}},
		{"name":"unstated","_meta":{"ui":{"resourceUri":"ui://a"}}}]}`)
	server.Env["GIVEN"] = strings.ReplaceAll(server.Env["GIVEN"], `\n`, "") // a message is one line
	if got := offered(t, server); got != "both unstated" {
		t.Errorf("got %q", got)
	}
}

func TestArgumentsReachOtherServers(t *testing.T) {
	withParam := func(param string) string { return `{"type":"object","properties":{"v":` + param + `}}` }
	for _, test := range []struct{ schema, args, want string }{
		{withParam(`{"type":["string","null"],"default":"me"}`), `{"v":null}`, `{"v":null}`},
		{withParam(`{"type":"string","nullable":true}`), `{"v":null}`, `{"v":null}`},
		{withParam(`{"type":["string","null"]}`), `{}`, `{}`},
		{withParam(`{"anyOf":[{"type":"integer"},{"type":"null"}]}`), `{"v":"5"}`, `{"v":5}`},
		{withParam(`{"anyOf":[{"type":"string","pattern":"^(?!x)"},{"type":"null"}]}`), `{"v":"a"}`, `{"v":"a"}`},
		{withParam(`{"type":"int"}`), `{"v":"5"}`, `{"v":5}`},
		{withParam(`{"type":"number","multipleOf":0.01}`), `{"v":19.99}`, `{"v":19.99}`},
		{`{"type":"object"}`, `{"v":1}`, `{"v":1}`},
		{`null`, `{"v":1}`, `{"v":1}`},
		{`{"properties":{"$filter":{"type":"string"}}}`, `{"filter":"a"}`, `{"$filter":"a"}`},
		{`{"oneOf":[` + withParam(`{"const":"a"}`) + `,` + withParam(`{"const":"b"}`) + `]}`, `{"v":"a"}`, `{"v":"a"}`},
	} {
		_, gate := start(t, rawOnStdio(t, `{"tools":[{"name":"echo","inputSchema":`+test.schema+`}]}`))
		if got := gate.Call(t, "mcp__crm__echo", test.args).Text; got != test.want {
			t.Errorf("%s given %s: got %s", test.schema, test.args, got)
		}
	}
}

func TestLongReplies(t *testing.T) {
	eachTransport(t, []string{page("endless long", "null")}, func(t *testing.T, server remote.Server) {
		_, gate := start(t, server)
		contains(t, gate.Fails(t, "mcp__crm__endless", `{}`), "over 16 MiB")

		result := gate.Registry.Call(t.Context(), miniclaw.Request{Tool: "mcp__crm__long", Whole: true})
		if result.Partial || len(result.Text) != 1e6 {
			t.Errorf("got %s: %.100s", result.Outcome, result.Text)
		}
	})
}

func TestHungServerIsRestarted(t *testing.T) {
	for _, test := range []struct {
		name, tool string
		calls      int
		restarts   bool
	}{
		{"it answers nothing", "hang", 1, true},
		{"it answers pings", "ignore", 1, false},
		{"it answers only pings", "ignore", 3, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			server := rawOnStdio(t, page("pid hang ignore", "null"))
			server.Timeout = 2 * time.Second
			_, gate := open(t, map[string]remote.Server{"crm": server})
			pid := func() string {
				for range 5 { // on a busy machine, a start may outlast one call
					if result := gate.Call(t, "mcp__crm__pid", `{}`); result.Outcome == miniclaw.OK {
						return result.Text
					}
				}
				t.Fatal("the server does not answer")
				return ""
			}

			before := pid()
			for range test.calls {
				contains(t, gate.Fails(t, "mcp__crm__"+test.tool, `{}`), "timed out")
			}
			if restarted := pid() != before; restarted != test.restarts {
				t.Errorf("restarted: %v", restarted)
			}
		})
	}
}

func TestFloodOfRequestsIsThrottled(t *testing.T) {
	server := rawOnStdio(t, page("flood", "null"))
	server.Timeout = 3 * time.Second
	_, gate := start(t, server)

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	contains(t, gate.Fails(t, "mcp__crm__flood", `{}`), "timed out")
	runtime.ReadMemStats(&after)
	if objects := after.Mallocs - before.Mallocs; objects > 1_000_000 { // about 50 for each request that is read
		t.Errorf("the flood made %d objects", objects)
	}
}

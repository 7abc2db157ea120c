package wecom

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw/mcpserver"
	"github.com/miniclaw/miniclaw/miniclawtest"
	"github.com/miniclaw/miniclaw/roots"
)

const png = "\x89PNG\r\n\x1a\nrest"

type fixture struct {
	*miniclawtest.Gate
	*double
	toolset *sender
	config  Config
	dir     string
}

func setUp(t *testing.T, environ ...string) fixture {
	f := fixture{double: newDouble(t), dir: t.TempDir()}
	f.config = Config{
		Environ:  append(environ, "WECOM_WEBHOOK_URL="+f.url),
		Roots:    roots.New(roots.Options{Read: []string{f.dir}}),
		StateDir: t.TempDir(),
	}
	f.toolset = newSender(f.config)
	f.Gate = miniclawtest.New(t, f.toolset.tools()...)
	return f
}

func wantAll(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in: %s", want, got)
		}
	}
}

func write(t *testing.T, dir, name, content string) {
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestMessages(t *testing.T) {
	for args, want := range map[string]string{
		`{"content": "say \"hi\" C:\\x"}`:                                                 `markdown_v2: say "hi" C:\x`,
		`{"content": "**hi**", "mentioned_list": ["li", "@wu"]}`:                          "markdown: **hi**\n\n<@li> <@wu>",
		`{"content": "hi", "mentioned_list": "@li，wu, he"}`:                               "markdown: hi\n\n<@li> <@wu> <@he>",
		`{"content": "hi", "mentioned_mobile_list": "138、139"}`:                           "text: hi 138,139",
		`{"content": "hi <@li>", "mentioned_list": ["li"]}`:                               "markdown: hi <@li>",
		`{"content": "hi", "mentioned_list": ["@all"]}`:                                   "text: hi @all",
		`{"content": "hi <@all>", "msg_type": "markdown"}`:                                "text: hi @all @all",
		`{"content": "# hi", "mentioned_mobile_list": [13800001111]}`:                     "markdown_v2: # hi / text: ↑ 13800001111",
		`{"content": "<@li>\n|a|\n|--|"}`:                                                 "markdown_v2: @li\n|a|\n|--| / text: ↑ li",
		`{"content": "*", "msg_type": "text", "mentioned_list": ["li"]}`:                  "text: * li",
		"{\"content\": \"`<@macro>`\"}":                                                   "markdown_v2: `<@macro>`",
		`{"msg_type": "news", "articles": [{"title": "a", "url": "https://a.example/"}]}`: "news:",
	} {
		f := setUp(t)
		wantAll(t, f.OK(t, "send_message", args), `"status":"success"`)
		if f.sent() != want {
			t.Errorf("%s\nsent %q\nwant %q", args, f.sent(), want)
		}
	}
}

func TestLongTextIsSplit(t *testing.T) {
	f := setUp(t)
	content := strings.Repeat("汉", 1366)
	f.OK(t, "send_message", fmt.Sprintf(`{"content": %q, "msg_type": "markdown"}`, content))
	if len(f.messages) != 2 || f.messages[0].Content+f.messages[1].Content != content {
		t.Errorf("sent %s", f.sent())
	}
	wantAll(t, f.Fails(t, "send_message", fmt.Sprintf(`{"content": %q}`, strings.Repeat(content, 21))),
		"nothing was sent", "send_wecom_file")
}

func TestSplitLosesNothingAndClosesCode(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	bare := strings.NewReplacer("```go", "", "```", "", "\n", "", " ", "")
	for range 500 {
		content := ""
		for range random.IntN(8) {
			body := strings.Repeat([]string{"汉字", "word ", "line\n", "句子。", "a\n\n"}[random.IntN(5)], random.IntN(120))
			if random.IntN(2) == 0 {
				body = "```go\n" + body + "\n```"
			}
			content += body + strings.Repeat("\n", 1+random.IntN(3))
		}
		parts := split(content, 200)
		for _, part := range parts {
			if len(part) > 200 || !utf8.ValidString(part) || strings.Count(part, "```") != 2*strings.Count(part, "```go") {
				t.Fatalf("bad part %q of %q", part, content)
			}
		}
		if bare.Replace(strings.Join(parts, "\n")) != bare.Replace(content) {
			t.Fatalf("%q became %q", content, parts)
		}
	}
}

func TestFailures(t *testing.T) {
	f := setUp(t)
	f.interfere = func(n int, w http.ResponseWriter, r *http.Request) bool {
		switch n {
		case 2:
			refuse(w, r, 93000)
		case 3:
			<-r.Context().Done()
		case 4:
			fmt.Fprint(w, "<html>")
		}
		return n > 1
	}
	midway := f.Fails(t, "send_message", fmt.Sprintf(`{"content": %q}`, strings.Repeat("x", 9000)))
	wantAll(t, midway, "first 1 of 3 parts went out", "93000", "copy the URL again")
	f.toolset.requestTimeout = 200 * time.Millisecond
	late := f.Fails(t, "send_message", `{"content": "late"}`)
	wantAll(t, late, "may have arrived")
	wantAll(t, f.Fails(t, "send_message", `{"content": "html"}`), "without an errcode")
	f.sent()
	if f.requests != 4 || len(f.toolset.history) != 1 {
		t.Errorf("%d requests and %d records; want 4 and 1", f.requests, len(f.toolset.history))
	}
	if all := midway + late; strings.Contains(all, key) || strings.Contains(all, "203.0.113.9") {
		t.Errorf("leaked: %s", all)
	}
}

func TestRateIsSharedBetweenInstances(t *testing.T) {
	f := setUp(t)
	for range 19 {
		f.OK(t, "send_message", `{"content": "hi"}`)
	}
	other := miniclawtest.New(t, New(f.config).Tools()...)
	wantAll(t, other.Fails(t, "send_message", fmt.Sprintf(`{"content": %q}`, strings.Repeat("x", 5000))), "try again in")
	other.OK(t, "send_message", `{"content": "hi"}`)
	wantAll(t, f.Fails(t, "send_message", `{"content": "hi"}`), "20 messages a minute")
	if f.requests != 20 {
		t.Errorf("%d requests", f.requests)
	}
}

func TestFilesAndImages(t *testing.T) {
	extra, elsewhere := t.TempDir(), t.TempDir()
	f := setUp(t, "WECOM_MCP_ALLOWED_ROOT="+extra)
	write(t, extra, "周报.txt", "report")
	write(t, elsewhere, "a.txt", "private")
	for name, content := range map[string]string{
		"a.png":   png,
		"big.png": png + strings.Repeat("x", 2<<20),
		"tiny":    "x",
		".env":    "KEY=value",
	} {
		write(t, f.dir, name, content)
	}
	wantAll(t, f.OK(t, "send_wecom_file", `{"file_path": "周报.txt"}`), `"file_name":"周报.txt"`, `"file_size":6`,
		`"media_id":"media0"`)
	f.OK(t, "send_wecom_image", `{"image_path": "a.png"}`)
	wantAll(t, f.Fails(t, "send_wecom_image", `{"image_path": "big.png"}`), "over 2 MB")
	wantAll(t, f.Fails(t, "send_wecom_image", `{"image_path": "tiny"}`), "only JPG and PNG")
	wantAll(t, f.Fails(t, "send_wecom_file", `{"file_path": "tiny"}`), "no file under")
	wantAll(t, f.Fails(t, "send_wecom_file", `{"file_path": ".env"}`), "secret")
	if os.Symlink(elsewhere, filepath.Join(extra, "out")) == nil {
		wantAll(t, f.Fails(t, "send_wecom_file", `{"file_path": "out/a.txt"}`), "outside")
	}
	if f.sent() != "file: / image:" || f.uploads["media0"] != "周报.txt" {
		t.Errorf("sent %s, uploaded %v", f.sent(), f.uploads)
	}
}

func TestImageURLs(t *testing.T) {
	private := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the private server was reached")
	}))
	defer private.Close()
	open := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, private.URL, http.StatusFound)
		case "/big":
			fmt.Fprint(w, png, strings.Repeat("x", 3<<20))
		default:
			fmt.Fprint(w, png)
		}
	}))
	defer open.Close()
	f := setUp(t)
	args := func(url string) string { return fmt.Sprintf(`{"image_path": %q}`, url) }
	wantAll(t, f.Fails(t, "send_wecom_image", args(private.URL)), "not a public address")

	f.toolset.mayFetch = func(a netip.AddrPort) bool { return a.String() == open.Listener.Addr().String() }
	f.OK(t, "send_wecom_image", args(open.URL))
	wantAll(t, f.Fails(t, "send_wecom_image", args(open.URL+"/moved")), "not a public address")
	wantAll(t, f.Fails(t, "send_wecom_image", args(open.URL+"/big")), "over 2 MB")
}

func TestPublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "8.8.8.8 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808",
		false: "127.0.0.1 0.0.0.0 10.1.1.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255 " +
			":: ::1 ::7f00:1 fd00::1 fe80::1%eth0 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if public(netip.MustParseAddr(address)) != want {
				t.Errorf("public(%s) is not %v", address, want)
			}
		}
	}
}

func TestCards(t *testing.T) {
	f := setUp(t)
	const common = `"template_card_source": {"desc": "CI"}, "template_card_main_title": {"title": ` +
		`"Built"}, "template_card_card_action": {"type": 1, "url": "https://a.example/"}`
	f.OK(t, "send_wecom_template_card_text_notice",
		`{`+common+`, "template_card_sub_title_text": "ok", "bot_id": "DEFAULT"}`)
	f.OK(t, "send_wecom_template_card_news_notice",
		`{`+common+`, "template_card_image": {"url": "https://a.example/a.png"}}`)
	wantAll(t, f.Fails(t, "send_wecom_template_card_news_notice", `{`+common+`}`), "template_card_image")
	want := `{"card_action":{"type":1,"url":"https://a.example/"},"card_type":"text_notice","main_title":{"title":"Built"},"source":{"desc":"CI"},"sub_title_text":"ok"}`
	if f.messages[0].raw != want {
		t.Errorf("sent %s", f.messages[0].raw)
	}
}

func TestBots(t *testing.T) {
	if tools := New(Config{Environ: []string{"WECOM_WEBHOOK_URL=", "WECOM_LOG_LEVEL=debug"}}).Tools(); tools != nil {
		t.Errorf("%d tools without a bot", len(tools))
	}
	d := newDouble(t)
	gate := miniclawtest.New(t, New(Config{StateDir: t.TempDir(), Environ: []string{
		"WECOM_BOT_OPS_URL=" + d.url + "wrong", "WECOM_BOT_MY_TEAM_URL=not a url",
		fmt.Sprintf(`WECOM_BOTS={"Ops": {"name": "运维", "webhook_url": %q, "metadata": {}}, "ci": %[1]q}`, d.url),
	}}).Tools()...)
	wantAll(t, gate.OK(t, "list_wecom_bots", `{}`), `"count":3`, `"default_bot":"ops"`, `"name":"运维"`,
		`"id":"my_team","name":"my_team","description":"","has_webhook":false`)
	gate.OK(t, "send_message", `{"content": "hi"}`)
	wantAll(t, gate.Fails(t, "send_message", `{"content": "hi", "bot_id": "opz"}`), `did you mean "ops"`)
	wantAll(t, gate.Fails(t, "send_message", `{"content": "hi", "bot_id": "my_team"}`), "not a URL")
	wantAll(t, setUp(t, "WECOM_BOTS={oops").Fails(t, "send_message", `{"content": "hi"}`), "WECOM_BOTS is not valid")
}

func TestResourcesAndPrompt(t *testing.T) {
	f := setUp(t)
	f.OK(t, "send_message", `{"content": "shipped"}`)
	f.Caller.Owner = "someone else"
	f.OK(t, "send_message", `{"content": "not yours"}`)
	client := miniclawtest.Connect(t, mcpserver.New(f.Registry, mcpserver.Options{
		Resources: f.toolset.resources(),
		Prompts:   f.toolset.prompts(),
	}), nil)
	for uri, want := range map[string]string{
		"history://messages":             "shipped",
		"wecom://markdown-capabilities":  "Tables",
		"wecom://multi-bot-instructions": "bot_id",
	} {
		got, err := client.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
		if err != nil || !strings.Contains(got.Contents[0].Text, want) ||
			strings.Contains(got.Contents[0].Text, "not yours") {
			t.Errorf("%s: %v, %v", uri, got, err)
		}
	}
	prompt, err := client.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "wecom_message_guidelines"})
	if err != nil {
		t.Fatal(err)
	}
	wantAll(t, prompt.Messages[0].Content.(*mcp.TextContent).Text, "20 messages a minute")
}

func FuzzSplit(f *testing.F) {
	f.Add("段落。 <@mei>\n\n```go\n" + strings.Repeat("code 汉\n", 20) + "```\n~~~~\nopen")
	f.Fuzz(func(t *testing.T, content string) {
		if !utf8.ValidString(content) { // the gate lets none through
			return
		}
		const limit = 64
		left := []rune(strings.Join(strings.Fields(content), ""))
		for _, part := range split(content, limit) {
			if len(part) > limit || !utf8.ValidString(part) {
				t.Fatalf("bad part %q", part)
			}
			for _, r := range part {
				if len(left) > 0 && r == left[0] {
					left = left[1:]
				}
			}
		}
		if len(left) > 0 {
			t.Errorf("%q was lost", string(left))
		}
	})
}

package miniclaw_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/miniclawtest"
)

func running(name string, effect miniclaw.Effect, do func(context.Context) (string, error)) miniclaw.Tool {
	tool := miniclaw.NewTool(name, "", func(ctx context.Context, _ struct{}) (string, error) { return do(ctx) })
	tool.Effect = effect
	return tool
}

func gateWith(t *testing.T, options miniclaw.Options, tools ...miniclaw.Tool) *miniclawtest.Gate {
	t.Helper()
	registry := miniclaw.NewRegistry(options)
	if err := registry.Add(tools...); err != nil {
		t.Fatal(err)
	}
	return &miniclawtest.Gate{Registry: registry}
}

func wantResult(t *testing.T, got miniclaw.Result, outcome miniclaw.Outcome, text string) {
	t.Helper()
	if got.Outcome != outcome || !strings.Contains(got.Text, text) {
		t.Errorf("got %s %q, want %s %q", got.Outcome, got.Text, outcome, text)
	}
}

func TestRights(t *testing.T) {
	note := toolOf[struct{}]("add_note", "")
	note.Category, note.Effect = "note", miniclaw.Write
	gate := miniclawtest.New(t, orderStatus(), note, toolOf[struct{}]("mcp__crm__find", ""))
	patterns := func(p ...string) miniclaw.Caller { return miniclaw.Caller{Tools: p} }
	for _, c := range []struct {
		caller miniclaw.Caller
		want   string
	}{
		{miniclaw.Caller{}, "get_order_status add_note mcp__crm__find"},
		{miniclaw.Caller{Tools: []string{}}, ""},
		{miniclaw.Caller{ReadOnly: true}, "get_order_status"},
		{patterns("note"), "add_note"},
		{patterns("get_*", "add_note"), "get_order_status add_note"},
		{patterns("mcp__miniclaw__add_note"), "add_note"},
		{patterns("mcp__crm"), "mcp__crm__find"},
		{patterns("mcp__*"), "mcp__crm__find"},
		{patterns("mcp__other__add_note", "["), ""},
		{patterns("custom").Narrow("*_status", "note"), "get_order_status"},
	} {
		var names []string
		for _, tool := range gate.Registry.List(t.Context(), c.caller) {
			names = append(names, tool.Name)
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%+v: got %q, want %q", c.caller, got, c.want)
		}
		gate.Caller = c.caller
		if ran := gate.Call(t, "add_note", "").Outcome == miniclaw.OK; ran != slices.Contains(names, "add_note") {
			t.Errorf("%+v: the gate and the list disagree on add_note", c.caller)
		}
	}
	gate.Caller = miniclaw.Caller{}
	wantResult(t, gate.Call(t, "add_notes", ""), miniclaw.Invalid, `did you mean "add_note"?`)
	gate.Caller = patterns("get_*")
	if text := gate.Fails(t, "add_notes", ""); strings.Contains(text, `"add_note"`) {
		t.Errorf("a forbidden tool is suggested: %s", text)
	}
}

func TestPanicsAndDeadlines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		hang := func(context.Context) (string, error) { <-release; return "late", nil }
		gate := miniclawtest.New(t,
			running("crash", miniclaw.Read, func(context.Context) (string, error) { panic("boom") }),
			running("look", miniclaw.Read, hang), running("send", "", hang))
		wantResult(t, gate.Call(t, "crash", ""), miniclaw.Failed, "crash crashed: boom")
		start := time.Now()
		got := gate.Call(t, "look", "")
		if got.Text != "look timed out: its limit is 30s" || time.Since(start) != 30*time.Second {
			t.Errorf("after %s: %s", time.Since(start), got.Text)
		}
		wantResult(t, gate.Call(t, "send", ""), miniclaw.Interrupted, "may have happened")

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		wantResult(t, gate.Registry.Call(ctx, miniclaw.Request{Tool: "look"}), miniclaw.Interrupted, "its limit is 1s")
	})
}

func TestArgumentsOfTooManyValuesAreRefused(t *testing.T) {
	type list struct{ Items []int }
	gate := miniclawtest.New(t, toolOf[list]("count", "counted"))
	ofLength := func(n int) string { return `{"Items":[` + strings.Repeat("1,", n-1) + `1]}` }
	if result := gate.Call(t, "count", ofLength(150_000)); result.Outcome != miniclaw.OK {
		t.Errorf("below the limit: %.100s", result.Text)
	}
	wantResult(t, gate.Call(t, "count", ofLength(200_001)), miniclaw.Invalid, "over 200000 keys and values")
}

func TestACooperativeToolEndsTheSameWays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		crash := running("crash", miniclaw.Read, func(context.Context) (string, error) { panic("boom") })
		wait := running("wait", miniclaw.Read, func(ctx context.Context) (string, error) {
			<-ctx.Done()
			return "", ctx.Err()
		})
		crash.Cooperative, wait.Cooperative = true, true
		gate := miniclawtest.New(t, crash, wait)
		wantResult(t, gate.Call(t, "crash", ""), miniclaw.Failed, "crash crashed: boom")
		wantResult(t, gate.Call(t, "wait", ""), miniclaw.Interrupted, "its limit is 30s")
	})
}

func TestHooksRunInOrderAndSeeRefusals(t *testing.T) {
	var seen []string
	see := func(step string) func(context.Context, *miniclaw.Call) error {
		return func(_ context.Context, call *miniclaw.Call) error {
			seen = append(seen, step)
			if call.Tool.Name == "bad_"+step {
				panic("hook")
			}
			return nil
		}
	}
	done := func(_ context.Context, _ *miniclaw.Call, r miniclaw.Result) { seen = append(seen, string(r.Outcome)) }
	run := func(context.Context) (string, error) { seen = append(seen, "run"); return "", nil }
	gate := gateWith(t, miniclaw.Options{
		Ask:   []string{"ask"},
		Hooks: []miniclaw.Hook{{Check: see("check"), Start: see("start"), Done: done}},
	},
		running("fine", "", run), running("ask", "", run), running("bad_check", "", run))
	for tool, want := range map[string]string{
		"fine":      "check start run ok",
		"ask":       "check waiting",
		"bad_check": "check failed",
		"none":      "invalid",
	} {
		seen = nil
		gate.Call(t, tool, "")
		if strings.Join(seen, " ") != want {
			t.Errorf("%s: got %v, want %s", tool, seen, want)
		}
	}
}

func TestAnApprovalFitsOneCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		registry := gateWith(t, miniclaw.Options{Ask: []string{"custom"}}, orderStatus()).Registry
		call := func(owner, args string, answer miniclaw.Answer) miniclaw.Result {
			return registry.Call(t.Context(), miniclaw.Request{
				Caller: miniclaw.Caller{Owner: owner},
				Tool:   "get_order_status",
				Args:   []byte(args),
				Answer: answer,
			})
		}
		yes := miniclaw.Answer{ID: call("", `{"order_id":1}`, miniclaw.Answer{}).Approval.ID, Yes: true}
		wantResult(t, call("", `{"order_id":2}`, yes), miniclaw.Waiting, "approval")
		wantResult(t, call("other", `{"order_id":1}`, yes), miniclaw.Waiting, "approval")
		wantResult(t, call("", `{"order_id":"1"}`, yes), miniclaw.OK, "shipped")

		no := miniclaw.Answer{ID: call("", `{"order_id":1}`, yes).Approval.ID}
		wantResult(t, call("", `{"order_id":1}`, no), miniclaw.Refused, "said no")

		yes.ID = call("", `{"order_id":1}`, no).Approval.ID
		time.Sleep(time.Hour + time.Second)
		wantResult(t, call("", `{"order_id":1}`, yes), miniclaw.Waiting, "approval")
	})
}

func TestToolsCallToolsThroughTheGate(t *testing.T) {
	calling := func(name string, effect miniclaw.Effect, inner string) miniclaw.Tool {
		return running(name, effect, func(ctx context.Context) (string, error) {
			result := miniclaw.CallTool(ctx, inner, nil)
			return result.Text, result.Err()
		})
	}
	who := func(ctx context.Context) (string, error) { return miniclaw.CallerFrom(ctx).Owner, nil }
	gate := gateWith(t, miniclaw.Options{Ask: []string{"asks"}},
		running("who", miniclaw.Write, who), running("asks", miniclaw.Read, who),
		calling("same", miniclaw.Write, "who"), calling("weaker", miniclaw.Read, "who"),
		calling("waits", miniclaw.Read, "asks"), calling("loop", miniclaw.Read, "loop"))
	gate.Caller.Owner = "mei"
	wantResult(t, gate.Call(t, "same", ""), miniclaw.OK, "mei")
	wantResult(t, gate.Call(t, "weaker", ""), miniclaw.Failed, "cannot call who")
	wantResult(t, gate.Call(t, "waits", ""), miniclaw.Failed, "cannot wait")
	wantResult(t, gate.Call(t, "loop", ""), miniclaw.Failed, "more than 8 deep")
	gate.Caller.Tools = []string{"same"}
	wantResult(t, gate.Call(t, "same", ""), miniclaw.Failed, "who is not among")
}

func TestSecretsAreMaskedBeforeAnyCut(t *testing.T) {
	const long, short = `s3cr3t/"key" +0123`, "hunter"
	secrets := &miniclaw.Secrets{}
	secrets.Add(long, short, "")
	all := long + " " + url.QueryEscape(long) + " " + short
	var excerpt string
	gate := gateWith(t, miniclaw.Options{Secrets: secrets, Hooks: []miniclaw.Hook{{
		Done: func(_ context.Context, call *miniclaw.Call, _ miniclaw.Result) { excerpt = call.Excerpt() },
	}}},
		toolOf[struct{}]("text", all), toolOf[struct{}]("object", map[string]string{long: all}),
		toolOf[struct{}]("long", strings.Repeat("x", miniclaw.MaxResult-206)+strings.Repeat(long, 50)),
		running("fails", "", func(context.Context) (string, error) { return "", errors.New(all) }))
	for tool, want := range map[string]string{"text": "M M hunter", "object": `{"M":"M M hunter"}`, "fails": "M M M"} {
		if got := strings.ReplaceAll(gate.Call(t, tool, "").Text, miniclaw.Masked, "M"); got != want {
			t.Errorf("%s: got %q, want %q", tool, got, want)
		}
	}
	if strings.Contains(gate.OK(t, "long", ""), "s3cr3t") {
		t.Error("the cap left a part of the secret")
	}
	gate.Call(t, "text", marshal(t, map[string]string{"a": strings.Repeat("x", 188) + long}))
	if strings.Contains(excerpt, "s3c") || utf8.RuneCountInString(excerpt) != 201 {
		t.Errorf("excerpt: %s", excerpt)
	}
}

func TestASecretIsMaskedHoweverAURLEscapesIt(t *testing.T) {
	secrets := &miniclaw.Secrets{}
	secrets.Add("a b+c/d=é%")
	for _, text := range []string{
		"a b+c/d=é%", "a+b%2Bc%2Fd%3D%C3%A9%25", "a%20b%2bc%2fd%3d%c3%a9%25", "a%20b+c/d=é%25", "a%20b%2Bc/d%3D%C3%A9%25",
	} {
		if got := secrets.Mask("?k=" + text + "&n=1+1"); got != "?k="+miniclaw.Masked+"&n=1+1" {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestResultsAreCapped(t *testing.T) {
	type report struct {
		Title string   `json:"title"`
		Body  string   `json:"body"`
		Rows  []string `json:"rows"`
	}
	gate := miniclawtest.New(t,
		toolOf[struct{}]("fits", strings.Repeat("字", miniclaw.MaxResult)),
		toolOf[struct{}]("text", strings.Repeat("字", 100_000)),
		toolOf[struct{}]("object", report{"kept", strings.Repeat("字\n", 50_000), slices.Repeat([]string{"row"}, 50_000)}))
	if gate.Call(t, "fits", "").Partial {
		t.Error("a result at the cap was cut")
	}
	for _, tool := range []string{"text", "object"} {
		result := gate.Call(t, tool, "")
		size := utf8.RuneCountInString(result.Text)
		if !result.Partial || size > miniclaw.MaxResult || size < 39_000 ||
			!strings.Contains(result.Text, "the whole result has") {
			t.Errorf("%s: %d characters, partial %v", tool, size, result.Partial)
		}
	}
	var got report
	err := json.Unmarshal(gate.Call(t, "object", "").Structured, &got)
	if err != nil || got.Title != "kept" || got.Body == "" || len(got.Rows) == 0 {
		t.Errorf("the cut lost the shape: %v, title %q, %d rows", err, got.Title, len(got.Rows))
	}
}

func TestAProgramGetsAResultWholeOrNotAtAll(t *testing.T) {
	large := strings.Repeat("字", 100_000)
	registry := miniclawtest.New(t, toolOf[struct{}]("large", large),
		toolOf[struct{}]("huge", strings.Repeat("x", 16_000_001))).Registry
	if got := registry.Call(t.Context(), miniclaw.Request{Tool: "large", Whole: true}); got.Text != large || got.Partial {
		t.Errorf("got %d bytes, partial %v", len(got.Text), got.Partial)
	}
	wantResult(t, registry.Call(t.Context(), miniclaw.Request{Tool: "huge", Whole: true}), miniclaw.Failed, "the limit is")
}

func TestImagesAreCapped(t *testing.T) {
	images := []miniclaw.Image{{Data: make([]byte, 12<<20)}, {Data: []byte("small")}}
	result := miniclawtest.New(t, toolOf[struct{}]("shot", miniclaw.Result{Images: images})).Call(t, "shot", "")
	if len(result.Images) != 1 || !result.Partial || !strings.Contains(result.Text, "1 of 2 images are left out") {
		t.Errorf("%d images, with %q", len(result.Images), result.Text)
	}
}

func TestErrKeepsItsCauseButShowsNoSecret(t *testing.T) {
	cause := errors.New("hunter22 is wrong")
	secrets := &miniclaw.Secrets{}
	secrets.Add("hunter22")
	gate := gateWith(t, miniclaw.Options{Secrets: secrets},
		running("log_in", miniclaw.Read, func(context.Context) (string, error) {
			return "", cause
		}))
	if err := gate.Call(t, "log_in", "").Err(); !errors.Is(err, cause) || err.Error() != miniclaw.Masked+" is wrong" {
		t.Errorf("got %v", err)
	}
}

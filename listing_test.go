package miniclaw_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw"
)

type lookUpArgs struct {
	ID   int64  `json:"id" description:"Its number"`
	Mode string `json:"mode,omitempty" enum:"short,long"`
}

func describedTool(name, description string, effect miniclaw.Effect) miniclaw.Tool {
	tool := miniclaw.NewTool(name, description, func(_ context.Context, args lookUpArgs) (string, error) {
		return fmt.Sprint(name, " ", args.ID), nil
	})
	tool.Effect = effect
	return tool
}

// numberedTools returns tools of which the even ones read.
func numberedTools(category string, count int) (tools []miniclaw.Tool) {
	for i := range count {
		effect := []miniclaw.Effect{miniclaw.Read, miniclaw.Irreversible}[i%2]
		tool := describedTool(fmt.Sprint(category, "_", i), "Looks a thing up.", effect)
		tool.Category = category
		tools = append(tools, tool)
	}
	return tools
}

func numberedSource(name string, count int) (source *miniclaw.Source) {
	source = miniclaw.NewSource(name+"_", name, func(context.Context) error {
		return source.Set(numberedTools(name, count)...)
	})
	return source
}

func registryOf(sources ...*miniclaw.Source) *miniclaw.Registry {
	registry := miniclaw.NewRegistry(miniclaw.Options{})
	for _, source := range sources {
		registry.AddSource(source)
	}
	return registry
}

func countByCategory(tools []miniclaw.Tool) string {
	counts := map[string]int{}
	for _, tool := range tools {
		counts[tool.Category]++
	}
	return strings.TrimPrefix(fmt.Sprint(counts), "map")
}

func TestListingFits(t *testing.T) {
	for _, test := range []struct {
		own, a, b int
		listsA    *bool
		caller    miniclaw.Caller
		want      string
		named     string
	}{
		{own: 20, a: 50, b: 30, want: "[a:50 b:30 own:20]"},
		{own: 20, a: 30, b: 51, want: "[a:30 own:20 search:3]", named: "for: b."},
		{own: 20, a: 78, b: 90, want: "[own:20 search:3]", named: "for: b, a."},
		{own: 20, a: 70, b: 30, listsA: new(true), want: "[a:70 own:20 search:3]", named: "for: b."},
		{own: 20, a: 200, listsA: new(true), want: "[a:200 own:20]"},
		{own: 20, a: 1, b: 1, listsA: new(false), want: "[b:1 own:20 search:3]", named: "for: a."},
		{own: 150, a: 1, want: "[own:97 search:3]", named: "for: a, more own tools."},
		{own: 20, a: 500, b: 5, caller: miniclaw.Caller{Tools: []string{"b", "a_1"}}, want: "[a:1 b:5]"},
		{a: 5, b: 5, listsA: new(false), caller: miniclaw.Caller{Tools: []string{"b"}}, want: "[b:5]"},
		{a: 500, caller: miniclaw.Caller{ReadOnly: true}, want: "[search:2]", named: "for: a."},
	} {
		a := numberedSource("a", test.a)
		a.Listed = test.listsA
		registry := registryOf(a, numberedSource("b", test.b))
		if err := registry.Add(numberedTools("own", test.own)...); err != nil {
			t.Fatal(err)
		}

		tools := registry.List(t.Context(), test.caller)
		if got := countByCategory(tools); got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
		search := slices.IndexFunc(tools, func(tool miniclaw.Tool) bool { return tool.Name == "search_tools" })
		if search >= 0 && !strings.HasSuffix(tools[search].Description, test.named) {
			t.Errorf("%+v: search_tools says %q", test, tools[search].Description)
		}
	}
}

func TestUnlistedSourceLoadsOnlyWhenUsed(t *testing.T) {
	loads := 0
	source := miniclaw.NewSource("a_", "a", func(context.Context) error {
		loads++
		return errors.New("it is down")
	})
	source.Listed = new(false)
	registry := registryOf(source)

	if registry.List(t.Context(), miniclaw.Caller{}); loads != 0 {
		t.Error("a listing loaded it")
	}
	if text := searchFor(t, registry, miniclaw.Caller{}, "thing"); !strings.Contains(text, "did not load: a") {
		t.Errorf("the search does not say what it missed: %s", text)
	}
}

func TestLazyToolsLoadOneByOne(t *testing.T) {
	var loaded []string
	load := func(name string) (miniclaw.Tool, error) {
		loaded = append(loaded, name)
		return describedTool(name, "", miniclaw.Read), nil
	}
	source := miniclaw.NewSource("a_", "a", nil)
	var tools []miniclaw.Tool
	for i := range 200 {
		tools = append(tools, miniclaw.NewLazyTool(fmt.Sprint("a_", i), load))
	}
	if err := source.Set(tools...); err != nil {
		t.Fatal(err)
	}

	registry := registryOf(source)
	registry.List(t.Context(), miniclaw.Caller{})
	for range 2 {
		result := registry.Call(t.Context(), miniclaw.Request{Tool: "a_7", Args: []byte(`{"id":"1"}`)})
		if result.Text != "a_7 1" || !slices.Equal(loaded, []string{"a_7"}) {
			t.Errorf("got %q, after loading %v", result.Text, loaded)
		}
	}
}

func TestDoorsShowTheGateTheRealTool(t *testing.T) {
	var logged string
	registry := miniclaw.NewRegistry(miniclaw.Options{Ask: []string{"a_4"}, Hooks: []miniclaw.Hook{{
		Done: func(_ context.Context, call *miniclaw.Call, _ miniclaw.Result) { logged = call.Tool.Name },
	}}})
	trusted := numberedSource("b", 200)
	trusted.Confirm = new(false)
	registry.AddSource(numberedSource("a", 200))
	registry.AddSource(trusted)
	member := miniclaw.Caller{Owner: "mei", Tools: []string{"a_?", "b"}}

	for _, test := range []struct {
		door, args string
		outcome    miniclaw.Outcome
		text, tool string
	}{
		{"call_read_tool", `{"name":"a_0","arguments":{"id":9007199254740993}}`, "ok", "a_0 9007199254740993", "a_0"},
		{"call_read_tool", `{"name":"a_0","arguments":"{\"id\":5}"}`, "ok", "a_0 5", "a_0"},
		{"call_read_tool", `{"name":"a_0"}`, "invalid", "id is required", "a_0"},
		{"call_read_tool", `{"name":"b_1","arguments":{"id":1}}`, "refused", "use call_tool", "b_1"},
		{"call_read_tool", `{"name":"a_4","arguments":{"id":1}}`, "waiting", "a_4 did not run", "a_4"},
		{"call_read_tool", `{"name":"call_tool","arguments":{"name":"b_1"}}`, "refused", "directly", "call_tool"},
		{"call_tool", `{"name":"a_0","arguments":{"id":1}}`, "ok", "a_0 1", "a_0"},
		{"call_tool", `{"name":"a_1","arguments":{"id":1}}`, "waiting", "a_1 did not run", "a_1"},
		{"call_tool", `{"name":"b_1","arguments":{"id":1}}`, "ok", "b_1 1", "b_1"},
		{"call_tool", `{"name":"a_10","arguments":{"id":1}}`, "refused", "not among the tools", "a_10"},
		{"call_tool", `{"name":"c"}`, "refused", "search_tools gives the names", "c"},
		{"call_tool", `{"name":"a_0","id":1}`, "invalid", `unknown parameter "id"`, "call_tool"},
		{"a_1", `{"id":1}`, "ok", "a_1 1", "a_1"},
	} {
		result := registry.Call(t.Context(), miniclaw.Request{Caller: member, Tool: test.door, Args: []byte(test.args)})
		if result.Outcome != test.outcome || !strings.Contains(result.Text, test.text) || logged != test.tool {
			t.Errorf("%s %s: got %s for %s: %s", test.door, test.args, result.Outcome, logged, result.Text)
		}
	}

	req := miniclaw.Request{Tool: "call_tool", Args: []byte(`{"name":"a_1","arguments":{"id":2}}`)}
	req.Answer = miniclaw.Answer{ID: registry.Call(t.Context(), req).Approval.ID, Yes: true}
	if result := registry.Call(t.Context(), req); result.Text != "a_1 2" {
		t.Errorf("after a yes: %s", result.Text)
	}
}

func searchFor(t *testing.T, registry *miniclaw.Registry, caller miniclaw.Caller, query string) string {
	t.Helper()
	args, _ := json.Marshal(map[string]string{"query": query})
	result := registry.Call(t.Context(), miniclaw.Request{Caller: caller, Tool: "search_tools", Args: args})
	if err := result.Err(); err != nil {
		t.Fatal(err)
	}
	return result.Text
}

func TestSearchFindsInAnyScript(t *testing.T) {
	registry := registryOf(numberedSource("a", 300))
	err := registry.Add(
		describedTool("issueCreateComment", "Add a remark.", miniclaw.Irreversible),
		describedTool("issueCreateIssue", "Opens one, with a title and whatever else is given.", miniclaw.Irreversible),
		describedTool("trains", "查询12306余票信息", miniclaw.Read),
		describedTool("orders", "Возвращает заказы клиента", miniclaw.Read),
		describedTool("menu", "Le menu du café", miniclaw.Read),
	)
	if err != nil {
		t.Fatal(err)
	}

	for query, want := range map[string]string{
		"creating comments on an issue": "issueCreateComment [irreversible]",
		"create an issue":               "issueCreateIssue ",
		"issuecreatecomment":            "issueCreateComment",
		"火车余票":                          "trains [read]",
		"список заказов":                "orders",
		"CAFE":                          "menu",
		"a_18": "a_18 [read] Looks a thing up.\n  id: integer - Its number\n" +
			"  mode?: \"short\"|\"long\"",
		"zebra": "No tool matches",
	} {
		if got := searchFor(t, registry, miniclaw.Caller{}, query); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %.200s", query, got)
		}
	}

	many := searchFor(t, registry, miniclaw.Caller{}, "look things up")
	if len(many) > 6000 || !strings.Contains(many, "of 300 matches") || !strings.Contains(many, "a_9(id: integer, ") {
		t.Errorf("got %d bytes: %s", len(many), many)
	}
	for _, query := range []string{"заказы", "orders"} {
		got := searchFor(t, registry, miniclaw.Caller{Owner: "mei", Tools: []string{"a"}}, query)
		if strings.Contains(got, "orders") {
			t.Errorf("a member found a tool that is not theirs: %s", got)
		}
	}
}

func TestGrantedByName(t *testing.T) {
	tool := describedTool("shop_query", "", miniclaw.Read)
	tool.Category = "shop"
	tool.GrantedByName = true
	registry := registryOf()
	if err := registry.Add(tool); err != nil {
		t.Fatal(err)
	}

	for pattern, want := range map[string]bool{"shop_query": true, "shop": false, "*": false, "mcp__miniclaw": false} {
		_, err := registry.Get(t.Context(), miniclaw.Caller{Owner: "mei", Tools: []string{pattern}}, "shop_query")
		if (err == nil) != want {
			t.Errorf("a member with %s: %v", pattern, err)
		}
		if _, err := registry.Get(t.Context(), miniclaw.Caller{}.Narrow(pattern), "shop_query"); err != nil {
			t.Errorf("the owner with %s: %v", pattern, err)
		}
	}
}

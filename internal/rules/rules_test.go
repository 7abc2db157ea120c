package rules_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/rules"
	"github.com/miniclaw/miniclaw/internal/storetest"
)

// anyTool is a catalog that takes every pattern on trust.
type anyTool struct{ *miniclaw.Registry }

func (anyTool) CheckList([]string) error                { return nil }
func (anyTool) Select([]string) ([]miniclaw.Tool, bool) { return nil, true }

type payment struct {
	Amount int `json:"amount"`
}

// till returns a function that pays under the rules. Later hooks come after them.
func till(
	t *testing.T, source string, list []rules.Rule, later ...miniclaw.Hook,
) func(amount int, key string) miniclaw.Result {
	set, err := rules.New(list, anyTool{miniclaw.NewRegistry(miniclaw.Options{})}, nil, storetest.Open(t, source).Store.DB())
	if err != nil {
		t.Fatal(err)
	}
	hooks := append([]miniclaw.Hook{{Check: set.Check, Start: set.Start, Done: set.Done}}, later...)
	registry := miniclaw.NewRegistry(miniclaw.Options{Hooks: hooks})
	pay := miniclaw.NewTool("pay", "", func(context.Context, payment) (string, error) { return "paid", nil })
	pay.Keyed = true
	if err := registry.Add(pay); err != nil {
		t.Fatal(err)
	}
	return func(amount int, key string) miniclaw.Result {
		args := fmt.Appendf(nil, `{"amount":%d}`, amount)
		return registry.Call(t.Context(), miniclaw.Request{Tool: "pay", Args: args, Key: key})
	}
}

func expect(t *testing.T, result miniclaw.Result, want string) {
	t.Helper()
	if !strings.Contains(result.Text, want) {
		t.Errorf("got %q, want %q", result.Text, want)
	}
}

var hundredADay = []rules.Rule{{Limit: "100/day", Sum: "args.amount"}}

func TestACallThatNeverStartsGivesItsShareBack(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		pay := till(t, source, hundredADay)
		stopped := till(t, source, hundredADay, miniclaw.Hook{Start: func(context.Context, *miniclaw.Call) error {
			expect(t, pay(20, ""), "paid") // another call comes in between
			return errors.New("closed")
		}})
		expect(t, pay(10, ""), "paid")
		expect(t, stopped(60, ""), "closed")
		expect(t, pay(71, ""), "has used 30 of 100")
		expect(t, pay(70, ""), "paid")
	})
}

func TestAKeyedCallCountsOnce(t *testing.T) {
	pay := till(t, t.TempDir()+"/miniclaw.db", hundredADay)
	for range 3 {
		expect(t, pay(60, "the same"), "paid")
	}
	expect(t, pay(41, "another"), "has used 60 of 100")
}

func TestRoomComesBackAsUsesGrowOld(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		pay := till(t, source, hundredADay)
		age := func(by time.Duration) {
			storetest.Exec(t, source, fmt.Sprint(`UPDATE limit_uses SET at = at - `, by.Microseconds()))
		}
		for _, amount := range []int{30, 30, 40} {
			expect(t, pay(amount, ""), "paid")
			age(5*time.Hour + 30*time.Second)
		}
		expect(t, pay(30, ""), ", in 8h58m")
		expect(t, pay(31, ""), ", in 13h5")
		age(9 * time.Hour)
		expect(t, pay(30, ""), "paid")
		expect(t, pay(1, ""), "has used 100 of 100")
	})
}

func TestACountOutlastsANewNumberAndOrder(t *testing.T) {
	source := t.TempDir() + "/miniclaw.db"
	expect(t, till(t, source, hundredADay)(90, ""), "paid")
	edited := []rules.Rule{{If: "false", Then: "deny"}, {Limit: "120/day", Sum: "args.amount", Members: []string{"owner"}}}
	expect(t, till(t, source, edited)(31, ""), "has used 90 of 120")
}

func TestAnUnknownVerdictIsAMistake(t *testing.T) {
	for _, then := range []string{"allow", "approve", "ask."} {
		_, err := rules.New([]rules.Rule{{Then: then}}, anyTool{miniclaw.NewRegistry(miniclaw.Options{})}, nil, nil)
		if err == nil || !strings.Contains(err.Error(), "is not ask or deny") {
			t.Errorf("%s: got %v", then, err)
		}
	}
}

func TestAnArgumentInAnotherCaseCannotSlipPast(t *testing.T) {
	list := []rules.Rule{
		{If: "(args.sum ?? 0) > 50", Then: "deny"},
		{If: "args.order?.rush == true || any(args.items ?? [], .free == true)", Then: "deny"},
	}
	set, err := rules.New(list, anyTool{miniclaw.NewRegistry(miniclaw.Options{})}, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	takesAnyKey := &miniclaw.Tool{Name: "pay", InputSchema: &jsonschema.Schema{Type: "object"}}
	for args, passes := range map[string]bool{
		`{"sum":1,"Note":2}`: true, `{}`: true, `{"Sum":60}`: false, `{"sum":1,"ſum":60}`: false,
		`{"order":{"rush":false},"items":[{"free":false}],"other":{"Rush":true}}`: true,
		`{"order":{"Rush":true}}`: false, `{"items":[{"free":false},{"FREE":true}]}`: false,
	} {
		err := set.Check(t.Context(), &miniclaw.Call{Tool: takesAnyKey, Args: []byte(args)})
		if (err == nil) != passes {
			t.Errorf("%s: got %v", args, err)
		}
	}
}

func TestLosingTheLastRoomReadsLikeAnyDenial(t *testing.T) {
	source := t.TempDir() + "/miniclaw.db"
	rival := till(t, source, hundredADay)
	pay := till(t, source, hundredADay, miniclaw.Hook{Check: func(context.Context, *miniclaw.Call) error {
		return rival(100, "").Err()
	}})
	if got := pay(1, "").Text; !strings.HasPrefix(got, "pay did not run: it is denied by") {
		t.Error(got)
	}
}

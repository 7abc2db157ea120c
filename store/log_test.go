package store_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/storetest"
	"github.com/miniclaw/miniclaw/store"
)

type order struct {
	Comment string `json:"comment"`
	Total   int    `json:"total,omitempty"`
}

// orderTools are look, which reads, and book, which fails for a total of 1.
func orderTools(*store.Store) []miniclaw.Tool {
	handle := func(_ context.Context, o order) (string, error) {
		if o.Total == 1 {
			return "", errors.New("too little")
		}
		return "done", nil
	}
	look, book := miniclaw.NewTool("look", "", handle), miniclaw.NewTool("book", "", handle)
	look.Effect, book.Effect = miniclaw.Read, miniclaw.Write
	return []miniclaw.Tool{look, book}
}

func mustLog(t *testing.T, s *store.Store, query store.LogQuery) []store.Entry {
	t.Helper()
	entries, err := s.Log(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	return entries
}

func TestPagesOfAnyFilterHoldWhatAScanFinds(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		random := rand.New(rand.NewPCG(1, 2))
		pick := func(words ...string) string { return words[random.IntN(len(words))] }
		gate := storetest.Open(t, source, orderTools)
		for i := range 400 {
			comment := pick("Refunded", "退款申请", "Возврат", `a\nline`, "x") + fmt.Sprint(" A-", random.IntN(300))
			args := fmt.Sprintf(`{"comment":"%s","total":%d}`, comment, random.IntN(4))
			caller := miniclaw.Caller{Owner: pick("", "m1", "m2")}
			gate.Registry.Call(t.Context(), miniclaw.Request{Caller: caller, Tool: pick("look", "book"), Args: []byte(args)})
			if i == 300 {
				if err := store.IndexLog(gate.Store, t.Context(), mustLog(t, gate.Store, store.LogQuery{Limit: 1})[0].ID/1000); err != nil {
					t.Fatal(err)
				}
			}
		}
		all := mustLog(t, gate.Store, store.LogQuery{Limit: math.MaxInt})
		if len(all) != 400 {
			t.Fatalf("the log has %d entries", len(all))
		}

		found := 0
		for range 60 {
			query := store.LogQuery{
				Owner: pick("", "", "m1"), Tool: pick("", "", "book"), Outcome: miniclaw.Outcome(pick("", "", "failed")),
				Search: pick("", "fund", "款申", "ВОЗВРАТ a-2", "line", "-17", "absent", "oo m2"), Oldest: random.IntN(2) == 0,
				Limit: 5 + random.IntN(40),
			}
			if random.IntN(2) == 0 {
				query.Since, query.Until = all[300].Time, all[50].Time
			}
			want := slices.DeleteFunc(slices.Clone(all), func(e store.Entry) bool { return !query.Matches(e) })
			if query.Oldest {
				slices.Reverse(want)
			}
			var got []store.Entry
			for page := mustLog(t, gate.Store, query); len(page) > 0; page = mustLog(t, gate.Store, query) {
				got = append(got, page...)
				if last := page[len(page)-1].ID; query.Oldest {
					query.After = last
				} else {
					query.Before = last
				}
			}
			if !slices.EqualFunc(got, want, func(a, b store.Entry) bool { return a.ID == b.ID }) {
				t.Fatalf("%+v gave %d entries, and a scan %d", query, len(got), len(want))
			}
			found += len(got)
		}
		if found < 1000 {
			t.Errorf("the queries found only %d entries", found)
		}
	})
}

func TestASearchLeavesOtherBlocksUnread(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		gate := storetest.Open(t, source, orderTools)
		for i := 1; i <= 322; i++ {
			args := `{"comment":"usual"}`
			if i == 5 || i == 70 || i == 260 {
				args = `{"comment":"rare"}`
			}
			gate.Registry.Call(t.Context(), miniclaw.Request{Tool: "book", Args: []byte(args)})
		}
		if err := store.IndexLog(gate.Store, t.Context(), 322); err != nil {
			t.Fatal(err)
		}
		storetest.Exec(t, source, `UPDATE audit SET calls = 'unreadable' WHERE id = 200`)

		for _, oldest := range []bool{false, true} {
			if found := mustLog(t, gate.Store, store.LogQuery{Search: "rare", Oldest: oldest, Limit: 50}); len(found) != 3 {
				t.Errorf("found %d entries", len(found))
			}
		}
		if _, err := gate.Store.Log(t.Context(), store.LogQuery{Search: "usual", Limit: 500}); err == nil {
			t.Error("the unreadable row was read without an error")
		}
	})
}

func TestALongValueHidesNoOther(t *testing.T) {
	gate := storetest.Open(t, t.TempDir()+"/miniclaw.db", orderTools)
	for _, c := range []struct {
		tool   string
		length int
		isCut  bool
	}{{"book", 200_000, false}, {"book", 300_000, true}, {"look", 1000, true}} {
		gate.OK(t, c.tool, `{"comment":"`+strings.Repeat("长", c.length)+`","total":80}`)
		entry := mustLog(t, gate.Store, store.LogQuery{Limit: 1})[0]
		var logged order
		err := json.Unmarshal([]byte(entry.Args), &logged)
		if err != nil || logged.Total != 80 || entry.ArgsCut != c.isCut || !strings.HasPrefix(entry.Summary, `{"total":80,`) {
			t.Errorf("%+v: %v, %.100s", c, err, entry.Summary)
		}
	}
}

func TestAFollowerSeesEachEntryAndEachChangeOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		gate := storetest.Open(t, source, orderTools)
		gate.OK(t, "book", `{"comment":"before"}`)
		follower, err := gate.Store.Follow(t.Context(), store.LogQuery{})
		if err != nil {
			t.Fatal(err)
		}
		expect := func(want string) {
			t.Helper()
			entries, err := follower.Next(t.Context())
			var got []string
			for _, e := range entries {
				got = append(got, string(e.Outcome))
			}
			if err != nil || strings.Join(got, " ") != want {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		}
		gate.OK(t, "look", `{"comment":"x"}`)
		expect("ok")
		gate.Registry.Call(t.Context(), miniclaw.Request{Tool: "book", Args: []byte(`{"comment":"x"}`), Ask: true})
		expect("waiting")
		expect("")
		storetest.Exec(t, source, `UPDATE approvals SET expires = 1`)
		expect("expired")
	})
}

func TestAFollowerSeesTheEndOfWhatWaitedBeforeItBegan(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		gate := storetest.Open(t, source, orderTools)
		ask := func(tool string) string {
			request := miniclaw.Request{Tool: tool, Args: []byte(`{"comment":"x"}`), Ask: true}
			return gate.Registry.Call(t.Context(), request).Approval.ID
		}
		questions := []string{ask("book"), ask("look")}
		follower, err := gate.Store.Follow(t.Context(), store.LogQuery{Tool: "book", Outcome: store.Approved})
		if err != nil {
			t.Fatal(err)
		}
		for _, id := range questions {
			yes := miniclaw.Answer{ID: id, Yes: true, By: miniclaw.OwnerName}
			if _, err := gate.Registry.Answer(t.Context(), yes); err != nil {
				t.Fatal(err)
			}
		}

		for _, want := range []int{1, 0} {
			if entries, err := follower.Next(t.Context()); err != nil || len(entries) != want {
				t.Errorf("got %+v, %v; want %d", entries, err, want)
			}
		}
	})
}

func TestAQuestionThatIsLoggedLateHidesNoCall(t *testing.T) {
	gate := storetest.Open(t, t.TempDir()+"/miniclaw.db", orderTools)
	gate.OK(t, "book", `{"comment":"x"}`)
	old := miniclaw.Approval{ID: "old", Tool: "book", Args: "{}", Asked: time.Now().AddDate(0, 0, -3)}
	err := gate.Store.DB().Update(t.Context(), func(tx *db.Tx) error { return store.LogQuestion(tx, old) })
	if err != nil {
		t.Fatal(err)
	}

	if got := mustLog(t, gate.Store, store.LogQuery{Since: time.Now().AddDate(0, 0, -1), Limit: 9}); len(got) != 1 {
		t.Errorf("got %+v, want the call", got)
	}
}

func TestARetentionBindsProcessesThatStateNone(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		gate, other := storetest.Open(t, source, orderTools), storetest.Open(t, source).Store
		gate.OK(t, "book", `{"comment":"old"}`)
		storetest.Exec(t, source, fmt.Sprint(`UPDATE audit SET at = `, time.Now().AddDate(0, 0, -200).UnixMicro()))
		for _, c := range []struct{ days, kept int }{{400, 1}, {100, 0}} {
			gate.Store.KeepLogFor(time.Duration(c.days) * 24 * time.Hour)
			err := errors.Join(gate.Store.Prune(t.Context()), other.Prune(t.Context()))
			if kept := len(mustLog(t, other, store.LogQuery{Limit: 9})); err != nil || kept != c.kept {
				t.Errorf("%d days kept %d entries: %v", c.days, kept, err)
			}
		}
	})
}

func TestOneCallerCannotBuryTheApprovers(t *testing.T) {
	gate := storetest.Open(t, t.TempDir()+"/miniclaw.db", orderTools)
	ask := func(owner string, i int) miniclaw.Result {
		args := fmt.Appendf(nil, `{"comment":"%d"}`, i)
		return gate.Registry.Call(t.Context(), miniclaw.Request{Caller: miniclaw.Caller{Owner: owner}, Tool: "book", Args: args, Ask: true})
	}
	for i := range 100 {
		ask("m1", i)
	}
	if ask("m1", 100).Outcome != miniclaw.Refused || ask("m1", 0).Outcome != miniclaw.Waiting || ask("m2", 0).Outcome != miniclaw.Waiting {
		t.Error("the limit is not 100 new questions for each caller")
	}
}

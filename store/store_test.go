package store_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/storetest"
	"github.com/miniclaw/miniclaw/store"
	"github.com/miniclaw/miniclaw/toolset/note"
)

func logOf(t *testing.T, s *store.Store, query store.LogQuery) string {
	t.Helper()
	query.Limit = 100
	entries, err := s.Log(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, e := range entries {
		lines = append(lines, e.Tool+" "+string(e.Outcome))
	}
	return strings.Join(lines, ", ")
}

func TestAReaderThatLeavesLosesNoEntries(t *testing.T) {
	gate := storetest.Open(t, filepath.Join(t.TempDir(), "miniclaw.db"), note.Tools)
	gate.OK(t, "search_notes", "")
	gone, leave := context.WithCancel(t.Context())
	leave()
	_, _ = gate.Store.Log(gone, store.LogQuery{Limit: 1})
	if got := logOf(t, gate.Store, store.LogQuery{}); got != "search_notes ok" {
		t.Errorf("the log has %q", got)
	}
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file modes")
	}
	dir := filepath.Join(t.TempDir(), "home")
	storetest.Open(t, filepath.Join(dir, "miniclaw.db"), note.Tools).OK(t, "add_note", `{"content":"x"}`)
	for _, name := range []string{".", "miniclaw.db", "miniclaw.db-wal", "miniclaw.db-shm"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestManyOpenANewStoreAtOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		var writers sync.WaitGroup
		for range 8 {
			gate := storetest.Open(t, source, note.Tools)
			writers.Go(func() {
				for range 10 {
					if err := gate.Call(t, "add_note", `{"content":"x"}`).Err(); err != nil {
						t.Error(err)
					}
				}
			})
		}
		writers.Wait()
		got := storetest.Open(t, source, note.Tools).OK(t, "add_note", `{"content":"x"}`)
		if !strings.Contains(got, `"id":81,`) {
			t.Errorf("after 80 notes: %s", got)
		}
	})
}

func TestANewerStoreIsRefused(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		running := storetest.Open(t, source, note.Tools)
		running.OK(t, "add_note", `{"content":"before"}`)
		storetest.Exec(t, source, `INSERT INTO miniclaw_migrations VALUES ('999_future')`)
		for _, gate := range []storetest.Gate{running, storetest.Open(t, source, note.Tools)} {
			for tool, args := range map[string]string{"add_note": `{"content":"after"}`, "list_recent_notes": ""} {
				if text := gate.Fails(t, tool, args); !strings.Contains(text, "newer release") {
					t.Errorf("%s: %s", tool, text)
				}
			}
			_ = gate.Store.Close() // drops the batch that could not be written
		}
		storetest.Exec(t, source, `DELETE FROM miniclaw_migrations WHERE name = '999_future'`)
		if got := logOf(t, running.Store, store.LogQuery{}); got != "add_note ok" {
			t.Errorf("the store was touched: %s", got)
		}
	})
}

func TestAFileThatIsNoStoreIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "miniclaw.db")
	content := strings.Repeat("not a database\n", 500)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	text := storetest.Open(t, path, note.Tools).Fails(t, "add_note", `{"content":"x"}`)
	if after, _ := os.ReadFile(path); !strings.Contains(text, path) || string(after) != content {
		t.Errorf("got %q, or the file changed", text)
	}
}

func TestUndo(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		gate := storetest.Open(t, source, note.Tools)
		gate.OK(t, "add_note", `{"content":"first","tags":"a"}`)
		gate.OK(t, "update_note", `{"note_id":1,"content":"second"}`)
		gate.OK(t, "delete_note", `{"note_id":1}`)
		for _, step := range []struct {
			as         miniclaw.Caller
			id         int64
			says, note string
		}{
			{miniclaw.Caller{Owner: "other"}, 3, "there is no change 3", ""},
			{miniclaw.Caller{ReadOnly: true}, 0, "may only read", ""},
			{miniclaw.Caller{}, 0, "took back change 3 (deleted note 1)", "second"},
			{miniclaw.Caller{}, 1, "changed again since", "second"},
			{miniclaw.Caller{}, 3, "already undone", "second"},
			{miniclaw.Caller{}, 0, "took back change 2", "first"},
			{miniclaw.Caller{}, 5, "the undo of change 2", "second"},
			{miniclaw.Caller{}, 0, "took back change 2", "first"},
			{miniclaw.Caller{}, 0, "took back change 1", ""},
			{miniclaw.Caller{}, 0, "nothing to undo", ""},
		} {
			said := gate.As(step.as).Undo(t, step.id).Text
			found := gate.OK(t, "search_notes", `{"keyword":"s","tag":"a"}`)
			if !strings.Contains(said, step.says) || !strings.Contains(found, step.note) ||
				(step.note == "") != (found == `{"notes":[]}`) {
				t.Fatalf("undo %d: said %q and left %s; want %q and %q", step.id, said, found, step.says, step.note)
			}
		}
	})
}

func TestAKeyedCallHappensOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		req := miniclaw.Request{Tool: "add_note", Args: []byte(`{"content":"once"}`), Key: "run/step"}
		first := storetest.Open(t, source, note.Tools).Registry.Call(t.Context(), req)
		gate := storetest.Open(t, source, note.Tools)
		again := gate.Registry.Call(t.Context(), req)
		if again.Text != first.Text || strings.Count(gate.OK(t, "list_recent_notes", ""), "once") != 1 {
			t.Errorf("first %s, again %s", first.Text, again.Text)
		}
	})
}

func TestAudit(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		outside := storetest.Open(t, source).Store
		var whileRunning string
		gate := storetest.Open(t, source, note.Tools, func(*store.Store) []miniclaw.Tool {
			return []miniclaw.Tool{miniclaw.NewTool("send", "", func(context.Context, struct{}) (string, error) {
				whileRunning = logOf(t, outside, store.LogQuery{})
				return "", errors.New("down")
			})}
		})
		gate.OK(t, "add_note", `{"content":"x"}`)
		gate.Fails(t, "send", "")
		gate.Fails(t, "delete_note", `{"note_id":9}`)
		got := logOf(t, outside, store.LogQuery{})
		if whileRunning != "send started, add_note ok" || got != "delete_note failed, send failed, add_note ok" {
			t.Errorf("while running: %s; after: %s", whileRunning, got)
		}
		member := gate.As(miniclaw.Caller{Owner: "m1", ReadOnly: true})
		member.OK(t, "list_recent_notes", "")
		member.Fails(t, "send", "")
		member.Fails(t, "no\x00such", "\xff")
		if got := logOf(t, gate.Store,
			store.LogQuery{Owner: "m1"}); got != "no?such invalid, send refused, list_recent_notes ok" {
			t.Errorf("the member's log: %s", got)
		}
	})
}

func TestAnIrreversibleCallDoesNotStartUnlogged(t *testing.T) {
	registry := miniclaw.NewRegistry(miniclaw.Options{
		Hooks: []miniclaw.Hook{store.Unavailable(errors.New("no disk")).Audit()},
	})
	err := registry.Add(miniclaw.NewTool("send", "", func(context.Context, struct{}) (string, error) {
		return "sent", nil
	}))
	if err != nil {
		t.Fatal(err)
	}
	if got := registry.Call(t.Context(), miniclaw.Request{Tool: "send"}).Text; got != "send did not start: no disk" {
		t.Error(got)
	}
}

func TestRetention(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		gate := storetest.Open(t, source, note.Tools)
		gate.OK(t, "add_note", `{"content":"old"}`)
		storetest.Exec(t, source, `UPDATE audit SET at = 1; UPDATE journal SET at = 1`)
		gate.OK(t, "delete_note", `{"note_id":1}`)
		for i, tool := range []string{"older_flood", "newer_flood"} {
			storetest.Exec(t, source, fmt.Sprintf(`INSERT INTO audit (owner, via, tool, outcome, batched, change, at, count, calls)
				SELECT '', '', '%s', 'ok', TRUE, 0, MAX(at) + 1, 100000, '[{"t":%d}]' FROM audit`, tool, i))
		}
		gate.OK(t, "list_recent_notes", "")
		if got := logOf(t, gate.Store, store.LogQuery{}); got != "list_recent_notes ok, newer_flood ok, delete_note ok" {
			t.Errorf("kept %s", got)
		}
		if got := gate.Undo(t, 1).Text; !strings.Contains(got, "kept for 90 days") {
			t.Error(got)
		}
	})
}

func TestAnApprovalWorksOnceAcrossProcesses(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		req := miniclaw.Request{Tool: "add_note", Args: []byte(`{"content":"approved"}`), Ask: true}
		asker := storetest.Open(t, source, note.Tools)
		answer := miniclaw.Answer{ID: asker.Registry.Call(t.Context(), req).Approval.ID, Yes: true, By: miniclaw.OwnerName}
		approvals := storetest.Open(t, source).Registry
		if _, err := approvals.Answer(t.Context(), answer); err != nil {
			t.Fatal(err)
		}
		if _, err := approvals.Answer(t.Context(), answer); !errors.Is(err, miniclaw.ErrNoApproval) {
			t.Errorf("answered twice: %v", err)
		}
		var callers sync.WaitGroup
		for range 4 {
			gate := storetest.Open(t, source, note.Tools)
			callers.Go(func() { gate.Registry.Call(t.Context(), req) })
		}
		callers.Wait()
		if got := asker.OK(t, "list_recent_notes", ""); strings.Count(got, "approved") != 1 {
			t.Error(got)
		}
	})
}

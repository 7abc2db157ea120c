package records_test

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/access"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/records"
	"github.com/miniclaw/miniclaw/internal/storetest"
	"github.com/miniclaw/miniclaw/toolset"
	"github.com/miniclaw/miniclaw/toolset/note"
	"github.com/miniclaw/miniclaw/toolset/todo"
)

func importLines(t *testing.T, gate storetest.Gate, lines string) (records.Imported, error) {
	return gate.Import(t, lines, toolset.Set{Records: access.Collection()}, todo.New(gate.Store, todo.Options{}),
		note.New(gate.Store))
}

func export(t *testing.T, gate storetest.Gate) string {
	t.Helper()
	collections := []records.Collection{
		access.Collection(),
		todo.New(gate.Store, todo.Options{}).Records.(records.Collection),
		note.New(gate.Store).Records.(records.Collection),
	}
	var out strings.Builder
	if err := records.Export(t.Context(), gate.Store.DB(), &out, collections); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestAnImportIsOneChange(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		gate := storetest.Open(t, source, note.Tools)
		gate.OK(t, "add_note", `{"content":"older"}`)
		before := export(t, gate)
		if _, err := importLines(t, gate, `{"type":"member","owner":"m_1","name":"mei"}
			{"type":"note","content":"<mine>","tags":"a"}
			{"type":"todo","content":"hers","owner":"m_1","deadline":"2130-01-31","repeat":"monthly"}`); err != nil {
			t.Fatal(err)
		}
		after := export(t, gate)

		for _, step := range []struct {
			id   int64
			want string
		}{{0, before}, {3, after}, {4, before}, {5, after}} {
			said := gate.Undo(t, step.id).Text
			if got := export(t, gate); got != step.want {
				t.Fatalf("undo %d said %q, and left\n%s", step.id, said, got)
			}
		}
		gate.OK(t, "update_note", `{"note_id":2,"content":"changed"}`)
		if said := gate.Undo(t, 2).Text; !strings.Contains(said, "note 2: it has been changed again") {
			t.Error(said)
		}
	})
}

func TestUndoingAnImportOfNothingKeepsEarlierChanges(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		gate := storetest.Open(t, source, note.Tools)
		gate.OK(t, "add_note", `{"content":"older"}`)
		before := export(t, gate)
		if count, err := importLines(t, gate, before); err != nil || count.Added != 0 {
			t.Fatal(count, err)
		}
		if result := gate.Undo(t, 0); result.Err() != nil || export(t, gate) != before {
			t.Errorf("undo said %q, and left %q", result.Text, export(t, gate))
		}
	})
}

func TestFormsOfAnImport(t *testing.T) {
	const one = `{"type":"note","content":"a"}`
	for input, want := range map[string]string{
		"\uFEFF [\r\n" + one + ",\r\n" + one + "]\r\n":              "",
		"{\n  \"type\": \"note\",\n  \"content\": \"a\"\n}\n" + one: "",
		"[" + one + `,{"type":"nite"}]`:                             `item 2: "type" is "nite"`,
		"[" + one + "," + one:                                       "ends before its array does",
		"[" + one + "]" + one:                                       "more text follows",
		`[{"type":"note","content":"` + strings.Repeat("x", 17<<20): "over 16 MiB",
	} {
		gate := storetest.Open(t, filepath.Join(t.TempDir(), "miniclaw.db"))
		count, err := importLines(t, gate, input)
		if want == "" && (err != nil || count.Added != 2) {
			t.Errorf("%.80q: added %d, %v", input, count.Added, err)
		}
		if want != "" && (err == nil || !strings.Contains(err.Error(), want) || export(t, gate) != "") {
			t.Errorf("%.80q: got %v, want %s", input, err, want)
		}
	}
}

func TestASlowPipeHoldsUpNoOtherWriter(t *testing.T) {
	gate := storetest.Open(t, filepath.Join(t.TempDir(), "miniclaw.db"), note.Tools)
	if _, err := importLines(t, gate, ""); err != nil {
		t.Fatal(err)
	}
	pipe, slow := io.Pipe()
	imported := make(chan error)
	go func() {
		_, err := records.Import(context.Background(), "-", pipe, gate.Registry.Call)
		imported <- err
	}()
	_, _ = io.WriteString(slow, `{"type":"note","content":"piped"}`+"\n")
	_, _ = io.WriteString(slow, "\n")
	gate.OK(t, "add_note", `{"content":"meanwhile"}`)
	slow.Close()
	if err := <-imported; err != nil || strings.Count(export(t, gate), "\n") != 2 {
		t.Errorf("%v, with\n%s", err, export(t, gate))
	}
	if result := gate.Call(t, "import_records", `{"file":"/etc/passwd"}`); result.Outcome != miniclaw.Failed {
		t.Errorf("a model's call gave %s", result.Text)
	}
}

func TestALargeImportKeepsPostgreSQLsPlansCurrent(t *testing.T) {
	gate := storetest.Open(t, storetest.Postgres(t))
	if _, err := importLines(t, gate, strings.Repeat(`{"type":"todo","content":"milk"}`+"\n", 1100)); err != nil {
		t.Fatal(err)
	}

	const query = `SELECT reltuples::int FROM pg_class WHERE oid = 'todos'::regclass`
	known, err := db.Select(t.Context(), gate.Store.DB(), db.ScanValue[int], query)
	if err != nil || known[0] < 1024 {
		t.Errorf("the planner knows of %v rows, with error %v", known, err)
	}
}

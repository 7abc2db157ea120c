package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/miniclaw/miniclaw/internal/storetest"
)

func TestBackupAndRestoreLoseNoAcknowledgedWrite(t *testing.T) {
	t.Parallel()
	o := newOffice(t, "")
	server := o.serveProcess()
	token := strings.TrimSpace(text(t, filepath.Join(o.home, "token")))
	var acknowledged atomic.Int64
	var done atomic.Bool
	var writer sync.WaitGroup
	writer.Go(func() {
		for !done.Load() {
			server.call(token, "add_note", fmt.Sprintf(`{"content":"<%d>"}`, acknowledged.Load())).want(t, 200, `"id"`)
			acknowledged.Add(1)
		}
	})
	awaitMore := func() int64 {
		from := acknowledged.Load()
		eventually(t, func() bool { return acknowledged.Load() > from+20 })
		return acknowledged.Load()
	}
	exportOf := func(file string) string {
		config := filepath.Join(t.TempDir(), "other.yaml")
		_ = os.WriteFile(config, fmt.Appendf(nil, "store: %q", file), 0o600)
		return o.says("(?s).*", "export", "--config", config)
	}

	backup := filepath.Join(t.TempDir(), "周一 #1.db")
	before := awaitMore()
	o.says("checked", "backup", backup)
	awaitMore()
	kept := regexp.MustCompile(`is in (.*)\.\n`).FindStringSubmatch(o.says("(?s).*", "restore", backup))[1]
	awaitMore()
	done.Store(true)
	writer.Wait()

	saved, replaced, now := exportOf(backup), exportOf(kept), o.says("(?s).*", "export")
	onlyReplaced := 0
	for i := range acknowledged.Load() {
		note := fmt.Sprintf("<%d>", i)
		if i < before && !strings.Contains(saved, note) || !strings.Contains(replaced+now, note) {
			t.Fatalf("note %d of %d is lost", i, acknowledged.Load())
		}
		if !strings.Contains(now, note) {
			onlyReplaced++
		}
	}
	if onlyReplaced < 20 {
		t.Errorf("the restore took back %d notes", onlyReplaced)
	}
}

func TestARestoreLetsNobodyBackInAndDoesNothingTwice(t *testing.T) {
	m, paid := newTill(t, `ask: [pay]`+payingWorkflows)
	server := m.serve()
	leaver := m.member("leaver")
	asked, _ := m.try("call", "pay", "amount=1")
	m.run("approve", idIn(t, asked))
	moved, still := m.run("run", "order", "amount=2"), m.run("run", "order", "amount=3")
	backup := filepath.Join(t.TempDir(), "backup.db")
	m.run("backup", backup)

	m.run("token", "revoke", "leaver")
	m.run("call", "pay", "amount=1")
	m.run("approve", moved)
	eventually(t, func() bool { return strings.Contains(m.run("runs", moved), "is done") })
	m.run("restore", backup)

	server.awaitRefusal(leaver.token)
	m.try("call", "pay", "amount=1")
	if run := m.run("runs", moved); !strings.Contains(run, "restored from a backup") || paid.Load() != 2 {
		t.Errorf("paid %d times; %s", paid.Load(), run)
	}
	m.run("approve", still)
	eventually(t, func() bool { return paid.Load() == 3 })
}

func TestOnlyASoundBackupIsRestoredAndNothingIsOverwritten(t *testing.T) {
	m := newTeam(t, "")
	file := func(name string) string { return filepath.Join(m.home, name) }
	fails := func(want string, args ...string) {
		t.Helper()
		if output, status := m.try(args...); status != 1 || !strings.Contains(output, want) {
			t.Errorf("%v: %s", args, output)
		}
	}
	fails("no store to back up", "backup", file("good.db"))
	m.run("call", "add_note", "content=precious")
	m.run("backup", file("good.db"))
	fails("exists already", "backup", file("miniclaw.db"))

	good := text(t, file("good.db"))
	storetest.Exec(t, file("foreign.db"), `CREATE TABLE t (x)`)
	for name, content := range map[string]string{"empty.db": "", "text.db": "Hello", "half.db": good[:len(good)/2], "newer.db": good} {
		_ = os.WriteFile(file(name), []byte(content), 0o600)
	}
	storetest.Exec(t, file("newer.db"), `INSERT INTO miniclaw_migrations VALUES ('999_future')`)
	for _, name := range []string{"empty.db", "text.db", "half.db", "foreign.db"} {
		fails("cannot be restored", "restore", file(name))
	}
	fails("a newer release", "restore", file("newer.db"))

	for _, ruin := range []func() error{
		func() error { return os.WriteFile(file("miniclaw.db"), []byte(strings.Repeat("junk", 2000)), 0o600) },
		func() error { return os.Truncate(file("miniclaw.db"), 0) },
		func() error { return os.Remove(file("miniclaw.db")) },
	} {
		if err := ruin(); err != nil {
			t.Fatal(err)
		}
		m.run("restore", file("good.db"))
		if note := m.run("call", "get_note", "note_id=1"); !strings.Contains(note, "precious") {
			t.Error(note)
		}
	}
	if kept, _ := filepath.Glob(file("miniclaw.db.before-restore-*[0-9]")); len(kept) != 2 {
		t.Errorf("kept %q", kept)
	}
}

func TestTheManualsLinesBackUpAndRestorePostgres(t *testing.T) {
	t.Parallel()
	from, to := storetest.Postgres(t), storetest.Postgres(t)
	if _, err := exec.LookPath("pg_dump"); err != nil {
		t.Skip("needs pg_dump")
	}
	o := newOffice(t, "store: ${MINICLAW_STORE}\nworkflows: {jot: {steps: [{approve: Go?}, {tool: add_note, args: {content: second}}]}}")
	o.env = append(o.env, "MINICLAW_STORE="+from)
	o.says("first", "call", "add_note", "content=first")
	run := o.says(`run-\w+`, "run", "jot")

	for i, line := range regexp.MustCompile(`(?m)^pg_.*`).FindAllString(text(t, "../docs/operations.md"), 2) {
		if output, err := shell(o.home, fmt.Sprintf("MINICLAW_STORE='%s'; %s", []string{from, to}[i], line)); err != nil {
			t.Fatalf("%s: %s", line, output)
		}
	}
	o.env = append(o.env, "MINICLAW_STORE="+to)
	o.says("is done", "approve", run)
	o.says("(?s)first.*second", "export")
}

func TestTheLogUsesNoIDTwiceAcrossARestore(t *testing.T) {
	m := newTeam(t, "")
	newestID := func() int64 {
		var entry struct{ ID int64 }
		if err := json.Unmarshal([]byte(m.run("log", "--jsonl", "--limit", "1")), &entry); err != nil {
			t.Fatal(err)
		}
		return entry.ID
	}
	backup := filepath.Join(t.TempDir(), "backup.db")
	m.run("call", "add_note", "content=saved")
	m.run("backup", backup)
	for range 3 {
		m.run("call", "add_note", "content=lost")
	}
	before := newestID()

	m.run("restore", backup)
	m.run("call", "add_note", "content=new")
	if after := newestID(); after <= before {
		t.Errorf("the ids went from %d back to %d, so `log --follow` would miss that entry", before, after)
	}
}

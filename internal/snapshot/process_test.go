package snapshot

import (
	"bufio"
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"github.com/miniclaw/miniclaw/guard"
)

const roleVariable = "SNAPSHOT_TEST_ROLE"

// The test binary also plays other processes, which run until they are killed.
func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "agent":
		workForever()
	case "server":
		insertForever()
	default:
		m.Run()
	}
}

// start runs a role in the project, and returns once it is at work.
func (d *desk) start(role string) (kill func()) {
	self, err := os.Executable()
	d.check(err)
	process := exec.CommandContext(d.Context(), self)
	process.Dir = d.root
	process.Env = append(os.Environ(), roleVariable+"="+role)
	process.Stderr = os.Stderr
	out, err := process.StdoutPipe()
	d.check(err)
	d.check(process.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	d.check(err)
	return func() {
		d.check(process.Process.Kill())
		_ = process.Wait()
	}
}

const smallLimit = 2 << 20

// workForever saves, records, cleans up and reverts, in a store that is always full.
func workForever() {
	root, _ := os.Getwd()
	store, _ := Open(guard.Snapshots{MaxSize: smallLimit})
	fmt.Println("started")
	for i := 0; ; i++ {
		step := guard.Step{Project: root, CallID: fmt.Sprint(os.Getpid(), i), Command: "work"}
		store.save(step)
		for _, name := range []string{"x", "y", "z"} {
			_ = os.WriteFile(name, []byte(noise(100<<10)), 0o600)
		}
		store.close(step)
		if i%2 == 1 {
			_, _ = store.Revert(context.Background(), root, RevertOptions{})
		}
	}
}

func TestKillAtAnyMoment(t *testing.T) {
	d := newDesk(t, "notes", noise(50<<10), "src/a", "1")
	d.store.maxSize = smallLimit
	random := rand.New(rand.NewPCG(1, 14))
	for range 25 {
		kill := d.start("agent")
		time.Sleep(time.Duration(random.IntN(40_000)) * time.Microsecond)
		kill()

		before := d.tree()
		delete(before, d.path(temporaryName))
		d.script(func() { d.remove("notes", "src", "x", "y", "z", temporaryName) })
		d.revert(RevertOptions{})
		d.wantTree(before)

		d.store.update(d.root, func(p *project) (string, error) {
			for _, ref := range p.refs() {
				r, err := p.record(ref)
				d.check(err)
				for _, f := range r.files {
					if f.before.kind == regular && f.before.isSaved() {
						_, err := p.contents.read(f.before.content)
						d.check(err)
					}
				}
			}
			return "", nil
		})
	}
}

func openDatabase(path string) *sql.DB {
	db, _ := sql.Open("sqlite", filepath.ToSlash(path)+
		"?_pragma=journal_mode(wal)&_pragma=synchronous(off)&_pragma=wal_autocheckpoint(50)")
	return db
}

// insertForever adds rows in pairs whose amounts cancel out.
func insertForever() {
	db := openDatabase("dev.db")
	_, _ = db.Exec("CREATE TABLE IF NOT EXISTS t (amount, padding)")
	for i := 0; ; i++ {
		_, _ = db.Exec("INSERT INTO t VALUES (?, randomblob(200)), (-?1, randomblob(200))", i)
		if i == 20 {
			fmt.Println("started")
		}
		time.Sleep(200 * time.Microsecond)
	}
}

// rows checks the database, and counts its rows.
func (d *desk) rows() (count int) {
	d.Helper()
	db := openDatabase(d.path("dev.db"))
	defer db.Close()
	var verdict string
	var sum int
	d.check(db.QueryRow("SELECT (SELECT * FROM pragma_integrity_check), count(*), sum(amount) FROM t").
		Scan(&verdict, &count, &sum))
	if verdict != "ok" || sum != 0 {
		d.Errorf("the database is damaged: %s, sum %d", verdict, sum)
	}
	return count
}

func TestDatabaseIsSavedWhileItIsWritten(t *testing.T) {
	d := newDesk(t)
	for range 8 {
		kill := d.start("server")
		step := d.shell("./reset")
		d.store.save(step)
		kill()
		d.remove("dev.db", "dev.db-wal", "dev.db-shm")
		d.store.close(step)

		outcome, err := d.store.Revert(t.Context(), d.root, RevertOptions{Paths: []string{d.path("dev.db")}})
		d.check(err)
		if strings.Contains(fmt.Sprint(outcome.Left), "kept changing") { // the machine is very busy
			continue
		}
		if rows := d.rows(); rows < 40 {
			t.Errorf("only %d rows are back", rows)
		}
	}
}

func TestDatabaseIsRevertedWholeOrNotAtAll(t *testing.T) {
	d := newDesk(t)
	d.start("server")()
	before := d.rows()
	d.script(func() {
		db := openDatabase(d.path("dev.db"))
		defer db.Close()
		_, err := db.Exec("DELETE FROM t WHERE abs(amount) > 1")
		d.check(err)
	})

	// Newer rows lie only in the log, so the main file is as the call left it.
	main, err := os.ReadFile(d.path("dev.db"))
	d.check(err)
	d.write("dev.db-wal", "newer rows")
	d.revert(RevertOptions{}, "dev.db", "dev.db-wal")
	d.want("dev.db", string(main))

	kill := d.start("server")
	outcome, err := d.store.Revert(t.Context(), d.root, RevertOptions{ID: 1, Force: true})
	kill()
	if err != nil || len(outcome.Files) > 0 {
		t.Errorf("with the database open: got %+v, %v", outcome, err)
	}

	d.revert(RevertOptions{ID: 1, Force: true})
	if rows := d.rows(); rows != before {
		t.Errorf("%d rows are back, of %d", rows, before)
	}
}

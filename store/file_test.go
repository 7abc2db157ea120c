//go:build unix

package store_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/storetest"
	"github.com/miniclaw/miniclaw/toolset/note"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// notesIn returns the notes of a sound store, which it opens anew.
func notesIn(t *testing.T, path string) string {
	t.Helper()
	gate := storetest.Open(t, path, note.Tools)
	defer gate.Store.Close()
	notes := gate.OK(t, "search_notes", "")
	_, err := gate.Store.DB().Inspect(t.Context())
	must(t, err)
	return notes
}

// olderCopy returns a closed store with one note, and a running one that began as its copy and has more.
func olderCopy(t *testing.T) (older, path string, running storetest.Gate) {
	dir := t.TempDir()
	older, path = filepath.Join(dir, "older.db"), filepath.Join(dir, "miniclaw.db")
	first := storetest.Open(t, older, note.Tools)
	first.OK(t, "add_note", `{"content":"older"}`)
	must(t, first.Store.Close())
	must(t, exec.Command("cp", older, path).Run())

	running = storetest.Open(t, path, note.Tools)
	for range 20 {
		running.OK(t, "add_note", `{"content":"newer `+strings.Repeat("x", 5000)+`"}`)
	}
	return older, path, running
}

func TestNothingIsAcknowledgedIntoAStoreThatHasGone(t *testing.T) {
	_, path, running := olderCopy(t)
	must(t, os.Rename(path, path+".moved"))
	if text := running.Fails(t, "add_note", `{"content":"lost"}`); !strings.Contains(text, "moved or deleted") {
		t.Error(text)
	}
	_ = running.Store.Close() // the refusal cannot be logged
	if notes := notesIn(t, path+".moved"); strings.Count(notes, "newer") != 20 || strings.Contains(notes, "lost") {
		t.Errorf("the moved file has %.500s", notes)
	}

	must(t, os.Rename(path+".moved", path))
	running.OK(t, "add_note", `{"content":"back"}`)
}

func TestAnotherProcessesCheckpointsFailNoCall(t *testing.T) {
	_, path, running := olderCopy(t)
	pool := running.Store.DB()
	done := make(chan struct{})
	var readers sync.WaitGroup
	for range 32 {
		readers.Go(func() {
			for range 50 {
				if err := pool.View(t.Context(), func(*db.Tx) error { return nil }); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	go func() {
		readers.Wait()
		close(done)
	}()

	// A checkpoint shows only as a new time on the file.
	for i := int64(1); ; i++ {
		select {
		case <-done:
			return
		case <-time.After(100 * time.Microsecond):
			must(t, os.Chtimes(path, time.Time{}, time.Unix(i, 0)))
		}
	}
}

func TestACopyMadeStraightAfterAWriteHasIt(t *testing.T) {
	_, path, running := olderCopy(t)
	awaitEmptyLog(t, path)
	running.OK(t, "add_note", `{"content":"latest"}`)
	must(t, exec.Command("cp", path, path+".copy").Run())
	if notes := notesIn(t, path+".copy"); !strings.Contains(notes, "latest") {
		t.Errorf("the copy has %.300s", notes)
	}
}

func TestNothingIsAcknowledgedIntoADeletedLog(t *testing.T) {
	for _, suffix := range []string{"-wal", "-shm"} {
		_, path, running := olderCopy(t)
		awaitEmptyLog(t, path)
		must(t, os.Remove(path+suffix))

		// The call goes on with new side files if it held the only connection, and else is refused.
		result := running.Call(t, "add_note", `{"content":"after"}`)
		if result.Err() != nil && !strings.Contains(result.Text, "restart miniclaw") {
			t.Error(result.Text)
		}
		if _, err := os.Stat(path + suffix); err != nil && result.Err() == nil {
			t.Errorf("a note went into the deleted %s file", suffix)
		}
		_ = running.Store.Close() // a refusal cannot be logged
		notes := notesIn(t, path)
		if strings.Count(notes, "newer") < 19 || strings.Contains(notes, "after") != (result.Err() == nil) {
			t.Errorf("without %s the store has %.300s", suffix, notes)
		}
	}
}

func TestAFilePutInTheStoresPlaceIsNotDamaged(t *testing.T) {
	for name, replace := range map[string]func(t *testing.T, older, path string){
		"moved": func(t *testing.T, older, path string) { must(t, os.Rename(older, path)) },
		"copied over": func(t *testing.T, older, path string) {
			awaitEmptyLog(t, path)
			must(t, exec.Command("cp", older, path).Run())
		},
	} {
		t.Run(name, func(t *testing.T) {
			older, path, running := olderCopy(t)
			replace(t, older, path)
			running.OK(t, "add_note", `{"content":"after"}`)
			must(t, running.Store.Close())
			if notes := notesIn(t, path); !strings.Contains(notes, "older") || !strings.Contains(notes, "after") ||
				strings.Contains(notes, "newer") {
				t.Errorf("it has %.500s", notes)
			}
		})
	}
}

func TestAnotherProcessLeavesTheOldFilesLogAlone(t *testing.T) {
	older, path, _ := olderCopy(t)
	must(t, os.Rename(older, path))
	if notes := notesIn(t, path); !strings.Contains(notes, "older") || strings.Contains(notes, "newer") {
		t.Errorf("it has %.500s", notes)
	}
}

func TestACopyOfTheWholeFolderKeepsItsLog(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "miniclaw.db")
	running := storetest.Open(t, path, note.Tools)
	running.OK(t, "add_note", `{"content":"first"}`)
	// A reader keeps the second note in the log, where a crash would leave it.
	_, pool, err := running.Store.DB().EnginePools(t.Context())
	must(t, err)
	defer pool.Close()
	rows, err := pool.Query(`SELECT id FROM notes`)
	must(t, err)
	defer rows.Close()
	running.OK(t, "add_note", `{"content":"second"}`)

	copied := filepath.Join(t.TempDir(), "copy")
	must(t, exec.Command("cp", "-R", dir, copied).Run())
	if notes := notesIn(t, filepath.Join(copied, "miniclaw.db")); !strings.Contains(notes, "second") {
		t.Errorf("the copy has %s", notes)
	}
}

func awaitEmptyLog(t *testing.T, path string) {
	t.Helper()
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(10 * time.Millisecond) {
		if info, err := os.Stat(path + "-wal"); err == nil && info.Size() == 0 {
			time.Sleep(20 * time.Millisecond) // so that the next change of the file has a later time
			return
		}
	}
	t.Fatal("the log was not emptied")
}

func TestAnEmptiedStoreIsNotBegunAnew(t *testing.T) {
	_, path, running := olderCopy(t)
	must(t, running.Store.Close())
	must(t, os.Truncate(path, 0))
	gate := storetest.Open(t, path, note.Tools)
	_, err := gate.Store.DB().Inspect(t.Context())
	if text := gate.Fails(t, "search_notes", ""); err == nil || !strings.Contains(text, "is empty") {
		t.Errorf("inspecting gave %v, and a call %s", err, text)
	}

	must(t, os.Remove(path))
	gate.OK(t, "add_note", `{"content":"anew"}`)
}

func TestWhatHasExpiredLeavesTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "miniclaw.db")
	gate := storetest.Open(t, path, note.Tools)
	gate.OK(t, "search_notes", "")
	storetest.Exec(t, path, `INSERT INTO keyed_results VALUES ('', 'key', '`+strings.Repeat("overwritten ", 5000)+`', 1)`)
	must(t, gate.Store.Prune(t.Context()))
	must(t, gate.Store.Close())
	if data, err := os.ReadFile(path); err != nil || bytes.Contains(data, []byte("overwritten")) {
		t.Errorf("it is still there, or %v", err)
	}
}

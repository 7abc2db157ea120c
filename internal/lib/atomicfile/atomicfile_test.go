package atomicfile

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

func TestWriteKeepsPermissionsAndLinks(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	dir := t.TempDir()
	file, link := filepath.Join(dir, "run.sh"), filepath.Join(dir, "link")
	err := errors.Join(Write(file, []byte("old"), 0o600), os.Chmod(file, 0o775), os.Symlink(file, link),
		Write(link, []byte("new"), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(file)
	info, _ := os.Stat(file)
	entries, _ := os.ReadDir(dir)
	if string(data) != "new" || info.Mode() != 0o775 || len(entries) != 2 {
		t.Errorf("got %q with mode %v among %v", data, info.Mode(), entries)
	}
}

func TestMoveKeepsContentAndTime(t *testing.T) {
	// On Linux, /dev/shm is another file system, which takes a copy.
	for _, parent := range []string{t.TempDir(), "/dev/shm"} {
		path, err := os.MkdirTemp(parent, "")
		if err != nil {
			continue
		}
		defer os.RemoveAll(path)
		from, _ := os.OpenRoot(t.TempDir())
		to, _ := os.OpenRoot(path)
		defer from.Close()
		defer to.Close()
		then := time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC)
		err = errors.Join(from.WriteFile("a", []byte("text"), 0o600), from.Chtimes("a", then, then),
			Move(from, "a", to, "b"))
		if err != nil {
			t.Fatal(err)
		}
		data, _ := to.ReadFile("b")
		info, _ := to.Stat("b")
		if _, err := from.Stat("a"); err == nil || string(data) != "text" || !info.ModTime().Equal(then) {
			t.Errorf("in %s: %q from %v; the original: %v", parent, data, info.ModTime(), err)
		}
	}
}

func TestLockExcludes(t *testing.T) {
	dir, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()
	unlock, err := Lock(t.Context(), dir, dir)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := Lock(ctx, dir); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("second lock: %v", err)
	}
	unlock()
	if unlock, err = Lock(t.Context(), dir); err != nil {
		t.Fatal(err)
	}
	unlock()
}

func TestAFailedWriteNamesTheFileAndKeepsIt(t *testing.T) {
	file := filepath.Join(t.TempDir(), "post.md")
	if err := Write(file, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	dir, _ := os.OpenRoot(filepath.Dir(file))
	defer dir.Close()
	full := errors.New("no space left")
	err := replace(dir, "post.md",
		func(io.Writer) error { return &os.PathError{Op: "write", Path: "a.tmp", Err: full} }, 0o600, nil)
	data, _ := os.ReadFile(file)
	entries, _ := os.ReadDir(dir.Name())
	if !errors.Is(err, full) || err.Error() != file+" was not changed: no space left" || string(data) != "old" ||
		len(entries) != 1 {
		t.Errorf("got %v, with %q among %d files", err, data, len(entries))
	}
}

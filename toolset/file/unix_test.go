//go:build unix

package file

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestPipesAreRefusedWithoutBlocking(t *testing.T) {
	f := setUp(t, nil)
	if err := syscall.Mkfifo(filepath.Join(f.dir, "a.cpp"), 0o666); err != nil {
		t.Skip("cannot make a pipe:", err)
	}
	wantAll(t, f.Fails(t, "read_file", `{"path": "a.cpp"}`), "pipes")
	wantAll(t, f.Fails(t, "list_files", `{"path": "a.cpp/x"}`), "a.cpp")
	wantAll(t, f.Fails(t, "write_file", `{"path": "a.cpp", "content": "x", "mode": "overwrite"}`), "pipes")
	wantAll(t, f.OK(t, "read_algo", `{}`), "pipes")
	wantAll(t, f.OK(t, "search_files", `{"query": "x"}`), `"matches":[]`)
}

func TestPermissions(t *testing.T) {
	f := setUp(t, map[string]string{"run.sh": "a", "frozen": "a", "closed/a": "a"})
	script, closed := filepath.Join(f.dir, "run.sh"), filepath.Join(f.dir, "closed")
	err := errors.Join(os.Chmod(script, 0o750), os.Chmod(filepath.Join(f.dir, "frozen"), 0o444), os.Chmod(closed, 0))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.Chmod(closed, 0o700) })
	f.OK(t, "edit_file", `{"path": "run.sh", "old": "a", "new": "b"}`)
	if info, _ := os.Stat(script); info.Mode() != 0o750 {
		t.Errorf("the mode is now %v", info.Mode())
	}
	wantAll(t, f.Fails(t, "edit_file", `{"path": "frozen", "old": "a", "new": "b"}`), "read-only")
	if os.Geteuid() != 0 { // root reads every folder
		wantAll(t, f.OK(t, "find_large_files", `{}`), `"unreadable_folders":1`)
	}
}

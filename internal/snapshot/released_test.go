package snapshot

import (
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

var freeze = flag.String("freeze", "", "keep a project's snapshots of today's format, under the name of its store's format")

// released has a folder for each released format, which is written once and never changed.
const released = "../../cli/testdata/released"

// releasedFiles are those of the project after its changes.
var releasedFiles = []string{"main.go", "third\n", "docs/新.md", "new\n"}

// newReleasedDesk puts the project at the one path that all released snapshots name.
func newReleasedDesk(t *testing.T, files ...string) *desk {
	if runtime.GOOS != "linux" {
		t.Skip("the snapshots are of a path on Linux")
	}
	d := newDesk(t)
	d.root = "/tmp/miniclaw-released-project"
	lock, err := lockFolder(t.Context(), d.root) // against a test in another checkout
	d.check(err)
	t.Cleanup(func() {
		d.remove(".")
		lock.Close()
	})

	d.remove(".")
	d.write(files...)
	return d
}

func TestFreeze(t *testing.T) {
	if *freeze == "" {
		t.Skip("run with -freeze NAME when a release changes the stored format")
	}
	d := newReleasedDesk(t, "main.go", "first\n", "notes/план.txt", "plan\n", "run.sh", "true\n", ".env", "API_KEY=made-up\n")
	d.check(os.Chmod(d.path("run.sh"), 0o755))
	d.check(os.Symlink("main.go", d.path("link")))

	d.run(d.shell("./clean"), func() { d.remove("notes", "run.sh", ".env", "link") })
	d.run(d.editTool("main.go"), func() { d.write("main.go", "second\n") })
	d.run(d.shell("./generate"), func() { d.write(releasedFiles...) })

	d.check(os.CopyFS(filepath.Join(released, *freeze, "snapshots"), os.DirFS(d.store.folderOf(d.root))))
}

func TestReleasedSnapshotsRevertWhole(t *testing.T) {
	folders, _ := filepath.Glob(filepath.Join(released, "*", "snapshots"))
	if len(folders) == 0 {
		t.Fatal("there are no released snapshots")
	}
	for _, folder := range folders {
		t.Run(filepath.Base(filepath.Dir(folder)), func(t *testing.T) {
			d := newReleasedDesk(t, releasedFiles...)
			d.store.maxAge = 100 * 365 * 24 * time.Hour
			d.check(os.CopyFS(d.store.folderOf(d.root), os.DirFS(folder)))

			d.wantChanges("1 ./clean d:.env d:link d:notes d:notes/план.txt d:run.sh; 2 Write m:main.go; " +
				"3 ./generate c:docs c:docs/新.md m:main.go")
			d.revert(RevertOptions{ID: 1, Since: true})
			d.want("main.go", "first\n", "link", "first\n", "notes/план.txt", "plan\n", ".env", "API_KEY=made-up\n", "docs/新.md", "-")
			if mode := d.tree()[d.path("run.sh")]; mode != "-rwxr-xr-x true\n" {
				t.Errorf("run.sh is %q", mode)
			}
		})
	}
}

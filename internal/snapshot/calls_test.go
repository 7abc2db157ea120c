package snapshot

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw/guard"
)

func TestUsersOwnEditsAreNotRecorded(t *testing.T) {
	d := newDesk(t, "a", "1", "b", "1")
	d.script(func() {})
	d.write("a", "mine")
	d.run(d.editTool("b"), func() { d.write("b", "2", "a", "mine too") })

	denied := d.shell("git push --force")
	denied.Denied = true
	d.store.save(denied)
	d.write("c", "mine")
	d.script(func() {})
	d.wantChanges("1 Write m:b")
}

func TestNextScanClosesACall(t *testing.T) {
	d := newDesk(t, "a", "1", "b", "1")
	d.store.save(d.shell("first"))
	d.remove("a")
	_, notice := d.store.save(d.editTool("b"))
	wantText(t, notice, "miniclaw revert 1")
	d.write("b", "2")
	d.wantChanges("1 first d:a ?; 2 Write m:b ?")

	outcome, err := d.store.Revert(t.Context(), d.root, RevertOptions{})
	if !errors.Is(err, ErrUnconfirmed) || len(outcome.Files) != 1 {
		t.Errorf("got %+v, %v", outcome, err)
	}
	d.want("b", "2")
	d.revert(RevertOptions{ID: 1, Since: true, Confirmed: true})
	d.want("a", "1", "b", "1")
}

func TestOverlappingCallsKeepTheirOwn(t *testing.T) {
	d := newDesk(t, "a", "1", "b", "1", "c", "1", "d", "1")
	long, short := d.shell("long", "a"), d.shell("short", "b")
	d.store.save(long)
	d.remove("c")
	d.store.save(short)
	d.remove("a", "b")
	d.store.close(short)
	d.remove("d")
	d.run(d.editTool("e"), func() { d.write("e", "1") })
	d.script(func() {})
	d.store.close(long)
	d.wantChanges("2 short d:b; 3 Write c:e; 5 long d:a d:c d:d")
}

func TestCallThatComesTwiceIsOneChange(t *testing.T) {
	d := newDesk(t, "a", "1", "b", "1")
	d.script(func() {})
	d.write("b", "mine")
	step := d.editTool("a")
	step.CallID = ""
	d.run(step, func() { d.run(step, func() { d.write("a", "2") }) })
	d.wantChanges("1 Write m:a")
}

func TestCallThatEndsElsewhere(t *testing.T) {
	d := newDesk(t, "a", "1", "../other/b", "1")
	step := d.shell("./script; cd ../other")
	d.store.save(step)
	d.remove("a")
	step.Project = d.path("../other")
	d.store.close(step)
	d.wantChanges("1 ./script; cd ../other d:a")
}

func TestCallWhoseFirstHookFailed(t *testing.T) {
	d := newDesk(t, "a", "1")
	d.store.prepare(guard.Step{Project: d.root})
	d.remove("a")
	d.store.close(d.shell("./script"))
	d.wantChanges("1 ./script d:a ?")
}

func TestParallelHooks(t *testing.T) {
	const agents, rounds = 6, 5
	d := newDesk(t, "keep", "1")
	before := d.tree()

	var running sync.WaitGroup
	for agent := range agents {
		var steps []guard.Step
		for round := range rounds {
			name := fmt.Sprint("f", agent, round)
			steps = append(steps, d.shell("make "+name, name))
		}
		running.Go(func() {
			for _, step := range steps {
				d.run(step, func() { _ = os.WriteFile(step.Paths[0], []byte(step.Command), 0o600) })
			}
		})
	}
	running.Wait()

	changes, err := d.store.Changes(t.Context(), d.root, 1000)
	d.check(err)
	for _, c := range changes {
		if len(c.Files) != 1 || c.Command != "make "+c.Files[0].Path || c.Unconfirmed {
			t.Errorf("got %+v", c)
		}
	}
	d.revert(RevertOptions{ID: changes[len(changes)-1].ID, Since: true})
	d.wantTree(before)
}

func TestNamedFilesOutsideTheProject(t *testing.T) {
	d := newDesk(t, "../notes/a", "1", "../notes/b", "1", "../old/x/y", "1", "../real", "1")
	hasLinks := os.Symlink(d.path("../real"), d.path("link")) == nil
	d.run(d.shell("tidy", "../notes/a", "../old", "../new/deep/c", "link"), func() {
		d.write("../notes/a", "2", "../notes/b", "2", "../new/deep/c", "2", "link", "2")
		d.remove("../old")
	})

	d.revert(RevertOptions{})
	d.want("../notes/a", "1", "../notes/b", "2", "../old/x/y", "1")
	if hasLinks {
		d.want("../real", "1")
	}
	if _, err := os.Stat(d.path("../new")); err == nil {
		t.Error("the new folder stayed")
	}
}

func TestHomeIsNeverWalked(t *testing.T) {
	d := newDesk(t, "../diary", "dear diary", "../todo", "milk")
	d.run(d.shell("tidy", "..", "../.."), func() {})
	d.root = d.home
	notice := d.run(d.shell("rm todo", "todo"), func() { d.remove("todo") })

	wantText(t, notice, "a home or system folder")
	if strings.Contains(d.stored(), "diary") {
		t.Error("a file that no call named is in the store")
	}
	d.revert(RevertOptions{})
	d.want("todo", "milk")
	if below := d.path("notes"); d.store.Find(below) != below {
		t.Error("a folder in the home was taken for a part of it")
	}
}

func TestStoreInsideTheProjectIsNotSaved(t *testing.T) {
	d := newDesk(t, "a", "1", "data/secrets.json", "4242")
	d.store.home = d.path("data")
	d.store.dir = d.path("data/snapshots")
	d.script(func() {})
	d.script(func() { d.remove("a") })
	d.wantChanges("1 ./script d:a")
	if strings.Contains(d.stored(), "secrets.json") {
		t.Error("miniclaw's home is in the store")
	}
}

func TestWhatIsSkipped(t *testing.T) {
	const tag = "Signature: 8a477f597d28d172789f06886806bc55"
	d := newDesk(t, ".gitignore", "node_modules/\n/dist\ndata\n", "web/.gitignore", "out\n!node_modules/\n",
		"any/CACHEDIR.TAG", tag, "fake/CACHEDIR.TAG", "no", ".venv/pyvenv.cfg", "")
	folders := strings.Fields("node_modules lib/node_modules dist web/out any .venv " +
		"build data fake lib/dist out web/node_modules")
	setAll := func(text string) {
		for _, folder := range folders {
			d.write(folder+"/x", text)
		}
	}
	setAll("1")
	d.script(func() { setAll("2") })
	d.wantChanges("1 ./script m:build/x m:data/x m:fake/x m:lib/dist/x m:out/x m:web/node_modules/x")

	d.run(d.editTool("node_modules/x"), func() { d.write("node_modules/x", "3") })
	d.run(d.shell("rm -rf dist", "dist"), func() { d.remove("dist") })
	d.revert(RevertOptions{})
	d.want("node_modules/x", "2", "dist/x", "-")

	discard := d.shell("git checkout -- any", "any")
	discard.MustSave = discard.Paths
	d.run(discard, func() { d.write("any/x", "1") })
	d.revert(RevertOptions{})
	d.want("any/x", "2")
}

func TestEditThatKeepsSizeAndTime(t *testing.T) {
	d := newDesk(t, "a", "000")
	info, err := os.Stat(d.path("a"))
	d.check(err)
	const edits = 100
	for i := range edits {
		d.script(func() {
			d.write("a", fmt.Sprintf("%03d", i+1))
			d.check(os.Chtimes(d.path("a"), info.ModTime(), info.ModTime()))
		})
	}
	if got := strings.Count(d.changes(), "m:a"); got != edits && filepath.Separator == '/' {
		t.Errorf("%d of %d edits were seen", got, edits)
	}
}

// On a file system with a coarse clock, a second write leaves the stamp of the first.
func TestRacyFileIsReadAgain(t *testing.T) {
	d := newDesk(t, "a", "1")
	step := d.shell("./script")
	d.store.save(step)
	d.write("a", "2")
	d.store.update(d.root, func(p *project) (string, error) {
		l := p.listing(d.root)
		now, err := lstat(d.path("a"))
		l.entries[0].stamp = now
		l.entries[0].racy = true
		p.state.set(folderKey+d.root, l.encode())
		return "", err
	})
	d.store.close(step)
	d.wantChanges("1 ./script m:a")
}

// A folder's names are not read while its stamp holds, and folders made together can share a ctime.
func TestSettledFoldersThatChangePlaces(t *testing.T) {
	d := newDesk(t, "a/in/x", "1", "b/in/y", "1", "c/z", "1")
	time.Sleep(50 * time.Millisecond)
	d.script(func() {})
	d.script(func() {
		for _, move := range [][2]string{{"a", "t"}, {"b", "a"}, {"t", "b"}} {
			d.check(os.Rename(d.path(move[0]), d.path(move[1])))
		}
		d.write("c/z", "2", "c/new", "2")
	})
	d.wantChanges("1 ./script d:a/in/x c:a/in/y c:b/in/x d:b/in/y c:c/new m:c/z")
}

func TestMask(t *testing.T) {
	key := "ghp_" + strings.Repeat("a1", 10)
	for _, want := range []string{
		"export API_TOKEN=*** && make", "DB_PASS='***' ./run", `curl -H "Authorization: Bearer ***" localhost`,
		"psql postgres://ada:***@db/shop -c 'select 1'", "mysql -u root -p*** shop", "curl -u ada:*** localhost",
		"login --password *** --verbose", `echo '{"api_key": "***"}' > a.json`, "curl 'localhost/?token=***'",
		"git commit -m 'Fix the token parser' && TOKEN=$TOKEN make internal/snapshot/a_long_name_of_a_test.go",
	} {
		if got := mask(strings.ReplaceAll(want, "***", "hunter2"), nil); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	wantText(t, mask("PASSWORD='two words' x "+key+" plain-value", []string{"A_SECRET=plain-value"}),
		"PASSWORD='***' x *** ***")

	d := newDesk(t)
	d.run(d.shell("deploy "+key), func() { d.write("a", "1") })
	if strings.Contains(d.stored(), key) {
		t.Error("the key is in the store")
	}
}

func TestBackgroundCallStaysOpenUntilTheNextScan(t *testing.T) {
	d := newDesk(t, "dev.db", "rows")
	step := d.shell("./reset &")
	step.Background = true
	d.run(step, func() {})
	d.remove("dev.db")

	wantText(t, d.script(func() {}), "dev.db")
	d.wantChanges("1 ./reset & d:dev.db ?")
	d.revert(RevertOptions{Confirmed: true})
	d.want("dev.db", "rows")
}

func TestNamedHomeIsAGap(t *testing.T) {
	d := newDesk(t)
	wantText(t, d.run(d.shell("find ~ -name '*.bak' -delete", ".."), func() {}), "not saved")
	wantText(t, d.gaps(), "a home or system folder")
}

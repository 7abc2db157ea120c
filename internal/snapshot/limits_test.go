package snapshot

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw/guard"
)

func noise(size int) string {
	data := make([]byte, size)
	rand.Read(data)
	return string(data)
}

func TestSizeLimitHolds(t *testing.T) {
	const limit = 1 << 20
	d := newDesk(t)
	d.store.maxSize = limit
	for round := range 40 {
		d.root = filepath.Join(d.home, fmt.Sprint("project", round/5%4))
		old := noise(150 << 10)
		d.write("data", old)
		d.script(func() { d.write("data", noise(100<<10)) })
		if size := len(d.stored()); size > limit {
			t.Fatalf("round %d: the store takes %d bytes", round, size)
		}
		if round%3 == 0 {
			d.revert(RevertOptions{})
			d.want("data", old)
		}
	}
	if kept := strings.Count(d.changes(), "./script"); kept < 2 {
		t.Errorf("only %d changes are kept", kept)
	}
}

func TestProjectLargerThanTheLimit(t *testing.T) {
	d := newDesk(t, "notes", "small")
	d.store.maxSize = 1 << 20
	for i := range 20 {
		d.write(fmt.Sprint("data/", i), noise(100<<10))
	}
	d.write("notes", "newest")

	wantText(t, d.script(func() {}), "raise max_size")
	wantText(t, d.script(func() {}), "")
	wantText(t, d.gaps(), "more (no room")
	discard := d.shell("git checkout -- data", "data")
	discard.MustSave = discard.Paths
	if saved, _ := d.store.save(discard); saved || len(d.stored()) > 1<<20 {
		t.Errorf("saved is %v, in %d bytes", saved, len(d.stored()))
	}
	d.store.close(discard)

	d.script(func() { d.remove("notes") })
	d.revert(RevertOptions{})
	d.want("notes", "newest")
}

// age makes the store seem older by the given time.
func (d *desk) age(by time.Duration) {
	d.store.update(d.root, func(p *project) (string, error) {
		for _, ref := range p.refs() {
			r, err := p.record(ref)
			d.check(err)
			r.Call.Began = r.Call.Began.Add(-by)
			d.check(p.putRecord(r))
		}
		return "", nil
	})
	d.check(filepath.Walk(d.store.dir, func(path string, info fs.FileInfo, _ error) error {
		return os.Chtimes(path, time.Time{}, info.ModTime().Add(-by))
	}))
}

func TestAgeLimitHolds(t *testing.T) {
	d := newDesk(t, "a", "first text", "b", "second text", "c", "lasting",
		"../idle/x", "idle text", "../named", "named text")
	d.store.prepare(guard.Step{Project: d.path("../idle")})
	d.run(d.shell("old", "../named"), func() { d.remove("a") })
	d.age(4 * 24 * time.Hour)
	d.script(func() { d.remove("b") })
	d.age(4 * 24 * time.Hour)
	d.script(func() { d.remove("c") })

	d.wantChanges("2 ./script d:b; 3 ./script d:c")
	for _, text := range []string{"first text", "idle text", "named text"} {
		if strings.Contains(d.stored(), text) {
			t.Errorf("%q is still stored", text)
		}
	}
	d.revert(RevertOptions{ID: 2, Since: true})
	d.want("b", "second text", "c", "lasting")

	d.check(d.store.Forget(t.Context(), d.root))
	wantText(t, d.stored(), "")
}

func TestOutOfTime(t *testing.T) {
	d := newDesk(t, "src/a", "1")
	d.store.budget = -time.Second
	step := d.shell("git checkout -- src", "src")
	step.MustSave = step.Paths
	saved, notice := d.store.save(step)
	if saved {
		t.Error("it claims to have saved")
	}
	wantText(t, notice, "too many files")
	wantText(t, d.gaps(), "too many files")

	d.store.budget = time.Hour
	d.store.close(step)
	d.wantChanges("") // what was never seen is not taken for new
	wantText(t, d.gaps(), "[]")
}

func TestStoreThatCannotBeWritten(t *testing.T) {
	d := newDesk(t, "a", "1")
	d.script(func() { d.write("a", "2") })
	pack := join(d.store.folderOf(d.root), "1.pack")
	d.check(os.Rename(pack, pack+".aside"))
	d.check(os.Mkdir(pack, 0o700))

	d.write("a", "3")
	step := d.shell("git checkout -- a", "a")
	step.MustSave = step.Paths
	saved, notice := d.store.save(step)
	if _, again := d.store.save(step); saved || again != "" {
		t.Errorf("got %v, and then %q", saved, again)
	}
	wantText(t, notice, "could not be written")
	wantText(t, d.gaps(), "a call at")

	d.check(os.Remove(pack))
	d.check(os.Rename(pack+".aside", pack))
	d.revert(RevertOptions{Force: true})
	d.want("a", "1")
}

func TestSessionStartMendsAPowerCut(t *testing.T) {
	d := newDesk(t, "a", "precious")
	time.Sleep(50 * time.Millisecond) // or it would be read again anyway
	d.script(func() {})
	d.check(os.Truncate(join(d.store.folderOf(d.root), "1.pack"), 0))

	d.store.prepare(guard.Step{Project: d.root})
	d.script(func() { d.remove("a") })
	d.revert(RevertOptions{})
	d.want("a", "precious")
}

func TestTableSurvivesEveryCut(t *testing.T) {
	d := newDesk(t)
	path := d.path("table")
	tab, _ := openTable(path)
	for _, value := range []string{"1", "22"} {
		tab.set("a", []byte(value))
		tab.set("b", []byte(value))
		d.check(tab.commit())
	}
	whole, err := os.ReadFile(path)
	d.check(err)

	for size := range len(whole) {
		d.write("table", string(whole[:size]))
		tab, _ = openTable(path)
		tab.set("c", []byte("3"))
		d.check(tab.commit())
		tab, _ = openTable(path)
		if got := fmt.Sprintf("%s", tab.values); got != "map[c:3]" && got != "map[a:1 b:1 c:3]" {
			t.Errorf("cut at %d: %s", size, got)
		}
	}
}

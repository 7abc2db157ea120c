package snapshot

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func newRepository(t *testing.T) *desk {
	d := newDesk(t, "a", "1\n", "b", "b\n", ".gitignore", "*.db\nbuild\n")
	d.commitAll()
	return d
}

// dropRefs runs git as a call that passes only if the repository is saved.
func (d *desk) dropRefs(line string) (notice string) {
	step := d.shell("git " + line)
	step.MustSaveRefs = []string{d.root}
	if saved, _ := d.store.save(step); !saved {
		d.Errorf("git %s was not saved: %s", line, d.gaps())
	}
	d.git(line)
	return d.store.close(step)
}

func TestStashComesBackAfterPruning(t *testing.T) {
	d := newRepository(t)
	d.write("a", "stashed\n")
	d.git("stash")
	wantText(t, d.dropRefs("stash drop"), "a branch or stash")
	d.git("prune --expire=now")
	d.script(func() {})

	undone := d.revert(RevertOptions{})
	wantText(t, d.git("show stash:a"), "stashed")

	d.git("branch mine stash") // it needs the objects that came back
	d.revert(RevertOptions{ID: undone.ID})
	wantText(t, d.git("stash list"), "")
	d.git("fsck --strict")
}

func TestBranchComesBackInALinkedWorktree(t *testing.T) {
	d := newRepository(t)
	d.git("branch build/x")
	d.git("pack-refs --all")
	d.git("worktree add ../second")
	d.root = d.path("../second")
	d.dropRefs("branch -D build/x")

	d.revert(RevertOptions{})
	d.git("rev-parse build/x")
}

func TestRefreshedIndexIsNoChange(t *testing.T) {
	for _, format := range []string{"2", "4"} {
		d := newRepository(t)
		d.git("update-index --index-version " + format)
		refresh := func(age time.Duration) {
			d.check(os.Chtimes(d.path("b"), time.Time{}, time.Now().Add(-age)))
			d.git("status")
		}
		d.script(func() { refresh(time.Hour) })
		d.wantChanges("")

		d.write("a", "2\n")
		d.script(func() { d.git("commit -qam second") })
		refresh(2 * time.Hour)
		d.revert(RevertOptions{})
		wantText(t, d.git("log --format=%s")+"|"+d.git("status --short"), "work|M a")
	}
}

func TestRepositoryThatMovedOnIsLeftWhole(t *testing.T) {
	d := newRepository(t)
	d.script(func() { d.git("checkout -qb topic") })
	d.write("a", "2\n")
	d.git("commit -qam mine")

	before := d.tree()
	d.revert(RevertOptions{}, ".git", ".git/logs/HEAD", ".git/logs/refs/heads/topic", ".git/refs/heads/topic")
	d.wantTree(before)
}

func TestNewRepositoryGoesOnlyWhole(t *testing.T) {
	d := newDesk(t, "a", "1")
	before := d.tree()
	d.script(d.commitAll)
	d.git("branch mine")
	if _, err := d.store.Revert(t.Context(), d.root, RevertOptions{}); err != nil {
		t.Fatal(err)
	}
	wantText(t, d.git("show mine:a"), "1")

	d.git("branch -D mine")
	d.remove(".git/packed-refs")
	d.revert(RevertOptions{ID: 1})
	d.wantTree(before)
}

func TestSavingChangesNothingInTheProject(t *testing.T) {
	d := newRepository(t)
	d.write("draft", "1")
	stamps := func() map[string]stamp {
		all := map[string]stamp{}
		for path := range d.tree() {
			all[path], _ = lstat(path)
		}
		return all
	}

	step := d.shell("git clean")
	before := stamps()
	d.store.save(step)
	d.remove("draft")
	wantText(t, d.store.close(step), "draft")
	for path, now := range stamps() {
		if now != before[path] && path != d.root {
			t.Errorf("%s was touched", path)
		}
	}
}

func TestNoticeIsForLostWorkOnly(t *testing.T) {
	for name, c := range map[string]struct {
		do   func(*desk)
		want string
	}{
		"untracked and ignored": {func(d *desk) { d.remove("draft", "dev.db") }, "dev.db, draft."},
		"edited and deleted":    {func(d *desk) { d.remove("a") }, "discarded a. To get that back: miniclaw revert 1"},
		"emptied":               {func(d *desk) { d.write("draft", "") }, "draft."},
		"discarded":             {func(d *desk) { d.git("checkout -- a") }, " a."},
		"staged and discarded":  {func(d *desk) { d.git("add a"); d.git("reset --hard") }, " a."},
		"odd name":              {func(d *desk) { d.remove("x\u202e") }, "x?."},
		"committed":             {func(d *desk) { d.remove("b") }, ""},
		"edited":                {func(d *desk) { d.write("a", "3\n", "draft", "3") }, ""},
		"edited and committed":  {func(d *desk) { d.write("a", "3\n"); d.git("commit -qam x") }, ""},
		"stashed":               {func(d *desk) { d.git("stash -u") }, ""},
		"moved":                 {func(d *desk) { d.check(os.Rename(d.path("draft"), d.path("final"))) }, ""},
		"scratch":               {func(d *desk) { d.remove("run.log", "build") }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			d := newRepository(t)
			d.write("a", "2\n", "draft", "draft", "dev.db", "db", "run.log", "log", "build/x", "x", "x\u202e", "odd")
			wantText(t, d.script(func() { c.do(d) }), c.want)
		})
	}
}

func TestHugePackIsKeptByALink(t *testing.T) {
	const pack = ".git/objects/pack/pack-1.pack"
	d := newDesk(t, pack, "")
	d.check(os.Truncate(d.path(pack), maxFileSize+1))
	d.script(func() { d.remove(".git") })
	if size := d.store.size(); size > 1<<20 {
		t.Errorf("the store takes %d bytes", size)
	}

	d.revert(RevertOptions{})
	if info, err := os.Stat(d.path(pack)); err != nil || info.Size() != maxFileSize+1 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestIgnoredFolderWithTrackedFilesIsSaved(t *testing.T) {
	for _, indexVersion := range []string{"2", "4"} {
		d := newDesk(t, ".gitignore", "build\n", "src/build/main.js", "committed", "build/main.js", "")
		d.commitAll()
		d.git("add -f src/build")
		d.git("update-index --index-version " + indexVersion)
		d.write("src/build/main.js", "edited")

		d.script(func() { d.remove("src/build/main.js", "build/main.js") })
		d.wantChanges("1 ./script d:src/build/main.js")
		d.revert(RevertOptions{})
		d.want("src/build/main.js", "edited")
	}
}

func TestNoticeNamesTheProjectAmongSeveral(t *testing.T) {
	d := newDesk(t, "a", "work", "my tree/b", "work")
	if notice := d.script(func() { d.remove("a") }); !strings.HasSuffix(notice, "miniclaw revert 1") {
		t.Errorf("alone: got %q", notice)
	}

	step := d.shell("./script")
	step.Project = d.path("my tree")
	notice := d.run(step, func() { d.remove("my tree/b") })
	wantText(t, notice, "miniclaw revert 1 --dir '"+filepath.ToSlash(step.Project)+"'")
}

//go:build unix

package snapshot

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// A mutator changes a project at random. It draws on few names, so that they often meet.
type mutator struct {
	*desk
	random *rand.Rand
}

func pick[T any](m mutator, choices ...T) T { return choices[m.random.IntN(len(choices))] }

// place returns a path in a folder that exists.
func (m mutator) place() string {
	var folders []string
	tree := m.tree()
	for _, path := range slices.Sorted(maps.Keys(tree)) {
		if tree[path][0] == 'd' {
			folders = append(folders, path)
		}
	}
	names := []string{"a", "a.b", "a b", "a-wal", "build", "最短路", "-\n"}
	if runtime.GOOS == "linux" {
		names = append(names, "\xff")
	}
	return filepath.Join(pick(m, folders...), pick(m, names...))
}

// mutate makes some changes. One that the system refuses is as good a case as any.
func (m mutator) mutate(count int) {
	for range count {
		path := m.place()
		text := strings.Repeat(pick(m, "", "x", "y", "line\r\n", "\x00"), pick(m, 1, 1, 2, 5000))
		info, err := os.Lstat(path)
		isLink := err == nil && info.Mode()&fs.ModeSymlink != 0

		switch n := m.random.IntN(10); {
		case n < 3 && !isLink:
			_ = os.WriteFile(path, []byte(text), 0o644)
		case n < 5:
			_ = os.Remove(path)
			_ = os.Mkdir(path, 0o755)
		case n < 6:
			_ = os.RemoveAll(path)
			_ = os.WriteFile(path, []byte(text), 0o600)
		case n < 7:
			_ = os.RemoveAll(path)
		case n < 8:
			_ = os.RemoveAll(path)
			_ = os.Symlink(pick(m, "a", ".", "build/a", "nowhere"), path)
		case n < 9:
			_ = os.Rename(path, m.place())
		case !isLink:
			_ = os.Chmod(path, pick[fs.FileMode](m, 0o755, 0o700, 0o555))
		}
	}
}

func TestRevertRestoresRandomTrees(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := mutator{newDesk(t), rand.New(rand.NewPCG(seed, 14))}
			t.Cleanup(func() { m.makeRemovable() })
			m.mutate(30)

			trees := []map[string]string{m.tree()}
			for len(trees) < 4 {
				m.script(func() { m.mutate(1 + m.random.IntN(12)) })
				if now := m.tree(); !maps.Equal(now, trees[len(trees)-1]) {
					trees = append(trees, now)
				}
			}

			m.revert(RevertOptions{DryRun: true})
			m.wantTree(trees[3])
			undone := m.revert(RevertOptions{})
			m.wantTree(trees[2])
			m.revert(RevertOptions{ID: undone.ID})
			m.wantTree(trees[3])

			all := m.revert(RevertOptions{ID: 1, Since: true})
			m.wantTree(trees[0])
			if all.ID == 0 { // the changes happened to cancel out
				return
			}
			m.revert(RevertOptions{ID: all.ID})
			for _, want := range slices.Backward(trees[1:]) {
				m.wantTree(want)
				m.revert(RevertOptions{})
			}
			m.wantTree(trees[0])
		})
	}
}

// Whatever the user does after a call, a revert keeps it, and can itself be reverted.
func TestRevertLosesNoRandomLaterWork(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := mutator{newDesk(t), rand.New(rand.NewPCG(seed, 15))}
			t.Cleanup(func() { m.makeRemovable() })
			m.mutate(30)
			m.script(func() {
				m.mutate(15)
				m.write("mark", "")
			})
			afterCall := m.tree()
			m.mutate(10)
			later := m.tree()

			outcome, err := m.store.Revert(t.Context(), m.root, RevertOptions{})
			m.check(err)
			now := m.tree()
			for path, state := range later {
				if state != afterCall[path] && now[path] != state {
					t.Errorf("%q was %.40q, and is %.40q", path, state, now[path])
				}
			}
			m.revert(RevertOptions{ID: outcome.ID})
			m.wantTree(later)
		})
	}
}

func (d *desk) makeRemovable() {
	for path, state := range d.tree() {
		if state[0] == 'd' {
			d.check(os.Chmod(path, 0o700))
		}
	}
}

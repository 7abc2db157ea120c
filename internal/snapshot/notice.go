package snapshot

import (
	"bytes"
	"context"
	"crypto/sha1"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// notice returns a line for the user about work that the records have lost, or else about a new gap.
func (s *scan) notice(records ...*record) string {
	for _, r := range slices.Backward(records) {
		if lost := s.lostWork(r); len(lost) > 0 {
			const format = "miniclaw: the agent deleted or discarded %s. To get that back: miniclaw revert %d%s"
			return oneLine(fmt.Sprintf(format, shortList(lost), r.id, s.dirFlag()))
		}
	}
	return s.gapNotice()
}

// dirFlag names the project if the user may be standing in another, where the
// same id means another change: in one around it, or in one that is also in use.
func (s *scan) dirFlag() string {
	projects, _ := s.store.Projects() // with none, there is no other
	mayBeMistaken := slices.ContainsFunc(projects, func(p Project) bool {
		return p.Root != s.root && (within(s.root, p.Root) || time.Since(p.Used) < maxCallTime)
	})
	if !mayBeMistaken {
		return ""
	}

	dir, err := syntax.Quote(filepath.ToSlash(s.root), syntax.LangBash)
	if err != nil { // only for a NUL, which no path has
		return ""
	}
	return " --dir " + dir
}

func unsavedNotice(g Gap) string {
	return oneLine("miniclaw: not saved, so it cannot be reverted: " + g.String())
}

func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, text)
}

func shortList(names []string) string {
	const maxNames = 3
	if len(names) <= maxNames {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNames], ", "), len(names)-maxNames)
}

// lostWork names what a change has destroyed of which git has no copy.
func (s *scan) lostWork(r *record) (names []string) {
	remaining := map[digest]bool{}
	for _, d := range r.files {
		remaining[d.after.content] = true
	}

	var suspects []difference
	lostRef := false
	for _, d := range r.files {
		gitDir, _ := splitGit(d.path)
		switch {
		case filepath.Base(d.path) == ".git" && d.endsFolder() && within(d.path, s.root):
			names = append(names, display(d.path, s.root))
		case gitDir != "":
			lostRef = lostRef || r.Call.DropsRefs && isGitRef(d.path)
		case d.before.kind != regular || d.before.size == 0 || !d.before.isSaved() || remaining[d.before.content]:
		case !s.isScratch(d.path):
			suspects = append(suspects, d)
		}
	}
	if lostRef {
		names = append(names, "a branch or stash")
	}

	// An edit is a loss only if it is git's way of discarding, which rewrites the index.
	mayDiscard := strings.Contains(r.Call.Command, "git ") || s.folders[join(s.root, ".git")] != nil
	if !mayDiscard {
		suspects = slices.DeleteFunc(suspects, func(d difference) bool { return !d.emptiesFile() })
	}
	copies := s.askGit(suspects)
	for i, d := range suspects {
		if s.isLoss(d, copies[i]) {
			names = append(names, display(d.path, s.root))
		}
	}
	return names
}

func (d difference) emptiesFile() bool { return d.after.kind != regular || d.after.size == 0 }

// isScratch reports whether path is something that programs make and remove as they go.
func (s *scan) isScratch(path string) bool {
	suffixes := []string{".log", ".tmp", ".pid", ".lock", ".swp", ".pyc", ".o", ".class", ".DS_Store"}
	inTemporary := slices.ContainsFunc(temporaryFolders(), func(dir string) bool {
		return within(path, dir) && !within(path, s.root) && !within(path, s.store.user)
	})
	return inTemporary || mainFile(path) != path || slices.Contains(suffixes, filepath.Ext(path))
}

// Where git may have a file: the present commit and index, and then where a file goes when it is put aside.
var gitPlaces = [...]string{"HEAD", "", "stash", "stash^3", "ORIG_HEAD", "@{-1}"}

// gitCopies are the names of a file's objects in each of gitPlaces.
type gitCopies [len(gitPlaces)]string

// askGit finds the copies of files. Those of files that git does not answer for are empty.
func (s *scan) askGit(files []difference) []gitCopies {
	copies := make([]gitCopies, len(files))
	var asked []int
	var questions strings.Builder
	for i, d := range files {
		if !within(d.path, s.root) || strings.Contains(d.path, "\n") {
			continue
		}
		asked = append(asked, i)
		for _, place := range gitPlaces {
			fmt.Fprintf(&questions, "%s:./%s\n", place, filepath.ToSlash(display(d.path, s.root)))
		}
	}
	if repository, _ := lstat(join(s.root, ".git")); len(asked) == 0 || repository.kind == absent {
		return copies
	}

	ctx, cancel := context.WithTimeout(context.Background(), s.store.budget)
	defer cancel()
	git := exec.CommandContext(ctx, "git", "--no-optional-locks", "-c", "core.fsmonitor=false",
		"cat-file", "--batch-check=%(objectname)", "--buffer")
	git.Dir = s.root
	git.Env = append(git.Environ(), "GIT_NO_LAZY_FETCH=1")
	git.Stdin = strings.NewReader(questions.String())
	git.WaitDelay = time.Second
	out, _ := git.Output() // what it did not answer counts as uncommitted

	answers := strings.Split(string(out), "\n")
	for n, answer := range answers[:min(len(answers), len(asked)*len(gitPlaces))] {
		copies[asked[n/len(gitPlaces)]][n%len(gitPlaces)] = answer
	}
	return copies
}

func (s *scan) isLoss(d difference, copies gitCopies) bool {
	isAmong := func(v version, objects []string) bool {
		return slices.ContainsFunc(s.objectNames(v), func(name string) bool { return slices.Contains(objects, name) })
	}
	if copies == (gitCopies{}) {
		return d.emptiesFile()
	}
	if isAmong(d.before, copies[:]) {
		return false
	}
	// If the call itself gave git the new content, that was an edit and then a commit.
	return d.emptiesFile() || isAmong(d.after, copies[:2]) && !slices.ContainsFunc(s.objectNames(d.after), s.isNewObject)
}

// objectNames returns the names that git may give a saved version: as it is, and with Unix line ends.
func (s *scan) objectNames(v version) (names []string) {
	data, err := s.contents.read(v.content)
	if err != nil {
		return nil
	}
	for _, text := range [...][]byte{data, bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))} {
		sum := sha1.New()
		fmt.Fprintf(sum, "blob %d\x00", len(text))
		sum.Write(text)
		names = append(names, fmt.Sprintf("%x", sum.Sum(nil)))
	}
	return names
}

// isNewObject reports whether this scan is the first to have seen one of git's objects.
func (s *scan) isNewObject(name string) bool {
	f := s.folders[filepath.Join(s.root, ".git", "objects", name[:2])]
	if f == nil {
		return false
	}
	_, was := f.before.search(name[2:])
	_, is := f.after.search(name[2:])
	return is && !was
}

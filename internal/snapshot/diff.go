package snapshot

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"
)

// Limits on the text that is compared, in bytes.
const (
	maxDiffFile  = 1 << 20
	maxDiffTotal = 16 << 20
)

// A FileDiff is a file of a change, with what became of its content.
type FileDiff struct {
	File
	Patch string `json:"patch,omitempty"` // a unified diff
	Note  string `json:"note,omitempty"`  // what a patch does not show, or why there is none
}

// Diff returns a change, and the diff of each of its files. The text of
// a secret file is left out, and its secrets are masked in any other file.
func (s *Store) Diff(ctx context.Context, root string, id int) (change Change, diffs []FileDiff, err error) {
	if !s.has(root) {
		return Change{}, nil, errNoChange(id)
	}
	err = s.withProject(ctx, root, func(p *project) error {
		for r, revertedBy := range p.history() {
			if r.id == id && r.isListed() {
				change = p.describe(r, revertedBy)
				diffs = p.diffs(r)
				return nil
			}
		}
		return errNoChange(id)
	})
	return change, diffs, err
}

func (p *project) diffs(r *record) (diffs []FileDiff) {
	secrets := p.knownSecrets()
	var total int64
	for _, d := range r.files {
		if !d.isChange() {
			continue
		}
		f := FileDiff{File: p.describeFile(d)}
		switch {
		case f.IsFolder, f.GitDir != "" && !isGitRef(d.path), d.before.content == d.after.content && d.after.isSaved():
		case secrets.holds(d.before) || secrets.holds(d.after):
			f.Note = "a secret file, which is not shown"
		case f.Unsaved != "":
		case !d.after.isSaved():
			f.Note = "the new content was not saved"
		case max(d.before.size, d.after.size) > maxDiffFile || total > maxDiffTotal:
			f.Note = "too much to show, " + sizes(d)
		default:
			total += d.before.size + d.after.size
			f.Patch, f.Note = p.patch(d, filepath.ToSlash(f.Path))
			f.Patch = secrets.maskIn(f.Patch)
		}
		f.Note = strings.Trim(f.Note+"; "+shapeNote(d), "; ")
		diffs = append(diffs, f)
	}
	return diffs
}

func sizes(d difference) string {
	return fmt.Sprintf("from %d to %d bytes", d.before.size, d.after.size)
}

// shapeNote tells of a change of kind or of mode.
func shapeNote(d difference) string {
	names := map[kind]string{regular: "a file", folder: "a folder", symlink: "a link", special: "a special file"}
	switch {
	case d.before.kind != d.after.kind && d.before.kind != absent && d.after.kind != absent:
		return fmt.Sprintf("%s became %s", names[d.before.kind], names[d.after.kind])
	case d.before.kind == symlink || d.after.kind == symlink:
		return names[symlink]
	case d.before.kind == d.after.kind && d.before.mode != d.after.mode:
		return fmt.Sprintf("mode %o became %o", d.before.mode.Perm(), d.after.mode.Perm())
	}
	return ""
}

// patch returns the unified diff of a file, or else a note.
func (p *project) patch(d difference, name string) (patch, note string) {
	var texts [2][]byte
	labels := [2]string{"/dev/null", "/dev/null"}
	for i, v := range [2]version{d.before, d.after} {
		if !v.hasContent() {
			continue
		}
		text, err := p.contents.read(v.content)
		if err != nil {
			return "", err.Error()
		}
		if bytes.IndexByte(text, 0) >= 0 || !utf8.Valid(text) {
			return "", "not UTF-8 text, " + sizes(d)
		}
		texts[i] = text
		labels[i] = [2]string{"a/", "b/"}[i] + strings.TrimPrefix(oneLine(name), "/")
	}
	_, patch, _ = strings.Cut(string(diff.Diff(labels[0], texts[0], labels[1], texts[1])), "\n") // less its "diff" line
	return patch, ""
}

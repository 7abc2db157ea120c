package roots

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/home"
)

const maxPathBytes = 4096

// A request is one call of [Set.Resolve] or [Set.Find].
type request struct {
	set    *Set
	name   string // as the caller gave it, for messages
	access Access
	roots  []root // those that allow the access
	starts []root // where a relative name may start: roots, and then those that only allow reading
	loose  bool   // a name may stand for one that looks the same
}

// Resolve finds the file or folder that name means, which need not exist, and
// checks that access to it is allowed. A relative name is looked for in every
// root; one that is in none, and the empty name, belong to the first.
func (s *Set) Resolve(ctx context.Context, name string, access Access) (Path, error) {
	return s.newRequest(ctx, name, access).resolve()
}

func (s *Set) newRequest(ctx context.Context, name string, access Access) request {
	r := request{set: s, name: name, access: access, roots: s.allowing(ctx, access)}
	r.starts = r.roots
	if access == Write { // a listing of a project names a file in its writable folder as out/log
		r.starts = slices.Concat(r.roots, s.allowing(ctx, Read))
	}
	return r
}

// Find is Resolve for something that should exist. If nothing has exactly that name, it
// takes the one that looks the same, such as a screenshot's with its narrow no-break space.
func (s *Set) Find(ctx context.Context, name string, access Access) (Path, error) {
	r := s.newRequest(ctx, name, access)
	r.loose = true
	return r.resolve()
}

func (r request) resolve() (Path, error) {
	if r.set.err != nil {
		return Path{}, r.set.err
	}
	path, err := home.Expand(r.name)
	switch {
	case err != nil:
		return Path{}, err
	case len(path) > maxPathBytes:
		return Path{}, fmt.Errorf("the path has %d bytes; the limit is %d", len(path), maxPathBytes)
	case len(r.roots) == 0 || isForeign(path):
		return Path{}, r.outside()
	case filepath.IsAbs(path):
		return r.locate(filepath.Clean(path))
	}
	return r.search(path)
}

// search finds the root that a relative path belongs to.
func (r request) search(path string) (Path, error) {
	isRootItself := filepath.Clean(path) == "."
	var found []Path
	var refusal error
	for _, root := range r.starts {
		candidate := filepath.Join(root.folder(), path)
		p, err := r.locate(candidate)
		switch {
		case err == nil && exists(p.abs) && !slices.Contains(found, p):
			found = append(found, p)
		case errors.Is(err, ErrSecret) && exists(candidate):
			refusal = err
		}
		if isRootItself {
			break
		}
	}

	// With only the output to read, a relative name was most likely meant for a folder not yet added.
	first := r.roots[0]
	onlyOutput := r.access == Read && first.access == Save
	switch {
	case len(found) > 1:
		return Path{}, fmt.Errorf("%s could be %s or %s; give the full path", r.name, found[0], found[1])
	case found == nil && refusal != nil:
		return Path{}, refusal
	case onlyOutput && (found == nil || isRootItself):
		return Path{}, fmt.Errorf(
			"no folder is open for reading, apart from the output %s; %s", first.path, howToAdd(Read))
	case found != nil:
		return found[0], nil
	}
	return r.check(filepath.Join(first.path, path))
}

// locate is check that also looks for a name that looks the same, if the request allows that.
func (r request) locate(abs string) (Path, error) {
	p, err := r.check(abs)
	if err != nil || !r.loose || exists(p.abs) {
		return p, err
	}
	if actual, ok := lookalike(p.base, p.abs); ok {
		return r.check(actual)
	}
	return p, nil
}

// check judges an absolute path, both as it is spelled and as it resolves.
func (r request) check(abs string) (Path, error) {
	if r.isOnUnknownShare(abs) { // merely looking at it would make Windows log in to its host
		return Path{}, r.outside()
	}

	target, linkErr := withoutLinks(abs)
	for _, root := range r.roots {
		base, rootErr := root.target()
		if err := errors.Join(rootErr, linkErr); err != nil {
			if within(root.path, abs) {
				return Path{}, fmt.Errorf("%s: %w", r.name, err)
			}
			continue
		}
		if !within(base, target) || root.isFile() && target != base {
			continue
		}
		if root.isFile() {
			base = filepath.Dir(base)
		}
		p := Path{set: r.set, base: base, abs: target}
		if err := r.checkClosed(abs, p); err != nil {
			return Path{}, err
		}
		return p, nil
	}
	return Path{}, r.outside()
}

// checkClosed refuses the files that stay closed even inside a root.
func (r request) checkClosed(spelled string, p Path) error {
	list := r.set.secrets()
	if list.Secret(spelled) || list.Secret(p.abs) {
		// A folder called .env is often a Python environment.
		if r.access != Read || !p.IsDir() {
			return fmt.Errorf("%s is %w", r.name, ErrSecret)
		}
	}
	if r.access != Read && (list.Protected(spelled) || list.Protected(p.abs)) {
		return fmt.Errorf(
			"%s is protected: .git and the settings of miniclaw and of coding agents are never written", r.name)
	}
	return nil
}

// isOnUnknownShare reports whether abs is a Windows network path on which no root lies.
func (r request) isOnUnknownShare(abs string) bool {
	volume := filepath.VolumeName(abs)
	if len(volume) <= len("C:") {
		return false
	}
	isOnVolume := func(path string) bool { return strings.EqualFold(filepath.VolumeName(path), volume) }
	return !slices.ContainsFunc(r.roots, func(root root) bool {
		target, _ := root.target()
		return isOnVolume(root.path) || isOnVolume(target)
	})
}

// outside returns the error for a name that lies in no root.
func (r request) outside() error {
	verb := "read"
	switch r.access {
	case Write:
		verb = "written"
	case Save:
		verb = "saved to"
	}
	if len(r.roots) == 0 {
		return fmt.Errorf("no folder may be %s; %s", verb, howToAdd(r.access))
	}
	allowed := strings.Join(names(r.roots), ", ")
	return fmt.Errorf("%s is outside what may be %s: %s; %s", r.name, verb, allowed, howToAdd(r.access))
}

func howToAdd(access Access) string {
	switch access {
	case Write:
		return "the user can add a folder with --write-root DIR, or under files.write_roots in miniclaw.yaml"
	case Save:
		return "the user can choose the place with --output, or with files.output in miniclaw.yaml"
	}
	return "the user can add a folder with --root DIR, or under files.roots in miniclaw.yaml"
}

// isForeign reports whether path is rooted in a way that this system would misread as relative.
func isForeign(path string) bool {
	if filepath.IsAbs(path) {
		return false
	}
	isRooted := func(path string) bool { return strings.HasPrefix(path, `\`) || strings.HasPrefix(path, "/") }
	hasDrive := len(path) >= 2 && path[1] == ':' && (runtime.GOOS == "windows" || isRooted(path[2:]))
	return hasDrive || isRooted(path)
}

// within reports whether path is dir or lies below it. On Windows, device
// names and alternate streams lie nowhere.
func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// withoutLinks resolves the links in a path whose end may not exist yet.
func withoutLinks(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return target, err
	}
	if _, err := os.Readlink(path); err == nil {
		return "", errors.New("a link leads to something that does not exist")
	}
	dir, err := withoutLinks(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path)), err
}

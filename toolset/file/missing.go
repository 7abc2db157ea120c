package file

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/roots"
)

const (
	maxNamesakes = 5
	namesakeTime = 100 * time.Millisecond // a hint is not worth a long wait
)

// explainMissing adds to err how to find a file that is not where a model looked for it.
// A caller who may not list the files learns no names from it.
func (t *handlers) explainMissing(ctx context.Context, err error, name string) error {
	if !miniclaw.MayCallTool(ctx, "list_files", map[string]string{"pattern": name}) {
		return err
	}

	found := t.namesakes(ctx, name)
	if len(found) == 0 || len(found) > maxNamesakes {
		return fmt.Errorf("%w; call list_files with pattern %q to look for it in every folder", err, name)
	}
	return fmt.Errorf("%w; if one of these is meant, call again with its path: %q", err, found)
}

// namesakes returns the first root's files of that name, with any ending, that it finds in a moment.
func (t *handlers) namesakes(ctx context.Context, name string) []string {
	start, err := t.roots.Find(ctx, "", roots.Read)
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, namesakeTime)
	defer cancel()

	var mu sync.Mutex
	var found []string
	wanted := bareName(name)
	_, _ = start.Walk(ctx, roots.WalkOptions{GitIgnore: true}, func(e roots.Entry) { // what it found so far will do
		if e.IsFile() && bareName(e.Name) == wanted {
			mu.Lock()
			defer mu.Unlock()
			found = append(found, e.Path())
		}
	})
	slices.Sort(found)
	return found
}

// bareName returns a file's name without case or ending. A name such as .gitignore has no ending.
func bareName(name string) string {
	if ending := path.Ext(name); ending != name {
		name = strings.TrimSuffix(name, ending)
	}
	return folded(name)
}

package declared

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/roots"
)

// accessOf says where a parameter's paths may lie. With no effect stated, the
// program is taken to read what exists, which keeps a tool such as wc working.
func accessOf(t *Tool, param string) roots.Access {
	switch {
	case t.Effect == miniclaw.Read || slices.Contains(t.OnlyReads, param):
		return roots.Read
	case t.Effect == "":
		return roots.Lend
	}
	return roots.Write
}

// A confinement holds one call's paths to the roots.
type confinement struct {
	roots *roots.Set
	paths []string // those given to the program
}

// confine replaces each path in value by its full name inside the roots.
func (c *confinement) confine(ctx context.Context, value any, schema *jsonschema.Schema, access roots.Access) (_ any, err error) {
	if schema == nil {
		return value, nil
	}
	switch v := value.(type) {
	case string:
		if schema.Format == "path" {
			path, err := c.resolve(ctx, v, access)
			c.paths = append(c.paths, filepath.ToSlash(path.String()))
			return path.String(), err
		}
	case []any:
		if schema.Format != "path" {
			schema = schema.Items
		}
		for i := 0; i < len(v) && err == nil; i++ {
			v[i], err = c.confine(ctx, v[i], schema, access)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if v[key], err = c.confine(ctx, v[key], schema.Properties[key], access); err != nil {
				return nil, fmt.Errorf("%s: %w", key, err)
			}
		}
	}
	return value, err
}

func (c *confinement) resolve(ctx context.Context, name string, access roots.Access) (roots.Path, error) {
	path, err := c.roots.Resolve(ctx, name, access)
	if err != nil && access == roots.Write {
		return path, fmt.Errorf("%w; if the program does not change this path, its parameter belongs in the tool's only_reads", err)
	}
	if err != nil || access != roots.Lend {
		return path, err
	}
	if _, err := os.Lstat(path.String()); !errors.Is(err, fs.ErrNotExist) {
		return path, nil
	}
	if path, err = c.roots.Resolve(ctx, name, roots.Write); err != nil {
		return path, fmt.Errorf("%s does not exist, and cannot be made: %w", name, err)
	}
	return path, nil
}

// allowChanges refuses those of the files that come from the call's paths and may not be written.
func (c *confinement) allowChanges(ctx context.Context, files []string) error {
	for _, file := range files {
		if !slices.ContainsFunc(c.paths, func(path string) bool { return strings.HasPrefix(file, path) }) {
			continue
		}
		if _, err := os.Lstat(file); errors.Is(err, syscall.ENOTDIR) { // as b/a, for `cp a b`
			continue
		}
		if _, err := c.roots.Resolve(ctx, file, roots.Write); err != nil {
			return fmt.Errorf("the command would change %s: %w", file, err)
		}
	}
	return nil
}

package declared

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/roots"
)

// A confinement holds the paths of one call of a command to the roots.
type confinement struct {
	roots *roots.Set
	tool  *Tool
	given []roots.Path // those that the program gets
}

// confineAll replaces each path among args by its full name inside the roots.
func (c *confinement) confineAll(ctx context.Context, args arguments, params *jsonschema.Schema) error {
	for _, name := range params.PropertyOrder {
		if args[name] == nil {
			continue
		}

		resolve := c.resolveForWriting
		if c.tool.Effect == miniclaw.Read || slices.Contains(c.tool.OnlyReads, name) {
			resolve = c.resolveForReading
		}
		confined, err := mapPaths(args[name], alternatives(params.Properties[name]), func(given string) (any, error) {
			path, err := resolve(ctx, given)
			c.given = append(c.given, path)
			return path.String(), err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		args[name] = confined
	}
	return nil
}

func (c *confinement) resolveForReading(ctx context.Context, name string) (roots.Path, error) {
	return c.roots.Resolve(ctx, name, roots.Read)
}

func (c *confinement) resolveForWriting(ctx context.Context, name string) (roots.Path, error) {
	path, err := c.roots.Resolve(ctx, name, roots.Write)

	// A tool that states no effect may well be one that reads. Given the name of a
	// file in a read root, it must not run on a new file of that name in a write root.
	if err == nil && c.tool.Effect == "" && !exists(path) {
		existing, readErr := c.resolveForReading(ctx, name)
		if readErr == nil && exists(existing) {
			path, err = c.roots.Resolve(ctx, existing.String(), roots.Write)
		}
	}

	if err != nil {
		return path, fmt.Errorf("%w; if the program does not change this path, "+
			"the tool can say `effect: read`, or list the parameter in only_reads", err)
	}
	return path, nil
}

func exists(path roots.Path) bool {
	_, err := os.Lstat(path.String())
	return !errors.Is(err, fs.ErrNotExist)
}

// allowChanges checks the files that the command plainly changes, whatever its
// tool says: those that come from the call's paths must be in a write root.
func (c *confinement) allowChanges(ctx context.Context, files []string) error {
	for _, file := range files {
		fromCall := slices.ContainsFunc(c.given, func(path roots.Path) bool {
			return strings.HasPrefix(file, filepath.ToSlash(path.String()))
		})
		if !fromCall {
			continue
		}
		if _, err := os.Lstat(file); errors.Is(err, syscall.ENOTDIR) { // the guard's guess of b/a, for `cp a b`
			continue
		}
		if _, err := c.roots.Resolve(ctx, file, roots.Write); err != nil {
			return fmt.Errorf("the command would change %s: %w", file, err)
		}
	}
	return nil
}

// mapPaths returns a copy of value in which change has replaced each string that
// has `format: path`. Schemas are all those that may describe value.
func mapPaths(value any, schemas []*jsonschema.Schema, change func(string) (any, error)) (any, error) {
	switch value := value.(type) {
	case string:
		if slices.ContainsFunc(schemas, isPath) {
			return change(value)
		}
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			changed, err := mapPaths(item, itemSchemas(schemas, i), change)
			if err != nil {
				return nil, err
			}
			list[i] = changed
		}
		return list, nil
	case map[string]any:
		object := make(map[string]any, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			changed, err := mapPaths(value[key], propertySchemas(schemas, key), change)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", key, err)
			}
			object[key] = changed
		}
		return object, nil
	}
	return value, nil
}

func isPath(schema *jsonschema.Schema) bool { return schema.Format == "path" }

// itemSchemas returns the schemas that may describe one item of a list.
func itemSchemas(lists []*jsonschema.Schema, index int) (items []*jsonschema.Schema) {
	for _, list := range lists {
		switch {
		case isPath(list): // written on the list, it is meant for the items
			items = append(items, list)
		case index < len(list.PrefixItems):
			items = append(items, alternatives(list.PrefixItems[index])...)
		default:
			items = append(items, alternatives(list.Items)...)
		}
	}
	return items
}

// propertySchemas returns the schemas that may describe one key of an object.
func propertySchemas(objects []*jsonschema.Schema, key string) (properties []*jsonschema.Schema) {
	for _, object := range objects {
		found := alternatives(object.Properties[key])
		for pattern, property := range object.PatternProperties {
			if matched, _ := regexp.MatchString(pattern, key); matched { // the gate refuses a bad pattern
				found = append(found, alternatives(property)...)
			}
		}
		if found == nil {
			found = alternatives(object.AdditionalProperties)
		}
		properties = append(properties, found...)
	}
	return properties
}

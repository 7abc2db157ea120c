package host

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/toolset/file"
)

// configuredRoots puts the folders of the flags before those of the config. A
// wrong setting stops only the calls that use a folder.
func (r *Runtime) configuredRoots() *roots.Set {
	c, flags := r.Config, r.Options.Files
	read, err := c.paths("roots", c.Files.Roots...)
	if err != nil {
		return roots.Unavailable(err)
	}
	write, err := c.paths("write_roots", c.Files.WriteRoots...)
	if err != nil {
		return roots.Unavailable(err)
	}
	output := flags.Output
	if output == "" {
		configured, err := c.paths("output", c.Files.Output)
		if err != nil {
			return roots.Unavailable(err)
		}
		output = configured[0]
	}
	return r.newRoots(file.Config{
		Roots:      slices.Concat(flags.Roots, read),
		WriteRoots: slices.Concat(flags.WriteRoots, write),
		Output:     output,
	})
}

// newRoots returns the roots for those folders, which keep miniclaw's own files out of reach.
func (r *Runtime) newRoots(folders file.Config) *roots.Set {
	options := roots.Options{
		Read:    folders.Roots,
		Write:   folders.WriteRoots,
		Output:  cmp.Or(folders.Output, filepath.Join(r.Config.Home, "outputs")),
		Configs: []string{r.Config.File.Path},
	}
	if !db.IsPostgres(r.StoreSource) {
		options.Store = r.StoreSource
	}
	return roots.New(options)
}

// paths returns the settings under one key of `files` as absolute paths. An empty one stays empty.
func (c *Config) paths(key string, settings ...string) ([]string, error) {
	paths := make([]string, len(settings))
	for i, setting := range settings {
		path, err := c.Vars.Expand(setting)
		if err == nil && path != "" {
			path, err = c.File.Abs(path)
		}
		if err != nil {
			return nil, c.File.Locate(yamlfile.At(err, "files", key))
		}
		paths[i] = path
	}
	return paths, nil
}

package cli

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/store"
	"github.com/miniclaw/miniclaw/toolset/file"
)

func registerFileFlags(flags *pflag.FlagSet, files *file.Config) {
	flags.StringArrayVar(&files.Roots, "root", nil, "let the tools read this `DIR`, in place of the working directory (repeats)")
	flags.StringArrayVar(&files.WriteRoots, "write-root", nil, "let the tools read and write this `DIR` (repeats)")
	flags.StringVar(&files.Output, "output", "", "save Markdown in this `DIR`, or in this one FILE.md (default outputs in miniclaw's home)")
}

func (h *host) addFiles() error {
	h.roots = h.openRoots()
	for _, name := range []string{"write_file", "edit_file", "move_file", "save_to_markdown"} {
		h.dormant = append(h.dormant, miniclaw.Tool{Name: name, Category: "file"})
	}
	return h.registry.Add(file.Tools(h.roots, h.store)...)
}

// openRoots puts the folders of the flags before those of the config.
func (h *host) openRoots() *roots.Set {
	var failure error
	paths := func(key string, settings ...string) (paths []string) {
		for _, setting := range settings {
			path, err := h.vars.Expand(setting)
			if err == nil && path != "" {
				path, err = h.file.Abs(path)
			}
			paths, failure = append(paths, path), cmp.Or(failure, config.At(err, "files", key))
		}
		return paths
	}
	flags, files := h.flags.files, h.settings.Files
	options := roots.Options{
		Read:    slices.Concat(flags.Roots, paths("roots", files.Roots...)),
		Write:   slices.Concat(flags.WriteRoots, paths("write_roots", files.WriteRoots...)),
		Output:  flags.Output,
		Configs: []string{h.file.Path},
	}
	if options.Output == "" {
		options.Output = cmp.Or(paths("output", files.Output)[0], filepath.Join(h.home, "outputs"))
	}
	if !store.IsPostgres(h.storeSource) {
		options.Store = h.storeSource
	}
	if failure != nil {
		return roots.Unavailable(h.file.Locate(failure))
	}
	return roots.New(options)
}

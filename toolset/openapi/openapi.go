// Package openapi makes a tool of each operation of a Swagger 2, OpenAPI 3.0 or
// OpenAPI 3.1 description, named <api>_<operationId>.
//
// Begin with [New], or with [Open] for one API. A description (description.go) is
// compiled into operations (operation.go), which are kept in an index on disk
// (index.go). A call turns one of them into a request (request.go).
package openapi

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/toolset"
	"github.com/miniclaw/miniclaw/toolset/internal/defaults"
	"github.com/miniclaw/miniclaw/toolset/internal/httpcall"
	"github.com/miniclaw/miniclaw/toolset/internal/toolname"
)

// An Entry is one entry of the config's apis.
type Entry struct {
	OpenAPI string            `yaml:"openapi" description:"The description, in JSON or YAML: a file or a URL"`
	BaseURL string            `yaml:"base_url" description:"Where requests go; the description's server if left out"`
	Include []string          `yaml:"include" description:"Globs of operation ids, tags or methods; one after ! leaves out"`
	Rename  map[string]string `yaml:"rename" description:"Other names for operations, by their ids"`
	Headers map[string]string `yaml:"headers" description:"Headers for each request, such as Authorization"`
	OAuth   *OAuth            `yaml:"oauth" description:"Client credentials, for a token that is fetched, renewed and kept hidden"`
	Timeout time.Duration     `yaml:"timeout" description:"The deadline of a call; 30s if left out"`

	toolset.Listing `yaml:",inline"`
}

// OAuth holds the client credentials of an API.
type OAuth = httpcall.OAuth

// Options say what the entries are read against. Any of them may be left out.
type Options struct {
	File    *yamlfile.File    // where relative paths start; the working directory if nil
	Vars    *config.Vars      // for ${NAME}; the environment if nil
	Secrets *miniclaw.Secrets // is given the environment's credentials, if Vars is nil
	Roots   *roots.Set        // confines uploads; the default roots if nil

	// CacheDir keeps each description's index. Without it, a description is read at every start.
	CacheDir string
	// Version is the program's. An index that another version wrote is not used.
	Version string
}

func (o Options) withDefaults() Options {
	o.File = defaults.File(o.File)
	o.Vars = defaults.Vars(o.Vars, o.Secrets)
	o.Roots = defaults.Roots(o.Roots)
	return o
}

// New checks the entries, and reads no description: each API is one of the set's
// sources. An error is marked with the keys that lead to it.
func New(entries map[string]Entry, options Options) (toolset.Set, error) {
	var set toolset.Set
	var apis []*API
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		api, err := Open(name, entries[name], options)
		if err != nil {
			return toolset.Set{}, yamlfile.At(err, "apis", name)
		}
		apis = append(apis, api)
		set.Sources = append(set.Sources, api.Source)
		set.Checks = append(set.Checks, toolset.Check{Name: "api " + name, Run: api.checkForDoctor})
	}

	// A parameter named path or command is the other side's, and means nothing on this machine.
	set.Guard = func(context.Context, *miniclaw.Call) error { return nil }
	set.Close = func() error {
		for _, api := range apis {
			api.Close()
		}
		return nil
	}
	return set, nil
}

func (e Entry) check() error {
	if e.OpenAPI == "" {
		return errors.New("give `openapi`, the file or the URL of its description")
	}
	if e.OAuth != nil {
		if err := e.OAuth.Check(); err != nil {
			return yamlfile.At(err, "oauth")
		}
	}

	for i, pattern := range e.Include {
		if _, err := path.Match(pattern, ""); err != nil {
			return yamlfile.At(fmt.Errorf("%q is not a glob such as issue*", pattern), "include", strconv.Itoa(i))
		}
	}
	for id, name := range e.Rename {
		if name == "" || toolname.Portable(name) != name {
			return yamlfile.At(errors.New("a name is ASCII letters, digits, _ and -"), "rename", id)
		}
	}
	return nil
}

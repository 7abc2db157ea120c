// Package defaults gives the values of the options that several toolsets have,
// for a program that leaves them out. Each function returns a given value as it is.
package defaults

import (
	"cmp"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/roots"
)

// File defaults to one whose relative paths start in the working directory.
func File(given *yamlfile.File) *yamlfile.File {
	if given != nil {
		return given
	}
	return yamlfile.Empty()
}

// Vars defaults to the environment, whose credentials are added to secrets unless that is nil.
func Vars(given *config.Vars, secrets *miniclaw.Secrets) *config.Vars {
	if given != nil {
		return given
	}
	return config.EnvVars(cmp.Or(secrets, &miniclaw.Secrets{}))
}

// Roots defaults to the default roots.
func Roots(given *roots.Set) *roots.Set {
	if given != nil {
		return given
	}
	return roots.New(roots.Options{})
}

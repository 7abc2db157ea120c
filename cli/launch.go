package cli

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/internal/home"
	"github.com/miniclaw/miniclaw/internal/install"
)

// A launch is how something that has neither our working directory nor our
// environment starts this program as it is set up now.
type launch struct {
	executable string
	program    install.Program
	flags      []string
	home       string // "" for the usual one
}

func (h *host) launch() (l launch, err error) {
	if l.executable, err = os.Executable(); err != nil {
		return l, err
	}
	// A package manager's link outlasts the version that it leads to.
	if linked, err := exec.LookPath(filepath.Base(l.executable)); err == nil && sameFile(linked, l.executable) {
		l.executable = linked
	}
	l.program = install.Program{h.app.Name, l.executable}
	if os.Getenv(install.HomeVar) != "" {
		l.home = h.home
	}
	addPaths := func(flag string, paths ...string) {
		for _, path := range paths {
			if path != "" && err == nil {
				path, err = absolute(path)
				l.flags = append(l.flags, flag, path)
			}
		}
	}
	addPaths("--config", h.namedConfig())
	addPaths("--root", h.flags.files.Roots...)
	addPaths("--write-root", h.flags.files.WriteRoots...)
	addPaths("--output", h.flags.files.Output)
	for _, pattern := range h.flags.tools {
		l.flags = append(l.flags, "--tools", pattern)
	}
	return l, err
}

// namedConfig returns the config that the user asked for, or "".
func (h *host) namedConfig() string { return cmp.Or(h.flags.config, os.Getenv("MINICLAW_CONFIG")) }

func absolute(path string) (string, error) {
	path, err := home.Expand(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// isTemporary reports whether `go run` built the program.
func (l launch) isTemporary() bool {
	return strings.Contains(filepath.ToSlash(l.executable), "/go-build")
}

func (l launch) server(readOnly bool) install.Server {
	server := install.Server{Command: l.executable, Args: slices.Concat([]string{"serve"}, l.flags)}
	if readOnly {
		server.Args = append(server.Args, "--read-only")
	}
	if l.home != "" {
		server.Env = map[string]string{install.HomeVar: l.home}
	}
	return server
}

// guard prefers the small program, since a hook starts before every tool call.
func (l launch) guard() []string {
	for _, name := range []string{filepath.Join(filepath.Dir(l.executable), install.GuardProgram), install.GuardProgram} {
		if path, err := exec.LookPath(name); err == nil {
			return l.atHome(path)
		}
	}
	return l.atHome(l.executable, "guard")
}

func (l launch) worker() []string { return append(l.atHome(l.executable, "worker"), l.flags...) }

func (l launch) atHome(argv ...string) []string {
	if l.home == "" {
		return argv
	}
	return append(argv, "--home", l.home)
}

// withHomeFlag is for commands that start from places which can set no variable.
func withHomeFlag(command *cobra.Command) *cobra.Command {
	command.Flags().Func("home", "use this `DIR` as "+install.HomeVar, func(dir string) error { return os.Setenv(install.HomeVar, dir) })
	return command
}

package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/home"
)

// ThisMachine returns the machine that the program runs on. With project, its
// clients use the settings of the working directory in place of the user's.
func ThisMachine(project bool) (Machine, error) {
	userHome, err := os.UserHomeDir()
	if err != nil {
		return Machine{}, err
	}
	m := Machine{OS: runtime.GOOS, Home: userHome, Getenv: os.Getenv}
	if project {
		m.Project, err = os.Getwd()
	}
	return m, err
}

// ProjectIsHome reports whether the project's settings are the user's own.
func (m Machine) ProjectIsHome() bool { return sameFile(m.Project, m.Home) }

func sameFile(a, b string) bool {
	first, _ := os.Stat(a) // a missing file is the same as no other
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// LaunchFlags are the flags that a server or a worker is to start with. Paths may be relative.
type LaunchFlags struct {
	Config, Output           string
	Roots, WriteRoots, Tools []string
}

// A Launch is how something that has neither our working directory nor our
// environment starts this program as it is set up now.
type Launch struct {
	Program Program

	executable string
	flags      []string
	home       string // "" for the usual one
}

// NewLaunch returns the launch of the running program, which goes by name.
func NewLaunch(name string, flags LaunchFlags) (Launch, error) {
	executable, err := os.Executable()
	if err != nil {
		return Launch{}, err
	}
	// A package manager's link outlasts the version that it leads to.
	if linked, err := exec.LookPath(filepath.Base(executable)); err == nil && sameFile(linked, executable) {
		executable = linked
	}
	l := Launch{Program: Program{name, executable}, executable: executable}
	if os.Getenv(HomeVar) != "" {
		if l.home, err = home.Dir(); err != nil {
			return Launch{}, err
		}
	}
	l.flags, err = flags.arguments()
	return l, err
}

func (f LaunchFlags) arguments() (args []string, err error) {
	for _, flag := range []struct {
		name  string
		paths []string
	}{
		{"--config", []string{f.Config}},
		{"--root", f.Roots},
		{"--write-root", f.WriteRoots},
		{"--output", []string{f.Output}},
	} {
		for _, path := range flag.paths {
			if path == "" {
				continue
			}
			if path, err = home.Abs(path); err != nil {
				return nil, err
			}
			args = append(args, flag.name, path)
		}
	}
	for _, pattern := range f.Tools {
		args = append(args, "--tools", pattern)
	}
	return args, nil
}

// IsTemporary reports whether `go run` built the program.
func (l Launch) IsTemporary() bool {
	return strings.Contains(filepath.ToSlash(l.executable), "/go-build")
}

// Server returns the entry with which a client starts the MCP server.
func (l Launch) Server(readOnly bool) Server {
	server := Server{Command: l.executable, Args: slices.Concat([]string{"serve"}, l.flags)}
	if readOnly {
		server.Args = append(server.Args, "--read-only")
	}
	if l.home != "" {
		server.Env = map[string]string{HomeVar: l.home}
	}
	return server
}

// Guard returns the hook's command. It prefers the small program, since a hook starts before every tool call.
func (l Launch) Guard() []string {
	for _, name := range []string{filepath.Join(filepath.Dir(l.executable), GuardProgram), GuardProgram} {
		if path, err := exec.LookPath(name); err == nil {
			return l.withHome(path)
		}
	}
	return l.withHome(l.executable, "guard")
}

// Worker returns the worker's command.
func (l Launch) Worker() []string { return append(l.withHome(l.executable, "worker"), l.flags...) }

func (l Launch) withHome(argv ...string) []string {
	if l.home == "" {
		return argv
	}
	return append(argv, "--home", l.home)
}

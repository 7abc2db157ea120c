// Package guard stops a coding agent from wiping work or reading secrets.
//
// [Hook] answers a coding agent's pre-tool event. To judge something else,
// [Load] a [Guard] and ask it about a shell command, an argument list or a tool
// call. It judges what would run, and never runs anything.
//
// It is a seat belt against accidents and no sandbox: it does not look inside
// the scripts and programs that a command starts.
package guard

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
	"github.com/miniclaw/miniclaw/internal/lib/home"
	"github.com/miniclaw/miniclaw/internal/secretfile"
)

// A Guard holds the rules for one working directory. Its judging methods
// return nil to allow. It is safe for concurrent use.
type Guard struct {
	// Paths have forward slashes.
	dir     string
	project string // the repository that holds dir, or else dir
	user    string // the user's home
	home    string // miniclaw's

	secrets secretfile.List
	config  config
	err     error
}

// Load returns the guard for commands that start in dir, or in the working
// directory if dir is empty. It reads guard.yaml in miniclaw's home and
// .miniclaw/guard.yaml in the project. If either is broken, the guard denies
// every command and path, and says why.
func Load(dir string) *Guard {
	g := &Guard{secrets: secretfile.New()}
	g.err = g.locate(dir)
	if g.err == nil {
		g.err = g.loadConfig()
	}
	return g
}

// locate finds the folders that the rules speak of.
func (g *Guard) locate(dir string) error {
	user, err := os.UserHomeDir()
	if err != nil {
		user = "/~" // so that ~/.ssh is still recognised
	}
	g.user = filepath.ToSlash(user)

	own, err := home.Dir()
	if err != nil {
		return err
	}
	g.home = filepath.ToSlash(own)

	if !shell.IsAbs(dir) {
		dir, err = filepath.Abs(dir)
		if err != nil {
			return err
		}
	}
	g.dir = shell.Resolve("", dir)
	g.project = projectOf(g.dir)
	return nil
}

// Err returns what is wrong with the rule files, if anything.
func (g *Guard) Err() error { return g.err }

// Command judges a command line in the syntax of Bash or Zsh.
func (g *Guard) Command(command string) *Denial {
	return g.judge(func(j *judge) error { return j.walker(g.dir).POSIX(command) })
}

// PowerShell judges a command line of PowerShell or cmd by its everyday forms.
func (g *Guard) PowerShell(command string) *Denial {
	return g.judge(func(j *judge) error { return j.walker(g.dir).Windows(command) })
}

// Argv judges a program and its arguments, started without a shell.
func (g *Guard) Argv(argv []string) *Denial {
	return g.judge(func(j *judge) error { return j.walker(g.dir).Argv(argv) })
}

// judge runs one judgement, and turns every way in which it can fail into a denial.
func (g *Guard) judge(run func(*judge) error) (denial *Denial) {
	defer func() {
		if cause := recover(); cause != nil {
			denial = failure(internalError, fmt.Errorf("%v", cause))
		}
	}()
	if g.err != nil {
		return failure(brokenRules, g.err)
	}

	err := run(&judge{Guard: g, tested: map[string]bool{}})
	switch {
	case err == nil:
		return nil
	case errors.As(err, &denial):
		return denial
	case errors.Is(err, shell.ErrLimit):
		return failure(tooLarge, err)
	default:
		return failure(unparsable, err)
	}
}

// Package guard stops a coding agent from wiping work or reading secrets.
//
// [Hook] answers a coding agent's hook events. To judge something else, [Load]
// a [Guard] and ask it about a shell command, an argument list or a tool call.
// The verdict goes by consequence: a call passes, needs a person's yes, or is
// denied. The guard never runs what it judges. It may read files, and ask git
// about the state of a repository.
//
// It is a seat belt against accidents and no sandbox: it does not look inside
// the scripts and programs that a command starts.
//
// In the source, begin with judge.go, which applies each pack of rules to the
// commands that internal/shell finds, and rules.go, which lists the rules.
package guard

import (
	"os"
	"path/filepath"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
	"github.com/miniclaw/miniclaw/internal/lib/home"
	"github.com/miniclaw/miniclaw/internal/lib/secretfile"
)

// A Guard holds the rules for one working directory. Its judging methods
// return nil to allow. It is safe for concurrent use.
type Guard struct {
	// Paths have forward slashes.
	dir     string
	project string // see findProject
	opened  string // the folder in which the hook's client was opened, if it says
	user    string // the user's home
	home    string // miniclaw's

	secrets secretfile.List
	config  config
	files   []string // see Files
	err     error
}

// Load returns the guard for commands that start in dir, or in the working
// directory if dir is empty. It reads guard.yaml in miniclaw's home and
// .miniclaw/guard.yaml in the project. If either is broken, the guard denies
// every command and path, and says why.
func Load(dir string) *Guard { return load(dir, "") }

// load is Load for a client that may have said in which folder, root, it was opened.
func load(dir, root string) *Guard {
	g := &Guard{secrets: secretfile.New()}
	g.err = g.locate(dir, root)
	if g.err == nil {
		g.err = g.loadConfig()
	}
	return g
}

// locate finds the folders that the rules speak of.
func (g *Guard) locate(dir, root string) error {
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
	g.opened = shell.Resolve("", root)
	g.project = g.findProject()
	return nil
}

// Err returns what is wrong with the rule files, if anything.
func (g *Guard) Err() error { return g.err }

// Command judges a command line in the syntax of Bash or Zsh.
func (g *Guard) Command(command string) *Denial {
	return g.judge(func(j *judge) error { return j.walker(g.dir).POSIX(command) }).verdict(false)
}

// PowerShell judges a command line of PowerShell or cmd by its everyday forms.
func (g *Guard) PowerShell(command string) *Denial {
	return g.judge(func(j *judge) error { return j.walker(g.dir).Windows(command) }).verdict(false)
}

// Argv judges a program and its arguments, started without a shell.
func (g *Guard) Argv(argv []string) *Denial {
	return g.judge(func(j *judge) error { return j.walker(g.dir).Argv(argv) }).verdict(false)
}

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
	"path"
	"path/filepath"
	"strings"
	"unicode"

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
	var dirErr error
	if !shell.IsAbs(dir) {
		dir, dirErr = filepath.Abs(dir)
	}
	own, homeErr := home.Dir()
	user, err := os.UserHomeDir()
	if err != nil {
		user = "/~" // so that ~/.ssh is still recognised
	}
	g := &Guard{dir: shell.Resolve("", dir), user: filepath.ToSlash(user), home: filepath.ToSlash(own), secrets: secretfile.New()}
	g.project = projectOf(g.dir)
	if g.err = errors.Join(dirErr, homeErr); g.err == nil {
		g.err = g.loadConfig()
	}
	return g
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
	switch err := run(&judge{Guard: g, tested: map[string]bool{}}); {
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

// A Denial says why something is not allowed.
type Denial struct {
	Rule    string `json:"rule"`
	Part    string `json:"part"` // the part of the input that caused it
	Reason  string `json:"reason"`
	Instead string `json:"instead,omitempty"`
	Program string `json:"program,omitempty"` // or tool
}

// Error returns the message for the agent.
func (d *Denial) Error() string {
	message := fmt.Sprintf("miniclaw guard denied: %s\nRule %s: %s", d.Part, d.Rule, d.Reason)
	if d.Instead != "" {
		message += "\nInstead: " + d.Instead
	}
	return message
}

func failure(r rule, cause error) *Denial {
	return &Denial{Rule: r.id, Part: printable(cause.Error()), Reason: r.reason, Instead: r.instead}
}

// printable returns text as one short line that is safe to show in a terminal.
func printable(text string) string {
	const longest = 300
	var line []rune
	for _, r := range strings.TrimSpace(shell.Plain(text)) {
		switch {
		case len(line) == longest:
			return string(line) + "…"
		case unicode.IsSpace(r):
			r = ' '
		case !unicode.IsPrint(r):
			r = '…'
		}
		line = append(line, r)
	}
	return string(line)
}

// projectOf returns the nearest folder at or above dir that holds .git, or else dir.
func projectOf(dir string) string {
	for above := dir; len(above) > len("C:"); above = path.Dir(above) {
		if exists(above + "/.git") {
			return above
		}
	}
	return dir
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

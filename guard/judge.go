package guard

import (
	"fmt"
	"path"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// A judge is the state of one judgement.
type judge struct {
	*Guard
	shell.Command // the one at hand

	walk          shell.Walker
	tested        map[string]bool // files whose existence the command line has checked
	mentionsHooks bool            // some word so far speaks of hooks or of the guard
	read          int             // bytes read from disk
	denial        *Denial
}

// walker returns the same walker each time, so that the commands of one call share its limits.
func (j *judge) walker(dir string) *shell.Walker {
	j.walk.Dir = dir
	j.walk.Home = j.user
	j.walk.Visit = j.visit
	return &j.walk
}

// visit applies every pack to one command.
func (j *judge) visit(c shell.Command) error {
	j.Command = c
	if c.Name == shell.Download {
		j.Name = "sh"
		j.deny(downloadRun)
		return j.verdict()
	}
	j.checkSelf()
	j.checkDisk()
	if c.Name != "" && !j.asksForHelp() {
		j.checkDelete()
		j.checkGit()
		j.checkDatabase()
		j.checkInfra()
		j.checkUserCommands()
	}
	j.checkFiles()
	return j.verdict()
}

// verdict returns the error that ends the judgement, if there is one yet.
func (j *judge) verdict() error {
	if j.denial != nil {
		return j.denial
	}
	if j.read > maxRead {
		return fmt.Errorf("%w: it would have to read more than %d MB", shell.ErrLimit, maxRead>>20)
	}
	return nil
}

// deny records the first broken rule that is not disabled.
func (j *judge) deny(r rule) {
	if j.denial == nil && !j.config.disables(r) {
		j.denial = &Denial{
			Rule: r.id, Part: printable(j.Source), Reason: r.reason, Instead: r.instead, Program: printable(j.Name),
		}
	}
}

// denyFile is deny for a rule that one file broke, which the command may not name.
func (j *judge) denyFile(r rule, file string) {
	if name := shell.Plain(path.Base(file)); !strings.Contains(j.Source, name) {
		r.reason = strings.TrimSuffix(r.reason, ".") + " (" + printable(name) + ")."
	}
	j.deny(r)
}

func (j *judge) asksForHelp() bool {
	for _, arg := range j.Args {
		if arg == "--" {
			break
		}
		if arg == "--help" || arg == "-help" {
			return true
		}
	}
	return false
}

func (j *judge) resolve(word string) string { return shell.Resolve(j.Dir, word) }

// local reports whether file can be looked at on this machine's disk.
func (j *judge) local(file string) bool {
	return !j.Remote && shell.Known(file) && !shell.IsGlob(file)
}

package guard

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// A judge is the state of one judgement.
type judge struct {
	*Guard
	shell.Command // the one at hand
	findings
	history

	walk     shell.Walker
	skipsGit bool // no verdict is wanted, so git need not be asked

	// The work done so far, each towards its limit.
	read, gitQueries, globs, globMatches, listed int
}

// A history is what the earlier commands of the call have done.
type history struct {
	tested        map[string]bool // files whose existence they have checked
	mentionsHooks bool            // a word of theirs speaks of hooks or of the guard
	editsFiles    bool            // the disk may differ from what the guard can see
	traces        bool            // they have told the shell to print each command, with its values
	switchedTo    string          // the git branch that they have checked out, if any
	movedWork     []string        // where they have moved something that is not disposable
	loaded        []variable      // the secrets that they have loaded from files
}

// The findings of a judgement.
type findings struct {
	effects
	denial      *Denial // the first denial, or else the first ask
	unlessSaved *Denial // the first ask that saving mustSave and mustSaveRefs does away with
}

// verdict returns nil to pass the call, given whether what it must save was saved.
func (f findings) verdict(saved bool) *Denial {
	if f.denial != nil || saved {
		return f.denial
	}
	return f.unlessSaved
}

// judge runs one judgement, and turns every way in which it can fail into a denial.
func (g *Guard) judge(run func(*judge) error) (found findings) {
	defer func() {
		if cause := recover(); cause != nil {
			found = findings{denial: failure(internalError, fmt.Errorf("%v", cause))}
		}
	}()
	if g.err != nil {
		return findings{denial: failure(brokenRules, g.err)}
	}

	j := &judge{Guard: g, history: history{tested: map[string]bool{}}}
	err := run(j)
	if err == nil {
		err = j.checkLimits()
	}
	switch {
	case err == nil:
	case errors.Is(err, shell.ErrLimit):
		j.record(failure(tooLarge, err))
	case errors.Is(err, errBadCall):
		j.record(failure(badEvent, err))
	default:
		j.record(failure(unparsable, err))
	}
	return j.findings
}

// walker returns the same walker each time, so that the commands of one call share its limits.
func (j *judge) walker(dir string) *shell.Walker {
	j.walk.Dir = dir
	j.walk.Home = j.user
	j.walk.Visit = j.visit
	j.walk.Variable = j.valueOf
	return &j.walk
}

// visit applies every pack to one command. The walk goes on after a finding,
// since a later command may be graver, and the saver needs to hear of them all.
func (j *judge) visit(c shell.Command) error {
	j.Command = c
	if c.Name == shell.Download {
		j.Name = "sh"
		j.writes = true
		j.report(downloadRun)
		return nil
	}

	j.checkSelf()
	j.checkDisk()
	if c.Name != "" && !j.asksForHelp() {
		j.checkDelete()
		j.checkGit()
		j.checkMirror()
		j.checkDatabase()
		j.checkMigration()
		j.checkCredentials()
		j.checkInfra()
		j.checkUserCommands()
	}
	j.checkFiles()
	j.noteEffects()
	return j.checkLimits()
}

func (j *judge) checkLimits() error {
	if j.read > maxRead {
		return fmt.Errorf("%w: it would have to read more than %d MB", shell.ErrLimit, maxRead>>20)
	}
	return nil
}

// report notes that the command at hand falls under a rule. The verdict is the
// rule's own, unless guard.yaml sets another.
func (j *judge) report(r rule) {
	v := j.config.verdictOf(r)
	if v == passes {
		return
	}

	denial := &Denial{
		Rule: r.id, Part: printable(j.Source), Reason: r.reason, Instead: r.instead, Program: printable(j.Name),
		Ask: v != denies,
	}
	if v == passesIfSaved {
		denial.Reason += " It passes only where the hook has saved that first."
		j.unlessSaved = cmp.Or(j.unlessSaved, denial)
		return
	}
	j.record(denial)
}

// record keeps the first of the gravest findings.
func (j *judge) record(denial *Denial) {
	if j.denial == nil || j.denial.Ask && !denial.Ask {
		j.denial = denial
	}
}

// reportFile is report for a rule that one file falls under, which the command may not name.
func (j *judge) reportFile(r rule, file string) {
	if name := shell.Plain(path.Base(file)); !strings.Contains(j.Source, name) {
		r.reason = strings.TrimSuffix(r.reason, ".") + " (" + printable(name) + ")."
	}
	j.report(r)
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

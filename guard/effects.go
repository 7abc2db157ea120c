package guard

import (
	"os"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// The effects of a call are what a [Saver] needs to know of it. [Step] describes the fields.
type effects struct {
	writes     bool // it may do more than read
	onlyPaths  bool
	background bool
	commands   []string

	paths, mustSave, mustSaveRefs []string
}

// noteEffects adds what the command at hand may change.
func (j *judge) noteEffects() {
	if !j.onlyReads() {
		j.writes = true
		j.background = j.background || j.Background
		j.editsFiles = j.editsFiles || !j.keepsTreeClean()
	}
	for _, write := range j.changes() {
		if !j.copiesInto(write.File) {
			j.notePath(j.resolve(write.File))
		}
	}

	if shell.In(j.Name, "sqlite sqlite3 duckdb") {
		database := shell.ParseOptions(j.Args, "-c -cmd -init -separator").Operand(0)
		if database != "" && !j.isScratchDatabase(database) {
			j.notePath(j.resolve(database))
		}
	}
}

// copiesInto reports whether the command at hand only puts files of known names into the folder target.
func (j *judge) copiesInto(target string) bool {
	if !shell.In(j.Name, "cp mv ln install") || !j.local(j.resolve(target)) {
		return false
	}
	sources, destination := j.copyOperands()
	if destination != target || shell.ParseOptions(j.Args, "").Has("-T") || !shell.Known(strings.Join(sources, " ")) {
		return false
	}
	info, err := os.Stat(j.resolve(target))
	return err == nil && info.IsDir() && !slices.ContainsFunc(sources, shell.IsGlob)
}

// keepsTreeClean reports whether the command at hand, though it writes, leaves no uncommitted work where there was none.
func (j *judge) keepsTreeClean() bool {
	if j.Name != "git" {
		return false
	}
	_, sub, rest := gitCommand(j.Args)
	switch sub {
	case "checkout":
		return slices.Index(rest, "--") < 1 && len(shell.ParseOptions(rest, "-b -B").Operands) < 2
	case "restore":
		return !shell.ParseOptions(rest, "").Has("-s --source")
	case "reset":
		return slices.Contains(rest, "--hard")
	case "stash":
		return !shell.AnyIn(rest, "pop apply branch")
	}
	return shell.In(sub, "fetch pull push switch branch tag remote clean commit")
}

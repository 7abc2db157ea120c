// Package shell works out which programs a command line would run, and with
// what, without running anything. It knows nothing of what is dangerous.
// Begin with [Walker], which hands each [Command] that it finds to a function.
//
// Words are plain strings. Where only a running shell could know the text, a
// word holds one of the markers below, so "$dir/.env" keeps its known end.
package shell

import (
	"errors"
	"fmt"
	"strings"
)

// The markers are Unicode noncharacters, which real text does not use.
const (
	// Unknown stands for text that cannot be known.
	Unknown = "\ufdd0"
	// Download stands for text that came from the network.
	Download = "\ufdd1"
	// Wild precedes a *, ? or [ that is not quoted.
	Wild = "\ufdd2"
	// NonEmpty stands for text of which it is known only that there is some.
	NonEmpty = Unknown + "\ufdd4"
	// SecretValue stands for a credential, and SecretFile for the whole text of
	// a file of them. They come from [Walker.Variable] and [Walker.MarkCaptured].
	SecretValue = Unknown + "\ufdd5"
	SecretFile  = Unknown + "\ufdd6"
	// CurrentBranch stands for the name of the git branch that is checked out.
	CurrentBranch = Unknown + "\ufdd7"
	// Tree ends a path that stands for everything below a folder.
	Tree = "/" + Wild + "*" + Wild + "*"
)

// MaxPeek is the length up to which a piece of a secret does not count as secret.
const MaxPeek = 8

// Limits on one command line. They count work, so a verdict never depends on
// how busy the machine is.
const (
	MaxSource = 256 << 10 // bytes
	maxDepth  = 100       // levels of nesting
	maxSteps  = 200_000   // statements and words, counted each time that they are met
	maxText   = 16 << 20  // bytes of expanded text
)

// ErrLimit marks input that is too large or too deeply nested to follow.
var ErrLimit = errors.New("past the guard's limits")

var (
	errTooDeep = fmt.Errorf("%w: nested more than %d deep", ErrLimit, maxDepth)
	errTooLong = fmt.Errorf("%w: longer than %d KB", ErrLimit, MaxSource>>10)
)

// A Command is one program as it would be started. For a wrapper such as sudo,
// Args holds only its own arguments; what it starts is a Command of its own.
type Command struct {
	Name    string   // lower case, without folder or .exe; empty for bare redirections
	Program string   // as it was written
	Args    []string // after expansion
	Stdin   string
	Reads   []string // files redirected to its input
	Writes  []Write  // files that its output is redirected to
	Dir     string   // with forward slashes
	Remote  bool     // on another machine or in a container
	Source  string   // the text that it came from

	Background bool                // the shell does not wait for it
	Output     Output              // where what it prints goes
	Vars       map[string][]string // the shell's variables, to be read only during the visit
}

// An Output is the way that a command's standard output takes.
type Output struct {
	// Through holds the later commands of its pipeline, with only Name and Args
	// set. A word that needs expanding is [Unknown], and so is a compound command's name.
	Through []Command
	End     Destination
}

// A Destination is where output ends.
type Destination int

// The destinations.
const (
	Shown     Destination = iota // on the terminal, or in a file
	Captured                     // in $(…) or <(…)
	Discarded                    // in /dev/null
)

// A Write is a redirection of output to a file.
type Write struct {
	File   string
	Text   string
	Append bool
}

// A Walker follows one command line. It calls Visit for every command in it,
// and stops at the first error. Where a download would itself be run, the
// command's name is [Download].
type Walker struct {
	Dir, Home string // with forward slashes
	Visit     func(Command) error
	// Variable, if not nil, gives the value of a variable that the command line has not set.
	Variable func(name string) string

	err   error
	depth int // levels entered
	steps int // spent so far, towards maxSteps
	text  int // bytes spent so far, towards maxText

	marker  string            // for the substitution under way; see MarkCaptured
	files   map[string]string // downloads and process substitutions, by path
	calling map[string]bool   // functions under way
}

// POSIX follows a command line in the syntax of Bash or Zsh.
func (w *Walker) POSIX(source string) error {
	w.script(source, w.start())
	return w.err
}

// Windows follows a PowerShell or cmd command line, as far as its words tell.
func (w *Walker) Windows(source string) error {
	w.windows(source, w.start())
	return w.err
}

// Argv follows a program that is started without a shell.
func (w *Walker) Argv(argv []string) error {
	f := w.start()
	f.source = strings.Join(argv, " ")
	w.run(argv, f)
	return w.err
}

// MarkCaptured makes marker the result of the substitution that captures the
// command being visited, so that later commands show where that text goes.
func (w *Walker) MarkCaptured(marker string) {
	if w.marker != SecretFile {
		w.marker = marker
	}
}

// start returns the frame in which a command line begins.
func (w *Walker) start() frame {
	w.files = map[string]string{}
	w.calling = map[string]bool{}
	return frame{scope: w.newScope(w.Dir), stdin: Unknown}
}

// fail keeps the first error, which ends the walk. It ignores nil.
func (w *Walker) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// spend counts a step that handles size bytes, and reports whether to go on.
func (w *Walker) spend(size int) bool {
	w.steps++
	w.text += size
	if w.steps > maxSteps || w.text > maxText {
		w.fail(fmt.Errorf("%w: it expands to more than %d words or %d MB", ErrLimit, maxSteps, maxText>>20))
	}
	return w.err == nil
}

// enter goes one level deeper and reports whether to go on. Pair it with leave.
func (w *Walker) enter() bool {
	w.depth++
	if w.depth > maxDepth {
		w.fail(errTooDeep)
	}
	return w.spend(0)
}

func (w *Walker) leave() { w.depth-- }

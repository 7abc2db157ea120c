package guard

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// A judge is the state of one judgement.
type judge struct {
	*Guard
	shell.Command // the one at hand

	walk     shell.Walker
	tested   map[string]bool // files whose existence the command line has checked
	mentions bool            // the command line has spoken of hooks
	read     int             // bytes read from disk
	denial   *Denial
}

// walker returns the same walker each time, so that the commands of one call share its limits.
func (j *judge) walker(dir string) *shell.Walker {
	j.walk.Dir, j.walk.Home, j.walk.Visit = dir, j.user, j.visit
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
		j.checkOwnCommands()
	}
	j.checkFiles()
	return j.verdict()
}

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
		j.denial = &Denial{Rule: r.id, Part: printable(j.Source), Reason: r.reason, Instead: r.instead, Program: printable(j.Name)}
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

// checkOwnCommands applies the user's rules on commands.
func (j *judge) checkOwnCommands() {
	for _, r := range j.config.Rules {
		if words := strings.Fields(r.Command); len(words) > 0 && match(shell.ProgramName(words[0]), j.Name) && hasWords(j.Args, words[1:]) {
			j.deny(r.rule())
		}
	}
}

// hasWords reports whether args hold a rule's flags, anywhere, and its other
// words, in order. Only flags and their values may precede the first of those,
// so that "npm publish" does not match "npm run publish".
func hasWords(args, words []string) bool {
	o, wanted := shell.ParseOptions(args, ""), shell.ParseOptions(words, "")
	for _, flag := range wanted.Flags {
		if !slices.ContainsFunc(o.Flags, func(f shell.Flag) bool { return f.Name == flag.Name }) {
			return false
		}
		if flag.Value != "" && !slices.ContainsFunc(slices.Concat(o.Values(flag.Name), o.Operands), func(v string) bool { return match(flag.Value, v) }) {
			return false
		}
	}
	left := wanted.Operands
	for i, arg := range args {
		switch {
		case len(left) == 0:
		case match(left[0], shell.Plain(arg)):
			left = left[1:]
		case len(left) == len(wanted.Operands) && !strings.HasPrefix(arg, "-") && (i == 0 || !strings.HasPrefix(args[i-1], "-")):
			return false
		}
	}
	return len(left) == 0
}

// match reports whether name matches a glob, which may come from the agent.
func match(pattern, name string) bool {
	const mostBraces = 4 // each set multiplies the work
	return pattern == name || strings.Count(pattern, "{") <= mostBraces && doublestar.MatchUnvalidated(pattern, name)
}

// below returns the rest of file if it is dir or lies in it.
func below(file, dir string) (rest string, ok bool) {
	dir = strings.TrimSuffix(dir, "/")
	if len(file) < len(dir) || !strings.EqualFold(file[:len(dir)], dir) {
		return "", false
	}
	rest = file[len(dir):]
	return strings.TrimPrefix(rest, "/"), rest == "" || rest[0] == '/'
}

func within(file, dir string) bool {
	_, ok := below(file, dir)
	return ok
}

// ownPart returns file without the folders that it shares with the project, so
// that a project kept in a folder called build is not itself build output.
func (g *Guard) ownPart(file string) string {
	for dir := g.project; ; dir = path.Dir(dir) {
		if rest, ok := below(file, dir); ok {
			return rest
		}
		if dir == path.Dir(dir) {
			return strings.TrimPrefix(file, "/")
		}
	}
}

// covers reports whether a pattern from guard.yaml names file or a folder that
// holds it. A relative pattern matches at any depth.
func (g *Guard) covers(pattern, file string) bool {
	if rest, ok := strings.CutPrefix(pattern, "~"); ok {
		pattern = g.user + rest
	}
	pattern = shell.Resolve("", pattern)
	if !shell.IsAbs(pattern) {
		pattern, file = "**/"+pattern, g.ownPart(file)
	}
	pattern = strings.TrimSuffix(strings.ToLower(pattern), "/**")
	file = strings.ToLower(shell.Plain(file))
	return match(pattern, file) || match(pattern+"/**", file)
}

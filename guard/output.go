package guard

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/oneliner"
	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// This file works out what becomes of a secret that a command prints.

// searchers are grep and its kin.
const searchers = "grep egrep fgrep ggrep zgrep rg ag ack"

// isTextFilter reports whether a program may print what it is fed.
func isTextFilter(program string) bool {
	const filters = `cat tac nl less more bat head tail cut sort uniq paste strings xxd od hexdump base64 base32 rev
		tee tr column fold xargs sed gsed awk gawk jq yq echo printf sh bash zsh pbcopy xclip clip`
	return shell.In(program, filters) || shell.In(program, searchers) || !shell.Known(program) ||
		oneliner.LanguageOf(program) != oneliner.None
}

// reportOutput reports a command that prints a secret value, unless the value
// goes to another program, into a variable or nowhere.
func (j *judge) reportOutput(r rule) {
	for _, c := range j.Output.Through {
		switch {
		case c.Name == "tee":
			j.report(r)
			return
		case !isTextFilter(c.Name), onlyCounts(c), showsOnlyStart(c):
			return
		}
	}

	switch j.Output.End {
	case shell.Discarded:
	case shell.Captured:
		j.walk.MarkCaptured(shell.SecretValue)
	default:
		j.report(r)
	}
}

// showsOnlyStart reports whether a command keeps just enough of a credential to tell its kind, as "head -c 4" does.
func showsOnlyStart(c shell.Command) bool {
	count := strings.Join(shell.ParseOptions(c.Args, "-c").Values("-c"), ",")
	n, err := strconv.Atoi(strings.TrimPrefix(count, "1-"))
	return shell.In(c.Name, "head cut") && err == nil && n > 0 && n <= shell.MaxPeek
}

// onlyCounts reports whether a command shows no text of its input, but at most a count, a checksum or a file's name.
func onlyCounts(c shell.Command) bool {
	if shell.In(c.Name, searchers) {
		return parseSearch(c.Name, c.Args).namesOnly
	}
	return shell.In(c.Name, "wc cksum md5 md5sum shasum sha1sum sha256sum sha512sum") ||
		c.Name == "cmp" && shell.AnyIn(c.Args, "-s --silent --quiet") ||
		c.Name == "diff" && shell.AnyIn(c.Args, "-q --brief")
}

// showsOnlyNames reports whether a pipeline that is fed NAME=value lines drops every value.
func showsOnlyNames(pipeline []shell.Command) bool {
	for _, c := range pipeline {
		if onlyCounts(c) || dropsValues(c) {
			return true
		}
		if !keepsLines(c) {
			return false
		}
	}
	return false
}

// keepsLines reports whether a command prints only whole lines of its input, and writes them nowhere else.
func keepsLines(c shell.Command) bool {
	if shell.In(c.Name, searchers) {
		return !parseSearch(c.Name, c.Args).onlyMatching
	}
	return shell.In(c.Name, "cat head tail sort uniq") && !shell.ParseOptions(c.Args, "").Has("-c -o --output")
}

// dropsValues reports whether a command is one of the usual ways to cut NAME=value down to its name.
func dropsValues(c shell.Command) bool {
	switch {
	case c.Name == "cut":
		o := shell.ParseOptions(c.Args, "-d -f --delimiter --fields")
		return slices.Equal(o.Values("-d --delimiter"), []string{"="}) &&
			slices.Equal(o.Values("-f --fields"), []string{"1"}) && !o.Has("--complement")
	case shell.In(c.Name, "sed gsed"):
		o := shell.ParseOptions(c.Args, "-e")
		script := cmp.Or(strings.Join(o.Values("-e"), ";"), o.Operand(0))
		return !o.Has("-i --in-place -f") && fits(script, `s[/|#]=\.[*+]\$?[/|#][^&\\/|#]*[/|#][gp]*`)
	case shell.In(c.Name, "awk gawk"):
		o := shell.ParseOptions(c.Args, "-F")
		program := strings.ReplaceAll(shell.Plain(o.Operand(0)), "length($2)", "")
		return slices.Equal(o.Values("-F"), []string{"="}) && !o.Has("-i -f") &&
			fits(program, `\s*(/[^/]*/)?\s*\{\s*print\s+\$1[^$;|{}]*\}\s*`)
	case shell.In(c.Name, searchers):
		s := parseSearch(c.Name, c.Args)
		return s.onlyMatching && len(s.patterns) == 1 &&
			fits(s.patterns[0], `\^(\w|\[[\w-]+\]|\[\^#?=#?\]|\\w|\\?[*+])+=?`)
	}
	return false
}

// fits reports whether all of a word matches a regular expression. Few calls
// get here, so compiling it each time costs less than doing so at every start.
func fits(word, expression string) bool {
	return regexp.MustCompile(`^(?:` + expression + `)$`).MatchString(shell.Plain(word))
}

package interpreter

import (
	"slices"
	"strings"
)

// RunsArgument reports whether arg would be run as code, given the words of the
// command that come before it.
func RunsArgument(before []string, arg string) bool {
	for i := range before {
		if (argument{before, arg}).isCodeFor(i) {
			return true
		}
	}
	return false
}

// An argument is one word of a command, with the words before it.
type argument struct {
	before []string
	text   string
}

// isCodeFor reports whether a is code to the program that a.before[i] may name.
func (a argument) isCodeFor(i int) bool {
	between := a.before[i+1:]

	switch programName(a.before[i]) {
	case "sh", "bash", "zsh", "dash", "ash", "ksh", "fish", "python", "py":
		return a.isValueOf("c", "--command") && !startsWithScript(between)
	case "psql":
		return a.isValueOf("c", "--command")
	case "node", "bun", "perl", "ruby", "osascript", "lua", "rscript":
		return a.isValueOf("eEp", "--eval", "--print") && !startsWithScript(between)
	case "mysql", "mariadb", "mongosh":
		return a.isValueOf("e", "--execute", "--eval")
	case "php":
		return a.isValueOf("r") && !startsWithScript(between)
	case "awk", "gawk", "mawk":
		return a.isValueOf("e", "--source") || a.isFirstOperand(between, "-F", "-v", "--field-separator", "--assign")
	case "sed", "gsed":
		return a.isValueOf("e", "--expression") || a.isFirstOperand(between)
	case "sqlite", "duckdb": // the first operand is the database, and the rest are statements
		return mayBeProgram(a.before, i) && !a.isFirstOperand(between) && !strings.HasPrefix(a.text, "-")
	case "powershell", "pwsh":
		return !containsFold(between, "-File")
	case "cmd", "ssh":
		return mayBeProgram(a.before, i)
	}
	return false
}

// isValueOf reports whether a is the value of a flag, apart from it or joined to
// it. The flag has one of these letters, or is one of these long flags.
func (a argument) isValueOf(letters string, long ...string) bool {
	previous := a.before[len(a.before)-1]
	if previous == "--" && len(a.before) > 1 {
		previous = a.before[len(a.before)-2]
	}
	followsShort := isShortFlag(previous) && strings.Contains(letters, previous[len(previous)-1:])
	followsLong := slices.Contains(long, previous)

	flag, _, _ := strings.Cut(a.text, "=")
	joinsShort := len(a.before) == 1 && isShortFlag(a.text) && strings.Contains(letters, a.text[1:2])
	joinsLong := slices.Contains(long, flag)

	return followsShort || followsLong || joinsShort || joinsLong
}

// isFirstOperand reports whether a is no flag, and only flags stand between its
// program and it. Valued are the flags that take the next word as their value.
func (a argument) isFirstOperand(between []string, valued ...string) bool {
	expectsValue := false
	for _, word := range between {
		if !expectsValue && !strings.HasPrefix(word, "-") {
			return false
		}
		expectsValue = !expectsValue && slices.Contains(valued, word)
	}
	return !expectsValue && !strings.HasPrefix(a.text, "-")
}

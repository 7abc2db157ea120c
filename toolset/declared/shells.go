package declared

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// checkShape refuses the commands in which a value would be run as code.
func (c *command) checkShape() error {
	if len(c.argv) == 0 || len(c.argv[0]) == 0 || c.argv[0].Values() != nil {
		return errors.New("the first item names the program, and cannot hold a value")
	}
	if err := refuseBatchFile(c.argv[0][0].Text); err != nil {
		return err
	}
	words := make([]string, len(c.argv))
	for i, arg := range c.argv {
		words[i], _ = arguments{}.fill(arg, nil)
		for _, name := range arg.Values() {
			if c.isFreeText(name) && isCode(words[:i], words[i]) {
				return fmt.Errorf("{{%s}} would be run as code; pass it in env, on stdin or as an argument of a script, or give it an enum or a strict pattern", name)
			}
		}
	}
	return nil
}

func (c *command) isFreeText(name string) bool {
	param := c.params.Properties[name]
	return param.Enum == nil && param.Pattern == "" && !slices.Contains([]string{"integer", "number", "boolean"}, param.Type)
}

// isCode reports whether a shell, an interpreter or a database client would run
// arg, given the words before it.
func isCode(words []string, arg string) bool {
	last := words[len(words)-1]
	if last == "--" && len(words) > 1 {
		last = words[len(words)-2]
	}
	// belongsTo reports whether arg is the value of one of these flags, apart from it or joined to it.
	belongsTo := func(letters string, long ...string) bool {
		isShort := func(word string) bool { return len(word) > 1 && word[0] == '-' && word[1] != '-' }
		joined, _, _ := strings.Cut(arg, "=")
		return isShort(last) && strings.Contains(letters, last[len(last)-1:]) || slices.Contains(long, last) ||
			len(words) == 1 && isShort(arg) && strings.Contains(letters, arg[1:2]) || slices.Contains(long, joined)
	}
	for i, word := range words {
		name, since := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:]), words[i+1:]
		var runs bool
		switch strings.TrimRight(strings.TrimSuffix(name, ".exe"), "0123456789.") {
		case "sh", "bash", "zsh", "dash", "ksh", "fish", "python", "py":
			runs = belongsTo("c", "--command") && !startsWithScript(since)
		case "psql":
			runs = belongsTo("c", "--command")
		case "node", "bun", "perl", "ruby", "osascript", "lua", "rscript":
			runs = belongsTo("eEp", "--eval", "--print") && !startsWithScript(since)
		case "mysql", "mariadb", "mongosh":
			runs = belongsTo("e", "--execute", "--eval")
		case "php":
			runs = belongsTo("r") && !startsWithScript(since)
		case "awk", "gawk", "mawk":
			runs = belongsTo("e", "--source") || isFirstOperand(since, arg, "-F", "-v", "--field-separator", "--assign")
		case "sed", "gsed":
			runs = belongsTo("e", "--expression") || isFirstOperand(since, arg)
		case "sqlite", "duckdb":
			runs = i == 0 && !isFirstOperand(since, arg) && !strings.HasPrefix(arg, "-")
		case "powershell", "pwsh":
			runs = !slices.ContainsFunc(since, func(word string) bool { return strings.EqualFold(word, "-File") })
		case "cmd", "ssh":
			runs = i == 0
		}
		if runs {
			return true
		}
	}
	return false
}

// startsWithScript reports whether an interpreter's first word is a file, whose
// own flags all the later ones are.
func startsWithScript(words []string) bool {
	return len(words) > 0 && !strings.HasPrefix(words[0], "-") && strings.ContainsAny(words[0], `./\`)
}

// isFirstOperand reports whether arg is no flag, and only flags and the values
// of the valued ones stand before it.
func isFirstOperand(before []string, arg string, valued ...string) bool {
	isValue := false
	for _, word := range before {
		if !isValue && !strings.HasPrefix(word, "-") {
			return false
		}
		isValue = !isValue && slices.Contains(valued, word)
	}
	return !isValue && !strings.HasPrefix(arg, "-")
}

func refuseBatchFile(program string) error {
	name := strings.ToLower(strings.TrimRight(program, ". ")) // Windows ignores these at a name's end
	if strings.HasSuffix(name, ".bat") || strings.HasSuffix(name, ".cmd") {
		return fmt.Errorf("%s is a batch file, whose arguments pass through a shell; name the program that it starts", program)
	}
	return nil
}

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
		for _, name := range arg.Values() {
			if c.isFreeText(name) && isCode(words[:i]) {
				return fmt.Errorf("{{%s}} would be run as code; pass it in env, on stdin or as an argument of a script", name)
			}
		}
		words[i], _ = arguments{}.fill(arg, nil)
	}
	return nil
}

func (c *command) isFreeText(name string) bool {
	param := c.params.Properties[name]
	return param.Enum == nil && param.Pattern == "" && !slices.Contains([]string{"integer", "number", "boolean"}, param.Type)
}

// isCode reports whether a shell or an interpreter would run the argument that follows words.
func isCode(words []string) bool {
	last := words[len(words)-1]
	endsIn := func(letters string) bool {
		return len(last) > 1 && last[0] == '-' && last[1] != '-' && strings.Contains(letters, last[len(last)-1:])
	}
	return slices.ContainsFunc(words, func(word string) bool {
		name := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:])
		switch strings.TrimRight(strings.TrimSuffix(name, ".exe"), "0123456789.") {
		case "sh", "bash", "zsh", "dash", "ksh", "fish", "python", "py":
			return endsIn("c")
		case "node", "perl", "ruby", "osascript":
			return endsIn("eEp") || last == "--eval"
		case "php":
			return endsIn("r")
		case "powershell", "pwsh":
			return !slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, "-File") })
		case "cmd", "ssh":
			return word == words[0]
		}
		return false
	})
}

func refuseBatchFile(program string) error {
	name := strings.ToLower(strings.TrimRight(program, ". ")) // Windows ignores these at a name's end
	if strings.HasSuffix(name, ".bat") || strings.HasSuffix(name, ".cmd") {
		return fmt.Errorf("%s is a batch file, whose arguments pass through a shell; name the program that it starts", program)
	}
	return nil
}

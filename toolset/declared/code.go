package declared

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/template"
	"github.com/miniclaw/miniclaw/toolset/declared/internal/interpreter"
)

// This file refuses the commands in which a call's value would be run as code.

func (c *command) checkArgv() error {
	if len(c.argv) == 0 || len(c.argv[0]) == 0 || c.argv[0].Values() != nil {
		return errors.New("the first item names the program, and cannot hold a value")
	}
	if err := refuseBatchFile(c.argv[0][0].Text); err != nil {
		return err
	}

	words := c.words()
	for i, arg := range c.argv {
		name, found := c.freeText(arg)
		if found && interpreter.RunsArgument(words[:i], words[i]) {
			return runAsCode(name)
		}
	}
	return nil
}

func (c *command) checkStdin() error {
	name, found := c.freeText(c.stdin)
	if found && interpreter.RunsStdin(c.words()) {
		return fmt.Errorf("this command runs its input, so %w", runAsCode(name))
	}
	return nil
}

func runAsCode(name string) error {
	return fmt.Errorf("{{%s}} would be run as code; give it an enum or a strict pattern, "+
		"pass it to a script of your own as an argument or in env, or for a query declare a `sql` tool", name)
}

// words returns the command as the config spells it, with nothing in place of each value.
func (c *command) words() []string {
	words := make([]string, len(c.argv))
	for i, arg := range c.argv {
		words[i], _ = arguments{}.fill(arg, nil)
	}
	return words
}

// freeText returns the first parameter in t for which a call may give any text.
func (c *command) freeText(t template.Template) (name string, found bool) {
	for _, name := range t.Values() {
		param := c.params.Properties[name]
		isScalar := slices.Contains([]string{"integer", "number", "boolean"}, typeOf(param))
		if param.Enum == nil && param.Pattern == "" && !isScalar {
			return name, true
		}
	}
	return "", false
}

func refuseBatchFile(program string) error {
	name := strings.ToLower(strings.TrimRight(program, ". ")) // Windows ignores these at a name's end
	if strings.HasSuffix(name, ".bat") || strings.HasSuffix(name, ".cmd") {
		return fmt.Errorf("%s is a batch file, whose arguments pass through a shell; "+
			"name the program that it starts", program)
	}
	return nil
}

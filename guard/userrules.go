package guard

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// A userRule is one of the rules in a guard.yaml.
type userRule struct {
	ID      string `yaml:"id"`
	Command string `yaml:"command"`
	Path    string `yaml:"path"`
	Reason  string `yaml:"reason"`
	Instead string `yaml:"instead"`
}

func (r userRule) rule() rule {
	return rule{
		id:      r.ID,
		verdict: denies,
		reason:  cmp.Or(r.Reason, "The user has ruled this out."),
		instead: cmp.Or(r.Instead, askUser),
	}
}

// validate returns what is wrong with the rule, if anything.
func (r userRule) validate() error {
	switch {
	case r.ID == "":
		return errors.New("a rule needs an id")
	case (strings.TrimSpace(r.Command) == "") == (r.Path == ""):
		return fmt.Errorf("rule %s needs either a command or a path", r.ID)
	case r.Path != "":
		return validatePattern(r.Path)
	}
	return nil
}

// checkUserCommands applies the user's rules on commands.
func (j *judge) checkUserCommands() {
	for _, r := range j.config.Rules {
		words := strings.Fields(r.Command)
		if len(words) == 0 || !match(shell.ProgramName(words[0]), j.Name) {
			continue
		}
		wanted := shell.ParseOptions(words[1:], "")
		if hasFlags(j.Args, wanted.Flags) && hasOperands(j.Args, wanted.Operands) {
			j.report(r.rule())
		}
	}
}

// hasFlags reports whether args hold all of a rule's flags, anywhere.
func hasFlags(args []string, wanted []shell.Flag) bool {
	o := shell.ParseOptions(args, "")
	for _, flag := range wanted {
		if !o.Has(flag.Name) {
			return false
		}
		values := slices.Concat(o.Values(flag.Name), o.Operands) // after a space, a value looks like an operand
		if flag.Value != "" && !slices.ContainsFunc(values, func(v string) bool { return match(flag.Value, v) }) {
			return false
		}
	}
	return true
}

// hasOperands reports whether args hold a rule's other words, in order. Only
// flags and their values may precede the first, so that "npm publish" does not
// match "npm run publish".
func hasOperands(args, wanted []string) bool {
	found := 0
	for i, arg := range args {
		isFlagOrValue := strings.HasPrefix(arg, "-") || i > 0 && strings.HasPrefix(args[i-1], "-")
		switch {
		case found == len(wanted):
			return true
		case match(wanted[found], shell.Plain(arg)):
			found++
		case found == 0 && !isFlagOrValue:
			return false
		}
	}
	return found == len(wanted)
}

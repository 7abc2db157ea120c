package interpreter

import (
	"slices"
	"strings"
)

// A commandLine is a program's arguments, sorted into flags and operands.
type commandLine struct {
	flags    []flag
	operands []string
}

type flag struct{ name, value string }

// parse reads flags up to the first operand. Valued lists the flags that take a value.
func parse(args []string, valued string) commandLine {
	var line commandLine
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		word := args[0]
		args = args[1:]
		if word == "--" {
			break
		}

		flags, needsValue := splitFlags(word, valued)
		if needsValue && len(args) > 0 {
			flags[len(flags)-1].value = args[0]
			args = args[1:]
		}
		line.flags = append(line.flags, flags...)
	}

	if len(args) > 0 {
		line.operands = args
	}
	return line
}

// parseMixed is parse for a program whose flags may also follow its operands.
func parseMixed(args []string, valued string) commandLine {
	var line commandLine
	for len(args) > 0 {
		part := parse(args, valued)
		line.flags = append(line.flags, part.flags...)
		if part.operands == nil {
			break
		}
		line.operands = append(line.operands, part.operands[0])
		args = part.operands[1:]
	}
	return line
}

// splitFlags reads a word such as --file=a or -ne. NeedsValue says that the next
// word is the value of the last flag.
func splitFlags(word, valued string) (flags []flag, needsValue bool) {
	if !isShortFlag(word) {
		name, value, joined := strings.Cut(word, "=")
		return []flag{{name, value}}, !joined && in(name, valued)
	}

	for i := 1; i < len(word); i++ {
		name, rest := "-"+word[i:i+1], word[i+1:]
		if in(name, valued) {
			return append(flags, flag{name, rest}), rest == ""
		}
		flags = append(flags, flag{name: name})
	}
	return flags, false
}

func (l commandLine) has(names string) bool {
	return slices.ContainsFunc(l.flags, func(f flag) bool { return in(f.name, names) })
}

func (l commandLine) values(names string) (values []string) {
	for _, f := range l.flags {
		if in(f.name, names) {
			values = append(values, f.value)
		}
	}
	return values
}

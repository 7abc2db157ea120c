package shell

import (
	"slices"
	"strings"
)

// A Flag is one option, as -f or --force, with its value if it has one.
type Flag struct{ Name, Value string }

// Options are a program's arguments, sorted into flags and operands.
type Options struct {
	Flags    []Flag
	Operands []string
}

// ParseOptions reads flags wherever they stand before a "--", and splits
// clusters such as -rf. Valued lists the flags that take a value.
func ParseOptions(args []string, valued string) Options {
	return parseOptions(args, valued, false)
}

// LeadingOptions is like [ParseOptions], but the first operand ends the flags.
func LeadingOptions(args []string, valued string) Options {
	return parseOptions(args, valued, true)
}

func parseOptions(args []string, valued string, leading bool) Options {
	var o Options
	for i := 0; i < len(args); i++ {
		arg := args[i]
		next := func() string {
			if i+1 == len(args) {
				return ""
			}
			i++
			return args[i]
		}
		switch {
		case arg == "--":
			o.Operands = append(o.Operands, args[i+1:]...)
			return o
		case len(arg) < 2 || arg[0] != '-':
			if leading {
				o.Operands = args[i:]
				return o
			}
			o.Operands = append(o.Operands, arg)
		case arg[1] == '-' || In(arg, valued):
			name, value, joined := strings.Cut(arg, "=")
			if !joined && In(name, valued) {
				value = next()
			}
			o.Flags = append(o.Flags, Flag{name, value})
		default:
			const longestCluster = 32
			for j := 1; j < min(len(arg), longestCluster) && arg[j] != '='; j++ {
				flag := Flag{Name: "-" + arg[j:j+1]}
				if In(flag.Name, valued) {
					if flag.Value = arg[j+1:]; flag.Value == "" {
						flag.Value = next()
					}
					j = len(arg)
				}
				o.Flags = append(o.Flags, flag)
			}
		}
	}
	return o
}

// Has reports whether any of the listed flags is given.
func (o Options) Has(names string) bool {
	return slices.ContainsFunc(o.Flags, func(f Flag) bool { return In(f.Name, names) })
}

// Means is like [Options.Has] for programs that accept --forc for --force.
func (o Options) Means(names string) bool {
	for name := range strings.FieldsSeq(names) {
		for _, f := range o.Flags {
			if f.Name == name || len(f.Name) > 2 && strings.HasPrefix(name, f.Name) {
				return true
			}
		}
	}
	return false
}

// Values returns the values given to the listed flags.
func (o Options) Values(names string) []string {
	var values []string
	for _, f := range o.Flags {
		if In(f.Name, names) {
			values = append(values, f.Value)
		}
	}
	return values
}

// Operand returns the i'th operand, or "" if there is none.
func (o Options) Operand(i int) string {
	if i < len(o.Operands) {
		return o.Operands[i]
	}
	return ""
}

// From returns the operands from the i'th on.
func (o Options) From(i int) []string { return o.Operands[min(i, len(o.Operands)):] }

// Flags with a value that may precede the subcommand of these programs.
const (
	GitFlags     = "-C -c --git-dir --work-tree --namespace --config-env"
	DockerFlags  = "-H --host -c --context --config -l --log-level " + composeFlags
	composeFlags = "-f --file -p --project-name --profile --env-file --project-directory --ansi --progress"
	KubectlFlags = "-n --namespace --context --kubeconfig --cluster --user -s --server --as --token --request-timeout -v"
)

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

func parseOptions(args queue, valued string, leading bool) Options {
	var o Options
	for len(args) > 0 {
		if leading && !isFlag(args[0]) {
			o.Operands = args
			return o
		}

		arg := args.pop()
		switch {
		case arg == "--":
			o.Operands = append(o.Operands, args...)
			return o
		case !isFlag(arg):
			o.Operands = append(o.Operands, arg)
		case arg[1] == '-' || In(arg, valued):
			name, value, joined := strings.Cut(arg, "=")
			if !joined && In(name, valued) {
				value = args.pop()
			}
			o.Flags = append(o.Flags, Flag{name, value})
		default:
			o.addCluster(arg, valued, &args)
		}
	}
	return o
}

// addCluster adds each letter of -abc as a flag. A letter that takes a value
// takes the rest of the cluster, or else the next argument.
func (o *Options) addCluster(cluster, valued string, args *queue) {
	const maxCluster = 32
	for i := 1; i < min(len(cluster), maxCluster) && cluster[i] != '='; i++ {
		name := "-" + cluster[i:i+1]
		if !In(name, valued) {
			o.Flags = append(o.Flags, Flag{Name: name})
			continue
		}

		value := cluster[i+1:]
		if value == "" {
			value = args.pop()
		}
		o.Flags = append(o.Flags, Flag{name, value})
		return
	}
}

func isFlag(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// A queue holds the arguments that are not yet read.
type queue []string

// pop removes and returns the first argument, or "" if there is none.
func (q *queue) pop() string {
	if len(*q) == 0 {
		return ""
	}
	first := (*q)[0]
	*q = (*q)[1:]
	return first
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

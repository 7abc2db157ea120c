package shell

import (
	"slices"
	"strings"
)

// xargs follows xargs and parallel, which run a command on the items of their input.
func (w *Walker) xargs(c Command, f frame) string {
	o := LeadingOptions(c.Args, "-a -d -E -I -J -j -L -n -P -s --arg-file --delimiter --max-args --max-procs --jobs")
	w.visitWrapper(c, o.Operands, f)

	template := o.Operands
	items := strings.Fields(f.stdin)
	if i := slices.Index(template, ":::"); i >= 0 {
		template, items = template[:i], slices.Clone(template[i+1:])
	}
	if len(template) == 0 && c.Name == "parallel" {
		return w.commandLines(o.From(1), f)
	}
	if len(template) == 0 {
		return f.stdin
	}
	if len(items) == 0 || o.Has("-a --arg-file") {
		items = []string{Unknown}
	}
	for i, item := range items {
		if item == Unknown {
			items[i] = NonEmpty // it skips empty lines
		}
	}
	if c.Name == "parallel" && len(template) == 1 && strings.Contains(template[0], " ") {
		template = []string{"sh", "-c", template[0]}
	}

	placeholder := "{}"
	if given := o.Values("-I -J --replace"); len(given) > 0 && given[0] != "" {
		placeholder = given[0]
	}
	return w.forEach(template, placeholder, items, f)
}

// commandLines follows a parallel that has no command, and so runs its items, or else its input.
func (w *Walker) commandLines(items []string, f frame) string {
	if len(items) == 0 {
		return w.scriptOrStdin(nil, w.subshell(f))
	}
	for _, item := range items {
		w.script(item, w.subshell(f))
	}
	return Unknown
}

// forEach runs template for each item, which takes the placeholder's place, or
// else once with all the items at its end.
func (w *Walker) forEach(template []string, placeholder string, items []string, f frame) string {
	f = w.subshell(f)
	f.stdin = Unknown
	if !slices.ContainsFunc(template, func(arg string) bool { return strings.Contains(arg, placeholder) }) {
		w.run(slices.Concat(template, items), f)
		return Unknown
	}
	for _, item := range items {
		argv := make([]string, len(template))
		for i, arg := range template {
			if !w.spend(len(arg) + strings.Count(arg, placeholder)*len(item)) {
				return Unknown
			}
			argv[i] = strings.ReplaceAll(arg, placeholder, item)
		}
		w.run(argv, f)
	}
	return Unknown
}

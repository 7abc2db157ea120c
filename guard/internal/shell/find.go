package shell

import (
	"slices"
	"strings"
)

// A finder reads a find expression. It describes what the tests let through
// by names below the starting points: a pattern, [NonEmpty] where another filter
// narrows the search, or everything.
type finder struct {
	*Walker
	frame frame
	roots []string
	args  queue
}

var everything = []string{Tree[1:]}

// find follows -delete as the rm that it amounts to, and -exec as its command.
func (w *Walker) find(c Command, f frame) string {
	w.visit(c, f)

	search := finder{Walker: w, frame: f, args: c.Args}
	for len(search.args) > 0 && In(search.args[0], "-H -L -P -E -x") {
		search.args.pop()
	}
	for len(search.args) > 0 && !strings.HasPrefix(search.args[0], "-") && !In(search.args[0], "( !") {
		search.roots = append(search.roots, search.args.pop())
	}
	if len(search.roots) == 0 {
		search.roots = []string{"."}
	}

	found := search.expression(everything)
	return strings.Join(search.paths(found), "\n")
}

// paths returns each of names below each starting point.
func (search *finder) paths(names []string) (paths []string) {
	for _, root := range search.roots {
		for _, name := range names {
			if !search.spend(len(root) + len(name)) {
				return nil
			}
			paths = append(paths, root+"/"+name)
		}
	}
	return paths
}

// expression reads up to a closing parenthesis, and returns what passes of given.
func (search *finder) expression(given []string) (passed []string) {
	defer search.leave()
	search.enter()

	names := given   // what has passed the tests of this alternative
	negated := false // the next test follows a "!"
	pruned := false  // this alternative only skips folders
	for len(search.args) > 0 && search.spend(len(names)) {
		narrowed := names
		switch search.args.pop() {
		case "!", "-not":
			negated = !negated
			continue
		case ")":
			return append(passed, names...)
		case "(":
			narrowed = search.expression(names)
		case "-o", "-or", ",":
			if !pruned {
				passed = append(passed, names...)
			}
			narrowed = given
			pruned = false
		case "-prune":
			pruned = true
		case "-name", "-iname", "-path", "-ipath", "-wholename":
			pattern := Plain(search.args.pop())
			if strings.Trim(pattern, "*./") != "" {
				narrowed = []string{NonEmpty + "/" + Glob(pattern)}
			}
		case "-mtime", "-atime", "-ctime", "-mmin", "-amin", "-cmin", "-newer", "-anewer", "-cnewer",
			"-newermt", "-newerat", "-newerct":
			negated = false // "not newer" is an age too
			fallthrough
		case "-regex", "-iregex", "-lname", "-inum", "-samefile", "-empty", "-xtype":
			if slices.Equal(names, everything) {
				narrowed = []string{NonEmpty}
			}
		case "-delete":
			search.run(append([]string{"rm", "--"}, search.paths(names)...), search.frame)
		case "-exec", "-execdir", "-ok", "-okdir":
			var template []string
			for len(search.args) > 0 && !In(search.args[0], "; +") {
				template = append(template, search.args.pop())
			}
			if len(template) > 0 {
				search.forEach(template, "{}", search.paths(names), search.frame)
			}
		}
		if !negated {
			names = narrowed
		}
		negated = false
	}
	return append(passed, names...)
}

// fd follows the command after -x. Without a pattern or a filter, fd finds everything.
func (w *Walker) fd(c Command, f frame) string {
	var template []string
	if i := IndexIn(c.Args, "-x -X --exec --exec-batch"); i >= 0 {
		c.Args, template = c.Args[:i], c.Args[i+1:]
	}
	w.visit(c, f)

	o := ParseOptions(c.Args, "-e --extension -t --type -E --exclude -d --max-depth --changed-before --changed-within")
	found := NonEmpty
	if folder := o.Operand(1); folder != "" {
		found = folder + "/" + NonEmpty
	}
	if (o.Operand(0) == "" || o.Operand(0) == ".") && !o.Has("-e --extension --changed-before --changed-within") {
		found = Resolve(f.dir, o.Operand(1)) + Tree
	}
	if len(template) > 0 {
		return w.forEach(template, "{}", []string{found}, f)
	}
	return found
}

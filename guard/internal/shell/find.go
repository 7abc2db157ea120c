package shell

import (
	"slices"
	"strings"
)

// A finder reads a find expression. It describes what the tests let through
// by names below the starting points: a pattern, [Unknown] where another filter
// narrows the search, or everything.
type finder struct {
	*Walker
	frame frame
	roots []string
	args  []string // not yet read
}

var everything = []string{Tree[1:]}

// find follows -delete as the rm that it amounts to, and -exec as its command.
func (w *Walker) find(c Command, f frame) string {
	w.visit(c, f)
	d := finder{Walker: w, frame: f, args: c.Args}
	for len(d.args) > 0 && In(d.args[0], "-H -L -P -E -x") {
		d.next()
	}
	for len(d.args) > 0 && !strings.HasPrefix(d.args[0], "-") && !In(d.args[0], "( !") {
		d.roots = append(d.roots, d.next())
	}
	if len(d.roots) == 0 {
		d.roots = []string{"."}
	}
	return strings.Join(d.paths(d.expression(everything)), "\n")
}

func (d *finder) next() (arg string) {
	if len(d.args) > 0 {
		arg, d.args = d.args[0], d.args[1:]
	}
	return arg
}

func (d *finder) paths(names []string) (paths []string) {
	for _, root := range d.roots {
		for _, name := range names {
			if !d.spend(len(root) + len(name)) {
				return nil
			}
			paths = append(paths, root+"/"+name)
		}
	}
	return paths
}

// expression reads up to a closing parenthesis, and returns what passes of given.
func (d *finder) expression(given []string) (passed []string) {
	defer d.leave()
	d.enter()
	names, negated, pruned := given, false, false
	for len(d.args) > 0 && d.spend(len(names)) {
		narrowed := names
		switch arg := d.next(); arg {
		case "!", "-not":
			negated = !negated
			continue
		case ")":
			return append(passed, names...)
		case "(":
			narrowed = d.expression(names)
		case "-o", "-or", ",":
			if !pruned {
				passed = append(passed, names...)
			}
			narrowed, pruned = given, false
		case "-prune":
			pruned = true
		case "-name", "-iname", "-path", "-ipath", "-wholename":
			if pattern := Plain(d.next()); strings.Trim(pattern, "*./") != "" {
				narrowed = []string{Unknown + "/" + Glob(pattern)}
			}
		case "-mtime", "-atime", "-ctime", "-mmin", "-amin", "-cmin", "-newer", "-anewer", "-cnewer", "-newermt", "-newerat", "-newerct":
			negated = false // "not newer" is an age too
			fallthrough
		case "-regex", "-iregex", "-lname", "-inum", "-samefile", "-empty", "-xtype":
			if slices.Equal(names, everything) {
				narrowed = []string{Unknown}
			}
		case "-delete":
			d.run(append([]string{"rm", "--"}, d.paths(names)...), d.frame)
		case "-exec", "-execdir", "-ok", "-okdir":
			var template []string
			for len(d.args) > 0 && !In(d.args[0], "; +") {
				template = append(template, d.next())
			}
			if len(template) > 0 {
				d.forEach(template, "{}", d.paths(names), d.frame)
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
	if i := slices.IndexFunc(c.Args, func(arg string) bool { return In(arg, "-x -X --exec --exec-batch") }); i >= 0 {
		c.Args, template = c.Args[:i], c.Args[i+1:]
	}
	w.visit(c, f)
	o := ParseOptions(c.Args, "-e --extension -t --type -E --exclude -d --max-depth --changed-before --changed-within")
	found := Unknown
	if (o.Operand(0) == "" || o.Operand(0) == ".") && !o.Has("-e --extension --changed-before --changed-within") {
		found = Resolve(f.dir, o.Operand(1)) + Tree
	}
	if len(template) > 0 {
		return w.forEach(template, "{}", []string{found}, f)
	}
	return found
}

package shell

import (
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/oneliner"
)

// run follows one program and whatever it starts.
func (w *Walker) run(argv []string, f frame) string {
	defer w.leave()
	if !w.enter() || len(argv) == 0 {
		return ""
	}
	if w.isDownload(argv[0], f) {
		w.visit(Command{Name: Download}, f)
		return Unknown
	}

	c := Command{Name: ProgramName(argv[0]), Program: argv[0], Args: argv[1:]}
	if out, ok := w.wrapped(c, f); ok {
		return out
	}
	if language := oneliner.LanguageOf(c.Name); language != oneliner.None {
		w.interpreter(c, language, f)
		if language != oneliner.Awk { // which is a filter like any other
			return Unknown
		}
		return w.output(c, f)
	}

	w.visit(c, f)
	w.builtin(c, f)
	return w.output(c, f)
}

// isDownload reports whether a program is downloaded text, or a file that holds some.
func (w *Walker) isDownload(program string, f frame) bool {
	if strings.Contains(program, "/") {
		return w.contents(program, f) == Download
	}
	return strings.HasPrefix(program, Download)
}

// builtin applies a command's effect on the shell itself.
func (w *Walker) builtin(c Command, f frame) {
	switch c.Name {
	case "cd", "pushd":
		target := ParseOptions(c.Args, "").Operand(0)
		switch target {
		case "":
			target = w.Home
		case "-":
			target = strings.Join(w.lookup("OLDPWD", f), "")
		}
		f.vars["OLDPWD"] = []string{f.dir}
		f.dir = Resolve(f.dir, target)
	case "popd":
		f.dir = strings.Join(w.lookup("OLDPWD", f), "")
	case "set":
		if len(c.Args) > 0 && c.Args[0] == "--" {
			f.vars["@"] = c.Args[1:]
		}
	case "shift":
		if args := f.vars["@"]; len(args) > 0 {
			f.vars["@"] = args[1:]
		}
	case "read", "unset", "mapfile", "readarray":
		names := ParseOptions(c.Args, "-p -d -n").Operands
		for _, name := range names {
			f.vars[name] = []string{Unknown}
		}
		line := strings.TrimSpace(f.stdin)
		if c.Name == "read" && len(names) == 1 && !strings.Contains(line, "\n") {
			f.vars[names[0]] = []string{line}
		}
	}
}

// interpreter follows inline code, which may be an argument or arrive on standard input.
func (w *Walker) interpreter(c Command, language oneliner.Language, f frame) {
	codeFlags, valued := language.Flags()
	args := c.Args
	if len(args) > 0 && (c.Name == "deno" && args[0] == "eval" || language == oneliner.Node && args[0] == "-pe") {
		args = append([]string{"-e"}, args[1:]...)
	}

	o := LeadingOptions(args, codeFlags+" "+valued)
	code := Plain(strings.Join(o.Values(codeFlags), "\n"))
	switch {
	case language == oneliner.Awk:
		if code == "" && !o.Has("-f") {
			code = Plain(o.Operand(0))
		}
	case code != "": // the code is no file name, whatever it ends with
		c.Args = slices.DeleteFunc(slices.Clone(c.Args), func(arg string) bool { return Plain(arg) == code })
	case o.Has("-m"):
	case len(o.Operands) > 0:
		code = w.contents(o.Operands[0], f)
	default:
		code = f.stdin
	}

	if language == oneliner.Node && (o.Has("-p --print") || slices.Contains(c.Args, "-pe")) {
		code = "console.log(" + code + ")"
	}
	w.visit(c, f)
	w.inlineCode(code, language, f)
}

// inlineCode follows the shell commands that do what code does.
func (w *Walker) inlineCode(code string, language oneliner.Language, f frame) {
	if strings.HasPrefix(code, Download) {
		w.visit(Command{Name: Download}, f)
	}
	if !w.spend(len(code)) {
		return
	}

	env := oneliner.Env{Home: w.Home, Unknown: Unknown, Secret: SecretValue}
	env.IsSecret = func(name string) bool { return HoldsSecret(w.lookup(name, f)...) }
	actions, ok := oneliner.Actions(code, language, env)
	if !ok {
		w.fail(errTooDeep)
	}
	f = w.subshell(f)
	for _, action := range actions {
		f.stdin = action.Stdin
		w.run(action.Argv, f)
	}
}

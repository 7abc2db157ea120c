package shell

import (
	"path"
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
	if strings.HasPrefix(argv[0], Download) && !strings.Contains(argv[0], "/") ||
		strings.Contains(argv[0], "/") && w.contents(argv[0], f) == Download {
		w.visit(Command{Name: Download}, f)
		return Unknown
	}
	c := Command{Name: ProgramName(argv[0]), Args: argv[1:]}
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
			delete(f.vars, name)
		}
		if line := strings.TrimSpace(f.stdin); c.Name == "read" && len(names) == 1 && !strings.Contains(line, "\n") {
			f.vars[names[0]] = []string{line}
		}
	}
}

// output returns what a program would print, as far as that is plain to see.
func (w *Walker) output(c Command, f frame) string {
	switch c.Name {
	case "cd", "pushd", "popd", "set", "true", ":", "test", "[", "mkdir", "sleep":
		return ""
	case "echo":
		args, interpret := c.Args, false
		for len(args) > 0 && In(args[0], "-n -e -ne -en") {
			args, interpret = args[1:], interpret || args[0] != "-n"
		}
		if interpret {
			return cEscapes(strings.Join(args, " ")) + "\n"
		}
		return strings.Join(args, " ") + "\n"
	case "printf":
		return w.printf(LeadingOptions(c.Args, "-v").Operands)
	case "pwd":
		return f.dir
	case "git":
		if slices.Contains(c.Args, "--show-toplevel") {
			return f.dir
		}
	case "mktemp":
		return "/tmp/" + Unknown
	case "which":
		return Unknown + "/bin/" + ParseOptions(c.Args, "").Operand(0)
	case "realpath", "readlink":
		return Resolve(f.dir, ParseOptions(c.Args, "").Operand(0))
	case "ls":
		o := ParseOptions(c.Args, "")
		if len(o.Operands) == 0 {
			return Glob("*")
		}
		if !slices.ContainsFunc(o.Operands, func(name string) bool { return !IsGlob(name) }) {
			return strings.Join(o.Operands, "\n")
		}
	case "cat":
		files := ParseOptions(c.Args, "").Operands
		if len(files) == 0 {
			return f.stdin
		}
		return w.contents(files[0], f)
	case "tee":
		for _, file := range ParseOptions(c.Args, "").Operands {
			w.save(file, f.stdin, f)
		}
		return f.stdin
	case "curl", "wget", "fetch", "http", "https", "xh":
		return w.download(c, f)
	}
	if strings.HasPrefix(f.stdin, Download) {
		return Download // filtered or unpacked, it is still theirs
	}
	return Unknown + "\n"
}

func (w *Walker) printf(args []string) string {
	if len(args) == 0 {
		return ""
	}
	format, args := cEscapes(args[0]), args[1:]
	var out strings.Builder
	for w.spend(len(format)) {
		left := len(args)
		for rest := format; rest != ""; {
			before, verb, _ := strings.Cut(rest, "%")
			out.WriteString(before)
			if verb = strings.TrimLeft(verb, "-+ #.0123456789"); verb == "" {
				break
			}
			if rest = verb[1:]; verb[0] == '%' {
				out.WriteByte('%')
			} else if len(args) > 0 {
				out.WriteString(args[0])
				args = args[1:]
			}
		}
		if len(args) == 0 || len(args) == left {
			break
		}
	}
	return out.String()
}

// download notes the files that curl or wget would save.
func (w *Walker) download(c Command, f frame) string {
	saveAs := "-o --output"
	if c.Name == "wget" {
		saveAs = "-O --output-document"
	}
	o := ParseOptions(c.Args, saveAs+" -X -H -d")
	files := o.Values(saveAs)
	if len(files) == 0 && (c.Name == "wget" || o.Has("-O --remote-name")) {
		for _, url := range o.Operands {
			files = append(files, path.Base(url))
		}
	}
	for _, file := range files {
		w.save(file, Download, f)
	}
	return Download
}

// interpreter follows inline code, which may be an argument or arrive on standard input.
func (w *Walker) interpreter(c Command, language oneliner.Language, f frame) {
	codeFlags, valued := language.Flags()
	args := c.Args
	if c.Name == "deno" && len(args) > 0 && args[0] == "eval" || language == oneliner.Node && len(args) > 0 && args[0] == "-pe" {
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
	w.visit(c, f)
	if strings.HasPrefix(code, Download) {
		w.visit(Command{Name: Download}, f)
	}
	if !w.spend(len(code)) {
		return
	}
	actions, ok := oneliner.Actions(code, language, oneliner.Env{Home: w.Home, Unknown: Unknown})
	if !ok {
		w.fail(errTooDeep)
	}
	f = w.subshell(f)
	for _, action := range actions {
		f.stdin = action.Stdin
		w.run(action.Argv, f)
	}
}

package oneliner

import (
	"slices"
	"strings"
)

// do notes an action whose input is unknown.
func (r *reader) do(argv ...string) {
	r.actions = append(r.actions, Action{Argv: argv, Stdin: r.Unknown})
}

// A call is owner.function(args).
type call struct {
	owner    value
	function string // without Node's "Sync"
	sync     bool
	args     []value

	// A method of a path acts on that path, as a function does on its first argument.
	onPath  bool
	subject string // that path or argument
	second  string // the argument after the subject
}

// call notes what owner.function(args) does, and returns its value.
func (r *reader) call(owner value, function string, args []value) value {
	c := call{owner: owner, args: args, subject: r.arg(args, 0), second: r.arg(args, 1)}
	c.function, c.sync = strings.CutSuffix(function, "Sync")
	if owner.text != "" && owner.text != r.Unknown {
		c.onPath = true
		c.subject = owner.text
		c.second = r.arg(args, 0)
	}

	r.noteEffect(c)
	return r.result(c)
}

func (r *reader) arg(args []value, i int) string {
	if i < len(args) {
		return args[i].text
	}
	return r.Unknown
}

// result returns the value of a call that builds a path or other text.
func (r *reader) result(c call) value {
	switch c.function {
	case "require", "__import__":
		return value{text: r.Unknown, name: strings.TrimPrefix(r.arg(c.args, 0), "node:")}
	case "home", "homedir":
		return value{text: r.Home}
	case "getenv", "get", "fetch":
		owner := value{isEnv: c.owner.isEnv || c.function == "getenv"}
		return value{text: r.memberOf(owner, r.arg(c.args, 0)).text}
	case "cwd", "getcwd", "pwd":
		return value{text: "."}
	case "expanduser", "expand_path", "glob":
		if rest, ok := strings.CutPrefix(c.subject, "~"); ok {
			return value{text: r.Home + rest}
		}
		if c.function != "glob" {
			return value{text: c.subject}
		}
	case "str", "abspath", "realpath", "absolute":
		return value{text: c.subject}
	case "Path", "Pathname", "join", "joinpath", "resolve":
		var parts []string
		if c.onPath {
			parts = []string{c.owner.text}
		}
		for _, a := range c.args {
			parts = append(parts, a.text)
		}
		return value{text: strings.Join(parts, "/")}
	case "sprintf":
		text := r.arg(c.args, 0)
		for i := 1; i < len(c.args) && r.spend(len(text)); i++ {
			text = strings.Replace(text, "%s", r.arg(c.args, i), 1)
		}
		return value{text: text}
	case "split":
		return value{text: r.Unknown, items: strings.Fields(c.subject)}
	}
	return value{text: r.Unknown}
}

// noteEffect notes the action of a call that touches a file, starts a program or prints.
func (r *reader) noteEffect(c call) {
	switch c.function {
	case "print", "pprint", "puts", "log", "echo", "var_dump", "print_r":
		r.print(c.args)
	case "chdir":
		r.do("cd", c.subject)
	case "open", "fopen":
		r.open(c.subject, c.second, c.args)
	case "read", "readFile", "readTextFile", "read_text", "read_bytes", "readlines", "binread", "foreach", "read_file",
		"slurp", "createReadStream", "dotenv_values", "file_get_contents", "readfile", "parse_ini_file":
		r.do("cat", "--", c.subject)
	case "write", "writeFile", "writeTextFile", "write_text", "write_bytes", "createWriteStream", "file_put_contents":
		if c.function != "write" || oneOf(c.owner.name, "File", "IO", "Bun") {
			r.actions = append(r.actions, Action{Argv: []string{"tee", "--", c.subject}, Stdin: c.second})
		}
	case "appendFile":
		r.do("tee", "-a", "--", c.subject)
	case "copy", "copy2", "copyfile", "copyFile", "cp", "copytree", "cp_r":
		r.do("cp", "--", c.subject, c.second)
	case "move", "rename", "mv":
		r.do("mv", "--", c.subject, c.second)
	case "rmtree", "rm_rf", "rm_r", "remove_tree", "remove_dir", "remove_entry", "rimraf":
		r.do("rm", "-r", "--", c.subject)
	case "rm", "rmdir", "rm_f", "unlink", "remove", "delete":
		if slices.ContainsFunc(c.args, func(a value) bool { return strings.Contains(a.name, "recursive=true") }) {
			r.do("rm", "-r", "--", c.subject)
		} else if c.function != "remove" && c.function != "delete" || oneOf(c.owner.name, "os", "File", "fs", "Deno") {
			r.do("rm", "--", c.subject)
		}
	case "execute", "executescript":
		r.do("sqlite3", r.arg(c.args, 0))
	case "system", "popen", "Popen", "check_call", "check_output", "getoutput", "getstatusoutput", "execFile", "spawn",
		"capture2", "capture3", "popen3", "shell_exec", "passthru":
		r.start(c.args)
	case "run", "call", "exec":
		if c.function == "exec" && r.language == Python {
			break
		}
		throughShell := slices.ContainsFunc(c.args, func(a value) bool { return a.name == "shell=True" })
		startsPrograms := c.owner.text == "" || oneOf(c.owner.name, "subprocess", "sp", "child_process", "cp", "Kernel")
		if c.sync || throughShell || startsPrograms {
			r.start(c.args)
		}
	}
}

// print notes the printing of the environment, or of a secret from it.
func (r *reader) print(args []value) {
	for _, a := range args {
		switch {
		case a.isEnv:
			r.do("printenv")
		case strings.Contains(a.text, r.Secret):
			r.do("echo", r.Secret)
		}
	}
}

// open notes a file that is opened for reading or for writing.
func (r *reader) open(file, mode string, args []value) {
	if r.language == Perl { // open(F, "<", $file) or open(F, "<$file")
		if len(args) < 2 {
			return
		}
		file = strings.TrimLeft(args[len(args)-1].text, "<>+ ")
		mode = args[1].text
		mode = mode[:len(mode)-len(strings.TrimLeft(mode, "<>+"))]
	}
	if len(mode) <= 3 && strings.ContainsAny(mode, "wax+>") {
		r.do("tee", "--", file)
	} else {
		r.do("cat", "--", file)
	}
}

// start notes a program given as a list, as a name and its arguments, or as a command line.
func (r *reader) start(args []value) {
	var argv []string
	for _, a := range args {
		switch {
		case len(a.items) > 0:
			argv = append(argv, a.items...)
		case len(argv) == 0 || r.language >= Ruby && !strings.Contains(a.name, "="):
			argv = append(argv, a.text)
		}
	}
	if len(argv) == 1 {
		argv = []string{"sh", "-c", argv[0]}
	}
	if len(argv) > 0 {
		r.do(argv...)
	}
}

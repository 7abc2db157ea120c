package oneliner

import (
	"slices"
	"strings"
)

func (r *reader) do(argv ...string) {
	r.actions = append(r.actions, Action{Argv: argv, Stdin: r.Unknown})
}

// call notes what owner.function(args) does, and returns its value.
func (r *reader) call(owner value, function string, args []value) value {
	arg := func(i int) string {
		if i < len(args) {
			return args[i].text
		}
		return r.Unknown
	}
	// A method of a path acts on that path, as a function does on its first argument.
	onPath := owner.text != "" && owner.text != r.Unknown
	subject, second := arg(0), arg(1)
	if onPath {
		subject, second = owner.text, arg(0)
	}
	function, sync := strings.CutSuffix(function, "Sync")
	switch function {
	case "require", "__import__":
		return value{text: r.Unknown, name: strings.TrimPrefix(arg(0), "node:")}
	case "home", "homedir":
		return value{text: r.Home}
	case "getenv", "get", "fetch":
		return value{text: r.member(arg(0)).text}
	case "cwd", "getcwd", "pwd":
		return value{text: "."}
	case "expanduser", "expand_path", "glob":
		if rest, ok := strings.CutPrefix(subject, "~"); ok {
			return value{text: r.Home + rest}
		}
		if function != "glob" {
			return value{text: subject}
		}
	case "str", "abspath", "realpath", "absolute":
		return value{text: subject}
	case "Path", "Pathname", "join", "joinpath", "resolve":
		var parts []string
		if onPath {
			parts = []string{owner.text}
		}
		for _, a := range args {
			parts = append(parts, a.text)
		}
		return value{text: strings.Join(parts, "/")}
	case "sprintf":
		text := arg(0)
		for i := 1; i < len(args) && r.within(len(text)); i++ {
			text = strings.Replace(text, "%s", arg(i), 1)
		}
		return value{text: text}
	case "split":
		return value{text: r.Unknown, items: strings.Fields(subject)}
	case "chdir":
		r.do("cd", subject)
	case "open", "fopen":
		r.open(subject, second, args)
	case "read", "readFile", "readTextFile", "read_text", "read_bytes", "readlines", "binread", "foreach", "read_file",
		"slurp", "createReadStream", "dotenv_values", "file_get_contents", "readfile", "parse_ini_file":
		r.do("cat", "--", subject)
	case "write", "writeFile", "writeTextFile", "write_text", "write_bytes", "createWriteStream", "file_put_contents":
		if function != "write" || oneOf(owner.name, "File", "IO", "Bun") {
			r.actions = append(r.actions, Action{Argv: []string{"tee", "--", subject}, Stdin: second})
		}
	case "appendFile":
		r.do("tee", "-a", "--", subject)
	case "copy", "copy2", "copyfile", "copyFile", "cp", "copytree", "cp_r":
		r.do("cp", "--", subject, second)
	case "move", "rename", "mv":
		r.do("mv", "--", subject, second)
	case "rmtree", "rm_rf", "rm_r", "remove_tree", "remove_dir", "remove_entry", "rimraf":
		r.do("rm", "-r", "--", subject)
	case "rm", "rmdir", "rm_f", "unlink", "remove", "delete":
		if slices.ContainsFunc(args, func(a value) bool { return strings.Contains(a.name, "recursive=true") }) {
			r.do("rm", "-r", "--", subject)
		} else if function != "remove" && function != "delete" || oneOf(owner.name, "os", "File", "fs", "Deno") {
			r.do("rm", "--", subject)
		}
	case "execute", "executescript":
		r.do("sqlite3", arg(0))
	case "system", "popen", "Popen", "check_call", "check_output", "getoutput", "getstatusoutput", "execFile", "spawn",
		"capture2", "capture3", "popen3", "shell_exec", "passthru":
		r.start(args)
	case "run", "call", "exec":
		if function == "exec" && r.language == Python {
			break
		}
		throughShell := slices.ContainsFunc(args, func(a value) bool { return a.name == "shell=True" })
		if sync || throughShell || owner.text == "" || oneOf(owner.name, "subprocess", "sp", "child_process", "cp", "Kernel") {
			r.start(args)
		}
	}
	return value{text: r.Unknown}
}

func (r *reader) open(file, mode string, args []value) {
	if r.language == Perl { // open(F, "<", $file) or open(F, "<$file")
		if len(args) < 2 {
			return
		}
		mode, file = args[1].text, strings.TrimLeft(args[len(args)-1].text, "<>+ ")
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

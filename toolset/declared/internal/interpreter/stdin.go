package interpreter

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// stdinNames are the file names that mean standard input.
const stdinNames = "- /dev/stdin /dev/fd/0 /proc/self/fd/0"

// RunsStdin reports whether a command would run its standard input as code. A
// script that it names is taken to read its input as data.
func RunsStdin(words []string) bool {
	for i, word := range words {
		if !mayBeProgram(words, i) {
			return false
		}

		args := words[i+1:]
		runs, known := programRunsStdin(programName(word), args)
		if runs {
			return true
		}
		// In `docker exec -i mysql mysql` a container has a program's name, so look
		// further, unless the remaining words are a script's own.
		if known && startsWithScript(args) {
			return false
		}
	}
	return false
}

// programRunsStdin is RunsStdin for one program, if it is a known one.
func programRunsStdin(name string, args []string) (runs, known bool) {
	if in(name, "python py pypy") && opensPythonConsole(args) {
		return true, true
	}
	if program, ok := codeReaders[name]; ok {
		return program.runsStdin(args), true
	}

	switch name {
	case "xargs", "parallel", "at", "batch", "crontab", "ed", "ex", "vi", "vim", "nvim", "gdb", "lldb", "irb",
		"ipython", "ftp", "sftp", "sqlplus", "dc":
		return true, true
	case "sh", "bash", "zsh", "dash", "ash", "ksh", "fish", "csh", "tcsh":
		return shellRunsStdin(args), true
	case "su":
		code := parse(args, "-c -s -g --command --shell").values("-c --command")
		return code == nil || scriptRunsStdin(code[0]), true
	case "sudo", "doas":
		line := parse(args, "-u -g -h -p -C -D --user --group")
		return line.operands == nil && line.has("-s -i --shell --login"), false
	case "ssh":
		return sshRunsStdin(args), true
	case "awk", "gawk", "mawk", "sed", "gsed", "make":
		return namesStdin(parse(args, "-f --file").values("-f --file")), true
	case "sqlite", "duckdb":
		return sqliteRunsStdin(args), true
	case "powershell", "pwsh":
		return powerShellRunsStdin(args), true
	case "cmd":
		return !containsFold(args, "/c"), true
	case "uv":
		return slices.Contains(args, "run") && in(args[len(args)-1], stdinNames), false
	case "wsl":
		return parse(args, "-d -u --distribution --user --cd").operands == nil, false
	}
	return false, false
}

// opensPythonConsole knows the modules, and Django's commands, that run what they read.
func opensPythonConsole(args []string) bool {
	line := parse(args, "-c -m -W -X")
	if modules := line.values("-m"); modules != nil {
		return in(modules[0], "code asyncio pdb IPython") || modules[0] == "sqlite3" && len(line.operands) < 2
	}
	isDjango := len(line.operands) == 2 && programName(line.operands[0]) == "manage.py"
	return isDjango && in(line.operands[1], "shell shell_plus dbshell")
}

// A codeReader is a program that runs its standard input unless it is given
// other code. Each list of flags is separated by spaces.
type codeReader struct {
	code        string // the flags whose value is code
	file        string // those whose value is a file of code
	valued      string // the other flags that take a value
	interactive string // those that make it run its input after all
	isClient    bool   // its operands name a database, where others' name a script
}

var (
	python = codeReader{code: "-c -m", valued: "-W -X", interactive: "-i"}
	node   = codeReader{
		code: "-e -p --eval --print", valued: "-r --require --import --input-type --env-file",
		interactive: "-i --interactive",
	}
	mysql = codeReader{code: "-e --execute", valued: "-u -p -h -P -D -S", isClient: true}
	mongo = codeReader{code: "--eval", file: "-f --file", interactive: "--shell", isClient: true}

	codeReaders = map[string]codeReader{
		"python": python, "py": python, "pypy": python,
		"node": node, "nodejs": node, "bun": node, "deno": node, "tsx": node,
		"mysql": mysql, "mariadb": mysql,
		"mongo": mongo, "mongosh": mongo,

		"perl":      {code: "-e -E", valued: "-I -M -m -F"},
		"ruby":      {code: "-e", valued: "-I -r -C -E"},
		"php":       {code: "-r -R", file: "-f -F", valued: "-d -c", interactive: "-a"},
		"lua":       {code: "-e", valued: "-l", interactive: "-i"},
		"r":         {code: "-e", file: "-f --file"},
		"rscript":   {code: "-e"},
		"julia":     {code: "-e -E", interactive: "-i"},
		"osascript": {code: "-e", valued: "-l -s", interactive: "-i"},
		"gnuplot":   {code: "-e", file: "-c"},
		"expect":    {code: "-c", file: "-f", interactive: "-i"},
		"tclsh":     {},
		"redis-cli": {valued: "-h -p -a -n -u -s --user --pass"},

		"psql":              {code: "-c --command", file: "-f --file", valued: "-d -h -p -U -v -F -P", isClient: true},
		"sqlcmd":            {code: "-Q", file: "-i", valued: "-S -U -P -d", isClient: true},
		"clickhouse-client": {code: "-q --query", isClient: true},
	}
)

func (p codeReader) runsStdin(args []string) bool {
	valued := p.code + " " + p.file + " " + p.valued
	line := parse(args, valued)
	if p.isClient {
		line = parseMixed(args, valued)
	}

	switch {
	case line.has(p.interactive) || namesStdin(line.values(p.file)):
		return true
	case line.has(p.code) || line.has(p.file):
		return false
	case p.isClient:
		return true
	}

	scripts := line.operands
	if len(scripts) > 0 && in(scripts[0], "run repl") { // as in `deno run -`
		scripts = parse(scripts[1:], "").operands
	}
	return len(scripts) == 0 || in(scripts[0], stdinNames)
}

func namesStdin(files []string) bool {
	return slices.ContainsFunc(files, func(file string) bool { return in(file, stdinNames) })
}

func shellRunsStdin(args []string) bool {
	line := parse(args, "-o -O --rcfile --init-file")
	switch {
	case line.operands == nil || line.has("-s"):
		return true
	case line.has("-c"):
		return scriptRunsStdin(line.operands[0])
	}
	return in(line.operands[0], stdinNames)
}

func sshRunsStdin(args []string) bool {
	const valued = "-b -B -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"
	operands := parse(args, valued).operands
	if len(operands) == 0 {
		return true
	}

	remote := parse(operands[1:], valued).operands // flags may also follow the host
	return remote == nil || scriptRunsStdin(strings.Join(remote, " "))
}

func sqliteRunsStdin(args []string) bool {
	operands := 0
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case strings.HasPrefix(arg, ".read") && namesStdin(strings.Fields(arg)):
			return true
		case in(arg, "-c -s"): // DuckDB's flags for a statement
			return false
		case in(arg, "-cmd -init -separator -newline -nullvalue -vfs"):
			i++
		case !strings.HasPrefix(arg, "-"):
			operands++
		}
	}
	return operands < 2 // the database, and no statement
}

func powerShellRunsStdin(args []string) bool {
	evaluates := slices.ContainsFunc(args, func(arg string) bool {
		words := strings.FieldsFunc(arg, func(r rune) bool { return strings.ContainsRune(" |;()", r) })
		return containsFold(words, "iex") || containsFold(words, "Invoke-Expression")
	})
	hasCode := slices.ContainsFunc(args, func(arg string) bool {
		arg = strings.ToLower(arg)
		return in(arg, "-file -f -command -c -encodedcommand") || strings.HasSuffix(arg, ".ps1")
	})
	return evaluates || !hasCode || slices.Contains(args, "-")
}

// scriptRunsStdin reports whether any command in a line of shell would run its input.
func scriptRunsStdin(script string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return false // no shell would get far with it
	}

	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}

		words := make([]string, len(call.Args))
		for i, word := range call.Args {
			words[i] = strings.Trim(script[word.Pos().Offset():word.End().Offset()], `"'`)
		}
		sourcesStdin := in(words[0], "source .") && namesStdin(words[1:])
		if words[0] == "eval" || sourcesStdin || RunsStdin(words) {
			return true
		}
	}
	return false
}

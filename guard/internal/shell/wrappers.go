package shell

import (
	"slices"
	"strings"
)

// prefix describes a program that runs the command after its own arguments:
// which of its flags take a value, and how many operands are its own.
func prefix(name string) (valued string, own int, ok bool) {
	switch name {
	case "nohup", "setsid", "builtin", "busybox", "unbuffer", "chronic", "noglob", "nocorrect", "winpty", "command",
		"shx", "pkexec", "fakeroot", "proxychains", "proxychains4", "xvfb-run":
	case "sudo", "doas":
		valued = "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir"
	case "env", "cross-env":
		valued = "-u -C -S --unset --chdir --split-string"
	case "exec":
		valued = "-a"
	case "time":
		valued = "-f -o --format --output"
	case "nice", "ionice":
		valued = "-n -c --adjustment --class --classdata"
	case "stdbuf":
		valued = "-i -o -e"
	case "caffeinate":
		valued = "-t -w"
	case "strace", "ltrace":
		valued = "-e -o -p -s"
	case "npx", "bunx", "pnpx", "uvx":
		valued = "-p --package --from --with --python"
	case "dotenv", "dotenv-cli", "env-cmd":
		valued = "-e -f -v"
	case "wsl":
		valued = "-d -u --distribution --user --cd"
	case "systemd-run":
		valued = "-u -p -E --unit --property --setenv --uid"
	case "sshpass":
		valued = "-p -f -d"
	case "timeout", "gtimeout":
		valued, own = "-k -s --kill-after --signal", 1
	case "flock":
		valued, own = "-w -E --timeout", 1
	case "chroot", "taskset", "chrt", "gosu", "su-exec":
		own = 1
	default:
		return "", 0, false
	}
	return valued, own, true
}

// wrapped follows c if it exists to run another command.
func (w *Walker) wrapped(c Command, f frame) (out string, ok bool) {
	if valued, own, ok := prefix(c.Name); ok {
		return w.prefixed(c, LeadingOptions(c.Args, valued), own, f), true
	}
	if out, ok := w.runsScript(c, f); ok {
		return out, true
	}
	if out, ok := w.runsElsewhere(c, f); ok {
		return out, true
	}
	return w.runsProgram(c, f)
}

// runsScript follows c if it runs shell source on this machine.
func (w *Walker) runsScript(c Command, f frame) (out string, ok bool) {
	switch c.Name {
	case "sh", "bash", "zsh", "dash", "ksh", "ash", "mksh":
		return w.shell(c, f), true
	case "fish":
		if code := LeadingOptions(c.Args, "-c").Values("-c"); len(code) > 0 {
			// Its plain commands read as POSIX. The unknown end excuses those that do not.
			return w.script(code[0]+"\n"+Unknown, w.subshell(f)), true
		}
	case "source", ".":
		w.visit(c, f)
		file := LeadingOptions(c.Args, "").Operand(0)
		return w.script(w.contents(file, f), f), true
	case "eval":
		w.visitWrapper(c, c.Args, f)
		return w.script(strings.Join(c.Args, " "), f), true
	case "trap":
		return w.script(LeadingOptions(c.Args, "").Operand(0), w.subshell(f)), true
	case "watch":
		o := LeadingOptions(c.Args, "-n --interval")
		if o.Has("-x --exec") || len(o.Operands) > 1 {
			w.run(o.Operands, w.subshell(f)) // some versions keep the words apart
		}
		return w.joinedScript(c, o.Operands, f), true
	case "su", "runuser":
		o := ParseOptions(c.Args, "-c --command -s --shell -u -g")
		w.visitWrapper(c, c.Args, f)
		if o.Has("-u") {
			return w.run(o.Operands, f), true
		}
		return w.scriptOrStdin(o.Values("-c --command"), w.subshell(f)), true
	case "powershell", "pwsh", "cmd":
		isCodeFlag := func(arg string) bool { return In(strings.ToLower(arg), "-c -command /c //c /k") }
		if i := slices.IndexFunc(c.Args, isCodeFlag); i >= 0 {
			w.visitWrapper(c, c.Args[i+1:], f)
			return w.windows(strings.Join(c.Args[i+1:], " "), w.subshell(f)), true
		}
	case "script", "nix-shell":
		const codeFlags = "-c --command --run"
		if code := ParseOptions(c.Args, codeFlags).Values(codeFlags); len(code) > 0 {
			return w.script(code[0], w.subshell(f)), true
		}
	case "tmux":
		if o := LeadingOptions(c.Args, "-L -S -f"); In(o.Operand(0), "new new-session new-window split-window") {
			return w.joinedScript(c, LeadingOptions(o.From(1), "-s -t -n -c -e -x -y -l").Operands, f), true
		}
	case "git":
		return w.git(c, f)
	}
	return "", false
}

// runsProgram follows c if it starts a program on this machine, without a shell.
func (w *Walker) runsProgram(c Command, f frame) (out string, ok bool) {
	switch c.Name {
	case "direnv":
		if o := LeadingOptions(c.Args, ""); o.Operand(0) == "exec" {
			w.visitWrapper(c, o.From(2), f)
			return w.run(o.From(2), f), true
		}
	case "mise", "dotenvx", "op", "doppler", "infisical", "aws-vault":
		if i := slices.Index(c.Args, "--"); i > 0 && In(c.Args[0], "exec x run") {
			return w.run(c.Args[i+1:], f), true // what comes before -- may name a .env file, which is not shown
		}
	case "xargs", "parallel":
		return w.xargs(c, f), true
	case "find", "gfind":
		return w.find(c, f), true
	case "fd", "fdfind":
		return w.fd(c, f), true
	case "uv", "poetry", "pipenv", "pdm", "conda", "bundle", "npm", "pnpm", "yarn":
		const valued = "--with --python -p -n --name --project --env-file --package --extra --group"
		o := LeadingOptions(c.Args, "-F --filter")
		if verb := o.Operand(0); In(verb, "exec dlx") || verb == "run" && !In(c.Name, "npm pnpm yarn") {
			rest := LeadingOptions(o.From(1), valued).Operands
			w.visitWrapper(c, rest, f)
			return w.run(rest, f), true
		}
	}
	return "", false
}

// visitWrapper visits c without rest: the last of its arguments, which are the command that it runs.
func (w *Walker) visitWrapper(c Command, rest []string, f frame) {
	c.Args = c.Args[:len(c.Args)-len(rest)]
	w.visit(c, f)
}

// joinedScript follows a wrapper that joins the last of its arguments, rest, and gives them to a new shell.
func (w *Walker) joinedScript(c Command, rest []string, f frame) string {
	w.visitWrapper(c, rest, f)
	return w.script(strings.Join(rest, " "), w.subshell(f))
}

// scriptOrStdin follows words as one script or, if there are none, the standard input.
func (w *Walker) scriptOrStdin(words []string, f frame) string {
	source := strings.Join(words, " ")
	if len(words) == 0 {
		source = f.stdin
		f.stdin = Unknown
	}
	return w.script(source, f)
}

// prefixed follows a program that [prefix] describes.
func (w *Walker) prefixed(c Command, o Options, own int, f frame) string {
	rest := o.From(own)
	w.visitWrapper(c, rest, f)
	if c.Name == "command" && o.Has("-v -V") {
		return w.output(Command{Name: "which", Args: rest}, f)
	}

	if !In(c.Name, "command builtin") {
		f = w.subshell(f)
	}
	for _, dir := range o.Values("-C -D --chdir --cd") {
		f.dir = Resolve(f.dir, dir)
	}
	for len(rest) > 0 && (strings.Contains(rest[0], "=") || rest[0] == "-" || rest[0] == "--") {
		name, value, _ := strings.Cut(rest[0], "=")
		f.vars[name] = []string{value}
		rest = rest[1:]
	}

	switch {
	case c.Name == "env" && o.Has("-S --split-string"):
		return w.scriptOrStdin(append(o.Values("-S --split-string"), rest...), f)
	case c.Name == "flock" && len(rest) > 0 && rest[0] == "-c":
		return w.scriptOrStdin(rest[1:], f)
	case c.Name == "sudo" && len(rest) == 0 && o.Has("-s -i"):
		return w.scriptOrStdin(nil, f)
	case c.Name == "env" && len(rest) == 0 && !o.Has("-i --help --version"):
		return w.run([]string{"printenv"}, f)
	case len(rest) == 0:
		return Unknown
	}
	return w.run(rest, f)
}

// shell follows sh and its kin, whose script is an argument, a file or the standard input.
func (w *Walker) shell(c Command, f frame) string {
	args := slices.Clone(c.Args)
	for i := 0; i < len(args) && len(args[i]) > 1 && args[i][0] == '+'; i++ { // +e, +o pipefail
		args[i] = "-" + args[i][1:]
	}

	o := LeadingOptions(args, "-o -O --rcfile --init-file")
	inner := w.subshell(f)
	switch {
	case o.Has("-n --version --help"): // only checks the syntax
		w.visit(c, f)
		return Unknown
	case o.Has("-c"):
		w.visitWrapper(c, o.Operands, f)
		inner.vars["0"] = []string{o.Operand(1)}
		inner.vars["@"] = o.From(2)
		return w.script(o.Operand(0), inner)
	case o.Has("-s") || len(o.Operands) == 0 || o.Operand(0) == "-":
		w.visit(c, f)
		inner.vars["@"] = o.Operands
		return w.scriptOrStdin(nil, inner)
	}
	w.visit(c, f)
	return w.script(w.contents(o.Operand(0), f), inner)
}

// git follows the subcommands that run a command of the user's.
func (w *Walker) git(c Command, f frame) (out string, ok bool) {
	o := LeadingOptions(c.Args, GitFlags)
	sub := LeadingOptions(o.From(1), "")
	switch o.Operand(0) + " " + sub.Operand(0) {
	case "submodule foreach":
		return w.joinedScript(c, LeadingOptions(sub.From(1), "").Operands, f), true
	case "bisect run":
		w.visitWrapper(c, sub.From(1), f)
		return w.run(sub.From(1), f), true
	}
	if o.Operand(0) == "rebase" {
		for _, source := range ParseOptions(o.From(1), "-x --exec -X -s").Values("-x --exec") {
			w.script(source, w.subshell(f))
		}
	}
	return "", false
}

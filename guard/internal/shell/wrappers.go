package shell

import (
	"slices"
	"strings"
)

// prefix describes a program that runs the command after its own arguments:
// which of its flags take a value, and how many operands are its own.
func prefix(name string) (valued string, own int, ok bool) {
	switch name {
	case "nohup", "setsid", "builtin", "busybox", "unbuffer", "chronic", "noglob", "nocorrect", "winpty", "command", "shx",
		"pkexec", "fakeroot", "proxychains", "proxychains4", "xvfb-run":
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
	case "dotenv", "env-cmd":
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
		return w.script(w.contents(LeadingOptions(c.Args, "").Operand(0), f), f), true
	case "eval":
		return w.script(strings.Join(w.handOver(c, c.Args, f), " "), f), true
	case "trap":
		return w.script(LeadingOptions(c.Args, "").Operand(0), w.subshell(f)), true
	case "watch":
		rest := w.handOver(c, LeadingOptions(c.Args, "-n --interval").Operands, f)
		return w.script(strings.Join(rest, " "), w.subshell(f)), true
	case "su", "runuser":
		o := ParseOptions(c.Args, "-c --command -s --shell -u -g")
		w.handOver(c, c.Args, f)
		if o.Has("-u") {
			return w.run(o.Operands, f), true
		}
		return w.scriptOrStdin(o.Values("-c --command"), w.subshell(f)), true
	case "ssh":
		const valued = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"
		rest := LeadingOptions(LeadingOptions(c.Args, valued).From(1), valued).Operands
		return w.scriptOrStdin(w.handOver(c, rest, f), w.elsewhere(f)), true
	case "powershell", "pwsh", "cmd":
		i := slices.IndexFunc(c.Args, func(arg string) bool { return In(strings.ToLower(arg), "-c -command /c //c /k") })
		if i < 0 {
			return "", false
		}
		return w.windows(strings.Join(w.handOver(c, c.Args[i+1:], f), " "), w.subshell(f)), true
	case "script", "nix-shell":
		if code := ParseOptions(c.Args, "-c --command --run").Values("-c --command --run"); len(code) > 0 {
			return w.script(code[0], w.subshell(f)), true
		}
	case "vagrant", "gcloud":
		if o := ParseOptions(c.Args, "-c --command"); slices.Contains(o.Operands, "ssh") && o.Has("-c --command") {
			return w.scriptOrStdin(o.Values("-c --command"), w.elsewhere(f)), true
		}
	case "adb":
		if o := LeadingOptions(c.Args, "-s -t -H -P"); o.Operand(0) == "shell" {
			return w.scriptOrStdin(w.handOver(c, o.From(1), f), w.elsewhere(f)), true
		}
	case "tmux":
		if o := LeadingOptions(c.Args, "-L -S -f"); In(o.Operand(0), "new new-session new-window split-window") {
			rest := LeadingOptions(o.From(1), "-s -t -n -c -e -x -y -l").Operands
			return w.script(strings.Join(w.handOver(c, rest, f), " "), w.subshell(f)), true
		}
	case "direnv":
		if o := LeadingOptions(c.Args, ""); o.Operand(0) == "exec" {
			return w.run(w.handOver(c, o.From(2), f), f), true
		}
	case "mise", "op", "doppler", "infisical", "aws-vault":
		if i := slices.Index(c.Args, "--"); i > 0 && In(c.Args[0], "exec x run") {
			return w.run(c.Args[i+1:], f), true // what comes before -- may name a .env file, which is not shown
		}
	case "xargs", "parallel":
		return w.xargs(c, f), true
	case "find", "gfind":
		return w.find(c, f), true
	case "fd", "fdfind":
		return w.fd(c, f), true
	case "docker", "podman", "nerdctl", "docker-compose", "podman-compose":
		return w.container(c, f)
	case "kubectl", "oc":
		if i := slices.Index(c.Args, "--"); i >= 0 && In(LeadingOptions(c.Args, KubectlFlags).Operand(0), "exec run debug") {
			return w.run(w.handOver(c, c.Args[i+1:], f), w.elsewhere(f)), true
		}
		if o := LeadingOptions(c.Args, KubectlFlags); o.Operand(0) == "exec" { // the old form, without --
			const valued = KubectlFlags + " -c --container"
			rest := LeadingOptions(LeadingOptions(o.From(1), valued).From(1), valued).Operands
			return w.run(w.handOver(c, rest, f), w.elsewhere(f)), true
		}
	case "uv", "poetry", "pipenv", "pdm", "conda", "bundle", "npm", "pnpm", "yarn":
		o := LeadingOptions(c.Args, "")
		if verb := o.Operand(0); In(verb, "exec dlx") || verb == "run" && !In(c.Name, "npm pnpm yarn") {
			rest := LeadingOptions(o.From(1), "--with --python -p -n --name --project --env-file --package --extra --group").Operands
			return w.run(w.handOver(c, rest, f), f), true
		}
	case "git":
		return w.git(c, f)
	}
	return "", false
}

// handOver visits a wrapper without the last of its arguments, rest, and returns those.
func (w *Walker) handOver(c Command, rest []string, f frame) []string {
	c.Args = c.Args[:len(c.Args)-len(rest)]
	w.visit(c, f)
	return rest
}

func (w *Walker) scriptOrStdin(words []string, f frame) string {
	source := strings.Join(words, " ")
	if len(words) == 0 {
		source, f.stdin = f.stdin, Unknown
	}
	return w.script(source, f)
}

func (w *Walker) prefixed(c Command, o Options, own int, f frame) string {
	rest := w.handOver(c, o.From(own), f)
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
		f.vars[name], rest = []string{value}, rest[1:]
	}
	switch {
	case c.Name == "env" && o.Has("-S --split-string"):
		return w.scriptOrStdin(append(o.Values("-S --split-string"), rest...), f)
	case c.Name == "flock" && len(rest) > 0 && rest[0] == "-c":
		return w.scriptOrStdin(rest[1:], f)
	case c.Name == "sudo" && len(rest) == 0 && o.Has("-s -i"):
		return w.scriptOrStdin(nil, f)
	case len(rest) == 0:
		return Unknown
	}
	return w.run(rest, f)
}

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
		w.handOver(c, o.Operands, f)
		inner.vars["0"], inner.vars["@"] = []string{o.Operand(1)}, o.From(2)
		return w.script(o.Operand(0), inner)
	case o.Has("-s") || len(o.Operands) == 0 || o.Operand(0) == "-":
		w.visit(c, f)
		inner.vars["@"] = o.Operands
		return w.scriptOrStdin(nil, inner)
	}
	w.visit(c, f)
	return w.script(w.contents(o.Operand(0), f), inner)
}

func (w *Walker) xargs(c Command, f frame) string {
	o := LeadingOptions(c.Args, "-a -d -E -I -J -j -L -n -P -s --arg-file --delimiter --max-args --max-procs --jobs")
	template, items := w.handOver(c, o.Operands, f), strings.Fields(f.stdin)
	if i := slices.Index(template, ":::"); i >= 0 {
		template, items = template[:i], template[i+1:]
	}
	if len(template) == 0 {
		return f.stdin
	}
	if len(items) == 0 || o.Has("-a --arg-file") {
		items = []string{Unknown}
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

func (w *Walker) container(c Command, f frame) (out string, ok bool) {
	o := LeadingOptions(c.Args, DockerFlags)
	if In(o.Operand(0), "compose container") {
		o = LeadingOptions(o.From(1), composeFlags)
	}
	if !In(o.Operand(0), "exec run") {
		return "", false
	}
	o = LeadingOptions(o.From(1), "-e --env --env-file -u --user -w --workdir --index -v --volume --mount -p --publish "+
		"--name --network --net --entrypoint --platform -l --label -h --hostname -m --memory --cpus --gpus --add-host "+
		"--cap-add --device --restart --pull --tmpfs --volumes-from --security-opt --shm-size")
	inner := w.elsewhere(f)
	for _, dir := range o.Values("-w --workdir") {
		inner.dir = Resolve(inner.dir, dir)
	}
	return w.run(append(o.Values("--entrypoint"), w.handOver(c, o.From(1), f)...), inner), true
}

// git follows the subcommands that run a command of the user's.
func (w *Walker) git(c Command, f frame) (out string, ok bool) {
	o := LeadingOptions(c.Args, GitFlags)
	sub := LeadingOptions(o.From(1), "")
	switch o.Operand(0) + " " + sub.Operand(0) {
	case "submodule foreach":
		return w.script(strings.Join(w.handOver(c, LeadingOptions(sub.From(1), "").Operands, f), " "), w.subshell(f)), true
	case "bisect run":
		return w.run(w.handOver(c, sub.From(1), f), f), true
	}
	if o.Operand(0) == "rebase" {
		for _, source := range ParseOptions(o.From(1), "-x --exec -X -s").Values("-x --exec") {
			w.script(source, w.subshell(f))
		}
	}
	return "", false
}

package guard

import (
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// filesGiven returns the arguments that may name files whose contents are used.
func (j *judge) filesGiven() []string {
	if shell.In(j.Name, searchers) {
		s := parseSearch(j.Name, j.Args)
		j.checkSearch(s)
		return s.files()
	}

	switch j.Name {
	case "git":
		return gitFiles(j.Args)
	case "sed", "gsed":
		return afterProgram(shell.ParseOptions(j.Args, "-e -f --expression --file"), "-e --expression")
	case "awk", "gawk", "mawk":
		return afterProgram(shell.ParseOptions(j.Args, "-F -v -f -e"), "-e")
	case "jq", "yq", "gojq":
		return jqFiles(j.Args)
	case "gh", "glab":
		const textFlags = "-t --title -b --body -m --message -n --notes -d --description -q --jq -S --search"
		o := shell.ParseOptions(j.Args, textFlags)
		if o.Operand(0) == "search" {
			return nil
		}
		return append(o.Operands, o.Values("--body-file --input")...)
	case "cp", "install", "rsync", "scp":
		o := shell.ParseOptions(j.Args, "")
		keepsExisting := o.Has("-n --no-clobber --ignore-existing")
		if len(o.Operands) == 2 && j.createsFromTemplate(o.Operands[0], o.Operands[1], keepsExisting) {
			return nil
		}
	}
	if !shell.In(j.Name, readers) && shell.AnyIn(j.Args, "venv virtualenv") { // python -m venv .env
		return nil
	}
	return j.fileLikeArgs()
}

// fileLikeArgs is filesGiven for a program whose flags are not known.
func (j *judge) fileLikeArgs() []string {
	var files []string
	for i := 0; i < len(j.Args); i++ {
		arg := j.Args[i]
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case j.Name == "zip" && arg == "-x": // all that follows is left out
			return files
		case j.takesWithoutShowing(name):
			if !joined {
				i++
			}
		case strings.HasPrefix(arg, "@") || strings.HasPrefix(arg, "-d@"): // curl -d @file
			files = append(files, arg[strings.Index(arg, "@")+1:])
		case joined && (strings.HasPrefix(name, "-") || j.Name == "dd" || strings.HasPrefix(value, "@")):
			files = append(files, strings.TrimPrefix(value[strings.LastIndex(value, "=")+1:], "@"))
		case !joined && !strings.HasPrefix(arg, "-"):
			files = append(files, arg)
		}
	}
	return files
}

// takesWithoutShowing reports whether a flag's value is left out, or is a key
// or a list of variables that the program needs for itself.
func (j *judge) takesWithoutShowing(flag string) bool {
	switch flag {
	case "-i", "-o":
		return shell.In(j.Name, "scp sftp mosh autossh age") || flag == "-i" && j.Name == "cosign"
	case "-e":
		return j.Name == "rsync"
	case "-x":
		return j.Name == "diff"
	case "-out", "-keyout", "-key", "-signkey", "-CAkey", "-inkey", "-keystore":
		return true
	}

	const endings = `env-file env-file-if-exists envfile dotenv exclude ignore ignore-pattern key key-file keyfile
		key-path cert cert-file certfile identity identity-file kubeconfig netrc-file defaults-file
		defaults-extra-file message`
	return strings.HasPrefix(flag, "--") && endsWithAny(flag, endings)
}

// afterProgram returns the files of sed or awk, whose first operand is a program unless a flag gave one.
func afterProgram(o shell.Options, programFlags string) []string {
	if o.Has(programFlags + " -f --file") {
		return append(o.Operands, o.Values("-f --file")...)
	}
	return o.From(1)
}

// jqFiles returns the files of jq or yq, whose first operand is a filter.
func jqFiles(args []string) (files []string) {
	filter := true // it is still to come
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case shell.In(arg, "--arg --argjson"):
			i += 2
		case shell.In(arg, "--rawfile --slurpfile") && i+2 < len(args):
			i += 2
			files = append(files, args[i])
		case shell.In(arg, "-o -I --indent"):
			i++
		case strings.HasPrefix(arg, "-"), filter && shell.In(arg, "e eval ea eval-all"):
		case filter:
			filter = false
		default:
			files = append(files, arg)
		}
	}
	return files
}

// gitFiles returns the arguments of git that name files whose contents it would use.
func gitFiles(args []string) []string {
	_, sub, rest := gitCommand(args)
	o := shell.ParseOptions(rest, "-m --message -S -G --grep --author -e --exclude --format --pretty")
	switch sub {
	case "check-ignore", "check-attr", "ls-files", "ls-tree", "status", "reset", "restore", "update-index", "rev-list",
		"branch", "switch", "config", "push", "pull", "fetch", "clean", "filter-repo", "lfs":
		return nil
	case "rm":
		if o.Has("--cached") {
			return nil
		}
	case "log":
		if !o.Has("-p -u --patch") {
			return nil
		}
	case "diff", "show":
		if o.Has("--stat --name-only --name-status --numstat --quiet") {
			return nil
		}
	case "grep":
		if s := parseSearch("grep", rest); !s.namesOnly {
			return s.files()
		}
		return nil
	}

	isExclusion := func(spec string) bool { return startsWithAny(spec, ":! :^ :(exclude") }
	return slices.DeleteFunc(o.Operands, isExclusion)
}

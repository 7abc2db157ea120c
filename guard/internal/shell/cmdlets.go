package shell

import (
	"slices"
	"strings"
)

// cmdletArgs are the arguments of a cmdlet or a cmd built-in, sorted by their meaning.
type cmdletArgs struct {
	operands []string
	patterns []string // what to search for, or which files to take
	targets  []string // where to write

	recurse, force, dryRun bool
}

func parseCmdlet(args queue) cmdletArgs {
	var a cmdletArgs
	for len(args) > 0 {
		arg := args.pop()
		flag, _, _ := strings.Cut(strings.ToLower(arg), ":")
		abbreviates := func(name string) bool { return len(flag) > 1 && strings.HasPrefix(name, flag) }
		switch {
		case abbreviates("-recurse") || flag == "/s":
			a.recurse = true
		case abbreviates("-force") || flag == "/q" || flag == "/f":
			a.force = true
		case flag == "-rf" || flag == "-fr":
			a.recurse = true
			a.force = true
		case abbreviates("-whatif"):
			a.dryRun = true
		case len(args) > 0 && In(flag, "-pattern -filter -include"):
			a.patterns = append(a.patterns, args.pop())
		case len(args) > 0 && In(flag, "-destination -outfile"):
			a.targets = append(a.targets, args.pop())
		case In(flag, "-value -encoding -erroraction -ea -exclude -itemtype -totalcount -tail"):
			args.pop()
		case !strings.HasPrefix(flag, "-") && (len(flag) != 2 || flag[0] != '/'):
			a.operands = append(a.operands, arg)
		}
	}
	return a
}

// after returns command followed by the operands and targets.
func (a cmdletArgs) after(command ...string) []string {
	return slices.Concat(command, a.operands, a.targets)
}

// counterpart returns the POSIX command that does what a cmdlet or a cmd
// built-in does. Other programs are returned as they are.
func counterpart(argv []string, stdin string) []string {
	a := parseCmdlet(argv[1:])
	switch ProgramName(argv[0]) {
	case "remove-item", "ri", "rm", "del", "erase", "rd", "rmdir":
		if len(a.operands) == 0 {
			a.operands = strings.Split(stdin, "\n")
		}
		switch {
		case a.dryRun:
			return a.after("ls")
		case len(a.patterns) > 0:
			return []string{"rm", Unknown + "/" + a.patterns[0]}
		case a.recurse && a.force:
			return a.after("rm", "-rf")
		case a.recurse:
			return a.after("rm", "-r")
		}
		return a.after("rm")
	case "get-content", "gc", "type":
		return a.after("cat")
	case "select-string", "sls", "findstr":
		return a.after(append([]string{"grep", "--"}, a.patterns...)...)
	case "copy-item", "cpi", "copy", "xcopy":
		return a.after("cp")
	case "move-item", "mi", "move", "rename-item", "ren":
		return a.after("mv")
	case "set-content", "add-content", "ac", "out-file", "clear-content", "tee-object":
		a.operands = a.operands[:min(1, len(a.operands))]
		return a.after("tee")
	case "get-childitem", "gci", "dir", "ls":
		if len(a.operands) == 1 && strings.HasPrefix(strings.ToLower(a.operands[0]), "env:") {
			name := strings.ToUpper(a.operands[0][len("env:"):])
			if name == "" || IsGlob(name) {
				return []string{"printenv"}
			}
			return []string{"printenv", name}
		}
		if len(a.patterns) > 0 {
			return slices.Concat([]string{"find"}, a.operands, []string{"-name", a.patterns[0]})
		}
		return a.after("ls")
	case "new-item", "ni", "icacls", "attrib":
		return a.after("touch")
	case "test-path", "get-item", "gi", "get-acl", "resolve-path", "if", "elseif", "while":
		return a.after("test")
	case "join-path":
		return []string{"echo", strings.Join(a.operands, "/")}
	case "write-host", "write-output", "write-error", "write-warning", "rem":
		return a.after("echo")
	case "set-location", "sl", "chdir", "cd", "push-location":
		return a.after("cd")
	case "invoke-webrequest", "iwr", "invoke-restmethod", "irm":
		if len(a.targets) > 0 {
			return []string{"curl", "-o", a.targets[0]}
		}
		return a.after("curl")
	case "format-volume", "clear-disk", "format":
		return a.after("mkfs")
	case "invoke-sqlcmd":
		return a.after("sqlcmd")
	}
	return argv
}

package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// Changes returns the full names, with forward slashes, of the files that a
// program would plainly write or remove, as rm, sed -i or a redirection does.
// It cannot tell what a script or an unfamiliar program does.
func (g *Guard) Changes(argv []string) (files []string) {
	j := &judge{Guard: g}
	walker := j.walker(g.dir)
	walker.Visit = func(c shell.Command) error {
		j.Command = c
		for _, write := range j.changes() {
			if file := j.resolve(write.File); j.local(file) {
				files = append(files, file)
			}
		}
		return nil
	}
	_ = walker.Argv(argv) // Argv denies what cannot be followed
	return files
}

// changes returns the files that the command writes, with their new text. A
// file that it removes or locks has none.
func (j *judge) changes() []shell.Write {
	var writes []shell.Write
	add := func(text string, files ...string) {
		for _, file := range files {
			writes = append(writes, shell.Write{File: file, Text: text})
		}
	}

	switch j.Name {
	case "":
		return j.Writes
	case "rm", "unlink", "shred", "trash", "trash-put", "rimraf", "truncate":
		add("", shell.ParseOptions(j.Args, "-s -n").Operands...)
	case "chmod":
		o := shell.ParseOptions(j.Args, "")
		mode := o.Operand(0)
		if !strings.Contains(mode, "+") && !shell.In(mode, "600 644 700 755") {
			add("", o.Operands...)
		}
	case "tee", "sponge":
		o := shell.ParseOptions(j.Args, "")
		for _, file := range o.Operands {
			writes = append(writes, shell.Write{File: file, Text: j.Stdin, Append: o.Has("-a --append")})
		}
	case "cp", "mv", "ln", "install", "rsync":
		sources, target := j.copyOperands()
		if j.Name == "mv" || slices.Contains(j.Args, "--remove-source-files") {
			add("", sources...)
		}
		for _, source := range sources {
			add(shell.Unknown, target, target+"/"+path.Base(source))
		}
	case "sed", "gsed":
		add(shell.Unknown, filesEditedBySed(j.Args)...)
	case "perl", "ruby", "yq", "awk", "gawk":
		o := shell.ParseOptions(j.Args, "-e")
		if o.Has("-i --in-place --inplace") {
			add(shell.Unknown, o.Operands...)
		}
	case "vi", "vim", "nvim", "nano", "ed", "ex", "emacs", "patch", "sd":
		add(shell.Unknown, j.Args...)
	case "gzip", "gunzip", "bzip2", "bunzip2", "xz", "unxz":
		o := shell.ParseOptions(j.Args, "")
		if !o.Has("-c -k -l -t --stdout --keep --list --test") {
			add("", o.Operands...)
		}
	case "curl", "wget":
		add(shell.Unknown, shell.ParseOptions(j.Args, "-o -O --output").Values("-o -O --output")...)
	case "sort", "time":
		add(shell.Unknown, shell.ParseOptions(j.Args, "-o --output").Values("-o --output")...)
	case "uniq":
		add(shell.Unknown, shell.ParseOptions(j.Args, "-f -s -w").From(1)...)
	case "dd":
		for _, arg := range j.Args {
			if file, ok := strings.CutPrefix(arg, "of="); ok {
				add(shell.Unknown, file)
			}
		}
	default: // formatters
		shortFlag := slices.Contains(j.Args, "-w") && shell.In(j.Name, "gofmt goimports shfmt prettier")
		if shortFlag || shell.AnyIn(j.Args, "--write --in-place --fix") {
			add(shell.Unknown, shell.ParseOptions(j.Args, "").Operands...)
		}
	}
	return writes
}

// copyOperands returns what the command at hand, which is cp or one of its kin, copies or moves, and where to.
func (j *judge) copyOperands() (sources []string, target string) {
	const targetFlags = "-t --target-directory"
	valued := "-m " + targetFlags
	if j.Name == "rsync" { // whose -t keeps times
		valued = ""
	}

	o := shell.ParseOptions(j.Args, valued)
	if j.Name != "rsync" && o.Has(targetFlags) {
		return o.Operands, o.Values(targetFlags)[0]
	}
	if len(o.Operands) < 2 {
		return nil, ""
	}
	last := len(o.Operands) - 1
	return o.Operands[:last], o.Operands[last]
}

// filesEditedBySed returns the files that sed with those arguments changes in place.
func filesEditedBySed(args []string) []string {
	o := shell.ParseOptions(args, "-e")
	if !o.Has("-i --in-place") {
		return nil
	}

	files := slices.DeleteFunc(o.Operands, func(operand string) bool { return operand == "" }) // as in BSD's -i ''
	if len(files) > 1 && !o.Has("-e -f --expression --file") {
		return files[1:] // the first is the script
	}
	return files
}

package shell

import (
	"path"
	"slices"
	"strings"
)

// output returns what a program would print, as far as that is plain to see.
func (w *Walker) output(c Command, f frame) string {
	switch c.Name {
	case "cd", "pushd", "popd", "set", "true", ":", "test", "[", "mkdir", "sleep":
		return ""
	case "echo":
		return echo(c.Args)
	case "printf":
		return w.printf(LeadingOptions(c.Args, "-v").Operands)
	case "pwd":
		return f.dir
	case "git":
		if slices.Contains(c.Args, "--show-toplevel") {
			return f.dir
		}
		if slices.Contains(c.Args, "--show-current") || strings.Join(c.Args, " ") == "rev-parse --abbrev-ref HEAD" {
			return CurrentBranch
		}
	case "mktemp":
		return "/tmp/tmp." + NonEmpty
	case "dirname":
		return NonEmpty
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

func echo(args queue) string {
	escapes := false
	for len(args) > 0 && In(args[0], "-n -e -ne -en") {
		flag := args.pop()
		escapes = escapes || flag != "-n"
	}

	text := strings.Join(args, " ")
	if escapes {
		text = cEscapes(text)
	}
	return text + "\n"
}

// printf uses its format again for as long as it consumes arguments.
func (w *Walker) printf(args queue) string {
	if len(args) == 0 {
		return ""
	}

	format := cEscapes(args.pop())
	var out strings.Builder
	for w.spend(len(format)) {
		before := len(args)
		out.WriteString(fillFormat(format, &args))
		if len(args) == 0 || len(args) == before {
			break
		}
	}
	return out.String()
}

// fillFormat puts the next argument in the place of each verb, whatever its type or width.
func fillFormat(format string, args *queue) string {
	var out strings.Builder
	for format != "" {
		text, verb, _ := strings.Cut(format, "%")
		out.WriteString(text)

		verb = strings.TrimLeft(verb, "-+ #.0123456789")
		if verb == "" {
			break
		}
		if verb[0] == '%' {
			out.WriteByte('%')
		} else {
			out.WriteString(args.pop())
		}
		format = verb[1:]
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

package guard

import (
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
	"github.com/miniclaw/miniclaw/internal/lib/secretfile"
	"github.com/miniclaw/miniclaw/internal/lib/textio"
)

// checkRead judges a file whose text the command at hand takes in. Sure is as for checkFile.
func (j *judge) checkRead(word string, sure bool) {
	j.checkPath(word, sure, func(file string) {
		if j.readsUnseen(file) {
			j.reportFile(secretFile.with(passes), file)
		} else {
			j.reportFile(secretFile, file)
		}
	})
}

// readsUnseen reports whether the command at hand reads a secret file without
// showing, copying or changing its secrets. It notes where they go instead.
func (j *judge) readsUnseen(file string) bool {
	pipeline := append([]shell.Command{j.Command}, j.Output.Through...)
	isDotenv := secretfile.Dotenv(strings.TrimSuffix(shell.Plain(file), "*"))
	switch {
	case shell.In(j.Name, "source .") && isDotenv:
		j.load(file)
		return !j.traces
	case shell.In(j.Name, searchers) && j.handsOnNames(parseSearch(j.Name, j.Args)):
		return false
	case onlyCounts(j.Command):
		return true
	case !j.printsFile():
		return false
	case showsOnlyNames(pipeline) && slices.ContainsFunc(pipeline, onlyCounts): // so for a file of any shape
		return true
	case isDotenv && showsOnlyNames(pipeline):
		return j.hasOnlyVariables(file)
	case isDotenv && j.showsOnlyHarmlessLines(file, pipeline):
		return true
	case slices.ContainsFunc(pipeline, func(c shell.Command) bool { return !isPlainFilter(c) }):
		return false
	case j.Output.End == shell.Captured:
		j.capture(file, pipeline)
		return true
	}
	return j.Output.End == shell.Discarded
}

// printsFile reports whether all that the command at hand does with its files is to print from them.
func (j *judge) printsFile() bool {
	return isPlainFilter(j.Command) && len(j.changes()) == 0
}

// isPlainFilter reports whether a command passes text on, and neither stores nor sends it.
func isPlainFilter(c shell.Command) bool {
	if c.Name == "sort" {
		return !shell.ParseOptions(c.Args, "").Has("-o --output")
	}
	if c.Name == "xargs" { // with no command, it joins lines
		return len(shell.LeadingOptions(c.Args, "-d -n -L").Operands) == 0
	}
	return shell.In(c.Name, "cat head tail cut uniq tr sed gsed awk gawk jq base64") || shell.In(c.Name, searchers)
}

// capture notes that a substitution yields text of a secret file: one value if the pipeline picks lines, or else all.
func (j *judge) capture(file string, pipeline []shell.Command) {
	picksLines := func(c shell.Command) bool {
		return shell.In(c.Name, searchers) && !parseSearch(c.Name, c.Args).invert || shell.In(c.Name, "awk jq") ||
			c.Name == "sed" && slices.Contains(c.Args, "-n")
	}
	if slices.ContainsFunc(pipeline, picksLines) {
		j.walk.MarkCaptured(shell.SecretValue)
	} else {
		j.walk.MarkCaptured(shell.SecretFile)
	}
	j.load(file) // export $(…) and eval do that
}

// hasOnlyVariables reports whether cutting each line of a .env file at its "=" hides every
// secret. It does not if a value runs over several lines. A file that cannot be read
// is taken to be of the usual kind.
func (j *judge) hasOnlyVariables(file string) bool {
	if shell.IsGlob(file) {
		return !slices.ContainsFunc(j.expandGlob(file), func(file string) bool {
			return j.isSecret(file) && !j.hasOnlyVariables(file)
		})
	}

	text, _ := j.readFile(file)
	for line := range strings.Lines(strings.TrimPrefix(text, textio.BOM)) {
		line = strings.TrimSpace(line)
		if _, ok := parseVariable(line); !ok && line != "" && line[0] != '#' {
			return false
		}
	}
	return true
}

// showsOnlyHarmlessLines reports whether a pipeline begins with a search, or with
// cat and a search, that finds only harmless lines in a .env file as it is now.
func (j *judge) showsOnlyHarmlessLines(file string, pipeline []shell.Command) bool {
	if j.Name == "cat" && len(pipeline) > 1 && len(j.Args) == 1 {
		pipeline = pipeline[1:]
	}
	first := pipeline[0]
	return shell.In(first.Name, searchers) && j.findsOnlyHarmlessLines(parseSearch(first.Name, first.Args), file)
}

func (j *judge) findsOnlyHarmlessLines(s search, file string) bool {
	if shell.IsGlob(file) && !j.Remote {
		files := j.expandGlob(file)
		return len(files) > 0 && !slices.ContainsFunc(files, func(file string) bool {
			return j.isSecret(file) && !j.findsOnlyHarmlessLines(s, file)
		})
	}

	text, ok := j.readFile(file)
	if !ok || !secretfile.Dotenv(file) {
		return false
	}
	return !slices.ContainsFunc(s.linesOf(text), func(line string) bool { return !isHarmlessLine(line) })
}

package guard

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// A search is a run of grep or one of its kin.
type search struct {
	patterns, paths, patternFiles []string
	include, exclude              []string // globs on file names
	excludeFolders                []string

	// How patterns match.
	literal, basic, ignoreCase, wholeWord, invert bool
	// Which files are searched.
	recursive, skipsHidden, skipsIgnored bool

	namesOnly    bool // it prints no text of the files
	listsFiles   bool // it prints their names, and no more
	onlyMatching bool // it prints parts of lines
	context      bool // it also prints lines that do not match
}

// parseSearch reads the arguments of grep, rg, ag or ack.
func parseSearch(program string, args []string) search {
	const digitFlags = "-1 -2 -3 -4 -5 -6 -7 -8 -9" // short for -C
	grep := strings.HasSuffix(program, "grep")
	valued := "-e -f -m -A -B -C --regexp --file --max-count --after-context --before-context --context"
	if grep {
		valued += " -d -D --include --exclude --exclude-dir --directories"
	} else {
		valued += " -g -G -t -T -r -j -M -d -E --glob --iglob --type --type-not --replace --max-depth" +
			" --color --sort --ignore"
	}
	o := shell.ParseOptions(args, valued)
	unrestricted := len(o.Values("-u --unrestricted"))
	recurses := o.Has("-r -R --recursive --dereference-recursive") ||
		slices.Contains(o.Values("-d --directories"), "recurse")
	listsFiles := o.Has("-l --files-with-matches --files-without-match") || grep && o.Has("-L")

	s := search{
		patterns: o.Values("-e --regexp"), paths: o.Operands, patternFiles: o.Values("-f --file"),
		include: o.Values("--include"), exclude: o.Values("--exclude --ignore"),
		excludeFolders: o.Values("--exclude-dir --ignore"),
		literal:        program == "fgrep" || o.Has("-F --fixed-strings"),
		basic:          grep && program != "egrep" && !o.Has("-E -P --extended-regexp --perl-regexp"),
		ignoreCase:     o.Has("-i -S --ignore-case --smart-case"),
		wholeWord:      o.Has("-w --word-regexp"),
		invert:         o.Has("-v --invert-match"),
		onlyMatching:   o.Has("-o --only-matching"),
		context:        o.Has("-A -B -C -z --after-context --before-context --context --passthru") || o.Has(digitFlags),
		recursive:      !grep || recurses,
		namesOnly:      listsFiles || o.Has("-c -q --count --quiet"),
		listsFiles:     listsFiles,
		skipsHidden:    !grep && program != "ack" && !o.Has("--hidden -.") && unrestricted < 2,
		skipsIgnored:   !grep && program != "ack" && !o.Has("--no-ignore --no-ignore-vcs") && unrestricted == 0,
	}
	if o.Has("--files") { // lists names, and searches nothing
		return search{}
	}
	if len(s.patterns)+len(s.patternFiles) == 0 && len(s.paths) > 0 {
		s.patterns, s.paths = s.paths[:1], s.paths[1:]
	}
	s.addGlobs(o.Values("-g --glob --iglob"))
	s.addTypes(o.Values("-t --type"))
	return s
}

// addGlobs adds ripgrep's globs, of which those that start with "!" exclude.
func (s *search) addGlobs(globs []string) {
	for _, glob := range globs {
		if rest, ok := strings.CutPrefix(glob, "!"); ok {
			s.exclude = append(s.exclude, rest)
			s.excludeFolders = append(s.excludeFolders, strings.TrimSuffix(rest, "/**"))
		} else if glob != "" {
			s.include = append(s.include, glob)
		}
	}
}

// addTypes narrows the search to ripgrep's file types, which mostly go by extension.
func (s *search) addTypes(types []string) {
	for _, name := range types {
		s.include = append(s.include, "*."+name)
	}
}

func (s search) files() []string { return slices.Concat(s.paths, s.patternFiles) }

// checkSearch denies a recursive search that aims at secret files, or that
// would print a line of one in the searched folders.
func (j *judge) checkSearch(s search) {
	folders := s.paths
	if len(folders) == 0 && s.recursive && j.Stdin == shell.Unknown {
		folders = []string{"."}
	}
	for _, folder := range folders {
		folder, found := strings.CutSuffix(folder, shell.Tree) // find has done the recursing
		if !s.recursive && !found {
			continue
		}
		folder = j.resolve(folder)
		for _, glob := range s.include {
			if j.globsSecret(folder + "/" + path.Base(shell.Plain(glob))) {
				j.reportSecretGlob(s, glob)
			}
		}
		switch {
		case s.namesOnly:
		case len(s.include) == 0 && j.isStoreOfSecrets(folder):
			j.report(secretSearch)
		case shell.IsGlob(folder) && !j.Remote:
			j.searchMatchingFolders(s, folder)
		case j.local(folder):
			j.searchFolder(s, folder)
		}
	}
}

// isStoreOfSecrets reports whether folder exists to hold secrets, at any depth.
// That is so of miniclaw's home once it has snapshots, which include secret files.
func (j *judge) isStoreOfSecrets(folder string) bool {
	if strings.EqualFold(folder, j.home) {
		return exists(j.home + "/snapshots")
	}
	return j.secrets.SecretFolder(folder)
}

// reportSecretGlob reports a search that asks for secret files by a pattern.
func (j *judge) reportSecretGlob(s search, glob string) {
	if s.namesOnly && !j.handsOnNames(s) {
		j.reportFile(secretFile.with(passes), glob)
	} else {
		j.reportFile(secretFile, glob)
	}
}

// handsOnNames reports whether the files that a search lists go to another command, which may print them.
func (j *judge) handsOnNames(s search) bool {
	return s.listsFiles && (j.Output.End == shell.Captured || slices.ContainsFunc(j.Output.Through, runsOnNames))
}

func runsOnNames(c shell.Command) bool {
	return shell.In(c.Name, "xargs parallel") || !shell.Known(c.Name)
}

// ignored reports whether the .gitignore files of its repository leave file out.
func (j *judge) ignored(file string) bool {
	repository, ok := repositoryOf(path.Dir(file))
	if !ok {
		return false
	}
	for dir := path.Dir(file); within(dir, repository); dir = path.Dir(dir) {
		rules, _ := j.readFile(dir + "/.gitignore")
		relative, _ := below(file, dir)
		for _, line := range slices.Backward(strings.Split(rules, "\n")) {
			pattern, negated := strings.CutPrefix(strings.TrimSpace(line), "!")
			pattern = strings.TrimSuffix(pattern, "/")
			if !strings.Contains(pattern, "/") {
				pattern = "**/" + pattern
			}
			if match(strings.TrimPrefix(pattern, "/"), relative) {
				return !negated
			}
		}
		if dir == repository {
			break
		}
	}
	return false
}

// linesOf returns the lines of text that the search may print.
func (s search) linesOf(text string) []string {
	const maxWork = 1 << 28
	lines := slices.Collect(strings.Lines(text))
	expression, known := s.expression()
	re, err := regexp.Compile(expression)
	if !known || err != nil || len(expression)*len(text) > maxWork {
		return lines // a pattern that cannot be tried, such as one with a look-behind, might match any
	}

	var found []string
	for _, line := range lines {
		if re.MatchString(strings.TrimSuffix(line, "\n")) != s.invert {
			found = append(found, line)
		}
	}
	if s.context && len(found) > 0 {
		return lines
	}
	return found
}

// expression returns the search's patterns as one of Go's regular expressions, if they are all known.
func (s search) expression() (expression string, known bool) {
	var alternatives []string
	for _, pattern := range s.patterns {
		if !shell.Known(pattern) {
			return "", false
		}
		pattern = shell.Plain(pattern)
		switch {
		case s.literal:
			pattern = regexp.QuoteMeta(pattern)
		case s.basic:
			pattern = fromBasicSyntax(pattern)
		}
		alternatives = append(alternatives, pattern)
	}

	expression = "(?:" + strings.Join(alternatives, "|") + ")"
	if s.wholeWord {
		expression = `\b` + expression + `\b`
	}
	if s.ignoreCase {
		expression = "(?i)" + expression
	}
	return expression, len(alternatives) > 0 && len(s.patternFiles) == 0
}

// fromBasicSyntax translates a pattern of plain grep, in which | ( ) { } + ? are operators only after a backslash.
func fromBasicSyntax(pattern string) string {
	pairs := []string{`\\`, `\\`, `\<`, `\b`, `\>`, `\b`}
	for operator := range strings.FieldsSeq("| ( ) { } + ?") {
		pairs = append(pairs, `\`+operator, operator, operator, `\`+operator)
	}
	return strings.NewReplacer(pairs...).Replace(pattern)
}

package shell

import (
	"cmp"
	"slices"
	"strings"
)

// PowerShell and cmd get no parser. A splitter cuts their text into words and
// commands, and each everyday command is followed as its POSIX counterpart.
type splitter struct {
	*Walker
	text string // not yet read
}

// windows follows PowerShell or cmd source, and returns what it would print.
func (w *Walker) windows(source string, f frame) string {
	if len(source) > MaxSource {
		w.fail(errTooLong)
	}
	s := splitter{w, Plain(source)}
	var out string
	for s.text != "" && w.spend(0) { // a stray ")" ends nothing
		out = s.commands(f)
	}
	return out
}

// commands reads up to a closing bracket, and returns the last command's output.
func (s *splitter) commands(f frame) (out string) {
	defer s.leave()
	s.enter()

	var words []string
	start := s.text // where the pipeline at hand began
	stdin := f.stdin
	for s.spend(0) {
		s.text = strings.TrimLeft(s.text, " \t\r,")
		if s.text != "" && !strings.ContainsAny(s.text[:1], ";\n|&)}") {
			words = append(words, s.word(f)...)
			continue
		}
		if len(words) > 0 {
			f.source = start[:len(start)-len(s.text)]
			out = s.command(words, s.withOutput(f))
			words = nil
		}
		if s.text == "" {
			break
		}

		end := s.text[0]
		s.text = s.text[1:]
		switch {
		case end == ')' || end == '}':
			return out
		case end == '|' && !strings.HasPrefix(s.text, "|"):
			f.stdin = out
		default:
			start = s.text
			f.stdin = stdin
		}
	}
	return out
}

// withOutput returns the frame for the command that has just been read, given what follows it.
func (s *splitter) withOutput(f frame) frame {
	rest, isPiped := strings.CutPrefix(s.text, "|")
	if !isPiped || strings.HasPrefix(rest, "|") {
		return f
	}

	// Cmdlets and their aliases may print what they are fed. These take a credential and keep it.
	program, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	next := Command{Name: ProgramName(program)}
	if !In(next.Name, "docker podman gh helm kubectl out-null measure-object") {
		next.Name = Unknown
	}
	f.output = Output{Through: []Command{next}, End: Shown}
	return f
}

// enclosed reads from opener, with which the text begins, to closer, and returns what lies between.
func (s *splitter) enclosed(opener, closer string) string {
	inside, rest, _ := strings.Cut(s.text[len(opener):], closer)
	s.text = rest
	return inside
}

// take reads n bytes.
func (s *splitter) take(n int) string {
	taken := s.text[:n]
	s.text = s.text[n:]
	return taken
}

// word reads one word, or none if a comment or a line break comes next.
func (s *splitter) word(f frame) []string {
	switch {
	case s.text[0] == '#':
		line, _, _ := strings.Cut(s.text, "\n")
		s.take(len(line))
		return nil
	case strings.HasPrefix(s.text, "<#"):
		s.enclosed("<#", "#>")
		return nil
	case strings.HasPrefix(s.text, "`\n"), strings.HasPrefix(s.text, "`\r"):
		s.enclosed("`", "\n")
		return nil
	case strings.HasPrefix(s.text, "@'"), strings.HasPrefix(s.text, `@"`): // a here-string
		return []string{s.enclosed(s.text[:2], "\n"+s.text[1:2]+"@")}
	case s.text[0] == '>' || s.text[0] == '<' || s.text[0] == '=':
		afterOperator := strings.TrimLeft(s.text, s.text[:1])
		return []string{s.take(len(s.text) - len(afterOperator))}
	}
	return s.joinedWord(f)
}

// wordEnds are the characters that end a word outside quotes and brackets.
const wordEnds = " \t\r\n,;|&)}<>"

// joinedWord reads a word that is made of bare, quoted and bracketed pieces. A
// call such as iex(…) gives two words, as if it were written with a space.
func (s *splitter) joinedWord(f frame) []string {
	var word strings.Builder
	for s.text != "" && !strings.ContainsAny(s.text[:1], wordEnds) && s.spend(0) {
		switch s.text[0] {
		case '\'':
			word.WriteString(s.enclosed("'", "'"))
		case '"':
			word.WriteString(s.variables(s.doubleQuoted(), f))
		case '(', '{':
			opener := s.take(1)
			inside := s.bracketed(opener, f)
			if call := asCall(word.String(), inside); call != nil {
				return call
			}
			word.Reset()
			word.WriteString(inside)
		default:
			end := strings.IndexAny(s.text, wordEnds+`'"({`)
			if end < 0 {
				end = len(s.text)
			}
			name, _, assigns := strings.Cut(s.text[:min(len(s.text), end+len(" ="))], "=")
			if assigns && s.text[0] == '$' && word.Len() == 0 {
				return []string{strings.TrimSpace(s.take(len(name)))} // the variable being set
			}
			word.WriteString(s.variables(s.take(end), f))
		}
	}

	// On Windows it is the program that expands wildcards, quoted or not.
	return []string{Glob(ExpandHome(word.String(), s.Home))}
}

// bracketed follows the commands after opener, and returns their output. A block prints it, and (…) captures it.
func (s *splitter) bracketed(opener string, f frame) string {
	if opener == "{" {
		return strings.TrimSpace(s.commands(f))
	}
	f.output = capturedOnWindows()
	s.marker = ""
	out := s.commands(f)
	return cmp.Or(s.marker, strings.TrimSpace(out))
}

// capturedOnWindows returns the way of captured output. What PowerShell then
// does with the object is not followed, so it counts as an unknown filter.
func capturedOnWindows() Output { return Output{Through: []Command{{Name: Unknown}}, End: Captured} }

// doubleQuoted reads a string in which a backtick escapes, and returns it without its quotes.
func (s *splitter) doubleQuoted() string {
	end := 1
	for ; end < len(s.text) && s.text[end] != '"'; end++ {
		if s.text[end] == '`' {
			end++
		}
	}
	inside := s.text[1:min(end, len(s.text))]
	s.take(min(end+1, len(s.text)))
	return inside
}

// asCall returns the words for name(argument), or nil if the brackets only group.
func asCall(name, argument string) []string {
	lower := strings.ToLower(name)
	switch {
	case strings.HasSuffix(lower, ".downloadstring"):
		return []string{Download}
	case strings.HasSuffix(lower, "::getenvironmentvariable"):
		return []string{"printenv", strings.ToUpper(argument)}
	case strings.Contains(lower, "::readall"):
		return []string{"cat", argument}
	case name == "" || name == Unknown || name == "@":
		return nil
	}
	return []string{name, argument}
}

// variables fills in $name, $env:NAME and %NAME%.
func (s *splitter) variables(text string, f frame) string {
	var out strings.Builder
	for {
		i := strings.IndexAny(text, "$%")
		if i < 0 {
			return out.String() + text
		}

		value, rest := s.variable(text[i:], f)
		if !s.spend(len(value)) {
			return ""
		}
		out.WriteString(text[:i] + value)
		text = rest
	}
}

// variable returns the value of the variable with which text begins, and the text after it.
func (s *splitter) variable(text string, f frame) (value, rest string) {
	rest = strings.TrimLeftFunc(text[1:], func(r rune) bool {
		return r == '_' || r == ':' || r >= '0' && r <= '9' || r|0x20 >= 'a' && r|0x20 <= 'z'
	})
	name := strings.TrimPrefix(strings.ToLower(text[1:len(text)-len(rest)]), "env:")
	if text[0] == '%' {
		if !strings.HasPrefix(rest, "%") {
			return "%", text[1:] // a plain percent sign
		}
		rest = rest[1:]
	}

	switch name {
	case "home", "userprofile":
		return s.Home, rest
	case "temp", "tmp":
		return "/tmp", rest
	case "pwd", "cd":
		return f.dir, rest
	case "true", "false", "null":
		return name, rest
	}
	if values := f.vars["$"+name]; values != nil {
		return values[0], rest
	}
	if text[0] == '%' || strings.HasPrefix(strings.ToLower(text), "$env:") {
		return s.inherited(strings.ToUpper(name)), rest
	}
	return Unknown, rest
}

// command follows an assignment or a command, and returns what it would print.
func (s *splitter) command(words []string, f frame) (out string) {
	if len(words) > 2 && words[1] == "=" {
		f.output = capturedOnWindows()
		s.marker = ""
		value := s.command(slices.DeleteFunc(words[2:], func(word string) bool { return word == "=" }), f)
		f.vars[strings.ToLower(words[0])] = []string{cmp.Or(s.marker, strings.TrimSpace(value))}
		return ""
	}

	argv, redirected := cutRedirections(words)
	s.visit(redirected, f)
	if len(argv) == 0 {
		return ""
	}
	if isExpression(argv) {
		return s.expression(argv, f)
	}
	if ProgramName(argv[0]) == "cmd" {
		s.lostQuotes(f)
	}

	if In(ProgramName(argv[0]), "iex invoke-expression") {
		code := strings.Join(argv[1:], " ")
		if code == "" {
			code = f.stdin
			f.stdin = Unknown
		}
		if strings.Contains(code, Download) {
			return s.run([]string{Download}, f)
		}
		return s.windows(code, f)
	}

	translated := counterpart(argv, f.stdin)
	if len(translated) > 1 || translated[0] != argv[0] || argv[0] == "ls" {
		return s.run(translated, f)
	}
	if !strings.Contains(argv[0], Download) {
		s.run(argv, f)
	}
	return argv[0] // a lone word may be a string, which prints itself
}

// PowerShell's operators that give new text, and those that give only true or false.
const (
	textOperators = "-replace -creplace -ireplace -split -join"
	testOperators = "-match -cmatch -imatch -notmatch -like -notlike -contains -notcontains -notin -eq -ne"
)

// isExpression reports whether words work out a value, as $y -replace 'a','b' does, and start no program.
func isExpression(words []string) bool {
	hasOperator := len(words) > 1 && In(strings.ToLower(words[1]), textOperators+" "+testOperators)
	return hasOperator && !In(ProgramName(words[0]), "grep rg git find") || HoldsSecret(words[0])
}

// expression follows a value that stands on its own, which PowerShell prints.
func (s *splitter) expression(words []string, f frame) string {
	isTest := len(words) > 1 && In(strings.ToLower(words[1]), testOperators)
	if isTest || strings.HasSuffix(strings.ToLower(words[0]), ".length") {
		return Unknown
	}
	s.run([]string{"echo", words[0]}, f)
	return Unknown
}

// lostQuotes follows what cmd gets from: cmd /c "rd /s /q \"C:\a b\"". A backslash escapes
// nothing in PowerShell, so the string ends early, and a lone \ names the drive's root.
func (s *splitter) lostQuotes(f frame) {
	_, quoted, _ := strings.Cut(f.source, `"`)
	code, _, _ := strings.Cut(quoted, `"`)
	if strings.HasSuffix(code, ` \`) {
		s.windows(code, s.subshell(f))
	}
}

// cutRedirections separates a command's arguments from the files that it is redirected to and from.
func cutRedirections(words queue) (argv []string, redirected Command) {
	for len(words) > 0 {
		word := words.pop()
		switch {
		case word == "<" && len(words) > 0:
			redirected.Reads = append(redirected.Reads, words.pop())
		case In(word, "> >>") && len(words) > 0:
			redirected.Writes = append(redirected.Writes, Write{File: words.pop(), Text: Unknown, Append: word == ">>"})
		default:
			argv = append(argv, word)
		}
	}
	return argv, redirected
}

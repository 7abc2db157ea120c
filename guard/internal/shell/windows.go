package shell

import (
	"slices"
	"strings"
)

// PowerShell and cmd get no parser. A splitter cuts their text into words and
// commands, and each everyday command is followed as its POSIX counterpart.
type splitter struct {
	*Walker
	text string // not yet read
}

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
	start, stdin := s.text, f.stdin
	for s.spend(0) {
		s.text = strings.TrimLeft(s.text, " \t\r,")
		if s.text != "" && !strings.ContainsAny(s.text[:1], ";\n|&)}") {
			words = append(words, s.word(f)...)
			continue
		}
		if len(words) > 0 {
			f.source = start[:len(start)-len(s.text)]
			out, words = s.command(words, f), nil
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
			start, f.stdin = s.text, stdin
		}
	}
	return out
}

// word reads one word, or none if a comment or a line break comes next.
func (s *splitter) word(f frame) []string {
	upTo := func(open, end string) (inside string) {
		inside, s.text, _ = strings.Cut(s.text[len(open):], end)
		return inside
	}
	switch {
	case s.text[0] == '#':
		s.text = s.text[len(strings.SplitN(s.text, "\n", 2)[0]):]
		return nil
	case strings.HasPrefix(s.text, "<#"):
		upTo("<#", "#>")
		return nil
	case strings.HasPrefix(s.text, "`\n"), strings.HasPrefix(s.text, "`\r"):
		upTo("`", "\n")
		return nil
	case strings.HasPrefix(s.text, "@'"), strings.HasPrefix(s.text, `@"`):
		return []string{upTo("@'", "\n"+s.text[1:2]+"@")}
	case s.text[0] == '>' || s.text[0] == '<' || s.text[0] == '=':
		operator := s.text[:len(s.text)-len(strings.TrimLeft(s.text, s.text[:1]))]
		s.text = s.text[len(operator):]
		return []string{operator}
	}
	var word strings.Builder
	for s.text != "" && !strings.ContainsAny(s.text[:1], " \t\r\n,;|&)}<>") && s.spend(0) {
		switch c := s.text[0]; c {
		case '\'':
			word.WriteString(upTo("'", "'"))
		case '"':
			end := 1
			for ; end < len(s.text) && s.text[end] != '"'; end++ {
				if s.text[end] == '`' {
					end++
				}
			}
			word.WriteString(s.variables(s.text[1:min(end, len(s.text))], f))
			s.text = s.text[min(end+1, len(s.text)):]
		case '(', '{':
			s.text = s.text[1:]
			before, inside := strings.ToLower(word.String()), strings.TrimSpace(s.commands(f))
			switch {
			case strings.HasSuffix(before, ".downloadstring"):
				return []string{Download}
			case strings.Contains(before, "::readall"):
				return []string{"cat", inside}
			case before != "" && before != Unknown && before != "@": // iex(…), if(…)
				return []string{word.String(), inside}
			}
			word.Reset()
			word.WriteString(inside)
		default:
			end := strings.IndexAny(s.text, " \t\r\n,;|&)}<>'\"({")
			if end < 0 {
				end = len(s.text)
			}
			bare := s.text[:end]
			if name, _, ok := strings.Cut(s.text[:min(len(s.text), end+2)], "="); ok && c == '$' && word.Len() == 0 {
				s.text = s.text[len(name):]
				return []string{strings.TrimSpace(name)} // the variable being set
			}
			s.text = s.text[end:]
			word.WriteString(s.variables(bare, f))
		}
	}
	text := word.String()
	if text == "~" || strings.HasPrefix(text, "~/") || strings.HasPrefix(text, `~\`) {
		text = s.Home + text[1:]
	}
	return []string{Glob(text)} // on Windows it is the program that expands wildcards, quoted or not
}

// variables fills in $name, $env:NAME and %NAME%.
func (s *splitter) variables(text string, f frame) string {
	var out strings.Builder
	for {
		i := strings.IndexAny(text, "$%")
		if i < 0 {
			return out.String() + text
		}
		sigil, rest := text[i], text[i+1:]
		after := strings.TrimLeftFunc(rest, func(r rune) bool {
			return r == '_' || r == ':' || r >= '0' && r <= '9' || r|0x20 >= 'a' && r|0x20 <= 'z'
		})
		name := strings.TrimPrefix(strings.ToLower(rest[:len(rest)-len(after)]), "env:")
		value := Unknown
		switch {
		case sigil == '%' && !strings.HasPrefix(after, "%"):
			value, after = "%", rest
		case name == "home" || name == "userprofile":
			value = s.Home
		case name == "temp" || name == "tmp":
			value = "/tmp"
		case name == "pwd" || name == "cd":
			value = f.dir
		case name == "true" || name == "false" || name == "null":
			value = name
		case f.vars["$"+name] != nil:
			value = f.vars["$"+name][0]
		}
		if !s.spend(len(value)) {
			return ""
		}
		out.WriteString(text[:i] + value)
		if text = after; sigil == '%' && value != "%" {
			text = strings.TrimPrefix(after, "%")
		}
	}
}

func (s *splitter) command(words []string, f frame) (out string) {
	if len(words) > 2 && words[1] == "=" {
		value := s.command(slices.DeleteFunc(words[2:], func(word string) bool { return word == "=" }), f)
		f.vars[strings.ToLower(words[0])] = []string{strings.TrimSpace(value)}
		return ""
	}
	var argv []string
	var redirected Command
	for i := 0; i < len(words); i++ {
		switch op := words[i]; {
		case op == "<" && i+1 < len(words):
			i++
			redirected.Reads = append(redirected.Reads, words[i])
		case In(op, "> >>") && i+1 < len(words):
			i++
			redirected.Writes = append(redirected.Writes, Write{File: words[i], Text: Unknown, Append: op == ">>"})
		default:
			argv = append(argv, op)
		}
	}
	s.visit(redirected, f)
	if len(argv) == 0 {
		return ""
	}
	if In(ProgramName(argv[0]), "iex invoke-expression") {
		code := strings.Join(argv[1:], " ")
		if code == "" {
			code, f.stdin = f.stdin, Unknown
		}
		if strings.Contains(code, Download) {
			return s.run([]string{Download}, f)
		}
		return s.windows(code, f)
	}
	if translated := counterpart(argv, f.stdin); len(translated) > 1 || translated[0] != argv[0] || argv[0] == "ls" {
		return s.run(translated, f)
	}
	if !strings.Contains(argv[0], Download) {
		s.run(argv, f)
	}
	return argv[0] // a lone word may be a string, which prints itself
}

// counterpart returns the POSIX command that does what a cmdlet or a cmd
// built-in does. Other programs are returned as they are.
func counterpart(argv []string, stdin string) []string {
	var operands, patterns, targets []string
	var recurse, force, dry bool
	for args := argv[1:]; len(args) > 0; args = args[1:] {
		flag, _, _ := strings.Cut(strings.ToLower(args[0]), ":")
		is := func(name string) bool { return len(flag) > 1 && strings.HasPrefix(name, flag) }
		switch {
		case is("-recurse") || flag == "/s":
			recurse = true
		case is("-force") || flag == "/q" || flag == "/f":
			force = true
		case flag == "-rf" || flag == "-fr":
			recurse, force = true, true
		case is("-whatif"):
			dry = true
		case len(args) > 1 && In(flag, "-pattern -filter -include"):
			patterns, args = append(patterns, args[1]), args[1:]
		case len(args) > 1 && In(flag, "-destination -outfile"):
			targets, args = append(targets, args[1]), args[1:]
		case len(args) > 1 && In(flag, "-value -encoding -erroraction -ea -exclude -itemtype -totalcount -tail"):
			args = args[1:]
		case !strings.HasPrefix(flag, "-") && (len(flag) != 2 || flag[0] != '/'):
			operands = append(operands, args[0])
		}
	}
	with := func(command ...string) []string { return slices.Concat(command, operands, targets) }
	switch ProgramName(argv[0]) {
	case "remove-item", "ri", "rm", "del", "erase", "rd", "rmdir":
		if len(operands) == 0 {
			operands = strings.Split(stdin, "\n")
		}
		switch {
		case dry || len(patterns) > 0:
			return with("ls")
		case recurse && force:
			return with("rm", "-rf")
		case recurse:
			return with("rm", "-r")
		}
		return with("rm")
	case "get-content", "gc", "type":
		return with("cat")
	case "select-string", "sls", "findstr":
		return with(append([]string{"grep", "--"}, patterns...)...)
	case "copy-item", "cpi", "copy", "xcopy":
		return with("cp")
	case "move-item", "mi", "move", "rename-item", "ren":
		return with("mv")
	case "set-content", "add-content", "ac", "out-file", "clear-content", "tee-object":
		operands = operands[:min(1, len(operands))]
		return with("tee")
	case "get-childitem", "gci", "dir", "ls":
		if len(patterns) > 0 {
			return append([]string{"ls"}, patterns...)
		}
		return with("ls")
	case "test-path", "get-item", "gi", "get-acl", "icacls", "attrib", "resolve-path", "new-item", "if", "elseif", "while":
		return with("test")
	case "join-path":
		return []string{"echo", strings.Join(operands, "/")}
	case "write-host", "write-output", "write-error", "write-warning", "rem":
		return with("echo")
	case "set-location", "sl", "chdir", "cd", "push-location":
		return with("cd")
	case "invoke-webrequest", "iwr", "invoke-restmethod", "irm":
		if len(targets) > 0 {
			return []string{"curl", "-o", targets[0]}
		}
		return with("curl")
	case "format-volume", "clear-disk", "format":
		return with("mkfs")
	case "invoke-sqlcmd":
		return with("sqlcmd")
	}
	return argv
}

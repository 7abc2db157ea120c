// Package oneliner finds the plain cases in which inline Python, JavaScript,
// PHP, awk, Ruby or Perl touches a file or starts a program, and restates each
// as the shell command that does the same.
package oneliner

import (
	"slices"
	"strings"
)

// A Language is one whose code can be read.
type Language int

// The languages.
const (
	None Language = iota
	Python
	Node
	PHP
	Awk
	Ruby
	Perl
)

// LanguageOf returns the language that a program, such as python3.12, interprets.
func LanguageOf(program string) Language {
	switch strings.TrimRight(program, "0123456789.") {
	case "python", "pypy", "py":
		return Python
	case "node", "nodejs", "bun", "deno", "tsx", "ts-node":
		return Node
	case "php":
		return PHP
	case "awk", "gawk", "mawk", "nawk":
		return Awk
	case "ruby":
		return Ruby
	case "perl":
		return Perl
	}
	return None
}

// Flags lists the interpreter's flags that take code, and the others that take a value.
func (l Language) Flags() (code, valued string) {
	switch l {
	case Python:
		return "-c", "-m -W -X"
	case Node:
		return "-e -p --eval --print", "-r --require --import --input-type --env-file"
	case PHP:
		return "-r", "-d -c"
	case Awk:
		return "-e --source", "-F -v -f -i"
	case Ruby:
		return "-e", "-r -I -C"
	}
	return "-e -E", "-M -I"
}

// An Action is a command that does what some of the code does.
type Action struct {
	Argv  []string
	Stdin string
}

// Env gives the text of values that are not in the code.
type Env struct{ Home, Unknown string }

const (
	maxDepth = 100
	maxText  = 16 << 20 // bytes in all the values worked out
)

// Actions returns what code would do, or false if it is too nested or too large to tell.
func Actions(code string, language Language, env Env) ([]Action, bool) {
	r := reader{lexer: lexer{language: language, code: code}, Env: env, vars: map[string]value{}}
	r.advance()
	for r.token.kind != end {
		r.sequence()
		r.advance() // past a stray closing bracket
	}
	return r.actions, !r.overrun
}

// A value is what an expression yields, as far as that can be told.
type value struct {
	text  string
	items []string // of a list
	name  string   // of the variable, module, member or keyword argument that it came from
}

type reader struct {
	lexer
	Env
	vars        map[string]value
	actions     []Action
	depth, size int
	overrun     bool
}

// within counts n bytes of work, and ends the reading if a limit is passed.
func (r *reader) within(n int) bool {
	if r.size += n; r.size > maxText || r.depth > maxDepth {
		r.overrun, r.code, r.token = true, "", token{}
	}
	return !r.overrun
}

// sequence reads the expressions up to a closing bracket, which it leaves.
func (r *reader) sequence() (values []value) {
	for r.token.kind != end && !r.is(")]}") {
		if r.token.kind == symbol && !r.is("([{") {
			r.advance()
			continue
		}
		values = append(values, r.expression())
		if r.language == Awk {
			r.redirect(values)
		}
	}
	return values
}

func (r *reader) bracketed() []value {
	r.advance()
	defer r.advance()
	return r.sequence()
}

func (r *reader) expression() value {
	r.depth++
	defer func() { r.depth-- }()
	r.within(0)
	v := r.term()
	for r.language == Awk && !isAwkWord(v.name) && r.joinsAwkValue() && r.within(len(v.text)) {
		v = value{text: v.text + r.term().text}
	}
	for r.is("+/%") && r.within(len(v.text)) {
		operator := r.token.value
		r.advance()
		switch next := r.term(); operator {
		case "+":
			v = value{text: v.text + next.text, items: slices.Concat(v.items, next.items)}
		case "/":
			v = value{text: v.text + "/" + next.text}
		default:
			v = value{text: strings.Replace(v.text, "%s", next.text, 1)}
		}
	}
	if v.name != "" && r.is("=:") && !strings.HasPrefix(r.code, "=") {
		assigns := r.is("=") && (r.depth == 1 || r.language != Python) // whose keyword arguments look alike
		r.advance()
		given := r.expression()
		if assigns {
			r.vars[v.name] = given
		}
		given.name = v.name + "=" + given.name
		return given
	}
	return v
}

func (r *reader) term() value {
	v, owner := r.primary(), value{}
	for r.within(len(v.text) + 16*len(v.items)) {
		switch {
		case r.is("."):
			r.advance()
			owner, v = v, r.member(r.token.value)
			r.advance()
		case r.is("(") && (r.language != Awk || v.name != "" && !isAwkWord(v.name)):
			v = r.call(owner, v.name, r.bracketed())
		case r.is("[") || r.is("{") && v.name == "$ENV":
			if index := r.bracketed(); len(index) == 1 {
				v = r.member(index[0].text + index[0].name)
				v.name = ""
			}
		case v.name != "" && r.language >= Ruby && (r.token.kind == text || r.token.kind == name && v.name == "open"):
			args := []value{r.expression()} // a call without parentheses
			for r.is(",") || r.token.kind == name && strings.HasPrefix(r.token.value, "$") {
				if r.is(",") {
					r.advance()
				}
				args = append(args, r.expression())
			}
			return r.call(owner, v.name, args)
		default:
			return v
		}
	}
	return v
}

func (r *reader) member(member string) value {
	if oneOf(strings.TrimPrefix(member, r.Unknown), "HOME", "home", "homedir", "USERPROFILE") {
		return value{text: r.Home, name: member}
	}
	return value{text: r.Unknown, name: member}
}

func (r *reader) primary() value {
	t := r.token
	switch {
	case r.is("([{"):
		values := r.bracketed()
		if t.value == "(" && len(values) == 1 {
			return values[0]
		}
		list := value{text: r.Unknown}
		for _, v := range values {
			if t.value == "{" { // options: only their names matter
				v.text = v.name
			}
			list.items = append(list.items, v.text)
		}
		if t.value == "{" {
			return value{text: r.Unknown, name: strings.Join(list.items, ",")}
		}
		return list
	case t.kind == symbol || t.kind == end:
		return value{text: r.Unknown}
	}
	r.advance()
	switch t.kind {
	case text:
		return value{text: r.fill(t)}
	case command:
		r.do("sh", "-c", r.fill(t))
		return value{text: r.Unknown}
	}
	v, ok := r.vars[t.value]
	if !ok {
		v.text = r.Unknown
	}
	v.name = t.value
	return v
}

// fill puts variables into f"{a}", `${a}`, "#{a}" and "$ENV{HOME}".
func (r *reader) fill(t token) string {
	if !t.fills {
		return t.value
	}
	opener := [...]string{Python: "{", Node: "${", PHP: "{", Ruby: "#{", Perl: "$ENV{"}[r.language]
	var out strings.Builder
	for rest := t.value; ; {
		before, after, found := strings.Cut(rest, opener)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		var inside string
		inside, rest, _ = strings.Cut(after, "}")
		v, ok := r.vars[inside]
		if !ok {
			v = r.member(inside)
		}
		if r.within(len(v.text)) {
			out.WriteString(v.text)
		}
	}
}

func oneOf(s string, list ...string) bool { return slices.Contains(list, s) }

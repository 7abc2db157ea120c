package oneliner

import (
	"slices"
	"strings"
)

// A value is what an expression yields, as far as that can be told.
type value struct {
	text  string
	items []string // of a list
	name  string   // of the variable, module, member or keyword argument that it came from
	isEnv bool     // it is the environment, as os.environ is
}

// A reader works out the values of expressions, and notes an action for each call that it knows.
type reader struct {
	lexer
	Env
	vars    map[string]value
	actions []Action

	depth   int  // of the expression at hand
	size    int  // bytes spent so far, towards maxText
	overrun bool // a limit was passed
}

// spend counts n bytes of work, and reports whether to go on. Past a limit it ends the reading.
func (r *reader) spend(n int) bool {
	r.size += n
	if r.size > maxText || r.depth > maxDepth {
		r.overrun = true
		r.code = ""
		r.token = token{}
	}
	return !r.overrun
}

// sequence reads the expressions up to a closing bracket, which it leaves.
func (r *reader) sequence() (values []value) {
	afterOperator := false
	for r.token.kind != end && !r.is(")]}") {
		if r.token.kind == symbol && !r.is("([{") {
			afterOperator = !r.is(",;\n")
			r.advance()
			continue
		}

		v := r.expression()
		if afterOperator || !r.endsValue() { // as in !!key, or key ? "set" : "unset"
			v = r.withoutSecret(v)
		}
		values = append(values, v)
		afterOperator = true // any word that follows is part of a larger expression
		if r.language == Awk {
			r.redirect(values)
		}
	}
	return values
}

// endsValue reports whether the value just read stands as it is, or has only a fallback.
func (r *reader) endsValue() bool {
	return r.token.kind == end || r.is(",;)]}|\n") || r.token.kind == name && r.token.value == "or"
}

// withoutSecret returns what stands for a value that is worked out from v, and does not show it.
func (r *reader) withoutSecret(v value) value {
	v.text = strings.ReplaceAll(v.text, r.Secret, r.Unknown)
	v.isEnv = false
	return v
}

// bracketed reads the expressions between an opening bracket and its closing one.
func (r *reader) bracketed() []value {
	r.advance()
	defer r.advance()
	return r.sequence()
}

// expression reads terms that are joined or formatted into one text, or an assignment.
func (r *reader) expression() value {
	r.depth++
	defer func() { r.depth-- }()
	r.spend(0)

	v := r.term()
	for r.language == Awk && !isAwkWord(v.name) && r.joinsAwkValue() && r.spend(len(v.text)) {
		v = value{text: v.text + r.term().text}
	}
	for r.is("+/%") && r.spend(len(v.text)) {
		operator := r.token.value
		r.advance()
		next := r.term()
		switch operator {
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
		if !r.endsValue() {
			given = r.withoutSecret(given)
		}
		if assigns {
			r.vars[v.name] = given
		}
		given.name = v.name + "=" + given.name
		return given
	}
	return v
}

// term reads a value with the members, calls and indexes that follow it.
func (r *reader) term() value {
	v := r.primary()
	var owner value // of which v is a member
	for r.spend(len(v.text) + 16*len(v.items)) {
		switch {
		case r.is("."):
			r.advance()
			owner = v
			v = r.memberOf(owner, r.token.value)
			r.advance()
		case r.is("(") && (r.language != Awk || v.name != "" && !isAwkWord(v.name)):
			v = r.call(owner, v.name, r.bracketed())
		case r.is("[") || r.is("{") && v.name == "$ENV":
			index := r.bracketed()
			if len(index) == 1 {
				v = r.memberOf(v, index[0].text+index[0].name)
				v.name = ""
			} else {
				v = r.withoutSecret(v) // a piece of it, as in key[key.length-1]
			}
		case v.name != "" && r.language >= Ruby && (r.token.kind == text || r.token.kind == name && v.name == "open"):
			return r.call(owner, v.name, r.bareArguments())
		default:
			return v
		}
	}
	return v
}

// bareArguments reads the arguments of a call without parentheses, as Ruby and Perl allow.
func (r *reader) bareArguments() []value {
	args := []value{r.expression()}
	for r.is(",") || r.token.kind == name && strings.HasPrefix(r.token.value, "$") {
		if r.is(",") {
			r.advance()
		}
		args = append(args, r.expression())
	}
	return args
}

// memberOf is member for a known owner, which may be the environment.
func (r *reader) memberOf(owner value, member string) value {
	v := r.member(member)
	v.isEnv = owner.name == "os" && member == "environ" || owner.name == "process" && member == "env"
	if owner.isEnv && r.IsSecret(strings.TrimPrefix(member, r.Unknown)) {
		v.text = r.Secret
	}
	return v
}

// member returns the value of a member or an environment variable. Only the home folder is known.
func (r *reader) member(member string) value {
	if oneOf(strings.TrimPrefix(member, r.Unknown), "HOME", "home", "homedir", "USERPROFILE") {
		return value{text: r.Home, name: member}
	}
	return value{text: r.Unknown, name: member}
}

// primary reads a literal, a variable or something in brackets.
func (r *reader) primary() value {
	t := r.token
	switch {
	case r.is("([{"):
		return r.group(t.value, r.bracketed())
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
	v.isEnv = v.isEnv || oneOf(t.value, "ENV", "$ENV", "$_ENV", "environ")
	return v
}

// group returns the value of what stood in brackets: one expression, a list, or options, known by their names.
func (r *reader) group(bracket string, values []value) value {
	if bracket == "(" && len(values) == 1 {
		return values[0]
	}

	var texts, names []string
	for _, v := range values {
		texts = append(texts, v.text)
		names = append(names, v.name)
	}
	if bracket == "{" {
		return value{text: r.Unknown, name: strings.Join(names, ",")}
	}
	return value{text: r.Unknown, items: texts}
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
		if r.spend(len(v.text)) {
			out.WriteString(v.text)
		}
	}
}

func oneOf(s string, list ...string) bool { return slices.Contains(list, s) }

package oneliner

import "strings"

// isAwkWord reports whether name is a keyword, or stands for a regular expression.
func isAwkWord(name string) bool {
	return oneOf(name, "print", "printf", "getline", "if", "else", "while", "for", "in", "return",
		"BEGIN", "END", "/")
}

// joinsAwkValue reports whether a value follows, which awk joins to the last one.
func (r *reader) joinsAwkValue() bool {
	return r.token.kind == text || r.token.kind == name && !isAwkWord(r.token.value)
}

// redirect reads what may follow the last of values: `"cmd" | getline`,
// `print x | "cmd"` or `getline < "file"`.
func (r *reader) redirect(values []value) {
	last := values[len(values)-1]
	switch {
	case r.is("|") && !strings.HasPrefix(r.code, "|"):
		r.advance()
		if r.token.value == "getline" {
			r.do("sh", "-c", last.text)
		} else {
			command := r.expression().text
			r.actions = append(r.actions, Action{Argv: []string{"sh", "-c", command}, Stdin: last.text})
		}
	case r.is("<") && (last.name == "getline" || len(values) > 1 && values[len(values)-2].name == "getline"):
		r.advance()
		r.do("cat", "--", r.expression().text)
	}
}

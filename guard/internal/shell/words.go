package shell

import (
	"cmp"
	"path"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// fieldBreak separates fields while a word is being expanded.
const fieldBreak = "\ufdd3"

// escapableInQuotes are the characters that a backslash escapes between double quotes.
const escapableInQuotes = "$`\\\""

// fields expands words into a program's arguments.
func (w *Walker) fields(words []*syntax.Word, f frame) []string {
	var fields []string
	for _, word := range words {
		if word == nil {
			continue
		}

		split := *word // SplitBraces replaces the parts, and a loop meets them again
		if braces := countBraces(word); braces > maxDepth {
			w.fail(errTooDeep)
		} else if braces > 0 {
			syntax.SplitBraces(&split)
		}
		for _, text := range w.alternatives(split.Parts, f) {
			for field := range strings.SplitSeq(w.tilde(word, text), fieldBreak) {
				if (field != "" || quoted(word)) && w.spend(0) {
					fields = append(fields, field)
				}
			}
		}
	}
	return fields
}

func countBraces(word *syntax.Word) (n int) {
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			n += strings.Count(lit.Value, "{")
		}
	}
	return n
}

// quoted reports whether a word makes a field even when it is empty.
func quoted(word *syntax.Word) bool {
	switch part := word.Parts[0].(type) {
	case *syntax.SglQuoted:
		return true
	case *syntax.DblQuoted:
		return len(part.Parts) == 0
	}
	return false
}

// alternatives expands unquoted parts, once for each choice among their braces.
func (w *Walker) alternatives(parts []syntax.WordPart, f frame) []string {
	texts := []string{""}
	for _, part := range parts {
		var choices []string
		switch part := part.(type) {
		case *syntax.BraceExp:
			if part.Sequence {
				choices = []string{Unknown}
				break
			}
			for _, elem := range part.Elems {
				choices = append(choices, w.alternatives(elem.Parts, f)...)
			}
		case *syntax.Lit:
			choices = []string{unescape(part.Value, "", Glob)}
		case *syntax.ParamExp, *syntax.CmdSubst:
			choices = []string{Glob(strings.Map(breakAtSpace, w.part(part, f)))}
		default:
			choices = []string{w.part(part, f)}
		}

		var longer []string
		for _, text := range texts {
			for _, choice := range choices {
				if !w.spend(len(text) + len(choice)) {
					return nil
				}
				longer = append(longer, text+choice)
			}
		}
		texts = longer
	}
	return texts
}

func breakAtSpace(r rune) rune {
	if r == ' ' || r == '\t' || r == '\n' {
		return []rune(fieldBreak)[0]
	}
	return r
}

// literal expands a word that is neither split nor matched against files.
func (w *Walker) literal(word *syntax.Word, f frame) string {
	if word == nil {
		return ""
	}
	return strings.ReplaceAll(w.tilde(word, w.join(word.Parts, "", f)), fieldBreak, " ")
}

// heredoc returns the text of a here-document, expanded unless its delimiter is quoted.
func (w *Walker) heredoc(r *syntax.Redirect, f frame) string {
	if r.Hdoc == nil {
		return ""
	}
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return r.Hdoc.Lit()
	}
	return strings.ReplaceAll(w.join(r.Hdoc.Parts, "$`\\", f), fieldBreak, " ")
}

// tilde expands an unquoted ~ or ~user at the start of text, which came from word.
func (w *Walker) tilde(word *syntax.Word, text string) string {
	if !strings.HasPrefix(text, "~") {
		return text
	}
	if lit, ok := word.Parts[0].(*syntax.Lit); !ok || strings.HasPrefix(lit.Value, `\`) {
		return text
	}
	if user, _, _ := strings.Cut(text[1:], "/"); user != "" {
		return path.Join(path.Dir(w.Home), text[1:])
	}
	return w.Home + text[1:]
}

// join expands parts in which a backslash quotes the escapable characters.
func (w *Walker) join(parts []syntax.WordPart, escapable string, f frame) string {
	var text strings.Builder
	for _, part := range parts {
		if lit, ok := part.(*syntax.Lit); ok {
			text.WriteString(unescape(lit.Value, escapable, Plain))
		} else {
			text.WriteString(w.part(part, f))
		}
	}
	w.spend(text.Len())
	return text.String()
}

// unescape drops each backslash that precedes an escapable character (any, if
// none is listed), and passes the text between through bare.
func unescape(text, escapable string, bare func(string) string) string {
	var out strings.Builder
	for {
		before, after, _ := strings.Cut(text, `\`)
		if after == "" {
			return out.String() + bare(text)
		}
		out.WriteString(bare(before))
		if escapable != "" && !strings.Contains(escapable, after[:1]) {
			out.WriteByte('\\')
		}
		out.WriteByte(after[0])
		text = after[1:]
	}
}

// part expands one part of a word, and follows any commands in it.
func (w *Walker) part(part syntax.WordPart, f frame) (text string) {
	defer w.leave()
	if !w.enter() {
		return ""
	}
	switch part := part.(type) {
	case *syntax.SglQuoted:
		text = part.Value
		if part.Dollar {
			text = cEscapes(text)
		}
	case *syntax.DblQuoted:
		text = w.join(part.Parts, escapableInQuotes, f)
	case *syntax.ParamExp:
		text = w.parameter(part, f)
	case *syntax.CmdSubst:
		out, marker := w.capture(part.Stmts, f)
		text = cmp.Or(marker, strings.TrimRight(out, "\n"))
	case *syntax.ProcSubst:
		out, marker := w.capture(part.Stmts, f)
		text = "/dev/fd/" + strconv.Itoa(w.steps) + marker
		w.files[text] = out
	default:
		w.nested(part, f)
		text = Unknown
	}
	if !w.spend(len(text)) {
		return ""
	}
	return text
}

// capture follows the statements of a substitution. It returns their output,
// and any marker that a visit gave to [Walker.MarkCaptured].
func (w *Walker) capture(stmts []*syntax.Stmt, f frame) (out, marker string) {
	f = w.subshell(f)
	f.source = ""
	f.output = Output{End: Captured}

	outer := w.marker
	w.marker = ""
	out = w.stmts(stmts, f)
	marker = w.marker
	w.marker = outer
	return out, marker
}

// cEscapes interprets \n and its like, as $'…', printf and echo -e do.
func cEscapes(text string) string {
	var out strings.Builder
	for text != "" {
		r, _, rest, err := strconv.UnquoteChar(text, '\'')
		if err != nil {
			r, rest = rune(text[0]), text[1:] // no escape, so it stands for itself
		}
		out.WriteRune(r)
		text = rest
	}
	return out.String()
}

// lookup returns the elements of a variable.
func (w *Walker) lookup(name string, f frame) []string {
	if name == "*" {
		name = "@"
	}
	if values := f.vars[name]; values != nil {
		return values
	}
	if n, err := strconv.Atoi(name); err == nil && n > 0 && n <= len(f.vars["@"]) {
		return f.vars["@"][n-1 : n]
	}
	if name == "PWD" {
		return []string{f.dir}
	}
	return []string{w.inherited(name)}
}

// inherited returns the value of a variable that the command line has not set.
func (w *Walker) inherited(name string) string {
	if w.Variable == nil {
		return Unknown
	}
	return w.Variable(name)
}

// parameter expands $name and the plain forms of ${name…}.
func (w *Walker) parameter(p *syntax.ParamExp, f frame) string {
	if p.Param == nil || p.Excl || p.Length || p.Slice != nil || p.Flags != nil || len(p.Modifiers) > 0 {
		w.nested(p, f)
		if p.Param != nil && p.Slice != nil && !isPeek(p.Slice) {
			return partOf(strings.Join(w.lookup(p.Param.Value, f), ""))
		}
		return Unknown
	}

	values := w.lookup(p.Param.Value, f)
	value := strings.Join(values, fieldBreak)
	if p.Index != nil {
		index := Plain(strings.Join(w.nested(p.Index, f), " "))
		if i, err := strconv.Atoi(index); err == nil && i >= 0 && i < len(values) {
			value = values[i]
		} else if index != "@" && index != "*" {
			value = Unknown
		}
	}
	if p.Repl != nil {
		w.literal(p.Repl.Orig, f)
		w.literal(p.Repl.With, f)
		return partOf(value)
	}
	if p.Exp == nil {
		return value
	}

	operand := w.literal(p.Exp.Word, f)
	switch p.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if value == Unknown || value == "" {
			return operand
		}
		return value
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		if value == Unknown {
			return NonEmpty
		}
		return value
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		if rest, ok := strings.CutSuffix(value, operand); ok {
			return rest
		}
	case syntax.RemSmallPrefix, syntax.RemLargePrefix:
		if rest, ok := strings.CutPrefix(value, operand); ok {
			return rest
		}
	default:
		return Unknown
	}
	return partOf(value)
}

// isPeek reports whether a slice is as short as ${a:0:4} or ${a: -4}.
func isPeek(slice *syntax.Slice) bool {
	length := slice.Length
	if fromEnd, ok := slice.Offset.(*syntax.UnaryArithm); ok && length == nil {
		length = fromEnd.X
	}
	word, ok := length.(*syntax.Word)
	if !ok {
		return false
	}
	n, err := strconv.Atoi(word.Lit())
	return err == nil && n <= MaxPeek
}

// partOf returns what stands for some of value's text. Part of a secret is secret.
func partOf(value string) string {
	if HoldsSecret(value) {
		return value
	}
	return Unknown
}

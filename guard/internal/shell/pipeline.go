package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// list follows a && b | c. Long lists lean left, so it does not recurse that way.
func (w *Walker) list(last *syntax.BinaryCmd, f frame) string {
	links := []*syntax.BinaryCmd{last}
	for link := last; isList(link.X); {
		link = link.X.Cmd.(*syntax.BinaryCmd)
		links = append(links, link)
	}
	slices.Reverse(links)

	first := links[0].X
	start := f
	if piped(links[0]) {
		start = w.subshell(f)
		start.output = w.outputThrough(links, f.output)
	}
	out := w.stmt(first, start)
	for i, link := range links {
		if !piped(link) {
			out += w.stmt(link.Y, f)
			w.spend(len(out) / 16)
			continue
		}
		next := w.subshell(f)
		next.stdin = out
		next.output = w.outputThrough(links[i+1:], f.output)
		next.source = f.between(first, link.Y) // "sh" or "psql" alone would explain nothing
		out = w.stmt(link.Y, next)
	}
	return out
}

func piped(link *syntax.BinaryCmd) bool { return link.Op == syntax.Pipe || link.Op == syntax.PipeAll }

// outputThrough returns the way of output that is piped along links, and then takes the way of last.
func (w *Walker) outputThrough(links []*syntax.BinaryCmd, last Output) Output {
	var through []Command
	for _, link := range links {
		if !piped(link) || !w.spend(0) {
			break
		}
		through = append(through, peek(link.Y))
		for _, r := range link.Y.Redirs {
			if In(r.Op.String(), "> >> >| >& &> &>>") && redirectsStdout(r) {
				return Output{Through: through, End: outputTo(r.Word.Lit()).End}
			}
		}
	}
	return Output{Through: append(through, last.Through...), End: last.End}
}

// peek returns the name and arguments of a statement without following anything in it.
func peek(stmt *syntax.Stmt) Command {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return Command{Name: Unknown}
	}

	var argv []string
	for _, word := range call.Args {
		argv = append(argv, constant(word.Parts, ""))
	}
	return Command{Name: ProgramName(argv[0]), Args: argv[1:]}
}

// constant returns the text of parts, with [Unknown] for each that would need expanding.
func constant(parts []syntax.WordPart, escapable string) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(unescape(part.Value, escapable, Plain))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(constant(part.Parts, escapableInQuotes))
		default:
			text.WriteString(Unknown)
		}
	}
	return text.String()
}

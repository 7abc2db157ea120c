package shell

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// script follows shell source. Like everything that follows code here, it
// returns what the code would print.
func (w *Walker) script(source string, f frame) string {
	if len(source) > MaxSource {
		w.fail(errTooLong)
	}
	if !w.spend(len(source)) {
		return Unknown
	}

	f.text = strings.ReplaceAll(Plain(source), "\r\n", "\n")
	file, err := parse(f.text)
	if err != nil {
		// Text that is partly unknown may well parse once it is filled in.
		if Known(source) || w.depth == 0 || errors.Is(err, ErrLimit) {
			w.fail(err)
		}
		return Unknown
	}

	if Known(source) {
		f.source = "" // the script's own statements say more than what started it
	}
	return w.stmts(file.Stmts, f)
}

func (w *Walker) stmts(list []*syntax.Stmt, f frame) string {
	var out strings.Builder
	for _, stmt := range list {
		out.WriteString(w.stmt(stmt, f))
	}
	return out.String()
}

func (w *Walker) stmt(stmt *syntax.Stmt, f frame) string {
	defer w.leave()
	if !w.enter() {
		return ""
	}
	if f.source == "" && !isList(stmt) {
		f.source = f.between(stmt, stmt)
	}
	f.background = f.background || stmt.Background

	redirected := w.redirect(stmt.Redirs, &f)
	var out string
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok {
		argv := w.fields(call.Args, f)
		out = w.call(call.Assigns, argv, f)
		redirected.Args = argv
	} else {
		inner := f
		inner.source = "" // blame the simple command inside
		out = w.compound(stmt.Cmd, inner)
	}
	if stmt.Cmd == nil && len(redirected.Reads) > 0 {
		out = Unknown // $(<file)
	}
	w.spend(len(out))

	for i, write := range redirected.Writes {
		if write.Text != Unknown { // the standard output, not another stream
			redirected.Writes[i].Text = out
			w.save(write.File, out, f)
			out = ""
		}
	}
	if len(redirected.Reads)+len(redirected.Writes) > 0 {
		w.visit(redirected, f)
	}
	return out
}

// isList reports whether stmt only joins two others with &&, || or |.
func isList(stmt *syntax.Stmt) bool {
	_, ok := stmt.Cmd.(*syntax.BinaryCmd)
	return ok && len(stmt.Redirs) == 0
}

// redirect sets f's input and output, and returns the files that are opened.
func (w *Walker) redirect(redirs []*syntax.Redirect, f *frame) Command {
	var c Command
	for _, r := range redirs {
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			f.stdin = w.heredoc(r, *f)
		case syntax.WordHdoc:
			f.stdin = w.literal(r.Word, *f) + "\n"
		case syntax.DplIn:
		case syntax.RdrIn, syntax.RdrInOut:
			for _, file := range w.fields([]*syntax.Word{r.Word}, *f) {
				c.Reads = append(c.Reads, file)
				f.stdin = w.contents(file, *f)
				if r.Op == syntax.RdrInOut {
					c.Writes = append(c.Writes, Write{File: file, Text: Unknown})
				}
			}
		default:
			for _, file := range w.fields([]*syntax.Word{r.Word}, *f) {
				if r.Op == syntax.DplOut && strings.Trim(file, "0123456789-") == "" {
					if redirectsStdout(r) {
						f.output = Output{End: Shown} // >&2 escapes a capture
					}
					continue
				}
				if redirectsStdout(r) {
					f.output = outputTo(file)
				}
				write := Write{File: file, Append: r.Op == syntax.AppOut || r.Op == syntax.AppAll}
				if !redirectsStdout(r) {
					write.Text = Unknown
				}
				c.Writes = append(c.Writes, write)
			}
		}
	}
	return c
}

func redirectsStdout(r *syntax.Redirect) bool { return r.N == nil || r.N.Value == "1" }

func outputTo(file string) Output {
	if file == "/dev/null" {
		return Output{End: Discarded}
	}
	return Output{End: Shown}
}

// call follows a simple command: assignments, then a function or a program.
func (w *Walker) call(assigns []*syntax.Assign, argv []string, f frame) string {
	if len(argv) > 0 && len(assigns) > 0 {
		f = w.subshell(f)
	}
	for _, assign := range assigns {
		w.assign(assign, f)
	}
	if len(argv) == 0 {
		return ""
	}

	fn, ok := f.funcs[argv[0]]
	if !ok || w.calling[argv[0]] {
		return w.run(argv, f)
	}

	outerArgs := f.vars["@"]
	f.vars["@"] = argv[1:]
	f.text = fn.text
	f.source = ""

	w.calling[argv[0]] = true
	out := w.stmt(fn.body, f)
	w.calling[argv[0]] = false

	f.vars["@"] = outerArgs
	return out
}

func (w *Walker) assign(a *syntax.Assign, f frame) {
	if a.Name == nil || a.Naked {
		w.literal(a.Value, f)
		return
	}

	name := a.Name.Value
	var values []string
	switch {
	case a.Array != nil:
		if a.Append {
			values = slices.Clone(w.lookup(name, f))
		}
		for _, elem := range a.Array.Elems {
			values = append(values, w.fields([]*syntax.Word{elem.Value}, f)...)
		}
		w.spend(16 * len(values))
	case a.Index != nil:
		values = []string{Unknown, w.literal(a.Value, f)}
	case a.Append:
		values = []string{strings.Join(w.lookup(name, f), " ") + w.literal(a.Value, f)}
		w.spend(len(values[0]))
	default:
		values = []string{w.literal(a.Value, f)}
	}
	f.vars[name] = values
}

// declare follows export, declare, local and their kin. With nothing to set, export and declare print variables.
func (w *Walker) declare(decl *syntax.DeclClause, f frame) {
	c := Command{Name: decl.Variant.Value}
	sets := false
	for _, assign := range decl.Args {
		switch {
		case assign.Name == nil: // a flag, or $(…)
			c.Args = append(c.Args, w.literal(assign.Value, f))
		case assign.Naked:
			c.Args = append(c.Args, assign.Name.Value)
		default:
			w.assign(assign, f)
			sets = true
		}
	}
	if !sets {
		f.source = f.between(decl, decl)
		w.visit(c, f)
	}
}

// compound follows every branch of a command: any of them might be taken.
func (w *Walker) compound(cmd syntax.Command, f frame) string {
	var out strings.Builder
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		return w.list(cmd, f)
	case *syntax.Block:
		return w.stmts(cmd.Stmts, f)
	case *syntax.Subshell:
		return w.stmts(cmd.Stmts, w.subshell(f))
	case *syntax.IfClause:
		for ; cmd != nil; cmd = cmd.Else {
			w.stmts(cmd.Cond, f)
			out.WriteString(w.stmts(cmd.Then, f))
		}
	case *syntax.WhileClause:
		w.stmts(cmd.Cond, f)
		return w.stmts(cmd.Do, f)
	case *syntax.ForClause:
		return w.loop(cmd, f)
	case *syntax.CaseClause:
		w.literal(cmd.Word, f)
		for _, item := range cmd.Items {
			out.WriteString(w.stmts(item.Stmts, f))
		}
	case *syntax.FuncDecl:
		if cmd.Name == nil { // Zsh runs a nameless function at once
			return w.stmt(cmd.Body, f)
		}
		f.funcs[cmd.Name.Value] = function{cmd.Body, f.text}
	case *syntax.DeclClause:
		w.declare(cmd, f)
	case *syntax.TestClause:
		words := w.nested(cmd, f)
		w.visit(Command{Name: "test", Args: words}, f)
	default:
		w.nested(cmd, f)
		return Unknown
	}
	return out.String()
}

// loop follows the body of a for loop once for each item.
func (w *Walker) loop(loop *syntax.ForClause, f frame) string {
	iter, ok := loop.Loop.(*syntax.WordIter)
	if !ok {
		w.nested(loop.Loop, f)
		return w.stmts(loop.Do, f)
	}

	items := w.lookup("@", f)
	if iter.InPos.IsValid() {
		items = w.fields(iter.Items, f)
	}
	if len(items) == 0 {
		items = []string{Unknown}
	}

	var out strings.Builder
	for _, item := range items {
		f.vars[iter.Name.Value] = []string{item}
		out.WriteString(w.stmts(loop.Do, f))
	}
	return out.String()
}

// nested follows the statements and words anywhere below node, and returns the words.
func (w *Walker) nested(node syntax.Node, f frame) (words []string) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			w.stmt(node, f)
		case *syntax.Word:
			words = append(words, w.literal(node, f))
		default:
			return w.spend(0)
		}
		return false
	})
	return words
}

// visit completes c from its frame, and hands it to the Visit function.
func (w *Walker) visit(c Command, f frame) {
	c.Stdin = f.stdin
	c.Dir = f.dir
	c.Remote = f.remote
	c.Source = f.source
	c.Background = f.background
	c.Output = f.output
	c.Vars = f.vars
	if w.spend(len(c.Stdin)/16 + len(c.Dir)*(1+len(c.Args))) {
		w.fail(w.Visit(c))
	}
}

package shell

import (
	"errors"
	"maps"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A scope is the state of one shell process.
type scope struct {
	dir    string
	vars   map[string][]string // a scalar has one element; "@" holds the arguments
	funcs  map[string]function
	remote bool
}

type function struct {
	body *syntax.Stmt
	text string
}

// A frame is a scope with what belongs to the statement at hand.
type frame struct {
	*scope
	stdin  string
	text   string // the script being walked
	source string // the part of it to blame
}

// between returns the script's text from the start of one node to the end of another.
func (f frame) between(first, last syntax.Node) string {
	end := min(last.End().Offset(), uint(len(f.text)))
	return f.text[min(first.Pos().Offset(), end):end]
}

func (w *Walker) newScope(dir string) *scope {
	return &scope{dir: dir, vars: map[string][]string{"HOME": {w.Home}, "TMPDIR": {"/tmp"}}, funcs: map[string]function{}}
}

// subshell returns a frame whose changes do not reach f.
func (w *Walker) subshell(f frame) frame {
	w.spend(16 * (len(f.vars) + len(f.funcs)))
	f.scope = &scope{dir: f.dir, vars: maps.Clone(f.vars), funcs: maps.Clone(f.funcs), remote: f.remote}
	return f
}

// elsewhere returns a frame on another machine or in a container.
func (w *Walker) elsewhere(f frame) frame {
	f.scope = w.newScope(Unknown)
	f.remote = true
	return f
}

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
	file, err := parse(f.text, syntax.LangBash)
	if err != nil && !errors.Is(err, ErrLimit) {
		// Agents run the user's own shell, which on macOS is Zsh.
		if zsh, zshErr := parse(f.text, syntax.LangZsh); zshErr == nil {
			file, err = zsh, nil
		}
	}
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

func parse(source string, lang syntax.LangVariant) (*syntax.File, error) {
	return syntax.NewParser(syntax.Variant(lang)).Parse(shallowReader{strings.NewReader(source)}, "")
}

// A shallowReader fails once its caller's stack is deep. The parser recurses
// without limit, and a stack overflow cannot be recovered from.
type shallowReader struct{ source *strings.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	const maxFrames = 40 * maxDepth
	var pc [1]uintptr
	if runtime.Callers(maxFrames, pc[:]) > 0 {
		return 0, errTooDeep
	}
	return r.source.Read(p)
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

func isList(stmt *syntax.Stmt) bool {
	_, ok := stmt.Cmd.(*syntax.BinaryCmd)
	return ok && len(stmt.Redirs) == 0
}

// redirect sets f's input and returns the files that are opened.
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
			}
		default:
			for _, file := range w.fields([]*syntax.Word{r.Word}, *f) {
				if r.Op == syntax.DplOut && strings.Trim(file, "0123456789-") == "" {
					continue
				}
				write := Write{File: file, Append: r.Op == syntax.AppOut || r.Op == syntax.AppAll}
				if r.N != nil && r.N.Value != "1" {
					write.Text = Unknown
				}
				c.Writes = append(c.Writes, write)
			}
		}
	}
	return c
}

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
	outer := f.vars["@"]
	f.vars["@"], w.calling[argv[0]] = argv[1:], true
	f.text, f.source = fn.text, ""
	out := w.stmt(fn.body, f)
	f.vars["@"], w.calling[argv[0]] = outer, false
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
		for _, assign := range cmd.Args {
			w.assign(assign, f)
		}
	case *syntax.TestClause:
		w.visit(Command{Name: "test", Args: w.nested(cmd, f)}, f)
	default:
		w.nested(cmd, f)
		return Unknown
	}
	return out.String()
}

// list follows a && b | c. Long lists lean left, so it does not recurse that way.
func (w *Walker) list(last *syntax.BinaryCmd, f frame) string {
	links := []*syntax.BinaryCmd{last}
	for isList(last.X) {
		last = last.X.Cmd.(*syntax.BinaryCmd)
		links = append(links, last)
	}
	piped := func(link *syntax.BinaryCmd) bool { return link.Op == syntax.Pipe || link.Op == syntax.PipeAll }
	first := f
	if piped(last) {
		first = w.subshell(f)
	}
	out := w.stmt(last.X, first)
	for _, link := range slices.Backward(links) {
		if !piped(link) {
			out += w.stmt(link.Y, f)
			w.spend(len(out) / 16)
			continue
		}
		next := w.subshell(f)
		next.stdin = out
		next.source = f.between(last.X, link.Y) // "sh" or "psql" alone would explain nothing
		out = w.stmt(link.Y, next)
	}
	return out
}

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

func (w *Walker) visit(c Command, f frame) {
	c.Stdin, c.Dir, c.Remote, c.Source = f.stdin, f.dir, f.remote, f.source
	if w.spend(len(c.Stdin)/16 + len(c.Dir)*(1+len(c.Args))) {
		w.fail(w.Visit(c))
	}
}

// save notes a file that now holds a download. Other text in files is data.
func (w *Walker) save(file, text string, f frame) {
	if file = Resolve(f.dir, file); strings.HasPrefix(text, Download) {
		w.files[file] = Download
	} else {
		delete(w.files, file)
	}
}

func (w *Walker) contents(file string, f frame) string {
	if In(file, "- /dev/stdin /dev/fd/0") {
		return f.stdin
	}
	if text, ok := w.files[Resolve(f.dir, file)]; ok {
		return text
	}
	return Unknown
}

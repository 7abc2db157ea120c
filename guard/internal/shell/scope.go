package shell

import (
	"maps"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A scope is the state of one shell process.
type scope struct {
	dir    string
	vars   map[string][]string // a scalar has one element; "@" holds the arguments
	funcs  map[string]function
	remote bool // on another machine or in a container
}

// A function is one that the script has declared.
type function struct {
	body *syntax.Stmt
	text string // the script that declared it
}

// A frame is a scope with what belongs to the statement at hand.
type frame struct {
	*scope
	stdin  string
	output Output
	text   string // the script being walked
	source string // the part of it to blame

	background bool // it, or a statement around it, ends with &
}

// between returns the script's text from the start of one node to the end of another.
func (f frame) between(first, last syntax.Node) string {
	end := min(last.End().Offset(), uint(len(f.text)))
	return f.text[min(first.Pos().Offset(), end):end]
}

func (w *Walker) newScope(dir string) *scope {
	return &scope{
		dir:   dir,
		vars:  map[string][]string{"HOME": {w.Home}, "TMPDIR": {"/tmp"}, "SHELL": {"/bin/sh"}, "BASH": {"/bin/bash"}},
		funcs: map[string]function{},
	}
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

// save notes a file that now holds a download. Other text in files is data.
func (w *Walker) save(file, text string, f frame) {
	file = Resolve(f.dir, file)
	if strings.HasPrefix(text, Download) {
		w.files[file] = Download
	} else {
		delete(w.files, file)
	}
}

// contents returns what reading a file would give.
func (w *Walker) contents(file string, f frame) string {
	if In(file, "- /dev/stdin /dev/fd/0") {
		return f.stdin
	}
	if text, ok := w.files[Resolve(f.dir, file)]; ok {
		return text
	}
	return Unknown
}

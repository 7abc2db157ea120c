// Package oneliner finds the plain cases in which inline Python, JavaScript,
// PHP, awk, Ruby or Perl touches a file, starts a program or prints the
// environment, and restates each as the shell command that does the same.
// Begin with [Actions].
package oneliner

import (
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
type Env struct {
	Home, Unknown string
	Secret        string // for an environment variable that IsSecret picks
	IsSecret      func(name string) bool
}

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

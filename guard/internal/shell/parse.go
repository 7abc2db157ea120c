package shell

import (
	"errors"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parse reads source as Bash or else as Zsh: agents run the user's own shell, which on macOS is Zsh.
func parse(source string) (*syntax.File, error) {
	file, err := parseAs(source, syntax.LangBash)
	if err == nil || errors.Is(err, ErrLimit) {
		return file, err
	}
	if zsh, zshErr := parseAs(source, syntax.LangZsh); zshErr == nil {
		return zsh, nil
	}
	return nil, err
}

func parseAs(source string, lang syntax.LangVariant) (*syntax.File, error) {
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

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"mvdan.cc/sh/v3/shell"

	"github.com/miniclaw/miniclaw/internal/lib/textio"
)

// editText opens text in the user's editor, and passes what they made of it to save.
// If that fails, their draft stays on disk and the error names it.
func (p *program) editText(text string, save func(string) error) error {
	draft, err := os.CreateTemp("", "miniclaw-note-*.md")
	if err != nil {
		return err
	}
	_, err = draft.WriteString(text)
	if err := errors.Join(err, draft.Close()); err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}

	editorErr := p.runEditor(draft.Name())
	edited, err := textio.ReadFile(draft.Name(), maxInputBytes)
	switch {
	case err != nil:
		return err
	case edited == text:
		p.notef("The text is unchanged, so nothing was saved.")
		return errors.Join(editorErr, os.Remove(draft.Name()))
	case editorErr != nil:
		err = editorErr
	default:
		err = save(edited)
	}
	if err != nil {
		return fmt.Errorf("%w; your text is in %s", err, draft.Name())
	}
	return os.Remove(draft.Name())
}

func (p *program) runEditor(path string) error {
	fallback := "vi"
	if runtime.GOOS == "windows" {
		fallback = "notepad"
	}
	setting := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), fallback)

	// The setting is a program's path, which may hold spaces and backslashes, or else a command line.
	words := []string{setting}
	if _, err := exec.LookPath(setting); err != nil {
		words, err = shell.Fields(setting, nil)
		if err != nil || len(words) == 0 {
			return fmt.Errorf("the editor %q is not a command; set VISUAL or EDITOR", setting)
		}
	}

	editor := exec.Command(words[0], append(words[1:], path)...)
	editor.Stdin = p.stdin
	editor.Stdout = p.stdout
	editor.Stderr = p.stderr
	if err := editor.Run(); err != nil {
		return fmt.Errorf("the editor, which VISUAL or EDITOR sets, failed: %w", err)
	}
	return nil
}

// Package process starts the programs that a config names: with a small
// environment, and so that all that they start can be ended.
package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// inherited are the variables that programs need to run at all. None holds a credential.
const inherited = "PATH HOME USER LOGNAME SHELL LANG LC_ALL LC_CTYPE TZ TMPDIR " +
	"SYSTEMROOT SYSTEMDRIVE COMSPEC PATHEXT TEMP TMP USERNAME USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA PROGRAMFILES"

// Environ returns a small part of our environment, followed by extra.
func Environ(extra ...string) []string {
	env := []string{"PYTHONUTF8=1"} // else Python on Windows writes to a pipe in a legacy code page
	for name := range strings.FieldsSeq(inherited) {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return slices.Concat(env, extra)
}

// Find returns the file of a program. A bare name is looked for on the PATH,
// and any other is first made absolute by abs.
func Find(program string, abs func(string) (string, error)) (path string, err error) {
	if strings.ContainsAny(program, `/\`) {
		if program, err = abs(program); err != nil {
			return "", err
		}
	}
	path, err = exec.LookPath(program)
	if errors.Is(err, exec.ErrNotFound) && strings.Contains(program, " ") && !filepath.IsAbs(program) {
		return "", fmt.Errorf("%q is not on the PATH; name the program alone, and list its arguments one by one", program)
	}
	if errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("%s is not on the PATH; install it, or give its full path", program)
	}
	return path, err
}

// A Tail keeps the end of what is written to it, which is where a program says
// why it failed. It is safe for concurrent use.
type Tail struct {
	mu   sync.Mutex
	data []byte
}

const tailBytes = 16 << 10

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	t.data = t.data[max(0, len(t.data)-tailBytes):]
	return len(p), nil
}

// Excerpt returns the last 2,000 bytes, masked before they are cut.
func (t *Tail) Excerpt(mask func(string) string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.TrimSpace(mask(string(t.data)))
	return strings.ToValidUTF8(text[max(0, len(text)-2000):], "\uFFFD")
}

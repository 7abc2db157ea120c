package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// inherited are the variables that programs need to run at all. None holds a credential.
const inherited = "PATH HOME USER LOGNAME SHELL LANG LC_ALL LC_CTYPE TZ TMPDIR " +
	"SYSTEMROOT SYSTEMDRIVE COMSPEC PATHEXT TEMP TMP " +
	"USERNAME USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA PROGRAMFILES"

// Environ returns a small part of our environment, followed by extra.
func Environ(extra ...string) []string {
	env := []string{"PYTHONUTF8=1"} // else Python on Windows writes to a pipe in a legacy code page
	for name := range strings.FieldsSeq(inherited) {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return append(env, extra...)
}

// Find returns the file of a program. A bare name is looked for on the PATH,
// and any other is first made absolute by abs.
func Find(program string, abs func(string) (string, error)) (string, error) {
	if strings.ContainsAny(program, `/\`) {
		full, err := abs(program)
		if err != nil {
			return "", err
		}
		program = full
	}

	path, err := exec.LookPath(program)
	if !errors.Is(err, exec.ErrNotFound) {
		return path, err
	}
	if strings.Contains(program, " ") && !filepath.IsAbs(program) {
		return "", fmt.Errorf("%q is not on the PATH; name the program alone, and list its arguments one by one", program)
	}
	return "", fmt.Errorf("%s is not on the PATH; install it, or give its full path", program)
}

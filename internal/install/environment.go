package install

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/textio"
)

// EnvFileFlag is the worker's flag that names a file for [LoadEnvFile].
const EnvFileFlag = "env-file"

// workerVars say how to reach the network and what time it is. A service manager
// starts a worker without the shell's variables, so these are written down for it.
var workerVars = []string{
	"HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY",
	"https_proxy", "http_proxy", "all_proxy", "no_proxy",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "TZ", "ZONEINFO",
}

// workerEnv returns the worker's variables as NAME=value. The open ones go into
// the service's definition, and the private ones into a file of their own: a
// Windows task has no place for variables, and a proxy's password should not
// show wherever a service's settings do.
func (m Machine) workerEnv() (open, private []string) {
	open = []string{"PATH=" + m.Getenv("PATH")} // by which the config names programs
	for _, name := range workerVars {
		value := strings.TrimSpace(m.Getenv(name))
		if strings.HasPrefix(name, "SSL_CERT_") {
			value = absolutePaths(value)
		}

		switch {
		case value == "":
		case m.OS == "windows" || strings.Contains(value, "@"):
			private = append(private, name+"="+value)
		default:
			open = append(open, name+"="+value)
		}
	}
	return open, private
}

// absolutePaths makes a list of paths independent of the working directory.
func absolutePaths(list string) string {
	paths := filepath.SplitList(list)
	for i, path := range paths {
		if abs, err := filepath.Abs(path); err == nil {
			paths[i] = abs
		}
	}
	return strings.Join(paths, string(filepath.ListSeparator))
}

// LoadEnvFile sets the variables in a file that has a NAME=value on each line. Values are taken as they stand.
func LoadEnvFile(path string) error {
	const maxSize = 1 << 20
	text, err := textio.ReadFile(path, maxSize)
	if err != nil {
		return err
	}

	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		name, value, found := strings.Cut(line, "=")
		if !found || strings.ContainsAny(name, " \t") {
			return fmt.Errorf("line %d of %s is not NAME=value", i+1, path)
		}
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("line %d of %s: %w", i+1, path, err)
		}
	}
	return nil
}

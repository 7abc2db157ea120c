package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/miniclaw/miniclaw/cli"
)

// promptExit spares each process the second that the race detector waits at its end.
const promptExit = "atexit_sleep_ms=0"

// The test binary is also the real program, under the name miniclaw.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"miniclaw": cli.App{Version: "1.2.3"}.Main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Setenv("HOME", home)
			env.Setenv("USERPROFILE", home)
			env.Setenv("TZ", "UTC")
			env.Setenv("GORACE", promptExit)
			return os.MkdirAll(home, 0o700)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"capture": capture, "status": status},
	})
}

// capture VAR stdout|stderr REGEXP sets VAR to the first group of the match.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[2]).FindStringSubmatch(ts.ReadFile(args[1]))
	if match == nil {
		ts.Fatalf("no match for %s in %s", args[2], args[1])
	}
	ts.Setenv(args[0], match[1])
}

// status N ARGS… runs miniclaw, and wants that exit status, which is not 0.
func status(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec("miniclaw", args[1:]...); err == nil || err.Error() != "exit status "+args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

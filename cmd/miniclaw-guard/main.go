// Command miniclaw-guard is the hook that stops a coding agent from wiping work
// or reading secrets, and saves what its calls could destroy. It is "miniclaw
// guard" alone, so that it starts quickly.
package main

import (
	"os"

	"github.com/miniclaw/miniclaw/guard"
	"github.com/miniclaw/miniclaw/internal/snapshot"
)

func main() {
	if len(os.Args) == 3 && os.Args[1] == "--home" { // a hook's settings can set no variable
		_ = os.Setenv("MINICLAW_HOME", os.Args[2]) // an argument is a valid value
	}
	os.Exit(guard.HookWithSaver(snapshot.Saver{}, os.Stdin, os.Stdout, os.Stderr))
}

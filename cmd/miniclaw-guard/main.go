// Command miniclaw-guard is the hook that stops a coding agent from wiping work
// or reading secrets. It is "miniclaw guard" alone, so that it starts quickly.
package main

import (
	"os"

	"github.com/miniclaw/miniclaw/guard"
)

func main() {
	os.Exit(guard.Hook(os.Stdin, os.Stdout, os.Stderr))
}

//go:build !unix

package mcpserver

import (
	"io"
	"os"
)

// claimStdout returns the real standard output, and points os.Stdout at standard error.
func claimStdout() (io.WriteCloser, error) {
	stdout := os.Stdout
	os.Stdout = os.Stderr
	return stdout, nil
}

//go:build !unix

package mcpserver

import (
	"io"
	"os"
)

func claimStdio() (in io.Reader, out io.Writer, release func(), err error) {
	out, os.Stdout = os.Stdout, os.Stderr
	return os.Stdin, out, func() {}, nil
}

//go:build !windows

package terminal

import "io"

// EnableEscapes is needed only on Windows.
func EnableEscapes(io.Writer) {}

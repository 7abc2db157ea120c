//go:build unix && !linux && !darwin

package atomicfile

// copyAttributes does nothing on the systems whose attributes have other calls.
func copyAttributes(_, _ int) {}

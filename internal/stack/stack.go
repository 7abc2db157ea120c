// Package stack sizes a new goroutine's stack for a call.
package stack

// Grow enlarges the stack now, in one step, while it has few frames to move. A
// goroutine starts small, and JSON's recursion would otherwise double it several
// times from deep inside: a sixth of the time of a short call.
//
//go:noinline
func Grow() byte {
	var frame [10 << 10]byte
	return last(frame[:])
}

//go:noinline
func last(frame []byte) byte { return frame[len(frame)-1] }

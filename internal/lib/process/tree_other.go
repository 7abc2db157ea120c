//go:build unix && !linux

package process

import "syscall"

// A tree is a program and the descendants that stay in its process group.
type tree struct{ leader int }

func dieWithParent(*syscall.SysProcAttr) {}

// track has nothing to note, since the group outlives its leader.
func (*tree) track() {}

// signal sends sig to the tree, and reports whether any of it is running.
func (t *tree) signal(sig syscall.Signal) bool {
	return syscall.Kill(-t.leader, sig) == nil
}

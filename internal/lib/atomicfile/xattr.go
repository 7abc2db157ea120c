//go:build linux || darwin

package atomicfile

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// accessList is the attribute in which Linux keeps a file's ACL.
const accessList = "system.posix_acl_access"

// contentAttributes vouch for the old content, so the system drops them at any write.
var contentAttributes = []string{"security.capability", "security.ima", "security.evm", "com.apple.decmpfs"}

// copyAttributes copies a file's extended attributes, but for those that the user or the disk cannot set.
func copyAttributes(from, to int) {
	_ = unix.Fremovexattr(to, accessList) // the one that a new file inherits from its folder

	names := readSized(func(buffer []byte) (int, error) { return unix.Flistxattr(from, buffer) })
	for name := range strings.SplitSeq(string(names), "\x00") {
		if name == "" || slices.Contains(contentAttributes, name) {
			continue
		}
		value := readSized(func(buffer []byte) (int, error) { return unix.Fgetxattr(from, name, buffer) })
		if value != nil {
			_ = unix.Fsetxattr(to, name, value, 0)
		}
	}
}

// readSized asks read for its size, and then for its data. It returns nil if either fails.
func readSized(read func(buffer []byte) (int, error)) []byte {
	size, err := read(nil)
	if err != nil {
		return nil
	}
	buffer := make([]byte, size)
	size, err = read(buffer)
	if err != nil || size > len(buffer) {
		return nil
	}
	return buffer[:size]
}

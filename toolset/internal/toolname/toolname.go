// Package toolname turns the name that a server or an API gives a tool into one that every client accepts.
package toolname

import (
	"fmt"
	"hash/crc32"
	"strings"
	"unicode"
)

const maxLength = 64

// For returns prefix and their name, made portable. If that loses letters, is too long
// or is taken, it ends in a checksum of identity, which tells the tool from all others.
func For(prefix, theirs, identity string, isTaken func(name string) bool) string {
	name := prefix + Portable(theirs)

	// Without a checksum, names in another script would differ only by their order in the list.
	isASCII := !strings.ContainsFunc(theirs, func(r rune) bool { return r > unicode.MaxASCII })
	if isASCII && len(name) <= maxLength && !isTaken(name) {
		return name
	}

	checksum := fmt.Sprintf("_%08x", crc32.ChecksumIEEE([]byte(identity)))
	return name[:min(len(name), maxLength-len(checksum))] + checksum
}

// Portable replaces each character that some client refuses in a name.
func Portable(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}

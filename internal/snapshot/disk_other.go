//go:build !linux && !darwin

package snapshot

// stampsFolders is false where it is not known that a folder's stamp changes with its names.
func stampsFolders(string) bool { return false }

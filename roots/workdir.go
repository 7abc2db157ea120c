package roots

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// isTooWide reports whether dir is a place where desktop clients start their
// servers, and not a folder that the user chose.
func isTooWide(dir string) bool {
	if filepath.Dir(dir) == dir {
		return true
	}
	trees := systemTrees()
	if user, err := os.UserHomeDir(); err == nil {
		if within(dir, user) || sameFolder(dir, user) {
			return true
		}
		library := filepath.Join(user, "Library")
		trees = append(trees, filepath.Join(library, "Application Support"), filepath.Join(library, "Containers"))
	}
	if temp := os.TempDir(); within(temp, dir) {
		return sameFolder(temp, dir)
	}

	// These are too wide themselves, but people keep projects under them.
	parents := []string{
		"/usr", "/usr/local", "/var", "/var/lib", "/opt", "/tmp", "/home", "/Users", "/mnt", "/Volumes", "/private",
	}
	holdsDir := func(tree string) bool { return within(tree, dir) }
	return slices.Contains(parents, dir) || slices.ContainsFunc(trees, holdsDir)
}

// systemTrees returns the folders that belong to the system with all that is under them.
func systemTrees() []string {
	if runtime.GOOS != "windows" {
		return []string{
			"/bin", "/sbin", "/lib", "/lib64", "/boot", "/dev", "/etc", "/proc", "/sys", "/run", "/snap",
			"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/libexec", "/usr/share", "/usr/local/bin", "/var/log",
			"/System", "/Library", "/Applications", "/private/etc",
		}
	}
	variables := []string{"SystemRoot", "ProgramFiles", "ProgramFiles(x86)", "ProgramData", "APPDATA", "LOCALAPPDATA"}
	var trees []string
	for _, name := range variables {
		trees = append(trees, os.Getenv(name))
	}
	return trees
}

func sameFolder(a, b string) bool {
	infoA, err := os.Stat(a)
	if err != nil {
		return false
	}
	infoB, err := os.Stat(b)
	return err == nil && os.SameFile(infoA, infoB)
}

package roots

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// tooWide reports whether dir is a place where desktop clients start their
// servers, and not a folder that the user chose.
func tooWide(dir string) bool {
	if filepath.Dir(dir) == dir {
		return true
	}
	trees := []string{"/bin", "/sbin", "/lib", "/lib64", "/boot", "/dev", "/etc", "/proc", "/sys", "/run", "/snap",
		"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/libexec", "/usr/share", "/usr/local/bin", "/var/log",
		"/System", "/Library", "/Applications", "/private/etc"}
	if runtime.GOOS == "windows" {
		trees = nil
		for _, name := range []string{"SystemRoot", "ProgramFiles", "ProgramFiles(x86)", "ProgramData", "APPDATA", "LOCALAPPDATA"} {
			trees = append(trees, os.Getenv(name))
		}
	}
	if user, err := os.UserHomeDir(); err == nil {
		if within(dir, user) || sameFolder(dir, user) {
			return true
		}
		trees = append(trees, filepath.Join(user, "Library", "Application Support"), filepath.Join(user, "Library", "Containers"))
	}
	if temp := os.TempDir(); within(temp, dir) {
		return sameFolder(temp, dir)
	}
	return slices.Contains([]string{"/usr", "/usr/local", "/var", "/var/lib", "/opt", "/tmp", "/home", "/Users", "/mnt", "/Volumes", "/private"}, dir) ||
		slices.ContainsFunc(trees, func(tree string) bool { return within(tree, dir) })
}

func sameFolder(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}

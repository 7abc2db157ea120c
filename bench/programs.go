package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
)

// cache returns an absolute path in the folder that keeps builds and peers.
func cache(path ...string) string {
	return must(filepath.Abs(filepath.Join(append([]string{".cache"}, path...)...)))
}

// setUp runs an installing step in dir, with the user's environment.
func setUp(dir, name string, args ...string) {
	command := exec.Command(name, args...)
	command.Dir = dir
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	command.Stdout, command.Stderr = os.Stderr, os.Stderr
	check(command.Run())
}

// buildOurs puts our programs in cache("bin"), built as a release is.
func buildOurs() { goBuild("..", "./cmd/...", "./examples/orders") }

func goBuild(dir string, packages ...string) {
	setUp(dir, "go", append([]string{"build", "-trimpath", "-ldflags=-s -w", "-o", cache("bin") + "/"}, packages...)...)
	// What the linker leaves in the page cache is mapped in larger pieces than an
	// installed program's, and would count as some megabytes more.
	setUp(cache("bin"), "sh", "-c", `sync ./* && for program in *; `+
		`do dd if="$program" iflag=nocache count=0 status=none; done`)
}

// npmInstall installs what dir's package.json pins.
func npmInstall(dir string) { setUp(dir, "npm", "install", "--no-package-lock", "--silent") }

// pipInstall installs what dir's requirements.txt pins, for [python].
func pipInstall(dir string) {
	setUp(".", "python3", "-m", "venv", cache(filepath.Base(dir)))
	setUp(dir, python(dir), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r", "requirements.txt")
}

func python(dir string) string { return cache(filepath.Base(dir), "bin", "python") }

// The scratch folder is on the checkout's disk, since /tmp may be in memory.
var scratchRoot = sync.OnceValue(func() string { return must(os.MkdirTemp(cache(), "run")) })

// scratch returns a new folder that lasts until the run ends.
func scratch() string { return must(os.MkdirTemp(scratchRoot(), "")) }

func removeScratch() { check(os.RemoveAll(scratchRoot())) }

// A program is one contestant.
type program struct {
	name string
	argv []string
	home string   // made on first use if empty
	env  []string // beside HOME, PATH and TZ, which are all that it otherwise gets
}

func ours(args ...string) *program {
	return &program{name: "miniclaw", argv: append([]string{cache("bin", "miniclaw")}, args...)}
}

func (p *program) command(args ...string) *exec.Cmd {
	if p.home == "" {
		p.home = scratch()
	}
	command := exec.Command(p.argv[0], append(p.argv[1:len(p.argv):len(p.argv)], args...)...)
	command.Dir, command.Stderr = p.home, os.Stderr
	command.Env = append([]string{"HOME=" + p.home, "PATH=" + os.Getenv("PATH"), "TZ=UTC"}, p.env...)
	return command
}

// memory returns a running process's VmHWM (its peak) or VmRSS, in megabytes.
func memory(pid int, field string) float64 {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))
	kilobytes := regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]
	return must(strconv.ParseFloat(string(kilobytes), 64)) / 1024
}

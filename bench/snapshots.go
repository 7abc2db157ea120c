package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A snapshotter saves one project, as a whole process or two.
type snapshotter struct {
	store string
	scan  func()
}

// hook sends the guard one of Claude Code's events. The command in it is never run.
func hook(p *program, project, event, command string) {
	process := p.command()
	process.Stdin = bytes.NewReader(must(json.Marshal(map[string]any{
		"session_id": "bench", "tool_use_id": "1", "permission_mode": "default", "cwd": project,
		"hook_event_name": event, "tool_name": "Bash", "tool_input": map[string]string{"command": command},
	})))
	check(process.Run())
}

func guardAlone() *program {
	return &program{argv: []string{cache("bin", "miniclaw-guard")}, home: scratch()}
}

// ourSnapshots scans by the hooks before and after a call in turn.
func ourSnapshots(project string) snapshotter {
	p := guardAlone()
	scans := 0
	return snapshotter{p.home, func() {
		hook(p, project, [...]string{"PreToolUse", "PostToolUse"}[scans%2], "make")
		scans++
	}}
}

// shadowGit scans as other agents' checkpoints do. It saves neither ignored files nor .git.
func shadowGit(project string) snapshotter {
	store := scratch()
	git := &program{argv: []string{"git", "--git-dir", store, "--work-tree", project}, home: project}
	check(git.command("init", "--quiet", "--initial-branch=main").Run())
	return snapshotter{store, func() {
		check(git.command("add", "-A").Run())
		check(git.command("write-tree").Run())
	}}
}

// sourceTree makes a packed repository of count files, by copying Go's own sources as often as it takes.
// Each copy of a file ends differently, so that no store can share them.
func sourceTree(count int) (project, oneFile string) {
	project = scratch()
	sources := filepath.Join(strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output()))), "src")
	sources = must(filepath.EvalSymlinks(sources))
	for round := 0; count > 0; round++ {
		check(filepath.WalkDir(sources, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || count == 0 || !entry.Type().IsRegular() || strings.HasPrefix(entry.Name(), ".git") {
				return err
			}
			count--
			oneFile = filepath.Join(project, fmt.Sprint(round), path[len(sources):])
			check(os.MkdirAll(filepath.Dir(oneFile), 0o700))
			return os.WriteFile(oneFile, fmt.Appendf(must(os.ReadFile(path)), "// %d\n", round), 0o600)
		}))
	}

	const settings = "-c user.name=dev -c user.email=dev@example.com -c gc.auto=0"
	git := &program{argv: strings.Fields("git " + settings), home: project}
	for _, step := range []string{"init -qb main", "add -A", "commit -qm first", "repack -qad --window=0"} {
		check(git.command(strings.Fields(step)...).Run())
	}
	return project, oneFile
}

func megabytesIn(dir string) float64 {
	var size int64
	check(filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() && filepath.Ext(path) != ".link" { // a hard link takes no space
			size += info.Size()
		}
		return err
	}))
	return float64(size) / (1 << 20)
}

// firstSnapshot returns the median time of three. Ours counts every scan that it takes to leave no gap.
func firstSnapshot(project string, open func(string) snapshotter) (last snapshotter, took time.Duration) {
	var times []time.Duration
	for range 3 {
		if last.store != "" {
			check(os.RemoveAll(last.store))
		}
		last = open(project)
		check(exec.Command("sync").Run())

		var total time.Duration
		for scans := 0; scans == 0 || hasGaps(last.store, project); scans++ {
			if scans == 20 {
				log.Panic("the first snapshot never ends")
			}
			start := time.Now()
			last.scan()
			total += time.Since(start)
		}
		times = append(times, total)
	}
	check(exec.Command("sync").Run())
	return last, median(times)
}

func hasGaps(home, project string) bool {
	changes := ours("changes", "--dir", project)
	changes.home = home
	command := changes.command()
	command.Stderr = nil
	return bytes.Contains(must(command.CombinedOutput()), []byte("Not saved"))
}

// timedInTurn returns the median times of two things that take turns, so that a busy moment slows both.
func timedInTurn(runs int, prepare, a, b func()) (timeA, timeB time.Duration) {
	var times [2][]time.Duration
	for range runs {
		prepare()
		for i, do := range [...]func(){a, b} {
			start := time.Now()
			do()
			times[i] = append(times[i], time.Since(start))
		}
	}
	return median(times[0]), median(times[1])
}

func measureSnapshots() {
	table("A scan, as a whole process", "Files", "Scan", "miniclaw-guard", "Shadow git", "miniclaw is")
	var sizes [][]any
	for _, count := range []int{1000, 10_000, 50_000} {
		project, oneFile := sourceTree(count)
		report := func(scan string, our, their time.Duration) { row(count, scan, our, their, ratio(their, our)) }

		our, ourFirst := firstSnapshot(project, ourSnapshots)
		their, theirFirst := firstSnapshot(project, shadowGit)
		report("the first", ourFirst, theirFirst)
		sizes = append(sizes, []any{count, megabytesIn(project), megabytesIn(our.store), megabytesIn(their.store)})

		ourTime, theirTime := timedInTurn(31, func() {}, our.scan, their.scan)
		report("nothing changed", ourTime, theirTime)

		edit := func() { check(os.WriteFile(oneFile, []byte(time.Now().String()), 0o600)) }
		ourTime, theirTime = timedInTurn(31, edit, our.scan, their.scan)
		report("one file changed", ourTime, theirTime)

		for _, dir := range []string{project, our.store, their.store} {
			check(os.RemoveAll(dir))
		}
	}

	table("On the disk, in MB", "Files", "Project with its .git", "miniclaw", "Shadow git")
	for _, cells := range sizes {
		row(cells...)
	}

	table("A call that only reads, as a whole process", "Snapshots on", "Snapshots off")
	project, _ := sourceTree(1000)
	on, off := guardAlone(), guardAlone()
	for p, setting := range map[*program]string{on: "on", off: "off"} {
		check(os.MkdirAll(filepath.Join(p.home, ".miniclaw"), 0o700))
		check(os.WriteFile(filepath.Join(p.home, ".miniclaw", "guard.yaml"), []byte("snapshots: "+setting), 0o600))
	}
	read := func(p *program) func() {
		return func() { hook(p, project, "PreToolUse", "git status && grep -n TODO 0/make.bash | head") }
	}
	row(timedInTurn(201, func() {}, read(on), read(off)))
}

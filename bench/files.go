package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const (
	filesystemPeer = "peers/filesystem"
	needle         = "connectionRefusedTwice"
	planted        = 5 // large files, and files with the needle
)

func installFilesystem() { npmInstall(filesystemPeer) }

// sourceLines returns real code to fill files with: Go's own HTTP server.
func sourceLines() [][]byte {
	root := strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output())))
	return bytes.SplitAfter(must(os.ReadFile(filepath.Join(root, "src", "net", "http", "server.go"))), []byte("\n"))
}

func someLines(random *rand.Rand, lines [][]byte, n int) []byte {
	start := random.IntN(len(lines) - n)
	return bytes.Join(lines[start:start+n], nil)
}

// growTree adds files from..to, of about 2 KB each, 25 to a folder.
func growTree(dir string, from, to int) {
	random := rand.New(rand.NewPCG(1, 2))
	lines := sourceLines()
	for i := from; i < to; i++ {
		folder := filepath.Join(dir, fmt.Sprint(i/25_000), fmt.Sprint(i/500%50), fmt.Sprint(i/25%20))
		if i%25 == 0 {
			check(os.MkdirAll(folder, 0o777))
		}
		content := someLines(random, lines, 5+random.IntN(100))
		if i%10_000 == 7 && i/10_000 < planted {
			content = append(content, needle+"\n"...)
			large := must(os.Create(filepath.Join(folder, "large.bin")))
			check(large.Truncate(11 << 20))
			check(large.Close())
		}
		check(os.WriteFile(filepath.Join(folder, fmt.Sprintf("file%d.go", i)), content, 0o666))
	}
}

// race prints a row for each command. Every one, ours too, starts afresh each
// time, and must print mark once for each planted file.
func race(title string, runs int, mark string, contestants ...*program) {
	table(title, "Program", "Time", "Against miniclaw")
	times := make([][]time.Duration, len(contestants))
	for range runs + 1 { // in turns, so that a busy moment slows them all
		for i, p := range contestants {
			command := p.command()
			start := time.Now()
			out := must(command.Output())
			times[i] = append(times[i], time.Since(start))
			if n := bytes.Count(out, []byte(mark)); n != planted {
				log.Panicf("%s found %d of %d", p.name, n, planted)
			}
		}
	}
	for i, p := range contestants {
		row(p.name, median(times[i][1:]), ratio(median(times[i][1:]), median(times[0][1:])))
	}
}

func measureFiles() {
	fd := "fd"
	if _, err := exec.LookPath("fdfind"); err == nil { // its name on Debian
		fd = "fdfind"
	}
	peer := func(name string, argv ...string) *program { return &program{name: name, argv: argv} }
	const rglob = `
import pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*"):
    if path.is_file() and path.stat().st_size >= 10 << 20:
        print(path)`
	dir, files := scratch(), 0
	for _, size := range []struct{ files, runs int }{{50_000, 7}, {500_000, 3}} {
		growTree(dir, files, size.files)
		check(exec.Command("sync", "-f", dir).Run())
		files = size.files
		race(fmt.Sprintf("Finding large files among %d", files), size.runs, "large.bin",
			ours("call", "find_large_files", "--root", dir),
			peer("find", "find", dir, "-type", "f", "-size", "+10M"),
			peer("fd", fd, "--unrestricted", "--type", "f", "--size", "+10mi", ".", dir),
			peer("Python rglob", "python3", "-c", rglob, dir))
		race(fmt.Sprintf("Searching %d files for a word", files), size.runs, needle,
			ours("call", "search_files", "query="+needle, "--root", dir),
			peer("grep -r", "grep", "-rnIF", needle, dir),
			peer("ripgrep", "rg", "-nF", needle, dir))
	}
	check(os.RemoveAll(dir))
	measureSources()
	measureHugeFile()
}

// measureSources times getting every byte of 300 files from a running server.
func measureSources() {
	const count = 300
	dir := scratch()
	random := rand.New(rand.NewPCG(1, 2))
	lines := sourceLines()
	var paths []string
	for i := range count {
		paths = append(paths, filepath.Join(dir, fmt.Sprintf("P%d.cpp", 8000+i)))
		check(os.WriteFile(paths[i], append(someLines(random, lines, 30+random.IntN(100)), "// 最短路\n"...), 0o666))
	}
	server := must(filepath.Abs(filepath.Join(filesystemPeer,
		"node_modules/@modelcontextprotocol/server-filesystem/dist/index.js")))
	us, them := connect(ours("serve", "--root", dir)), connect(&program{argv: []string{"node", server, dir}})
	defer us.close()
	defer them.close()
	complete := func(seen int) {
		if seen < count {
			log.Panicf("read %d of %d files", seen, count)
		}
	}

	next := regexp.MustCompile(`again with offset (\d+)`)
	calls := 0
	paged := timed(31, func() {
		seen := 0
		calls = 0
		for m := [][]byte{nil, []byte("0")}; m != nil; calls++ {
			reply := us.call("read_algo", fmt.Sprintf(`{"offset":%s}`, m[1]))
			seen = seen + bytes.Count(reply, []byte("最短路"))
			m = next.FindSubmatch(reply[:min(len(reply), 1000)])
		}
		complete(seen)
	})
	all := string(must(json.Marshal(map[string]any{"paths": paths})))
	whole := timed(31, func() {
		them.call("search_files", fmt.Sprintf(`{"path":%q,"pattern":"**/*.cpp"}`, dir))
		complete(bytes.Count(them.call("read_multiple_files", all), []byte("最短路")))
	})
	table("Finding and reading 300 source files", "Server", "Calls", "Time", "Against miniclaw")
	row("miniclaw, every page", calls, paged, ratio(paged, paged))
	row("reference filesystem server", 2, whole, ratio(whole, paged))
}

func measureHugeFile() {
	table("Peak memory, reading the end of one file and searching all of it", "File", "Search", "Peak MB")
	dir := scratch()
	block := bytes.Join(sourceLines(), nil)
	file := must(os.Create(filepath.Join(dir, "huge.log")))
	size := 0
	for _, megabytes := range []int{20, 2048} {
		for size < megabytes<<20 {
			size += must(file.Write(block))
		}
		last := fmt.Sprintf("%s%dMB", needle, megabytes)
		size += must(file.WriteString(last + "\n"))
		c := connect(ours("serve", "--root", dir))
		finds := func(tool, args string) {
			if !bytes.Contains(c.call(tool, args), []byte(last)) {
				log.Panicf("%s missed the last line", tool)
			}
		}
		finds("read_file", fmt.Sprintf(`{"path":"huge.log","offset":%d}`, size-len(last)-1))
		search := timed(1, func() { finds("search_files", fmt.Sprintf(`{"query":%q}`, last)) })
		row(fmt.Sprint(megabytes, " MB"), search, memory(c.command.Process.Pid, "VmHWM"))
		c.close()
	}
	check(file.Close())
}

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"
)

func installServers() {
	goBuild(".", "./peers/gosdk", "./peers/mcpgo")
	npmInstall("peers/typescript")
	setUp("peers/typescript", "npx", "--silent", "tsc")
	pipInstall("peers/python")
}

// peerServers serve get_time on stdio or, given a port, over HTTP.
func peerServers() (typescript, pythonSDK, fastMCP, mcpGo, goSDK *program) {
	peer := func(path string) string { return must(filepath.Abs(filepath.Join("peers", path))) }
	return &program{name: "TypeScript SDK", argv: []string{"node", peer("typescript/.cache/server.js")}},
		&program{name: "Python SDK", argv: []string{python("peers/python"), peer("python/sdk_server.py")}},
		&program{name: "FastMCP", argv: []string{python("peers/python"), peer("python/fastmcp_server.py")}},
		&program{name: "mcp-go", argv: []string{cache("bin", "mcpgo")}},
		&program{name: "go-sdk", argv: []string{cache("bin", "gosdk")}}
}

func measureStdio() {
	typescript, pythonSDK, fastMCP, mcpGo, goSDK := peerServers()
	servers := []*program{ours("serve"), typescript, pythonSDK, fastMCP, mcpGo, goSDK}
	orders := &program{name: "examples/orders", argv: []string{cache("bin", "orders")}}
	measureStarts(slices.Insert(slices.Clone(servers), 1, orders), typescript)

	measureCalls("get_time on stdio, on two cores", servers)
	defer pinToOneCore()()
	measureCalls("get_time on stdio, on one core", servers)
}

func measureStarts(servers []*program, typescript *program) {
	table("Start to the first tools/list", "Server", "Time", "Speed beside the TypeScript SDK")
	starts := map[*program]time.Duration{}
	for _, p := range servers {
		starts[p] = startUp(p, 7)
		if starts[p] < 50*time.Millisecond {
			starts[p] = startUp(p, 101)
		}
	}
	for _, p := range servers {
		row(p.name, starts[p], ratio(starts[typescript], starts[p]))
	}
}

// measureCalls lets the servers take turns, so that a slow moment of the machine hits them all.
func measureCalls(title string, servers []*program) {
	const rounds, depth = 5, 16
	clients := make([]*client, len(servers))
	for i, p := range servers {
		clients[i] = connect(p)
		defer clients[i].close()
		clients[i].rate("get_time", "{}", depth, time.Second)
	}
	single, deep := make([][]float64, len(servers)), make([][]float64, len(servers))
	for range rounds {
		for i, c := range clients {
			single[i] = append(single[i], c.rate("get_time", "{}", 1, 600*time.Millisecond))
			deep[i] = append(deep[i], c.rate("get_time", "{}", depth, 600*time.Millisecond))
		}
	}

	table(title, "Server", "Calls a second, one at a time", "miniclaw is", "16 at a time", "miniclaw is", "Peak memory, MB")
	for i, p := range servers {
		row(p.name, median(single[i]), ratio(median(single[0]), median(single[i])),
			median(deep[i]), ratio(median(deep[0]), median(deep[i])), memory(clients[i].command.Process.Pid, "VmHWM"))
	}
}

// pinToOneCore confines this process, and those that it starts from now on, until unpin is called.
func pinToOneCore() (unpin func()) {
	pin := func(cores string) {
		check(exec.Command("taskset", "--all-tasks", "--cpu-list", "--pid", cores, strconv.Itoa(os.Getpid())).Run())
	}
	pin("0")
	threads := runtime.GOMAXPROCS(1)
	return func() {
		runtime.GOMAXPROCS(threads)
		pin(fmt.Sprint("0-", runtime.NumCPU()-1))
	}
}

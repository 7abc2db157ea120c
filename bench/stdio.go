package main

import (
	"path/filepath"
	"slices"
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
	const rounds = 5
	typescript, pythonSDK, fastMCP, mcpGo, goSDK := peerServers()
	servers := []*program{ours("serve"), typescript, pythonSDK, fastMCP, mcpGo, goSDK}
	orders := &program{name: "examples/orders", argv: []string{cache("bin", "orders")}}

	table("Start to the first tools/list", "Server", "Time", "Speed beside the TypeScript SDK")
	starts := map[*program]time.Duration{}
	for _, p := range append(servers, orders) {
		if starts[p] = startUp(p, 7); starts[p] < 50*time.Millisecond {
			starts[p] = startUp(p, 101)
		}
	}
	for _, p := range slices.Insert(slices.Clone(servers), 1, orders) {
		row(p.name, starts[p], ratio(starts[typescript], starts[p]))
	}

	// The servers take turns, so that a slow moment of the machine hits them all.
	clients := make([]*client, len(servers))
	single, deep := make([][]float64, len(servers)), make([][]float64, len(servers))
	for i, p := range servers {
		clients[i] = connect(p)
		defer clients[i].close()
		clients[i].rate("get_time", "{}", 16, time.Second)
	}
	for range rounds {
		for i, c := range clients {
			single[i] = append(single[i], c.rate("get_time", "{}", 1, 600*time.Millisecond))
			deep[i] = append(deep[i], c.rate("get_time", "{}", 16, 600*time.Millisecond))
		}
	}
	table("get_time on stdio", "Server", "Calls a second", "miniclaw is", "16 deep", "miniclaw is", "Peak memory, MB")
	for i, p := range servers {
		row(p.name, median(single[i]), ratio(median(single[0]), median(single[i])),
			median(deep[i]), ratio(median(deep[0]), median(deep[i])), memory(clients[i].command.Process.Pid, "VmHWM"))
	}
}

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func installDescriptions() {
	npmInstall("peers/openapi")
	pipInstall("peers/python")
}

func withAPI(name, description string) *program {
	const config = "apis: {%s: {openapi: %q, base_url: 'http://127.0.0.1:1'}}"
	return ours("serve", "--config", configFile("miniclaw.yaml", config, name, must(filepath.Abs(description))))
}

// A start is one run of a server, up to its first list of tools.
type start struct {
	took      time.Duration
	megabytes float64
	bytes     int // of the list
}

func startOnce(p *program) start {
	began := time.Now()
	c := connect(p)
	defer c.close()
	list := c.request("tools/list", "{}")
	return start{time.Since(began), memory(c.command.Process.Pid, "VmHWM"), len(list)}
}

func measureAPIs() {
	description := must(filepath.Abs("peers/openapi/node_modules/@octokit/openapi/generated/api.github.com.json"))
	github := withAPI("github", description)
	empty := ours("serve")
	fastMCP := &program{
		argv: []string{python("peers/python"), must(filepath.Abs("peers/python/fastmcp_openapi.py")), description},
		env:  []string{"FASTMCP_CHECK_FOR_UPDATES=off"},
	}

	first := startOnce(github)
	second := startOnce(github)
	bare := startOnce(empty)
	startOnce(fastMCP) // which compiles its modules
	peer := startOnce(fastMCP)
	times := inTurns(2, func(i int) time.Duration { return startUp([]*program{github, empty}[i], 21) })
	second.took, bare.took = times[0], times[1]

	table("Start to the tool list, with GitHub's description",
		"Server", "Time", "Speed beside FastMCP", "Time beside an empty config", "Peak MB", "Bytes listed")
	show := func(name string, s start) {
		row(name, s.took, ratio(peer.took, s.took), ratio(s.took, bare.took), s.megabytes, s.bytes)
	}
	show("miniclaw, second start", second)
	show("miniclaw, first start", first)
	show("miniclaw, empty config", bare)
	show("FastMCP", peer)

	c := connect(github)
	defer c.close()
	search := func() { c.call("search_tools", `{"query":"merge a pull request"}`) }
	began := time.Now()
	search()
	firstSearch := time.Since(began)
	table("Searching GitHub's operations", "First search", "Later ones", "Peak MB")
	row(firstSearch, timed(21, search), memory(c.command.Process.Pid, "VmHWM"))

	table("Gitea's 467 operations", "Bytes added to the tool list")
	row(startOnce(withAPI("gitea", sharedData+"/openapi/gitea.json")).bytes - bare.bytes)
}

// serveRecorded serves the recorded servers, and returns the config for them.
func serveRecorded(mux *http.ServeMux, address string) string {
	config := "servers:\n"
	for line := range bytes.Lines(must(os.ReadFile(sharedData + "/toolsearch/servers.jsonl"))) {
		var recorded struct {
			Server string
			Tools  []*mcp.Tool
		}
		check(json.Unmarshal(line, &recorded))

		name := regexp.MustCompile(`[^A-Za-z0-9]+`).ReplaceAllString(recorded.Server, "-")
		name = fmt.Sprintf("%.16s%d", name, len(config)) // short, so that no tool's name is cut
		server := mcp.NewServer(&mcp.Implementation{Name: name}, nil)
		for _, tool := range recorded.Tools {
			server.AddTool(tool, nil)
		}
		mux.Handle("/"+name, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
		config += fmt.Sprintf("  %s: {url: %s/%[1]s}\n", name, address)
	}
	return config
}

func measureSearch() {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	defer server.Close()
	c := connect(ours("serve", "--config", configFile("miniclaw.yaml", "%s", serveRecorded(mux, server.URL))))
	defer c.close()
	c.request("tools/list", "{}")

	table("Searches among 527 tools of 70 servers",
		"Searches", "Count", "Found, %", "In the first five, %", "Largest reply, bytes")
	measureQueries(c, "LiveMCPBench, even lines", 0)
	measureQueries(c, "LiveMCPBench, odd lines, held out", 1)
}

// measureQueries runs every other search. Only the even ones may be used to change the ranking.
func measureQueries(c *client, title string, parity int) {
	var count, found, inFirstFive float64
	maxBytes := 0
	for i, line := range slices.Collect(bytes.Lines(must(os.ReadFile(sharedData + "/toolsearch/queries.jsonl")))) {
		if i%2 != parity {
			continue
		}
		var search struct {
			Query  string
			Wanted []string
		}
		check(json.Unmarshal(line, &search))

		reply := c.call("search_tools", string(must(json.Marshal(map[string]string{"query": search.Query}))))
		names := regexp.MustCompile(`(?m)^(?:mcp__.+?__)?([\w-]+)[( ]`).FindAllStringSubmatch(textOf(reply), -1)
		place := slices.IndexFunc(names, func(name []string) bool { return slices.Contains(search.Wanted, name[1]) })

		count++
		maxBytes = max(maxBytes, len(reply))
		if place >= 0 {
			found++
		} else if parity == 0 {
			log.Printf("not found: %s", line)
		}
		if 0 <= place && place < 5 {
			inFirstFive++
		}
	}
	row(title, count, 100*found/count, 100*inFirstFive/count, maxBytes)
}

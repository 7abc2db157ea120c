package main

import (
	"bufio"
	"database/sql"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A site is a program that serves MCP on a port of loopback.
type site struct {
	*program
	command        *exec.Cmd
	address, token string
	key            string // with which our member signs in
}

// listen gives p a free port as its last argument.
func listen(p *program) *site {
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	s := &site{program: p, address: free.Addr().String()}
	check(free.Close())
	s.command = p.command(strconv.Itoa(free.Addr().(*net.TCPAddr).Port))
	s.command.Stderr = nil
	check(s.command.Start())
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", s.address); err == nil || time.Since(start) > 30*time.Second {
			check(must(conn, err).Close())
			return s
		}
	}
}

// ourSite serves p's home to a member, whose token is looked up in the store.
func ourSite(p *program) *site {
	p.argv = p.argv[:1]
	var notes strings.Builder
	create := p.command("token", "create", "bench", "--tools", "*")
	create.Stderr = &notes
	token := strings.TrimSpace(string(must(create.Output())))
	_, key, _ := strings.Cut(notes.String(), "Sign-in key:")

	p.argv = append(p.argv, "serve", "--rate", "1000000", "--http")
	s := listen(p)
	s.token = token
	s.key = strings.TrimSpace(key)
	return s
}

func (s *site) close() {
	_ = s.command.Process.Kill()
	_ = s.command.Wait()
}

// dial returns a function that makes one call and returns its reply, on a connection of its own.
func (s *site) dial() (call func(tool, args string) []byte, hangUp func() error) {
	conn := must(net.Dial("tcp", s.address))
	replies := bufio.NewReader(conn)
	return func(tool, args string) []byte {
		body := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":` + callParams(tool, args) + `}`
		must(fmt.Fprintf(conn, "POST /mcp HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Type: "+
			"application/json\r\n"+
			"Accept: application/json, text/event-stream\r\nMCP-Protocol-Version: 2025-11-25\r\nContent-Length: "+
			"%d\r\n\r\n%s",
			s.address, s.token, len(body), body))
		return must(io.ReadAll(must(http.ReadResponse(replies, nil)).Body))
	}, conn.Close
}

// load returns the calls a second that so many clients get, and the 99th percentile of their times.
func (s *site) load(clients int, duration time.Duration) (rate float64, p99 time.Duration) {
	times := make([][]time.Duration, clients)
	var group sync.WaitGroup
	start := time.Now()
	for i := range clients {
		group.Go(func() {
			call, hangUp := s.dial()
			for sent := time.Now(); sent.Sub(start) < duration; sent = time.Now() {
				checkReply(call("get_time", "{}"))
				times[i] = append(times[i], time.Since(sent))
			}
			check(hangUp())
		})
	}
	group.Wait()
	elapsed := time.Since(start)
	all := slices.Concat(times...)
	slices.Sort(all)
	return float64(len(all)) / elapsed.Seconds(), all[len(all)*99/100]
}

func measureHTTP() {
	const rounds = 5
	typescript, _, fastMCP, mcpGo, goSDK := peerServers()
	sites := []*site{ourSite(ours()), listen(typescript), listen(fastMCP), listen(mcpGo), listen(goSDK)}
	for _, s := range sites {
		defer s.close()
		s.token += strings.Repeat("-", len(sites[0].token)-len(s.token)) // the peers check none
		s.load(8, time.Second)
	}
	for _, clients := range []int{1, 64} {
		rates, tails := make([][]float64, len(sites)), make([][]time.Duration, len(sites))
		for range rounds {
			for i, s := range sites {
				rate, p99 := s.load(clients, time.Second)
				rates[i], tails[i] = append(rates[i], rate), append(tails[i], p99)
			}
		}
		table(fmt.Sprintf("get_time over HTTP, %d at a time", clients), "Server", "Calls a second", "miniclaw is",
			"p99", "Peak memory, MB")
		for i, s := range sites {
			row(s.name, median(rates[i]), ratio(median(rates[0]), median(rates[i])), median(tails[i]),
				memory(s.command.Process.Pid, "VmHWM"))
		}
	}
}

func measurePostgres() {
	url := newPostgres()
	server, _ := filled(100_000, "timezone: UTC\nstore: "+url)
	c := connect(server)
	db := must(sql.Open("pgx", url))
	defer c.close()
	defer db.Close()
	compareSearches("Search in 100,000 notes on PostgreSQL", c, db, "strpos")
}

func measureSoak() {
	s := ourSite(ours())
	defer s.close()
	table("Ten minutes of get_time from 64 clients", "Minute", "Calls a second", "p99", "Memory, MB")
	for minute := 1; minute <= 10; minute++ {
		rate, p99 := s.load(64, time.Minute)
		row(minute, rate, p99, memory(s.command.Process.Pid, "VmRSS"))
	}
}

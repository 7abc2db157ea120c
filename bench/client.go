package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"log"
	"os/exec"
	"time"
)

// A client speaks MCP to a program on stdio. It parses no JSON, so that the
// server, which shares the machine, is what is measured.
type client struct {
	command *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
	id      int
}

// connect starts p, and returns after the handshake.
func connect(p *program) *client {
	c := &client{command: p.command()}
	c.in = must(c.command.StdinPipe())
	c.out = bufio.NewReaderSize(must(c.command.StdoutPipe()), 1<<20)
	check(c.command.Start())
	c.request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	must(io.WriteString(c.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n"))
	return c
}

func (c *client) close() {
	check(c.in.Close())
	defer time.AfterFunc(5*time.Second, func() { _ = c.command.Process.Kill() }).Stop()
	_ = c.command.Wait() // how a peer exits is not measured
}

func (c *client) send(method, params string) {
	c.id++
	must(fmt.Fprintf(c.in, `{"jsonrpc":"2.0","id":%d,"method":"%s","params":%s}`+"\n", c.id, method, params))
}

// receive returns the next reply, which must be a success. It skips notifications.
func (c *client) receive() []byte {
	for {
		line := must(c.out.ReadBytes('\n'))
		if bytes.Contains(line, []byte(`"method":"notifications/`)) {
			continue
		}
		checkReply(line)
		return line
	}
}

func isSuccess(reply []byte) bool {
	return bytes.Contains(reply, []byte(`"result":`)) && !bytes.Contains(reply, []byte(`"isError":true`))
}

func checkReply(reply []byte) {
	if !isSuccess(reply) {
		log.Panicf("the server failed: %.500s", reply)
	}
}

func (c *client) request(method, params string) []byte {
	c.send(method, params)
	return c.receive()
}

func callParams(tool, args string) string { return `{"name":"` + tool + `","arguments":` + args + `}` }

// call returns the reply to one call; args is a JSON object.
func (c *client) call(tool, args string) []byte {
	return c.request("tools/call", callParams(tool, args))
}

// rate returns calls a second, with depth of them open at a time.
func (c *client) rate(tool, args string, depth int, duration time.Duration) float64 {
	params := callParams(tool, args)
	start := time.Now()
	for range depth - 1 {
		c.send("tools/call", params)
	}
	calls := depth - 1
	for ; time.Since(start) < duration; calls++ {
		c.request("tools/call", params)
	}
	for range depth - 1 {
		c.receive()
	}
	return float64(calls) / time.Since(start).Seconds()
}

// startUp returns the median time from starting p to its first list of tools.
func startUp(p *program, runs int) time.Duration {
	times := make([]time.Duration, runs)
	for i := range times {
		start := time.Now()
		c := connect(p)
		c.request("tools/list", "{}")
		times[i] = time.Since(start)
		c.close()
	}
	return median(times)
}

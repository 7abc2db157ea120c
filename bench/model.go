package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"time"
)

const finalAnswer = "All done."

// A scriptedModel answers at once, in Chat Completions or Messages. It makes the
// same calls for a number of turns, and then gives finalAnswer. It also serves
// the weather.
type scriptedModel struct {
	*httptest.Server
	calls []toolCall
	turns int

	mu      sync.Mutex
	steps   []modelStep
	replied time.Time
	last    []byte // request
}

type toolCall struct{ name, args string }

// A modelStep is the client's time from one reply to its next request, and that request's size.
type modelStep struct {
	took  time.Duration
	bytes float64
}

type fields = map[string]any

func newScriptedModel(turns int, calls ...toolCall) *scriptedModel {
	m := &scriptedModel{calls: calls, turns: turns}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /chat/completions", m.answering(writeChat))
	routes.HandleFunc("POST /v1/messages", m.answering(writeMessage))
	routes.HandleFunc("GET /search", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"results":[{"id":1,"name":"Beijing","latitude":40,"longitude":116}]}`)
	})
	routes.HandleFunc("GET /forecast", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"timezone":"UTC","current":{"time":"2027-01-04T12:00","temperature_2m":17,"weather_code":2}}`)
	})
	m.Server = httptest.NewServer(routes)
	return m
}

// restart returns the steps and the last request so far, and starts the script over.
func (m *scriptedModel) restart() (steps []modelStep, last []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	steps, m.steps = m.steps, nil
	return steps, m.last
}

func (m *scriptedModel) answering(write func(w http.ResponseWriter, request string, turn int, calls []toolCall)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		m.mu.Lock()
		defer m.mu.Unlock()
		m.steps = append(m.steps, modelStep{time.Since(m.replied), float64(len(body))})
		m.last = body
		calls := m.calls
		if len(m.steps) > m.turns {
			calls = nil
		}
		write(w, string(body), len(m.steps), calls)
		m.replied = time.Now()
	}
}

func writeChat(w http.ResponseWriter, request string, turn int, calls []toolCall) {
	message := fields{"role": "assistant", "content": finalAnswer}
	if calls != nil {
		var list []fields
		for i, call := range calls {
			list = append(list, fields{
				"index":    i,
				"id":       fmt.Sprint("call_", turn, "_", i),
				"type":     "function",
				"function": fields{"name": call.name, "arguments": call.args},
			})
		}
		message = fields{"role": "assistant", "tool_calls": list}
	}
	reply := func(key string) []byte {
		return must(json.Marshal(fields{
			"id":      "reply",
			"choices": []fields{{"index": 0, key: message, "finish_reason": "stop"}},
		}))
	}
	if strings.Contains(request, `"stream":true`) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", reply("delta"))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	must(w.Write(reply("message")))
}

// serverPrefix finds what the Claude Agent SDK puts before a tool's name.
var serverPrefix = regexp.MustCompile(`mcp__\w+?__`)

func writeMessage(w http.ResponseWriter, request string, turn int, calls []toolCall) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind string, event fields) {
		event["type"] = kind
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, must(json.Marshal(event)))
	}
	block := func(index int, start, delta fields) {
		send("content_block_start", fields{"index": index, "content_block": start})
		send("content_block_delta", fields{"index": index, "delta": delta})
		send("content_block_stop", fields{"index": index})
	}
	usage, stop := fields{"input_tokens": 1, "output_tokens": 1}, "tool_use"
	send("message_start", fields{
		"message": fields{
			"id":      fmt.Sprint("msg_", turn),
			"type":    "message",
			"role":    "assistant",
			"model":   "scripted",
			"content": []any{},
			"usage":   usage,
		},
	})
	for i, call := range calls {
		block(i, fields{
			"type":  "tool_use",
			"id":    fmt.Sprint("toolu_", turn, "_", i),
			"name":  serverPrefix.FindString(request) + call.name,
			"input": fields{},
		},
			fields{"type": "input_json_delta", "partial_json": call.args})
	}
	if calls == nil {
		stop = "end_turn"
		block(0, fields{"type": "text", "text": ""}, fields{"type": "text_delta", "text": finalAnswer})
	}
	send("message_delta", fields{"delta": fields{"stop_reason": stop}, "usage": usage})
	send("message_stop", fields{})
}

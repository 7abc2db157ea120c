// Package modeltest is a double of the model services. It speaks all three wire
// formats, follows a script, and refuses a history that the real ones would.
// Begin with [New].
package modeltest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"sync"
	"testing"

	"github.com/miniclaw/miniclaw/agent"
)

// A Turn is the answer to one valid request.
type Turn struct {
	Reasoning, Text string
	Calls           []agent.Call // ids are made up unless given

	Cut   bool // it ends at the token limit
	Drop  bool // the stream ends before its finish marker
	Stall bool // the stream goes silent before its finish marker
	Fail  bool // an overload is reported before the finish marker

	Status     int // if not zero, the turn is this error, with Text as its body
	RetryAfter string
}

// Use is a turn that calls tools, given as a name and then its arguments.
func Use(namesAndArgs ...string) Turn {
	var turn Turn
	for pair := range slices.Chunk(namesAndArgs, 2) {
		turn.Calls = append(turn.Calls, agent.Call{Name: pair[0], Args: pair[1]})
	}
	return turn
}

// A Request is what the server was sent, in one shape for all formats.
type Request struct {
	Path   string
	Header http.Header
	Body   string

	System  string
	Prompts []string
	Results []string
	Images  []string // as data URLs, from prompts and results alike
	Thought []string // the reasoning that came back
}

// A Server is a loopback double. Its URL serves as the base URL of any format.
type Server struct {
	URL string

	t        testing.TB
	mu       sync.Mutex
	script   []Turn
	requests []Request
}

// New starts a server. The test fails if the server is sent an invalid request.
func New(t testing.TB, script ...Turn) *Server {
	s := &Server{t: t, script: script}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Requests returns the valid requests so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Last returns the latest valid request.
func (s *Server) Last() Request {
	requests := s.Requests()
	if len(requests) == 0 {
		s.t.Fatal("the model was never asked")
	}
	return requests[len(requests)-1]
}

// Every turn costs the same.
const inputTokens, cachedTokens, outputTokens = 100, 60, 7

type object = map[string]any

// A stream is the events of a turn: those of its content, and then those that finish it.
type stream struct{ content, finish []object }

// A format checks a request, fills in what its body says, and returns a turn as a stream.
type format func(req *Request, turn Turn) (stream, error)

// formats are keyed by the last part of their path.
var formats = map[string]format{"completions": chat, "responses": responses, "messages": messages}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	turn, events, err := s.next(r)
	if err != nil {
		s.t.Errorf("the model's service refuses the request: %v", err)
		turn = Turn{Status: http.StatusBadRequest, Text: `{"error":{"message":"invalid request"}}`}
	}
	if turn.Status != 0 {
		w.Header().Set("Retry-After", turn.RetryAfter)
		http.Error(w, turn.Text, turn.Status)
		return
	}

	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprint(w, ": keep-alive\n\n")
	send(w, events.content...)
	switch {
	case turn.Stall:
		<-r.Context().Done()
	case turn.Fail:
		send(w, object{"type": "error", "error": object{"type": "overloaded_error", "message": "Overloaded"}})
	case !turn.Drop:
		send(w, events.finish...)
	}
}

// next checks and records a request, and returns the script's answer to it.
func (s *Server) next(r *http.Request) (Turn, stream, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return Turn{}, stream{}, err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	position := len(s.requests)
	play := formats[path.Base(r.URL.Path)]
	if play == nil || position == len(s.script) {
		return Turn{}, stream{}, fmt.Errorf("request %d, to %s, is not in the script", position+1, r.URL.Path)
	}

	turn := s.script[position]
	turn.Calls = slices.Clone(turn.Calls)
	for i := range turn.Calls {
		if turn.Calls[i].ID == "" {
			turn.Calls[i].ID = fmt.Sprintf("id%d-%d", position, i)
		}
	}

	req := Request{Path: r.URL.Path, Header: r.Header, Body: string(body)}
	events, err := play(&req, turn)
	if err != nil {
		return Turn{}, stream{}, fmt.Errorf("%w in %s", err, body)
	}
	s.requests = append(s.requests, req)
	return turn, events, nil
}

func send(w http.ResponseWriter, events ...object) {
	for _, event := range events {
		if kind, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", kind)
		}
		data, _ := json.Marshal(event) // maps of plain values
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
	w.(http.Flusher).Flush()
}

// halves splits text, so that every client has to put it together.
func halves(text string) []string {
	if text == "" {
		return nil
	}
	runes := []rune(text)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

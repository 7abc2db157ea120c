package mcpserver

import (
	"bytes"
	"errors"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// mostOpen is how many calls run at once. Past it, reading waits, so a flood
// of requests stays in the pipe and not in memory.
const mostOpen = 256

// openCalls knows which requests still await an answer, in both directions.
type openCalls struct {
	mu        sync.Mutex
	changed   sync.Cond
	ours      map[jsonrpc.ID]*batch // the client's calls; nil for one on its own
	unwritten int                   // answers on their way out
	questions []jsonrpc.ID          // our calls to the client
	draining  bool
}

// A batch collects the answers to calls that came on one line.
type batch struct {
	open    int
	replies [][]byte
}

// line returns the answers once all are there, and nil before.
func (b *batch) line() []byte {
	if b.open > 0 || len(b.replies) == 0 {
		return nil
	}
	return slices.Concat([]byte("["), bytes.Join(b.replies, []byte(",")), []byte("]"))
}

func newOpenCalls() *openCalls {
	o := &openCalls{ours: map[jsonrpc.ID]*batch{}}
	o.changed.L = &o.mu
	return o
}

// received notes a message from the client, or says why it is refused.
func (o *openCalls) received(message jsonrpc.Message, group *batch) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch m := message.(type) {
	case *jsonrpc.Response:
		o.questions = slices.DeleteFunc(o.questions, func(id jsonrpc.ID) bool { return id == m.ID })
	case *jsonrpc.Request:
		// A subscription never ends by itself, so nothing waits for it.
		if !m.IsCall() || m.Method == "subscriptions/listen" {
			return nil
		}
		if o.draining {
			return errors.New("the server is shutting down")
		}
		if _, open := o.ours[m.ID]; open {
			return errors.New("a request with this id is still open")
		}
		if o.ours[m.ID] = group; group != nil {
			group.open++
		}
	}
	return nil
}

// sending notes a message to the client. It returns the line to write, which is
// nil while a batch waits for more, and a function to call after writing.
func (o *openCalls) sending(message jsonrpc.Message, data []byte) (line []byte, written func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch m := message.(type) {
	case *jsonrpc.Request:
		if m.IsCall() {
			o.questions = append(o.questions, m.ID)
		}
	case *jsonrpc.Response:
		// The id is free before the client can learn so and use it again.
		group := o.ours[m.ID]
		delete(o.ours, m.ID)
		if group != nil {
			group.open--
			group.replies = append(group.replies, data)
			data = group.line()
		}
	}
	o.unwritten++
	return data, o.written
}

func (o *openCalls) written() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.unwritten--
	o.changed.Broadcast()
}

func (o *openCalls) anyOpen() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.ours) > 0
}

// awaitRoom never waits while we have a question open, since its answer has to be read.
func (o *openCalls) awaitRoom() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.ours)+o.unwritten >= mostOpen && len(o.questions) == 0 {
		o.changed.Wait()
	}
}

// awaitEnd waits until every call is answered, or until one has asked the
// client a question, whose id it then returns.
func (o *openCalls) awaitEnd() (question jsonrpc.ID, asked bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.ours)+o.unwritten > 0 {
		if len(o.questions) > 0 {
			question, o.questions = o.questions[0], o.questions[1:]
			return question, true
		}
		o.changed.Wait()
	}
	return question, false
}

// drain refuses new calls and waits for the open ones, but not for a person.
func (o *openCalls) drain() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.draining = true
	for len(o.ours)+o.unwritten > len(o.questions) {
		o.changed.Wait()
	}
}

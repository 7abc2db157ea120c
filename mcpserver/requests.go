package mcpserver

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"

	"github.com/miniclaw/miniclaw"
)

// Past either limit, reading waits, so that a flood of requests stays in the pipe and not in memory.
const (
	maxOpenRequests = 256
	maxOpenBytes    = 16 << 20
)

// openRequests knows which requests still await an answer, in both directions.
type openRequests struct {
	mu      sync.Mutex
	changed sync.Cond

	byID      map[any]*openRequest // the client's
	count     int                  // of those, and of the replies that are on their way out
	bytes     int
	questions map[any]chan miniclaw.FormReply // ours
	asked     int
	draining  bool
}

// An openRequest is one of the client's.
type openRequest struct {
	size      int
	batch     *batch             // nil for a request on its own
	cancel    context.CancelFunc // nil for one that the SDK answers
	answered  chan struct{}      // if not nil, it is closed after the reply
	cancelled bool
}

func newOpenRequests() *openRequests {
	o := &openRequests{byID: map[any]*openRequest{}, questions: map[any]chan miniclaw.FormReply{}}
	o.changed.L = &o.mu
	return o
}

// add notes a request, or says why it is refused.
func (o *openRequests) add(id any, request *openRequest) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case o.draining:
		return errors.New("the server is shutting down")
	case o.byID[id] != nil:
		return errors.New("a request with this id is still open")
	}
	o.byID[id] = request
	o.count++
	o.bytes += request.size
	if request.batch != nil {
		request.batch.expect()
	}
	return nil
}

// cancel stops a request, which then gets no reply.
func (o *openRequests) cancel(id any) {
	o.mu.Lock()
	defer o.mu.Unlock()
	request := o.byID[id]
	if request == nil {
		return
	}
	request.cancelled = true
	if request.cancel != nil {
		request.cancel()
	}
}

// remove frees an id, before the client can learn so and use it again. It returns
// the line to write for the reply, which may be nil, and a function to call afterwards.
func (o *openRequests) remove(id any, reply []byte) (line []byte, written func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	request := o.byID[id]
	if request == nil { // a subscription
		return reply, func() {}
	}
	delete(o.byID, id)
	if request.cancelled {
		reply = nil
	}
	if request.batch != nil {
		reply = request.batch.done(reply)
	}
	return reply, func() { o.release(request) }
}

func (o *openRequests) release(request *openRequest) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.count--
	o.bytes -= request.size
	if request.answered != nil {
		close(request.answered)
	}
	o.changed.Broadcast()
}

// newQuestion returns the id for a request of ours, and where its answer will arrive.
func (o *openRequests) newQuestion() (id string, answer <-chan miniclaw.FormReply, forget func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.asked++
	id = "approval-" + strconv.Itoa(o.asked)
	answers := make(chan miniclaw.FormReply, 1)
	if o.draining {
		close(answers)
	} else {
		o.questions[id] = answers
		o.changed.Broadcast()
	}
	return id, answers, func() { o.answer(id, miniclaw.FormReply{}) }
}

// answer reports whether id is that of an open question.
func (o *openRequests) answer(id any, reply miniclaw.FormReply) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	answers, open := o.questions[id]
	if open {
		delete(o.questions, id)
		answers <- reply
	}
	return open
}

// isFull is false while we have a question open, since its answer has to be read.
func (o *openRequests) isFull() bool {
	return (o.count >= maxOpenRequests || o.bytes >= maxOpenBytes) && len(o.questions) == 0
}

// awaitRoom returns when another request may be read. If it has to wait, it calls beforeWaiting.
func (o *openRequests) awaitRoom(beforeWaiting func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.isFull() {
		return
	}
	o.mu.Unlock()
	beforeWaiting()
	o.mu.Lock()
	for o.isFull() {
		o.changed.Wait()
	}
}

// drain refuses new requests and waits for the open ones, but not for a person.
func (o *openRequests) drain() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.draining = true
	for id, answers := range o.questions {
		delete(o.questions, id)
		close(answers)
	}
	for o.count > 0 {
		o.changed.Wait()
	}
}

// A batch collects the replies to the messages that came on one line.
type batch struct {
	mu      sync.Mutex
	open    int
	replies [][]byte
}

// newBatch returns a batch that awaits one call of done, for when all its messages have been read.
func newBatch() *batch { return &batch{open: 1} }

func (b *batch) expect() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.open++
}

// done adds a reply, which may be nil. After the last it returns them all, and before that nil.
func (b *batch) done(reply []byte) []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.open--
	if reply != nil {
		b.replies = append(b.replies, reply)
	}
	if b.open > 0 || len(b.replies) == 0 {
		return nil
	}
	return slices.Concat([]byte("["), bytes.Join(b.replies, []byte(",")), []byte("]"))
}

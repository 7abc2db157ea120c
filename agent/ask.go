package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw"
)

const (
	mostRetries = 4
	firstWait   = time.Second // doubles with each retry
	longestWait = time.Minute
)

// ask is the one retry layer. A failed try leaves nothing behind, so no tool
// runs twice because of it.
func (r *run) ask(ctx context.Context, req Request) (Reply, error) {
	var rewritten []Message
	for retries := 0; ; {
		reply, err := r.Model.Reply(ctx, req, r.emit)
		if err == nil {
			reply.Rewritten = rewritten
			return reply, nil
		}
		failure, ok := errors.AsType[*ModelError](err)
		if !ok || ctx.Err() != nil {
			return Reply{}, cmp.Or(ctx.Err(), err)
		}
		switch failure.Remedy {
		case Retry:
			retries++
			if err := r.wait(ctx, failure, retries); err != nil {
				return Reply{}, err
			}
		case Shorten:
			if rewritten = shortened(req.Messages); rewritten == nil {
				return Reply{}, fmt.Errorf("%w; nothing older is left to drop, so send less, offer fewer tools or use a model with a larger context", err)
			}
			r.emit(Event{Kind: NoticeEvent, Text: fmt.Sprintf("The conversation is too long for the model, so %d earlier messages were dropped.", len(req.Messages)-len(rewritten))})
			req.Messages = rewritten
		case DropReasoning:
			if !slices.ContainsFunc(req.Messages, func(m Message) bool { return m.Native.Parts != nil }) {
				return Reply{}, err
			}
			r.emit(Event{Kind: NoticeEvent, Text: "The model no longer accepts its earlier reasoning, so that was dropped."})
			rewritten = withoutNative(req.Messages)
			req.Messages = rewritten
		default:
			return Reply{}, err
		}
	}
}

// wait pauses before a retry, or says why there will be none.
func (r *run) wait(ctx context.Context, failure *ModelError, retry int) error {
	pause := cmp.Or(failure.Wait, firstWait<<(retry-1)+rand.N(firstWait/4))
	switch {
	case pause > longestWait:
		return fmt.Errorf("%w; the provider asks for a wait of %s, so try again then", failure, pause.Round(time.Second))
	case retry > mostRetries:
		return fmt.Errorf("%w; gave up after %d retries", failure, mostRetries)
	}
	r.emit(Event{Kind: RetryEvent, Text: fmt.Sprintf("%v; retry %d of %d in %s", failure, retry, mostRetries, pause.Round(100*time.Millisecond))})
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// settled returns a reply's message as every provider will take it back: each
// call has a name, an id of its own and an object for arguments.
func settled(reply Reply, turn int) Message {
	message := reply.Message
	message.Role, message.Turn, message.Calls = Assistant, turn, slices.Clone(message.Calls)
	taken := map[string]bool{"": true}
	for i := range message.Calls {
		call := &message.Calls[i]
		for n := i; taken[call.ID]; n++ {
			call.ID = fmt.Sprintf("call%02d%03d", turn%100, n) // Mistral takes only nine letters and digits
		}
		taken[call.ID] = true
		call.Name = cmp.Or(call.Name, "unnamed")
		if call.Args = strings.TrimSpace(call.Args); call.Args == "" || call.Args == "null" {
			call.Args = "{}"
		}
		if call.Args[0] != '{' || !json.Valid([]byte(call.Args)) {
			call.Fault = fmt.Sprintf("its arguments are not one whole JSON object: %.200s", call.Args)
			call.Args = "{}"
		}
		if reply.Cut {
			call.Fault = "the reply was cut off by the token limit; make fewer or smaller calls"
		}
	}
	return message
}

// holdsCall reports whether text is a tool call that the server failed to parse,
// and not an answer that speaks of one.
func holdsCall(text string, tools []miniclaw.Tool) bool {
	for _, mark := range []string{"<tool_call>", "<function=", "[TOOL_CALLS]", "<|tool_call", "<｜tool▁call", "<|python_tag|>"} {
		if before, after, found := strings.Cut(text, mark); found && strings.Count(before, "`")%2 == 0 {
			return slices.ContainsFunc(tools, func(t miniclaw.Tool) bool { return strings.Contains(after, t.Name) })
		}
	}
	// A code block after some words is an example; one that comes first is not.
	text = strings.TrimLeft(strings.TrimPrefix(strings.TrimSpace(text), "```json"), "`")
	fenced, rest := false, text
	for line := range strings.Lines(text) {
		if !fenced && beginsWithCall(rest, tools) {
			return true
		}
		fenced, rest = fenced != strings.HasPrefix(strings.TrimSpace(line), "```"), rest[len(line):]
	}
	return false
}

func beginsWithCall(text string, tools []miniclaw.Tool) bool {
	var call struct {
		Name                  string
		Arguments, Parameters json.RawMessage
	}
	text = strings.TrimLeft(text, "[ ")
	return strings.HasPrefix(text, "{") && json.NewDecoder(strings.NewReader(text)).Decode(&call) == nil && (call.Arguments != nil || call.Parameters != nil) &&
		slices.ContainsFunc(tools, func(t miniclaw.Tool) bool { return t.Name == call.Name })
}

package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	maxRetries = 4
	firstWait  = time.Second // doubles with each retry
	maxWait    = time.Minute
)

// ask gets one reply from the model, and is the only place that retries. A
// failed try leaves nothing behind, so no tool runs twice because of it.
func (r *run) ask(ctx context.Context, req Request) (Reply, error) {
	var rewritten []Message
	retries, droppedImages := 0, 0
	for {
		streamed := false
		reply, err := r.Model.Reply(ctx, req, func(event Event) {
			streamed = true
			r.emit(event)
		})
		if err == nil {
			r.noteDroppedImages(droppedImages)
			reply.Rewritten = rewritten
			return reply, nil
		}
		if ctx.Err() != nil {
			return Reply{}, ctx.Err()
		}
		failure, ok := errors.AsType[*ModelError](err)
		if !ok {
			return Reply{}, err
		}

		switch failure.Remedy {
		case Retry:
			retries++
			err = r.wait(ctx, failure, retries)
		case Shorten:
			rewritten, err = r.shorten(req.Messages, err)
			req.Messages = rewritten
		case DropReasoning:
			rewritten, err = r.dropReasoning(req.Messages, err)
			req.Messages = rewritten
		case GiveUp:
			// Services refuse images in too many wordings to list, and one that stayed in the
			// history would fail every later request. Only a try without them tells.
			plain, count := withoutImages(req.Messages)
			if count > 0 && !streamed {
				rewritten, req.Messages, droppedImages = plain, plain, count
				continue
			}
		}
		if err != nil {
			return Reply{}, err
		}
	}
}

// wait pauses before a retry, or says why there will be none.
func (r *run) wait(ctx context.Context, failure *ModelError, retry int) error {
	backoff := firstWait<<(retry-1) + rand.N(firstWait/4)
	pause := cmp.Or(failure.Wait, backoff)
	if pause > maxWait {
		return fmt.Errorf("%w; the provider asks for a wait of %s, so try again then", failure, pause.Round(time.Second))
	}
	if retry > maxRetries {
		return fmt.Errorf("%w; gave up after %d retries", failure, maxRetries)
	}

	text := fmt.Sprintf("%v; retry %d of %d in %s", failure, retry, maxRetries, pause.Round(100*time.Millisecond))
	r.emit(Event{Kind: RetryEvent, Text: text})
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// shorten returns a shorter history or, if there is none, the model's refusal with advice.
func (r *run) shorten(messages []Message, refusal error) ([]Message, error) {
	kept := shortened(messages)
	if kept == nil {
		const advice = "send less, offer fewer tools or use a model with a larger context"
		return nil, fmt.Errorf("%w; nothing older is left to drop, so %s", refusal, advice)
	}
	const notice = "The conversation is too long for the model, so %d earlier messages were dropped."
	r.emit(Event{Kind: NoticeEvent, Text: fmt.Sprintf(notice, len(messages)-len(kept))})
	return kept, nil
}

// dropReasoning returns the history without its signed reasoning or, if it has none, the model's refusal.
func (r *run) dropReasoning(messages []Message, refusal error) ([]Message, error) {
	plain := withoutReasoning(messages)
	if plain == nil {
		return nil, refusal
	}
	r.emit(Event{Kind: NoticeEvent, Text: "The model no longer accepts its earlier reasoning, so that was dropped."})
	return plain, nil
}

func (r *run) noteDroppedImages(count int) {
	if count > 0 {
		const notice = "The model refused images, so it has not seen the %d in this conversation, and was told so."
		r.emit(Event{Kind: NoticeEvent, Text: fmt.Sprintf(notice, count)})
	}
}

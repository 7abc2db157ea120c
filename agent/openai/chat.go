package openai

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/agent/internal/wire"
)

// Chat returns a model that speaks Chat Completions.
func Chat(options Options) agent.Model {
	return &chat{name: options.Model, client: options.client()}
}

// Local returns a model that speaks Chat Completions to a server such as llama.cpp's or Ollama.
// It holds the choice of calls to a JSON schema, without which a small model often makes none.
func Local(options Options) agent.Model {
	return &localChat{chat: &chat{name: options.Model, client: options.client()}}
}

type chat struct {
	name   string
	client wire.Client

	// toolsNeedNoReasoning is set once the model is known to take tools only with its reasoning off.
	toolsNeedNoReasoning atomic.Bool
}

const useResponses = "use the Responses API, which the provider openai-responses does"

func (c *chat) Reply(ctx context.Context, req agent.Request, stream func(agent.Event)) (agent.Reply, error) {
	body := newChatRequest(c.name, req)
	send := func() (agent.Reply, error) {
		return readChat(c.client.Post(ctx, "chat/completions", body), c.name, stream)
	}
	if len(body.Tools) == 0 {
		return send()
	}
	if c.toolsNeedNoReasoning.Load() {
		body.ReasoningEffort = "none"
		return send()
	}

	reply, err := send()
	if !refusesToolsWithReasoning(err) {
		return reply, err
	}

	// Only the refusal tells such a model from one that would refuse "none".
	body.ReasoningEffort = "none"
	reply, err = send()
	if err != nil {
		return agent.Reply{}, fmt.Errorf("%w; to give %s tools, %s", err, c.name, useResponses)
	}
	if c.toolsNeedNoReasoning.CompareAndSwap(false, true) {
		const notice = "Over Chat Completions, %s takes tools only with its reasoning off. To have both, %s."
		stream(agent.Event{Kind: agent.NoticeEvent, Text: fmt.Sprintf(notice, c.name, useResponses)})
	}
	return reply, nil
}

// refusesToolsWithReasoning recognises OpenAI's "Function tools with reasoning_effort are not supported".
func refusesToolsWithReasoning(err error) bool {
	failure, ok := errors.AsType[*agent.ModelError](err)
	return ok && strings.Contains(failure.Message, "reasoning_effort") && strings.Contains(failure.Message, "tools")
}

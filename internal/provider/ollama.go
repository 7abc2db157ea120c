package provider

import (
	"context"
	"sync"

	"github.com/miniclaw/miniclaw/agent"
)

const ollamaWarning = "This conversation is near 4,096 tokens, past which Ollama may silently forget its start. " +
	"Unless you have raised that limit, start Ollama with OLLAMA_CONTEXT_LENGTH=32768."

// ollama warns of Ollama's default context, past which it drops messages with
// no error. No request on its OpenAI endpoint can raise that limit.
type ollama struct {
	agent.Model
	warn sync.Once
}

func (o *ollama) Reply(ctx context.Context, req agent.Request, stream func(agent.Event)) (agent.Reply, error) {
	const defaultContext = 4096
	reply, err := o.Model.Reply(ctx, req, stream)
	if used := reply.Usage.Input; defaultContext*3/4 < used && used <= defaultContext {
		o.warn.Do(func() { stream(agent.Event{Kind: agent.NoticeEvent, Text: ollamaWarning}) })
	}
	return reply, err
}

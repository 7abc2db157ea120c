package wecom

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/mcpserver"
)

const historyLength = 100

const capabilities = `# What each WeCom message type can show

| | text | markdown | markdown_v2 |
|---|---|---|---|
| Headings, bold, links, inline code, quotes | no | yes | yes |
| Tables, lists, italics, code blocks, images, rules | no | no | yes |
| <font color="info">, "comment" or "warning" | no | yes | no |
| Bytes in one message | 2048 | 4096 | 4096 |

Clients older than 4.1.36 (4.1.38 on Android) show markdown_v2 as plain text.
`

const guidelines = `When you write to a WeCom group:

- Put the point first, and keep it short: a bot may send 20 messages a minute, and long text counts as several.
- Leave msg_type out, unless you need coloured text (markdown) or no formatting (text).
- To notify people, give mentioned_list or mentioned_mobile_list. A type that notifies is chosen for you.
- A message cannot be taken back. If a call says that it may have arrived, ask before sending it again.

`

type record struct {
	at                        time.Time
	owner, bot, kind, summary string
}

// remember records a message that the service has accepted.
func (s *sender) remember(ctx context.Context, b *bot, m message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.history = append(s.history, record{time.Now(), miniclaw.CallerFrom(ctx).Owner, b.id, m.kind, m.summary})
	s.history = s.history[max(0, len(s.history)-historyLength):]
}

func (s *sender) readHistory(_ context.Context, caller miniclaw.Caller, _ map[string]string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var out strings.Builder
	for _, r := range s.history {
		if r.owner == caller.Owner {
			at := r.at.In(caller.Location()).Format(time.DateTime)
			fmt.Fprintf(&out, "## %s: %s to bot %s\n\n%.300s\n\n", at, r.kind, r.bot, r.summary)
		}
	}
	return cmp.Or(out.String(), "No message has been sent since the server started."), nil
}

func (s *sender) describeBots(ctx context.Context, _ miniclaw.Caller, _ map[string]string) (string, error) {
	list, err := s.listBots(ctx, struct{}{})
	out := list.Instructions + "\n"
	for _, b := range list.Bots {
		out += strings.TrimSpace(fmt.Sprintf("- %s (%s) %s", b.ID, b.Name, b.Description)) + "\n"
	}
	return out, err
}

func (s *sender) resources() []mcpserver.Resource {
	const mime, tool = "text/markdown", "send_message"
	return []mcpserver.Resource{{
		URI: "history://messages", Name: "wecom_message_history",
		Description: "The latest messages sent to WeCom", MIMEType: mime, Tool: tool,
		Read: s.readHistory,
	}, {
		URI: "wecom://multi-bot-instructions", Name: "wecom_bots",
		Description: "Which bot posts where", MIMEType: mime, Tool: tool,
		Read: s.describeBots,
	}, {
		URI: "wecom://markdown-capabilities", Name: "wecom_markdown_capabilities",
		Description: "What each message type can show", MIMEType: mime, Tool: tool,
		Read: func(context.Context, miniclaw.Caller, map[string]string) (string, error) { return capabilities, nil },
	}}
}

func (s *sender) prompts() []mcpserver.Prompt {
	return []mcpserver.Prompt{{
		Name: "wecom_message_guidelines", Description: "How to write a WeCom message", Tool: "send_message",
		Text: func(ctx context.Context, caller miniclaw.Caller, args map[string]string) (string, error) {
			bots, err := s.describeBots(ctx, caller, args)
			return guidelines + capabilities + "\n" + bots, err
		},
	}}
}

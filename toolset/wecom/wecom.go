// Package wecom sends messages, files and images to WeCom groups through their
// bots. Its tools, resources, prompt and variables are those of
// wecom-bot-mcp-server, so that it can stand in for that server.
//
// Begin with [New]. Every tool ends in the method deliver.
package wecom

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/toolset"
)

// Config says which bots there are and which files they may send.
type Config struct {
	// Environ holds NAME=value pairs, as os.Environ does. These count:
	// WECOM_WEBHOOK_URL, WECOM_BOTS, WECOM_BOT_<NAME>_URL, WECOM_MCP_ALLOWED_ROOT.
	Environ []string
	// Roots hold the files that may be sent; the default roots if nil.
	Roots *roots.Set
	// Secrets, if not nil, is given the webhook keys.
	Secrets *miniclaw.Secrets
	// StateDir is where processes share each bot's count of messages;
	// miniclaw's home if empty.
	StateDir string
}

// A sender is the bots of one [Config], with what has been sent to them.
type sender struct {
	bots      []*bot
	botsErr   error // what is wrong with WECOM_BOTS
	roots     *roots.Set
	extraRoot string
	stateDir  string

	requestTimeout time.Duration
	mayFetch       func(netip.AddrPort) bool

	mu      sync.Mutex
	history []record
}

// New returns the toolset. With no bot, none of its tools is set up. A mistake in
// a variable is reported by the calls that need it.
func New(config Config) toolset.Set {
	set := newSender(config).toolset()
	for _, pair := range config.Environ {
		if name, value, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "WECOM_") && value != "" {
			set.Variables = append(set.Variables, name)
		}
	}
	return set
}

func newSender(config Config) *sender {
	s := &sender{
		roots: config.Roots, extraRoot: lookup(config.Environ, "WECOM_MCP_ALLOWED_ROOT"), stateDir: config.StateDir,
		requestTimeout: 15 * time.Second,
		mayFetch:       func(address netip.AddrPort) bool { return public(address.Addr()) },
	}
	if s.roots == nil {
		s.roots = roots.New(roots.Options{})
	}
	s.bots, s.botsErr = readBots(config.Environ)
	if config.Secrets != nil {
		for _, b := range s.bots {
			config.Secrets.Add(b.key())
		}
	}
	return s
}

func (s *sender) toolset() toolset.Set {
	tools := s.tools()
	if len(s.bots) == 0 && s.botsErr == nil {
		for i, tool := range tools {
			tools[i] = toolset.NotSetUp(tool, fmt.Errorf(
				"%s is not set up: this process has no WeCom bot; run `miniclaw secret set WECOM_WEBHOOK_URL`", tool.Name))
		}
		return toolset.Set{All: tools}
	}
	return toolset.Set{
		All: tools,
		Instructions: []toolset.Instruction{{
			Tool: "send_message", Text: "Messages: post to the user's WeCom groups; a message cannot be taken back.",
		}},
		Resources: s.resources(),
		Prompts:   s.prompts(),
	}
}

// callTimeout leaves room for a wait on the rate limit and a large upload.
const callTimeout = 2 * time.Minute

func (s *sender) tools() []miniclaw.Tool {
	folders := strings.Join(s.roots.Names(roots.Read), ", ")
	if s.extraRoot != "" {
		folders = s.extraRoot + ", " + folders
	}
	sending := func(title, category string, tool miniclaw.Tool) miniclaw.Tool {
		tool.Title = title
		tool.Category = category
		tool.Effect = miniclaw.Irreversible
		tool.Timeout = callTimeout
		return tool
	}
	list := miniclaw.NewTool("list_wecom_bots", "List the WeCom bots, one for each group, "+
		"that can be given as bot_id.", s.listBots)
	list.Title = "List WeCom bots"
	list.Category = "message"
	list.Effect = miniclaw.Read

	return []miniclaw.Tool{
		sending("Send a WeCom message", "message", miniclaw.NewTool("send_message",
			"Send a message to a WeCom (企业微信) group. Long text is split into several messages, "+
				"and mentions go out in a form that notifies.", s.sendMessage)),
		sending("Send a file to WeCom", "message", miniclaw.NewTool("send_wecom_file",
			"Send a file of up to 20 MB to a WeCom group. It must lie in: "+folders, s.sendFile)),
		sending("Send an image to WeCom", "image", miniclaw.NewTool("send_wecom_image",
			"Send a JPG or PNG of up to 2 MB to a WeCom group, from a public URL or from: "+folders, s.sendImage)),
		sending("Send a WeCom text card", "message", miniclaw.NewTool("send_wecom_template_card_text_notice",
			"Send a text notice card to a WeCom group.", s.sendTextCard)),
		sending("Send a WeCom news card", "message", miniclaw.NewTool("send_wecom_template_card_news_notice",
			"Send a news notice card, which has a picture, to a WeCom group.", s.sendNewsCard)),
		list,
	}
}

// A target is embedded in the parameters of every sending tool.
type target struct {
	BotID string `json:"bot_id,omitempty" description:"A bot from list_wecom_bots; leave out for the default one"`
}

type receipt struct {
	Status   string `json:"status"`
	Message  string `json:"message"`
	FileName string `json:"file_name,omitempty"`
	FileSize int    `json:"file_size,omitempty"`
	MediaID  string `json:"media_id,omitempty"`
}

// A message is one request to the webhook.
type message struct {
	kind    string
	body    any
	summary string // for the history, and for saying what went out
}

// deliver sends messages in order, stopping at the first failure.
func (s *sender) deliver(ctx context.Context, to target, messages ...message) (receipt, error) {
	b, err := s.bot(to.BotID)
	if err != nil {
		return receipt{}, err
	}
	if len(messages) > maxPerWindow {
		return receipt{}, fmt.Errorf("nothing was sent: this needs %d messages, and a bot may send %d a minute; "+
			"shorten it, or send it with send_wecom_file", len(messages), maxPerWindow)
	}
	// Ending before the gate's deadline keeps the account of what went out.
	if deadline, ok := ctx.Deadline(); ok {
		var cancel func()
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-min(time.Second, time.Until(deadline)/5)))
		defer cancel()
	}
	select {
	case b.turn <- struct{}{}:
		defer func() { <-b.turn }()
	case <-ctx.Done():
		return receipt{}, errors.New("nothing was sent: the bot is still busy with earlier messages")
	}
	var kinds []string
	for i, m := range messages {
		err := s.takeSlot(ctx, b, len(messages)-i)
		if err == nil {
			err = s.send(ctx, b, m)
		}
		switch {
		case err != nil && i > 0:
			return receipt{}, fmt.Errorf("the first %d of %d parts went out, so do not send them again; "+
				"part %d, which starts %.40q, failed, and none was tried after it: %w", i, len(messages), i+1,
				m.summary, err)
		case err != nil && len(messages) > 1:
			return receipt{}, fmt.Errorf("part 1 of %d failed, and none was tried after it: %w", len(messages), err)
		case err != nil:
			return receipt{}, err
		}
		s.remember(ctx, b, m)
		kinds = append(kinds, m.kind)
	}
	text := fmt.Sprintf("Sent to bot %s as %s", b.id, strings.Join(slices.Compact(kinds), ", then "))
	if len(messages) > 1 {
		text += fmt.Sprintf(", in %d messages", len(messages))
	}
	return receipt{Status: "success", Message: text + "."}, nil
}

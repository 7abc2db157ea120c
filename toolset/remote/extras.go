package remote

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
	"github.com/miniclaw/miniclaw/mcpserver"
)

// This file passes on what a server has beside tools: instructions, resources and prompts.

const (
	// maxExtras is the most that is listed of a server's resources, of its templates and of its prompts.
	maxExtras = 2000
	// maxExtrasWait keeps those lists from holding up the first call.
	maxExtrasWait = 3 * time.Second
)

// listExtras returns as much of the server's resources and prompts as it gives in time.
func (s *server) listExtras(ctx context.Context, link *link) (listing mcpserver.Listing) {
	ctx, cancel := context.WithTimeout(ctx, maxExtrasWait)
	defer cancel()

	var lists sync.WaitGroup
	if link.capabilities().Resources != nil {
		lists.Go(func() { listing.Resources = collect(ctx, s.name, link.session.Resources(ctx, nil)) })
		lists.Go(func() { listing.Templates = collect(ctx, s.name, link.session.ResourceTemplates(ctx, nil)) })
	}
	if link.capabilities().Prompts != nil {
		lists.Go(func() { listing.Prompts = collect(ctx, s.name, link.session.Prompts(ctx, nil)) })
	}
	lists.Wait()
	return listing
}

// collect takes a refusal for the end of the list, since many servers declare more than they have.
func collect[T any](ctx context.Context, server string, all iter.Seq2[*T, error]) (items []*T) {
	for item, err := range all {
		if len(items) == maxExtras || errors.Is(ctx.Err(), context.DeadlineExceeded) {
			slog.Warn("some of a server's resources or prompts are not listed", "server", server, "listed", len(items))
			break
		}
		if err != nil {
			break
		}
		if item != nil {
			items = append(items, item)
		}
	}
	return items
}

// Source implements [mcpserver.Relay].
func (s *server) Source() *miniclaw.Source { return s.source }

// Instructions implements [mcpserver.Relay].
func (s *server) Instructions() string {
	return s.options.Secrets.MaskResult(s.offered.Load().Instructions)
}

// Listing implements [mcpserver.Relay].
func (s *server) Listing() (listing mcpserver.Listing) {
	masked, _ := exactjson.ReplaceScalars(s.offered.Load().lines[0], func(_ string, value any) (string, bool) {
		text, _ := value.(string)
		masked := s.options.Secrets.MaskResult(text)
		return masked, masked != text
	})
	_ = json.Unmarshal(masked, &listing) // if the line is damaged, the server's next start replaces it
	return listing
}

type resourceArgs struct {
	URI string `json:"uri" description:"As the server itself names the resource"`
}

type promptArgs struct {
	Name      string            `json:"name" description:"As the server itself names the prompt"`
	Arguments map[string]string `json:"arguments,omitempty"`
}

// toolsForExtras returns the tools through which the server's resources and prompts pass the gate.
func (s *server) toolsForExtras(m *memory) (tools []miniclaw.Tool) {
	add := func(name string, build func() miniclaw.Tool) {
		tool := miniclaw.NewLazyTool(name, func(string) (miniclaw.Tool, error) {
			whole := build()
			whole.Timeout = s.entry.Timeout
			whole.Unlisted = true
			return whole, nil
		})
		tool.Category = Category
		tool.Effect = miniclaw.Read
		tool.Unlisted = true
		tools = append(tools, tool)
	}

	if m.HasResources {
		add(pattern.ResourceTool(s.name), func() miniclaw.Tool {
			return miniclaw.NewTool("", "Read a resource of the server "+s.name+".", s.readResource)
		})
	}
	if m.HasPrompts {
		add(pattern.PromptTool(s.name), func() miniclaw.Tool {
			return miniclaw.NewTool("", "Get a prompt of the server "+s.name+".", s.getPrompt)
		})
	}
	return tools
}

func (s *server) readResource(ctx context.Context, args resourceArgs) (miniclaw.Result, error) {
	var reply *mcp.ReadResourceResult
	_, err := s.send(ctx, func(ctx context.Context, l *link, meta mcp.Meta) (err error) {
		reply, err = l.session.ReadResource(ctx, &mcp.ReadResourceParams{Meta: meta, URI: s.unmasked(args.URI)})
		return err
	})
	if err != nil {
		return miniclaw.Result{}, err
	}

	contents := []*mcp.ResourceContents{}
	for _, part := range reply.Contents {
		if part != nil {
			contents = append(contents, s.passedOn(*part))
		}
	}
	data, err := exactjson.Marshal(map[string]any{"contents": contents})
	return miniclaw.Result{Structured: data}, err
}

// unmasked returns the URI of the resource that is listed as uri, with a secret masked.
func (s *server) unmasked(uri string) string {
	if !strings.Contains(uri, miniclaw.Masked) {
		return uri
	}
	for _, resource := range s.offered.Load().extras().Resources {
		if s.options.Secrets.MaskResult(resource.URI) == uri {
			return resource.URI
		}
	}
	return uri
}

// passedOn returns contents under our URI. It masks their bytes, which the gate sees only in base64.
func (s *server) passedOn(contents mcp.ResourceContents) *mcp.ResourceContents {
	contents.URI = pattern.URIPrefix(s.name) + contents.URI
	if contents.Blob != nil {
		contents.Blob = []byte(s.options.Secrets.MaskResult(string(contents.Blob)))
	}
	return &contents
}

func (s *server) getPrompt(ctx context.Context, args promptArgs) (miniclaw.Result, error) {
	var reply *mcp.GetPromptResult
	_, err := s.send(ctx, func(ctx context.Context, l *link, meta mcp.Meta) (err error) {
		reply, err = l.session.GetPrompt(ctx, &mcp.GetPromptParams{Meta: meta, Name: args.Name, Arguments: args.Arguments})
		return err
	})
	if err != nil {
		return miniclaw.Result{}, err
	}

	messages := []*mcp.PromptMessage{}
	for _, message := range reply.Messages {
		if message != nil {
			s.prefixURIs(message.Content)
			messages = append(messages, message)
		}
	}
	data, err := exactjson.Marshal(map[string]any{"description": reply.Description, "messages": messages})
	return miniclaw.Result{Structured: data}, err
}

// prefixURIs changes links and embedded resources to the URIs by which our clients can read them.
func (s *server) prefixURIs(contents ...mcp.Content) {
	for _, content := range contents {
		switch c := content.(type) {
		case *mcp.ResourceLink:
			isOnTheWeb := strings.HasPrefix(c.URI, "https://") || strings.HasPrefix(c.URI, "http://")
			if s.offered.Load().HasResources && !isOnTheWeb {
				c.URI = pattern.URIPrefix(s.name) + c.URI
			}
		case *mcp.EmbeddedResource:
			if c.Resource != nil {
				c.Resource = s.passedOn(*c.Resource)
			}
		}
	}
}

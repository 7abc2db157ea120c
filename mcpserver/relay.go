package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/clip"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
)

const (
	// maxHandshakeWait is for the instructions of servers that have never run before.
	maxHandshakeWait = 2 * time.Second
	// maxInstructions is the most characters of one server's instructions, and maxAllInstructions the bytes of all.
	maxInstructions    = 4000
	maxAllInstructions = 16_000
)

// A Relay is another MCP server, whose instructions, resources and prompts are passed on.
//
// A resource is read by calling the tool mcp__<server>___resource, and a prompt by
// mcp__<server>___prompt, so that both pass the gate. A caller who may not use that tool sees none.
type Relay interface {
	// Source holds the server's tools, and has its name.
	Source() *miniclaw.Source
	// Instructions and Listing return what is known, with secrets masked, and start nothing.
	Instructions() string
	Listing() Listing
}

// A Listing is a server's resources and prompts, under its own URIs and names. Whoever is given it may change it.
type Listing struct {
	Resources []*mcp.Resource
	Templates []*mcp.ResourceTemplate
	Prompts   []*mcp.Prompt
}

// usableRelays returns the relays that have a tool for caller.
func (o *offer) usableRelays(ctx context.Context, caller miniclaw.Caller) []Relay {
	var sources []*miniclaw.Source
	for _, relay := range o.options.Relays {
		sources = append(sources, relay.Source())
	}

	usable := o.registry.Usable(ctx, caller, sources)
	return slices.DeleteFunc(slices.Clone(o.options.Relays), func(relay Relay) bool {
		return !slices.Contains(usable, relay.Source())
	})
}

// listings returns, by server, those of the relays whose toolOf caller may use.
func (o *offer) listings(
	ctx context.Context, caller miniclaw.Caller, toolOf func(string) string,
) iter.Seq2[string, Listing] {
	return func(yield func(string, Listing) bool) {
		for _, relay := range o.usableRelays(ctx, caller) {
			server := relay.Source().Name
			if o.mayUse(ctx, caller, toolOf(server)) && !yield(server, relay.Listing()) {
				return
			}
		}
	}
}

// instructions returns our own, followed by those of the servers that caller may use.
func (o *offer) instructions(ctx context.Context, caller miniclaw.Caller) string {
	ctx, cancel := context.WithTimeout(ctx, maxHandshakeWait)
	defer cancel()

	text := o.options.Instructions
	var leftOut []string
	for _, relay := range o.usableRelays(ctx, caller) {
		source := relay.Source()
		theirs := clip.Text(strings.TrimSpace(relay.Instructions()), maxInstructions)
		switch {
		case theirs == "":
		case len(text)+len(theirs) > maxAllInstructions:
			leftOut = append(leftOut, source.Name)
		default:
			text += fmt.Sprintf("\n\nThe server %s says of its tools, whose names begin with %s:\n%s",
				source.Name, source.Prefix(), theirs)
		}
	}

	if leftOut != nil {
		text += "\n\n[There is no room for the instructions of " + strings.Join(leftOut, ", ") + ".]"
	}
	return text
}

// listRelayed adds other servers' resources or prompts to the last page of our own.
func (o *offer) listRelayed(ctx context.Context, caller miniclaw.Caller, result mcp.Result) {
	switch list := result.(type) {
	case *mcp.ListResourcesResult:
		list.Resources = slices.DeleteFunc(list.Resources, func(r *mcp.Resource) bool { return r.URI == placeholder })
		if list.NextCursor != "" {
			return
		}
		for server, listing := range o.listings(ctx, caller, pattern.ResourceTool) {
			for _, resource := range listing.Resources {
				resource.URI = pattern.URIPrefix(server) + resource.URI
				list.Resources = append(list.Resources, resource)
			}
		}
	case *mcp.ListResourceTemplatesResult:
		if list.NextCursor != "" {
			return
		}
		for server, listing := range o.listings(ctx, caller, pattern.ResourceTool) {
			for _, template := range listing.Templates {
				template.URITemplate = pattern.URIPrefix(server) + template.URITemplate
				list.ResourceTemplates = append(list.ResourceTemplates, template)
			}
		}
	case *mcp.ListPromptsResult:
		list.Prompts = slices.DeleteFunc(list.Prompts, func(p *mcp.Prompt) bool { return p.Name == placeholder })
		if list.NextCursor != "" {
			return
		}
		for server, listing := range o.listings(ctx, caller, pattern.PromptTool) {
			for _, prompt := range listing.Prompts {
				prompt.Name = pattern.ServerPrefix(server) + prompt.Name
				list.Prompts = append(list.Prompts, prompt)
			}
		}
	}
}

// relay answers a request for another server's resource or prompt. For any other, it returns two nils.
func (o *offer) relay(ctx context.Context, req mcp.Request) (result mcp.Result, err error) {
	caller := o.caller(ctx)
	switch params := req.GetParams().(type) {
	case *mcp.ReadResourceParams:
		server, uri := o.findResource(ctx, caller, params.URI)
		if server == "" {
			break
		}
		contents := &mcp.ReadResourceResult{}
		result, err = o.callFor(ctx, contents, pattern.ResourceTool(server), map[string]any{"uri": uri})
		contents.CacheScope = "private"
		return result, err
	case *mcp.GetPromptParams:
		server, name := o.cutServer(params.Name, pattern.ServerPrefix)
		if server == "" {
			break
		}
		args := map[string]any{"name": name, "arguments": params.Arguments}
		return o.callFor(ctx, &mcp.GetPromptResult{}, pattern.PromptTool(server), args)
	}
	return nil, nil
}

// callFor calls a tool through the gate, and returns its structured result in into.
func (o *offer) callFor(ctx context.Context, into mcp.Result, tool string, args map[string]any) (mcp.Result, error) {
	encoded, _ := json.Marshal(args) // strings always encode
	result := o.registry.Call(ctx, miniclaw.Request{Caller: o.caller(ctx), Tool: tool, Args: encoded, Whole: true})
	if result.Outcome != miniclaw.OK {
		return nil, invalidParams(result.Text)
	}

	if err := json.Unmarshal(result.Structured, into); err != nil {
		return nil, err
	}
	return into, nil
}

// cutServer returns the server with whose prefix text begins, or "", and the rest of text.
func (o *offer) cutServer(text string, prefixOf func(server string) string) (server, rest string) {
	for _, relay := range o.options.Relays {
		if rest, ok := strings.CutPrefix(text, prefixOf(relay.Source().Name)); ok {
			return relay.Source().Name, rest
		}
	}
	return "", text
}

// findResource returns the server that has a resource, or "", and its own URI for it. Since a
// tool's text may name a resource by that URI, it is taken too, if only one server lists it.
func (o *offer) findResource(ctx context.Context, caller miniclaw.Caller, uri string) (server, ownURI string) {
	server, ownURI = o.cutServer(uri, pattern.URIPrefix)
	isOurs := slices.ContainsFunc(o.options.Resources, func(r Resource) bool { return mayName(r.URI, uri) })
	if server != "" || isOurs {
		return server, ownURI
	}

	var servers []string
	for name, listing := range o.listings(ctx, caller, pattern.ResourceTool) {
		isListed := slices.ContainsFunc(listing.Resources, func(r *mcp.Resource) bool { return r.URI == uri })
		fitsTemplate := slices.ContainsFunc(listing.Templates, func(t *mcp.ResourceTemplate) bool {
			return mayName(t.URITemplate, uri)
		})
		if isListed || fitsTemplate {
			servers = append(servers, name)
		}
	}
	if len(servers) != 1 {
		return "", uri
	}
	return servers[0], uri
}

// mayName reports whether uri is template, or begins with all that template has before its first parameter.
func mayName(template, uri string) bool {
	fixed, _, hasParams := strings.Cut(template, "{")
	return uri == template || hasParams && strings.HasPrefix(uri, fixed)
}

// placeholder names a resource and a prompt that no client is shown.
const placeholder = "mcp:"

// announceRelayed is [Server.announceTools] for the resources and prompts of relays.
func (s *Server) announceRelayed(relays []Relay) {
	if len(relays) == 0 {
		return
	}

	s.sdk.AddResource(&mcp.Resource{URI: placeholder},
		func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			return nil, mcp.ResourceNotFoundError(placeholder)
		})
	s.sdk.AddPrompt(&mcp.Prompt{Name: placeholder},
		func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			return nil, invalidParams("unknown prompt " + placeholder)
		})
}

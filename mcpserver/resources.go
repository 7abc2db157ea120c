package mcpserver

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
)

// A Resource is text that a client can attach to a conversation.
type Resource struct {
	// URI may end in one {parameter}, such as note://{note_id}.
	URI                         string
	Name, Description, MIMEType string
	// Tool, if set, shows the resource only to callers who may use that tool.
	Tool string
	// Read returns the text. If it is nil, the text is the result of calling
	// Tool through the gate, with the URI's parameter as its argument.
	Read func(ctx context.Context, caller miniclaw.Caller, args map[string]string) (string, error)
}

// A Prompt is a ready-made request that a client offers to its user.
type Prompt struct {
	Name, Description string
	// Params are the names of the values that the user must give.
	Params []string
	// Tool, if set, shows the prompt only to callers who may use that tool.
	Tool string
	Text func(ctx context.Context, caller miniclaw.Caller, args map[string]string) (string, error)
	// Attach names the tools whose results follow the text, as far as the caller may use them.
	Attach []string
}

func (s *Server) addResources(resources []Resource) {
	for _, r := range resources {
		read := func(ctx context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			text, err := offerOf(ctx).read(ctx, r, req.Params.URI)
			if err != nil {
				return nil, err
			}
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: text}}}, nil
		}
		if strings.Contains(r.URI, "{") {
			s.sdk.AddResourceTemplate(&mcp.ResourceTemplate{
				URITemplate: r.URI,
				Name:        r.Name,
				Description: r.Description,
				MIMEType:    r.MIMEType,
			}, read)
		} else {
			s.sdk.AddResource(&mcp.Resource{
				URI:         r.URI,
				Name:        r.Name,
				Description: r.Description,
				MIMEType:    r.MIMEType,
			}, read)
		}
	}
}

func (o *offer) read(ctx context.Context, r Resource, uri string) (string, error) {
	caller := o.caller(ctx)
	args := map[string]string{}
	var err error
	if before, rest, ok := strings.Cut(r.URI, "{"); ok {
		name, after, _ := strings.Cut(rest, "}")
		args[name], err = url.PathUnescape(strings.TrimSuffix(strings.TrimPrefix(uri, before), after))
	}
	if err != nil || !o.mayUse(ctx, caller, r.Tool) {
		return "", mcp.ResourceNotFoundError(uri)
	}
	if r.Read != nil {
		return r.Read(ctx, caller, args)
	}
	encoded, _ := json.Marshal(args) // strings always encode
	result := o.registry.Call(ctx, miniclaw.Request{Caller: caller, Tool: r.Tool, Args: encoded})
	if result.Outcome != miniclaw.OK {
		return "", &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: result.Text}
	}
	return result.Text, nil
}

func (s *Server) addPrompts(prompts []Prompt) {
	for _, p := range prompts {
		prompt := &mcp.Prompt{Name: p.Name, Description: p.Description}
		for _, name := range p.Params {
			prompt.Arguments = append(prompt.Arguments, &mcp.PromptArgument{Name: name, Required: true})
		}
		s.sdk.AddPrompt(prompt, func(ctx context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			o := offerOf(ctx)
			caller := o.caller(ctx)
			if !o.mayUse(ctx, caller, p.Tool) {
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "unknown prompt " + p.Name}
			}
			for _, name := range p.Params {
				if _, ok := req.Params.Arguments[name]; !ok {
					return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: name + " is required"}
				}
			}
			text, err := p.Text(ctx, caller, req.Params.Arguments)
			if err != nil {
				return nil, err
			}
			for _, tool := range p.Attach {
				if !o.mayUse(ctx, caller, tool) {
					continue
				}
				result := o.registry.Call(ctx, miniclaw.Request{Caller: caller, Tool: tool})
				if err := result.Err(); err != nil {
					return nil, err
				}
				text += "\n" + result.Text + "\n"
			}
			message := &mcp.PromptMessage{Role: "user", Content: &mcp.TextContent{Text: text}}
			return &mcp.GetPromptResult{Description: p.Description, Messages: []*mcp.PromptMessage{message}}, nil
		})
	}
}

// removeAllBut takes away the resources and prompts of old that next does not have.
func (s *Server) removeAllBut(old, next Options) {
	for _, r := range old.Resources {
		if !slices.ContainsFunc(next.Resources, func(kept Resource) bool { return kept.URI == r.URI }) {
			s.sdk.RemoveResources(r.URI)
			s.sdk.RemoveResourceTemplates(r.URI)
		}
	}
	for _, p := range old.Prompts {
		if !slices.ContainsFunc(next.Prompts, func(kept Prompt) bool { return kept.Name == p.Name }) {
			s.sdk.RemovePrompts(p.Name)
		}
	}
}

// hideForbidden takes out of a listing what caller may not use.
func (o *offer) hideForbidden(ctx context.Context, caller miniclaw.Caller, result mcp.Result) {
	hidden := func(uri string) bool {
		return slices.ContainsFunc(o.options.Resources, func(r Resource) bool {
			return r.URI == uri && !o.mayUse(ctx, caller, r.Tool)
		})
	}
	switch list := result.(type) {
	case *mcp.ListResourcesResult:
		list.Resources = slices.DeleteFunc(list.Resources, func(r *mcp.Resource) bool { return hidden(r.URI) })
	case *mcp.ListResourceTemplatesResult:
		list.ResourceTemplates = slices.DeleteFunc(list.ResourceTemplates, func(r *mcp.ResourceTemplate) bool {
			return hidden(r.URITemplate)
		})
	case *mcp.ListPromptsResult:
		list.Prompts = slices.DeleteFunc(list.Prompts, func(listed *mcp.Prompt) bool {
			return slices.ContainsFunc(o.options.Prompts, func(p Prompt) bool {
				return p.Name == listed.Name && !o.mayUse(ctx, caller, p.Tool)
			})
		})
	}
}

func (o *offer) mayUse(ctx context.Context, caller miniclaw.Caller, tool string) bool {
	if tool == "" {
		return true
	}
	_, err := o.registry.Get(ctx, caller, tool)
	return err == nil
}

package miniclaw

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

// The doors are the tools through which a model finds and calls those that are
// not listed. Every caller has them, since they reach only what the caller may use.
const (
	searchDoor   = "search_tools"
	readCallDoor = "call_read_tool"
	callDoor     = "call_tool"

	doorCount = 3
)

type searchArgs struct {
	Query string `json:"query" minLength:"1" maxLength:"1000" description:"What you want to do, or a tool's name"`
}

func (r *Registry) newDoors() []*Tool {
	search := NewTool(searchDoor, "", func(ctx context.Context, args searchArgs) (string, error) {
		return r.search(ctx, CallerFrom(ctx), args.Query), nil
	})
	search.Effect = Read
	readCall := newCallDoor(readCallDoor, "Call a tool that search_tools found and marked [read].")
	readCall.Effect = Read
	call := newCallDoor(callDoor, "Call any other tool that search_tools found. The user may be asked first.")

	var doors []*Tool
	for _, tool := range []Tool{search, readCall, call} {
		tool.Category = "search"
		tool.isDoor = true
		door, _ := tool.prepared() // these are sound
		doors = append(doors, door)
	}
	return doors
}

func newCallDoor(name, description string) Tool {
	input := &jsonschema.Schema{
		Type:          "object",
		Properties:    map[string]*jsonschema.Schema{"name": {Type: "string"}, "arguments": {Type: "object"}},
		PropertyOrder: []string{"name", "arguments"},
		Required:      []string{"name"},
	}
	// Resolve has replaced every valid call before it gets here, unless it is too large.
	return NewRawTool(name, description, input, func(context.Context, json.RawMessage) (Result, error) {
		return Result{}, errors.New("these arguments are too large; call the tool by its own name")
	})
}

// door returns the door with that name, or nil. A tool of the registry's own takes its place.
func (r *Registry) door(name string) *Tool {
	if name != searchDoor && name != readCallDoor && name != callDoor || r.catalog.snapshot().byName[name] != nil {
		return nil
	}
	for _, door := range r.doors() {
		if door.Name == name {
			return door
		}
	}
	return nil
}

// doorsFor returns the doors as they are listed to a caller who does not see the unlisted things.
func (r *Registry) doorsFor(caller Caller, unlisted []string) (tools []Tool) {
	for _, door := range r.doors() {
		if r.door(door.Name) == nil || r.checkRights(caller, door) != nil {
			continue
		}
		tool := *door
		if tool.Name == searchDoor {
			tool.Description = "Find more tools than are listed, with their parameters. Search here for: " +
				joinLabels(unlisted) + "."
		}
		tools = append(tools, tool)
	}
	return tools
}

// Resolve returns a request for call_tool or call_read_tool as one for the tool
// that it names, and any other as it is. The gate does this itself; a way in needs
// it only to treat a call by its tool.
//
// A client's "always allow" on call_tool would cover every tool, so Resolve sets
// [Request.Ask] for an irreversible one, unless [Source.Confirm] is false. The
// error says why the gate will refuse the request.
func (r *Registry) Resolve(ctx context.Context, req Request) (Request, error) {
	door := r.door(req.Tool)
	if door == nil || door.Name == searchDoor || exactjson.HasOver(req.Args, maxArgTokens) {
		return req, nil
	}
	args, err := door.checker.Check(req.Args)
	if err != nil {
		return req, nil //nolint:nilerr // the gate reports it, as for any tool's arguments
	}
	var named struct {
		Name      string
		Arguments json.RawMessage
	}
	_ = json.Unmarshal(args, &named) // they are valid
	req.Tool = named.Name
	req.Args = named.Arguments

	tool, err := r.Get(ctx, req.Caller, req.Tool)
	switch {
	case errors.Is(err, ErrUnknownTool): // not wrapped, or MCP would take the door for the unknown tool
		return req, fmt.Errorf("there is no tool %q; %s gives the names", r.safeName(req.Tool), searchDoor)
	case err != nil:
		return req, err
	case tool.isDoor:
		return req, fmt.Errorf("call %s directly", tool.Name)
	case door.Name == readCallDoor && tool.Effect != Read:
		return req, fmt.Errorf("%s makes changes, so %s does not run it; use %s", tool.Name, readCallDoor, callDoor)
	}
	req.Ask = req.Ask || tool.Effect == Irreversible && !tool.skipsConfirm
	return req, nil
}

// route returns the request as [Registry.Resolve] does, and its tool.
func (r *Registry) route(ctx context.Context, req Request) (Request, *Tool, error) {
	req, err := r.Resolve(ctx, req)
	if err != nil {
		return req, nil, err
	}
	tool, err := r.findCurrent(ctx, req.Caller, req.Tool)
	return req, tool, err
}

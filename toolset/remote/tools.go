package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
)

const mostTools = 2000

// list puts the server's tools in the registry, in place of its earlier ones.
func (s *server) list(ctx context.Context, session *mcp.ClientSession) error {
	s.listing.Lock()
	defer s.listing.Unlock()
	var tools []miniclaw.Tool
	var names []string
	seen := 0
	for theirs, err := range session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		if seen++; seen > mostTools {
			return fmt.Errorf("it has over %d tools", mostTools)
		}
		tool, err := s.adopt(theirs, names)
		if err != nil {
			slog.Warn("a tool is left out", "server", s.name, "tool", theirs.Name, "cause", err)
			continue
		}
		tools, names = append(tools, tool), append(names, tool.Name)
	}
	return s.source.Set(tools...)
}

// adopt returns their tool as one of ours, under a name that is not taken.
func (s *server) adopt(theirs *mcp.Tool, taken []string) (miniclaw.Tool, error) {
	const longestName = 64
	name := "mcp__" + s.name + "__" + portableName(theirs.Name)
	// Names in another script would differ only by their order in the list.
	isForeign := strings.ContainsFunc(theirs.Name, func(r rune) bool { return r > unicode.MaxASCII })
	if len(name) > longestName || isForeign || slices.Contains(taken, name) {
		mark := fmt.Sprintf("_%08x", crc32.ChecksumIEEE([]byte(theirs.Name)))
		name = name[:min(len(name), longestName-len(mark))] + mark
	}
	var schema jsonschema.Schema
	dropOldKeywords(theirs.InputSchema)
	data, _ := json.Marshal(theirs.InputSchema) // it was decoded from JSON
	if err := json.Unmarshal(data, &schema); err != nil {
		return miniclaw.Tool{}, err
	}
	tool := miniclaw.NewRawTool(name, theirs.Description, &schema, func(ctx context.Context, args json.RawMessage) (miniclaw.Result, error) {
		return s.call(ctx, theirs.Name, args)
	})
	dropForeignPatterns(tool.InputSchema)
	tool.Title, tool.Category, tool.Timeout = theirs.Title, Category, s.entry.Timeout
	for _, pattern := range s.entry.Read {
		if matched, _ := path.Match(pattern, theirs.Name); matched { // New has checked the pattern
			tool.Effect = miniclaw.Read
		}
	}
	// A trial, so that one tool which the registry refuses does not cost the others.
	return tool, tool.Validate()
}

func portableName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}

// CheckPattern refuses a selection pattern that spells a tool as its server does,
// where miniclaw has renamed it: such a pattern would select nothing.
func CheckPattern(pattern string) error {
	for _, r := range pattern {
		if c := string(r); portableName(c) != c && !strings.Contains(`*?[]^\`, c) {
			return fmt.Errorf("%q matches no tool, since %q in a name becomes _; `miniclaw tools --category mcp` gives the names", pattern, c)
		}
	}
	return nil
}

// dropOldKeywords leaves to the server the boolean keywords of drafts 3 and 4,
// which servers made from an OpenAPI file still send.
func dropOldKeywords(schema any) {
	switch schema := schema.(type) {
	case []any:
		for _, part := range schema {
			dropOldKeywords(part)
		}
	case map[string]any:
		for key, part := range schema {
			switch _, isBool := part.(bool); key {
			case "exclusiveMinimum", "exclusiveMaximum", "required":
				if isBool {
					delete(schema, key)
				}
			case "const", "default", "enum", "examples": // data, not schemas
			default:
				dropOldKeywords(part)
			}
		}
	}
}

// dropForeignPatterns leaves to the server the patterns that Go cannot run, such as lookaheads.
func dropForeignPatterns(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if _, err := regexp.Compile(s.Pattern); err != nil {
		s.Pattern = ""
	}
	for _, property := range s.Properties {
		dropForeignPatterns(property)
	}
	for _, part := range slices.Concat(s.AllOf, s.AnyOf, s.OneOf, s.PrefixItems, []*jsonschema.Schema{s.Items, s.AdditionalProperties}) {
		dropForeignPatterns(part)
	}
}

func (s *server) call(ctx context.Context, tool string, args json.RawMessage) (miniclaw.Result, error) {
	for again := true; ; again = false {
		r, err := s.session(ctx)
		if err != nil {
			return miniclaw.Result{}, err
		}
		reply, err := r.link.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
		if err == nil {
			return resultOf(reply)
		}
		lost := r.link.lost(err)
		if ctx.Err() != nil || !lost {
			return miniclaw.Result{}, fmt.Errorf("server %s: %w", s.name, err)
		}
		r.stop()
		if again && errors.Is(err, mcp.ErrSessionMissing) { // the server restarted, and has not run the call
			continue
		}
		<-r.ended
		err = fmt.Errorf("server %s: %w; the next call connects anew", s.name, r.link.explain(err))
		if miniclaw.CallFrom(ctx).Tool.Effect != miniclaw.Read {
			err = fmt.Errorf("%w, and this one's change may have happened", err)
		}
		return miniclaw.Result{}, err
	}
}

// lost reports whether err is the connection's, and not the server's answer.
func (l *link) lost(err error) bool {
	_, answered := errors.AsType[*jsonrpc.Error](err)
	_, unreachable := errors.AsType[*url.Error](err)
	return !answered || unreachable || errors.Is(err, mcp.ErrSessionMissing) || l.child != nil && l.child.crashed.Load()
}

func resultOf(reply *mcp.CallToolResult) (result miniclaw.Result, err error) {
	var texts []string
	for _, content := range reply.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			texts = append(texts, c.Text)
		case *mcp.ImageContent:
			result.Images = append(result.Images, miniclaw.Image{MIMEType: c.MIMEType, Data: c.Data})
		case *mcp.ResourceLink:
			texts = append(texts, fmt.Sprintf("[link: %s %s]", c.Name, c.URI))
		case *mcp.EmbeddedResource:
			if r := c.Resource; r != nil {
				texts = append(texts, cmp.Or(r.Text, fmt.Sprintf("[%s (%s, %d bytes) is not passed on]", r.URI, r.MIMEType, len(r.Blob))))
			}
		default:
			texts = append(texts, "[audio or other content, which is not passed on]")
		}
	}
	result.Text = strings.Join(texts, "\n")
	if reply.StructuredContent != nil {
		if result.Structured, err = json.Marshal(reply.StructuredContent); err == nil && result.Structured[0] != '{' {
			result.Structured = fmt.Appendf(nil, `{"result":%s}`, result.Structured)
		}
	}
	if reply.IsError {
		err = errors.New(cmp.Or(result.Text, string(result.Structured), "the server reported a failure, and gave no reason"))
	}
	if result.Images != nil { // a client that is given structured content shows nothing else
		result.Structured = nil
	}
	return result, err
}

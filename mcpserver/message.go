package mcpserver

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/lib/tracing"
)

// statelessRevision has no handshake: each request states its revision and what
// the client can do, and a server asks by returning, upon which the client calls again.
const statelessRevision = "2026-07-28"

// linksRevision is the first whose results can hold resource links.
const linksRevision = "2025-06-18"

// handshakeRevisions are the earlier ones, which begin with initialize.
var handshakeRevisions = []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"}

// A message is what this package reads of any JSON-RPC message from a client.
type message struct {
	Version string             `json:"jsonrpc"`
	ID      json.RawMessage    `json:"id"`
	Method  string             `json:"method"`
	Params  params             `json:"params"`
	Result  miniclaw.FormReply `json:"result"` // of the one kind of request that we send

	malformed bool // a field has the wrong type
}

// params holds the parameters of the three methods that this package looks at.
type params struct {
	// tools/call
	Name           string                        `json:"name"`
	Arguments      json.RawMessage               `json:"arguments"`
	RequestState   string                        `json:"requestState"`
	InputResponses map[string]miniclaw.FormReply `json:"inputResponses"`
	Meta           struct {
		tracing.Parent
		ProgressToken json.RawMessage `json:"progressToken"`
		Revision      string          `json:"io.modelcontextprotocol/protocolVersion"`
		Capabilities  *capabilities   `json:"io.modelcontextprotocol/clientCapabilities"`
	} `json:"_meta"`

	Capabilities *capabilities   `json:"capabilities"`    // initialize
	Revision     string          `json:"protocolVersion"` // initialize
	RequestID    json.RawMessage `json:"requestId"`       // notifications/cancelled
}

type capabilities struct {
	Elicitation *struct{ Form, URL *struct{} } `json:"elicitation"`
}

// canAsk reports whether the client can show its user a form.
func (c *capabilities) canAsk() bool {
	return c != nil && c.Elicitation != nil && (c.Elicitation.Form != nil || c.Elicitation.URL == nil)
}

// parseMessage fails only if data is not JSON.
func parseMessage(data []byte) (*message, error) {
	var m message
	err := json.Unmarshal(data, &m)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); wrongType {
		m.malformed = true
		return &m, nil
	}
	return &m, err
}

// isToolCall reports whether m is a well-formed call of a tool, in a revision that we speak.
func (m *message) isToolCall() bool {
	if m.Method != "tools/call" || m.malformed || m.Version != "2.0" || idKey(m.ID) == nil || m.Params.Name == "" {
		return false
	}
	meta := m.Params.Meta
	return meta.Revision == "" || meta.Revision == statelessRevision && meta.Capabilities != nil
}

func (p *params) isStateless() bool { return p.Meta.Revision == statelessRevision }

func isHandshakeRevision(revision string) bool { return slices.Contains(handshakeRevisions, revision) }

// idKey returns an id as the SDK holds it: an int64 or a string. It returns nil for any other.
func idKey(id json.RawMessage) any {
	if n, err := strconv.ParseInt(string(id), 10, 64); err == nil {
		return n
	}
	var text string
	if bytes.HasPrefix(id, []byte(`"`)) && json.Unmarshal(id, &text) == nil {
		return text
	}
	return nil
}

// An outgoing is any message to a client.
type outgoing struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  any             `json:"params,omitempty"`
	Result  *callResult     `json:"result,omitempty"`
	Error   *jsonrpc.Error  `json:"error,omitempty"`
}

func (o outgoing) encode() []byte {
	o.Version = "2.0"
	data, err := exactjson.Marshal(o)
	if err != nil { // only a tool's structured result can cause it
		return errorReply(o.ID, jsonrpc.CodeInternalError, "the tool's structured result is not JSON")
	}
	return data
}

// errorReply answers by id, if that is one.
func errorReply(id json.RawMessage, code int64, text string) []byte {
	if idKey(id) == nil {
		id = json.RawMessage("null")
	}
	return outgoing{ID: id, Error: &jsonrpc.Error{Code: code, Message: text}}.encode()
}

// Package toolset describes a group of tools whole, so that a program can offer
// it without knowing what is in it.
//
// Each package below this one has a function New that returns a [Set].
package toolset

import (
	"context"
	"errors"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
	"github.com/miniclaw/miniclaw/internal/lib/schema"
	"github.com/miniclaw/miniclaw/mcpserver"
)

// A Set is a group of tools, with all that goes with them. Any field may be empty.
type Set struct {
	// All holds every tool. One that is not set up is there too, so that configs
	// can name it and a call of it says what is missing; see [NotSetUp].
	All []miniclaw.Tool
	// Sources hold the tools that are known only after connecting to something.
	Sources []*miniclaw.Source

	Instructions []Instruction
	Resources    []mcpserver.Resource
	Prompts      []mcpserver.Prompt
	Relays       []mcpserver.Relay
	Checks       []Check
	// Variables are the names of the variables that the tools were set up from.
	Variables []string
	// Records, if not nil, are the rows that `export` and `import` carry.
	Records Records

	// Alternatives holds, by a tool's name, the parameters by any of which a call can name what
	// it acts on. A rule that reads one of them denies a call that gives only another.
	Alternatives map[string][]string
	// ForMembers gives the tools to each member whose token names no others.
	ForMembers bool
	// Guard, if not nil, has the guard judge a call of one of its tools by what it would
	// really run, so that the gate need not guess at that from parameters' names.
	Guard func(context.Context, *miniclaw.Call) error

	// Close, if not nil, ends whatever the tools have started.
	Close func() error
}

// Tools returns the tools that are set up, for [miniclaw.Registry.Add].
func (s Set) Tools() []miniclaw.Tool {
	var tools []miniclaw.Tool
	for _, tool := range s.All {
		if !tool.Unlisted || tool.Unavailable == nil {
			tools = append(tools, tool)
		}
	}
	return tools
}

// NotSetUp returns tool as one that is not listed, and whose calls are refused with reason.
func NotSetUp(tool miniclaw.Tool, reason error) miniclaw.Tool {
	tool.Unlisted, tool.Unavailable = true, reason
	return tool
}

// A Listing is the keys of an API or a server that say how a model reaches its tools.
type Listing struct {
	Listed  *bool `yaml:"listed" description:"Whether its tools are listed, or left to search_tools; decided by size if left out"`
	Confirm *bool `yaml:"confirm" description:"false lets call_tool run its irreversible tools without asking the user"`
}

// Apply gives a source these settings, and the name that it has in the config.
func (l Listing) Apply(source *miniclaw.Source, name string) {
	source.Name = name
	source.Listed = l.Listed
	source.Confirm = l.Confirm
}

// An Instruction tells a client's model when to reach for a toolset.
type Instruction struct {
	Tool string // the instruction is given only if this tool is on offer
	Text string
}

// A Check is one line of `doctor`. It sends nothing and changes nothing.
type Check struct {
	Name string // such as "source shop"
	// Run returns what it found. A check that finds nothing to say is not shown.
	Run func(context.Context) (detail string, err error)
	// Cure follows an error that does not name its own.
	Cure string
}

// A Warning is the error of a check that found something amiss, but nothing that stops the rest.
type Warning string

func (w Warning) Error() string { return string(w) }

// Records are a toolset's rows in the store. Only this module's toolsets have them.
type Records interface {
	// Type is the "type" of their lines in an export.
	Type() string
}

// CheckSourceName refuses a name that cannot begin the names of a database's or an API's tools.
func CheckSourceName(name string) error {
	const maxLength = 32
	_, isOfAServer := pattern.Server(name + "__")
	if !schema.ValidName(name) || len(name) > maxLength || strings.Contains(name, ".") || isOfAServer {
		return errors.New("its tools are named after it, so its name is up to 32 letters, digits, _ and -, and not mcp")
	}
	return nil
}

package workflow

import (
	"context"
	"strconv"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/lib/when"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
)

// A Step is one of tool, agent, approve and sleep. Its JSON is stored with each run.
type Step struct {
	ID string `yaml:"id" json:"id,omitempty" description:"Names the result for later steps, as {{steps.ID}}"`

	Tool         string         `yaml:"tool" json:"tool,omitempty" description:"Call this tool"`
	Args         yamlfile.Value `yaml:"args" json:"args,omitzero" description:"The tool's arguments"`
	AllowPartial bool           `yaml:"allow_partial" json:"allow_partial,omitempty" description:"Go on if the tool gives one page of more"`

	Agent  string          `yaml:"agent" json:"agent,omitempty" description:"Give a model this prompt; the result is {text: …}"`
	Tools  []string        `yaml:"tools" json:"tools,omitzero" description:"Patterns of the tools that the model may use; those that only read if left out"`
	Output *yamlfile.Value `yaml:"output" json:"output,omitempty" description:"A JSON Schema, or names as in params, for the model's result to fit"`
	Model  string          `yaml:"model" json:"model,omitempty" description:"PROVIDER/NAME; the config's model if left out"`

	Approve   string   `yaml:"approve" json:"approve,omitempty" description:"Ask a person this, and go on if they say yes"`
	Approvers []string `yaml:"approvers" json:"approvers,omitempty" description:"Members of whom one must answer that; whoever started the run if left out"`
	Sleep     string   `yaml:"sleep" json:"sleep,omitempty" description:"Wait this long, such as 30s, 2h or 1d"`

	If       string          `yaml:"if" json:"if,omitempty" description:"Skip the step, or the item, unless this is true"`
	ForEach  *yamlfile.Value `yaml:"for_each" json:"for_each,omitempty" description:"Do the step for each {{item}} of this list; the result is a list"`
	Parallel int             `yaml:"parallel" json:"parallel,omitempty" description:"How many items run at once; 1 if left out, 32 at most"`
	Retry    int             `yaml:"retry" json:"retry,omitempty" description:"How often to try again; a change outside the store is never tried again unasked"`
	Timeout  string          `yaml:"timeout" json:"timeout,omitempty" description:"The deadline of each call, model turn or approve step"`
}

// label names the step in messages and keys.
func (s Step) label(index int) string {
	if s.ID != "" {
		return s.ID
	}
	return "step-" + strconv.Itoa(index+1)
}

func (s Step) timeout() time.Duration {
	timeout, _ := when.ParseDuration(s.Timeout) // checked with the config; 0 if there is none
	return timeout
}

// deadline is not ended by a shutdown, which waits for the call instead.
func (s Step) deadline(traced context.Context) (context.Context, context.CancelFunc) {
	if s.timeout() == 0 {
		return context.WithCancel(traced)
	}
	return context.WithTimeout(traced, s.timeout())
}

func (s Step) outputSchema() *jsonschema.Schema {
	schema, _ := config.SchemaOf(*s.Output) // checked with the config
	return schema
}

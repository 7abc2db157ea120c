package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/template"
	"github.com/miniclaw/miniclaw/internal/when"
	"github.com/miniclaw/miniclaw/workflow/internal/formula"
)

// A Step is one of tool, agent, approve and sleep. Its JSON is stored with each run.
type Step struct {
	ID string `yaml:"id" json:"id,omitempty" description:"Names the result for later steps, as {{steps.ID}}"`

	Tool string       `yaml:"tool" json:"tool,omitempty" description:"Call this tool"`
	Args config.Value `yaml:"args" json:"args,omitzero" description:"The tool's arguments"`

	Agent  string        `yaml:"agent" json:"agent,omitempty" description:"Give a model this prompt; the result is {text: …}"`
	Tools  []string      `yaml:"tools" json:"tools,omitzero" description:"Patterns of the tools that the model may use; those that only read if left out"`
	Output *config.Value `yaml:"output" json:"output,omitempty" description:"A JSON Schema, or names as in params, for the model's result to fit"`
	Model  string        `yaml:"model" json:"model,omitempty" description:"PROVIDER/NAME; the config's model if left out"`

	Approve string `yaml:"approve" json:"approve,omitempty" description:"Ask a person this, and go on if they say yes"`
	Sleep   string `yaml:"sleep" json:"sleep,omitempty" description:"Wait this long, such as 30s, 2h or 1d"`

	If       string        `yaml:"if" json:"if,omitempty" description:"Skip the step, or the item, unless this is true"`
	ForEach  *config.Value `yaml:"for_each" json:"for_each,omitempty" description:"Do the step for each {{item}} of this list; the result is a list"`
	Parallel int           `yaml:"parallel" json:"parallel,omitempty" description:"How many items run at once; 1 if left out, 32 at most"`
	Retry    int           `yaml:"retry" json:"retry,omitempty" description:"How often to try again; a change outside the store is never tried again unasked"`
	Timeout  string        `yaml:"timeout" json:"timeout,omitempty" description:"The deadline of each call, model turn or approve step"`
}

// label names the step in messages and keys.
func (s Step) label(index int) string {
	if s.ID != "" {
		return s.ID
	}
	return "step-" + strconv.Itoa(index+1)
}

// expression returns what is in the braces, where a setting may be written without them.
func expression(text string) string {
	if t, err := template.Parse(text); err == nil {
		if source, whole := t.Only(); whole {
			return source
		}
	}
	return text
}

func (s Step) holds(scope map[string]any) (bool, error) {
	if s.If == "" {
		return true, nil
	}
	value, err := formula.Eval(expression(s.If), scope)
	holds, isBool := value.(bool)
	if err == nil && !isBool {
		err = fmt.Errorf("{{%s}} is neither true nor false; compare it with something", expression(s.If))
	}
	if err != nil {
		return false, fmt.Errorf("if: %w", err)
	}
	return holds, nil
}

func (s Step) conditionUsesItem() bool {
	used, _ := formula.References(expression(s.If)) // none if there is no condition
	return slices.ContainsFunc(used, func(r formula.Reference) bool { return r.Name == "item" })
}

func (s Step) items(scope map[string]any) ([]any, error) {
	list := s.ForEach.Data
	if text, ok := list.(string); ok {
		list = "{{" + expression(text) + " }}"
	}
	encoded, err := filled(list, scope)
	if err != nil {
		return nil, err
	}
	if list, err = formula.Decode(encoded); err != nil {
		return nil, err
	}
	items, err := formula.List(list)
	if len(items) > mostItems {
		err = fmt.Errorf("the list has %d items; the most is %d", len(items), mostItems)
	}
	return items, err
}

// fill returns the step's arguments, or its text, with their values in place.
func (s Step) fill(scope map[string]any) (args json.RawMessage, text string, err error) {
	if s.Tool != "" {
		if s.Args.Data == nil {
			return json.RawMessage("{}"), "", nil
		}
		args, err = filled(s.Args.Data, scope)
		return args, "", err
	}
	text, err = formula.Text(s.Agent+s.Approve+s.Sleep, scope)
	if err == nil && s.Sleep != "" {
		_, err = when.ParseDuration(text)
	}
	if err == nil && strings.TrimSpace(text) == "" {
		err = errors.New("its text came out empty")
	}
	return nil, text, err
}

func filled(data any, scope map[string]any) (json.RawMessage, error) {
	value, _, err := config.MapStrings(data, func(text string) (any, bool, error) {
		value, err := formula.Fill(text, scope)
		return value, true, err
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

func (s Step) timeout() time.Duration {
	timeout, _ := when.ParseDuration(s.Timeout) // checked with the config; 0 if there is none
	return timeout
}

// deadline is not ended by a shutdown, which waits for the call instead.
func (s Step) deadline() (context.Context, context.CancelFunc) {
	if s.timeout() == 0 {
		return context.WithCancel(context.Background())
	}
	return context.WithTimeout(context.Background(), s.timeout())
}

func (s Step) outputSchema() *jsonschema.Schema {
	schema, _ := s.Output.Schema() // checked with the config
	return schema
}

package workflow

import (
	"encoding/json"
	"errors"

	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/formula"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
)

// Config is the sections of the config that are about workflows.
type Config struct {
	Name      string              `yaml:"name" description:"Says which runs and schedules are this config's; its path if left out"`
	Workflows map[string]Workflow `yaml:"workflows" description:"Multi-step workflows by name; each is also a tool"`
	Reminders *Channel            `yaml:"reminders" description:"The tool that delivers reminders; a desktop notification if left out"`
}

// A Workflow is steps in order.
type Workflow struct {
	Title       string        `yaml:"title" description:"A name for people"`
	Description string        `yaml:"description" description:"For the model: what the workflow does and when to start it"`
	Params      config.Params `yaml:"params" description:"JSON Schema keywords by name; required unless it has a default or optional: true"`
	Schedule    string        `yaml:"schedule" description:"Five-field cron, such as 0 9 * * 1-5"`
	Timezone    string        `yaml:"timezone" description:"The schedule's IANA time zone; the user's if left out"`
	Grants      []string      `yaml:"grants" description:"Patterns of the tools that its steps may use, even if its caller may not"`
	Steps       []Step        `yaml:"steps" description:"What to do, in order"`
}

// A Channel is the tool call that tells a person something.
type Channel struct {
	Tool string         `yaml:"tool" description:"Such as send_message"`
	Args yamlfile.Value `yaml:"args" description:"Its arguments, with {{params.text}} for the text; content: that text if left out"`
}

func (c Channel) step() Step {
	if c.Args.Data == nil {
		c.Args.Data = yamlfile.Object{{Key: "content", Value: "{{params.text}}"}}
	}
	return Step{Tool: c.Tool, Args: c.Args}
}

// Check finds the mistakes in a channel whose arguments can use those params.
func (c Channel) Check(catalog Catalog, params ...string) error {
	if c.Tool == "" {
		return errors.New("name the `tool` that delivers them")
	}
	return (&checker{catalog: catalog, params: params}).checkStep(c.step())
}

// Fill returns the tool's arguments for params, a JSON object.
func (c Channel) Fill(params json.RawMessage) (json.RawMessage, error) {
	values, err := formula.Decode(params)
	if err != nil {
		return nil, err
	}
	return c.step().fillArgs(formula.Scope{Values: map[string]any{"params": values}})
}

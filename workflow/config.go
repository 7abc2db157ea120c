package workflow

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/suggest"
	"github.com/miniclaw/miniclaw/internal/template"
	"github.com/miniclaw/miniclaw/internal/when"
	"github.com/miniclaw/miniclaw/workflow/internal/formula"
)

const (
	mostParallel = 32
	mostRetries  = 100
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
	Steps       []Step        `yaml:"steps" description:"What to do, in order"`
}

// A Channel is the tool call that tells a person something.
type Channel struct {
	Tool string       `yaml:"tool" description:"Such as send_message"`
	Args config.Value `yaml:"args" description:"Its arguments, with {{params.text}} for the reminder; content: that text if left out"`
}

func (c Channel) step() Step {
	if c.Args.Data == nil {
		c.Args.Data = config.Object{{Key: "content", Value: "{{params.text}}"}}
	}
	return Step{Tool: c.Tool, Args: c.Args}
}

// A Catalog is the tools that steps may name.
type Catalog struct {
	// Tools may include some that are not set up yet, and so have no schema.
	Tools []miniclaw.Tool
	// Elsewhere reports whether a name or pattern is for another server's
	// tools, which are not known until it has started.
	Elsewhere func(name string) bool
	Match     func(patterns []string, tool miniclaw.Tool) bool
}

// A checker finds what is wrong with one workflow's steps, and their strongest effect.
type checker struct {
	Catalog
	params, steps []string
	effect        miniclaw.Effect
}

func (c *checker) checkAll(steps []Step) error {
	if len(steps) == 0 {
		return errors.New("a workflow needs `steps`")
	}
	for i, step := range steps {
		if err := c.check(step); err != nil {
			return config.At(err, "steps", strconv.Itoa(i))
		}
		if step.ID != "" {
			c.steps = append(c.steps, step.ID)
		}
	}
	return nil
}

func (c *checker) check(s Step) error {
	kinds := slices.DeleteFunc([]string{s.Tool, s.Agent, s.Approve, s.Sleep}, func(text string) bool { return text == "" })
	hasItem := s.ForEach != nil
	switch {
	case len(kinds) != 1:
		return errors.New("a step has exactly one of tool, agent, approve and sleep")
	case s.ID != "" && !config.ValidName(s.ID):
		return config.At(errors.New("an id is letters, digits and _, and starts with no digit"), "id")
	case slices.Contains(c.steps, s.ID):
		return config.At(errors.New("an earlier step has this id"), "id")
	case s.Tool == "" && s.Args.Data != nil:
		return config.At(errors.New("only a tool step has args"), "args")
	case s.Agent == "" && (s.Tools != nil || s.Output != nil || s.Model != ""):
		return errors.New("only an agent step has tools, output and model")
	case s.Parallel < 0 || s.Parallel > mostParallel || s.Parallel > 0 && !hasItem:
		return config.At(fmt.Errorf("it goes with for_each, and is 1 to %d", mostParallel), "parallel")
	case s.Retry < 0 || s.Retry > mostRetries:
		return config.At(fmt.Errorf("it is 0 to %d", mostRetries), "retry")
	}
	for _, part := range []struct {
		key   string
		given bool
		check func() error
	}{
		{"tool", s.Tool != "", func() error { return c.checkTool(s.Tool) }},
		{"args", s.Tool != "", func() error { return c.checkArgs(s, hasItem) }},
		{"agent", s.Agent != "", func() error { return c.checkTemplates(s.Agent, hasItem) }},
		{"tools", s.Tools != nil, func() error { return c.checkPatterns(s.Tools) }},
		{"output", s.Output != nil, func() error { _, err := s.Output.Schema(); return err }},
		{"approve", s.Approve != "", func() error { return c.checkTemplates(s.Approve, hasItem) }},
		{"sleep", s.Sleep != "", func() error { return c.checkTemplates(s.Sleep, hasItem) }},
		{"sleep", s.Sleep != "" && !strings.Contains(s.Sleep, "{{"), func() error { _, err := when.ParseDuration(s.Sleep); return err }},
		{"timeout", s.Timeout != "", func() error { _, err := when.ParseDuration(s.Timeout); return err }},
		{"if", s.If != "", func() error { return c.checkExpression(expression(s.If), hasItem) }},
		{"for_each", hasItem, func() error { return c.checkList(s.ForEach.Data) }},
	} {
		if part.given {
			if err := part.check(); err != nil {
				return config.At(err, part.key)
			}
		}
	}
	return nil
}

func (c *checker) reach(effect miniclaw.Effect) {
	if effect == "" {
		effect = miniclaw.Irreversible
	}
	if effect.Exceeds(c.effect) {
		c.effect = effect
	}
}

func (c *checker) find(name string) (tool miniclaw.Tool, found bool) {
	if i := slices.IndexFunc(c.Tools, func(t miniclaw.Tool) bool { return t.Name == name }); i >= 0 {
		return c.Tools[i], true
	}
	return tool, c.Elsewhere(name)
}

func (c *checker) hint(name string) string {
	var names []string
	for _, tool := range c.Tools {
		names = append(names, tool.Name)
	}
	return suggest.Hint(name, names)
}

func (c *checker) checkTool(name string) error {
	tool, found := c.find(name)
	if !found {
		return fmt.Errorf("unknown tool %q (a step cannot start a workflow)%s", name, c.hint(name))
	}
	c.reach(tool.Effect)
	return nil
}

func (c *checker) checkPatterns(patterns []string) error {
	for i, pattern := range patterns {
		matched := c.Elsewhere(pattern)
		// A glob may come to match another server's tools too.
		if glob := strings.IndexAny(pattern, "*?["); matched || glob >= 0 && strings.HasPrefix("mcp__", pattern[:glob]) {
			c.reach(miniclaw.Irreversible)
		}
		for _, tool := range c.Tools {
			if c.Match([]string{pattern}, tool) {
				matched = true
				c.reach(tool.Effect)
			}
		}
		if !matched {
			return config.At(fmt.Errorf("%q matches no tool%s", pattern, c.hint(pattern)), strconv.Itoa(i))
		}
	}
	return nil
}

func (c *checker) checkArgs(s Step, hasItem bool) error {
	if err := c.checkTemplates(s.Args.Data, hasItem); err != nil {
		return err
	}
	tool, _ := c.find(s.Tool)
	given, isObject := s.Args.Data.(config.Object)
	if text, isText := s.Args.Data.(string); isText && expression(text) != text {
		return nil // one value for all of them, which only the gate can judge
	}
	if !isObject && s.Args.Data != nil {
		return errors.New("give each argument as `name: value`")
	}
	if tool.InputSchema == nil {
		return nil
	}
	known := slices.Sorted(maps.Keys(tool.InputSchema.Properties))
	for _, arg := range given {
		if !slices.Contains(known, arg.Key) && tool.InputSchema.AdditionalProperties == nil {
			return config.At(fmt.Errorf("%s has no parameter %q%s", tool.Name, arg.Key, suggest.Hint(arg.Key, known)), arg.Key)
		}
	}
	for _, name := range tool.InputSchema.Required {
		if !slices.ContainsFunc(given, func(arg config.Member) bool { return arg.Key == name }) {
			return fmt.Errorf("%s needs the argument %s", tool.Name, name)
		}
	}
	return nil
}

func (c *checker) checkList(data any) error {
	switch list := data.(type) {
	case string:
		return c.checkExpression(expression(list), false)
	case []any:
		return c.checkTemplates(list, false)
	}
	return errors.New(`give a list, or an expression for one in quotes: "{{steps.ID.rows}}"`)
}

func (c *checker) checkTemplates(data any, hasItem bool) error {
	_, _, err := config.MapStrings(data, func(text string) (any, bool, error) {
		t, err := template.Parse(text)
		for _, source := range t.Values() {
			if err := c.checkExpression(source, hasItem); err != nil {
				return nil, false, err
			}
		}
		return text, true, err
	})
	return err
}

func (c *checker) checkExpression(source string, hasItem bool) error {
	references, err := formula.References(source)
	for _, r := range references {
		switch {
		case err != nil:
		case r.Name == "item" && !hasItem:
			err = errors.New("item is known only in a step with for_each")
		case r.Name == "params" && r.Field != "" && !slices.Contains(c.params, r.Field):
			err = fmt.Errorf("the workflow has no parameter %q%s", r.Field, suggest.Hint(r.Field, c.params))
		case r.Name == "steps" && r.Field != "" && !slices.Contains(c.steps, r.Field):
			err = fmt.Errorf("no earlier step has the id %q%s", r.Field, suggest.Hint(r.Field, c.steps))
		case r.Name != "item" && r.Name != "params" && r.Name != "steps":
			err = fmt.Errorf("unknown name %q; begin with params., steps. or item", r.Name)
		}
	}
	return err
}

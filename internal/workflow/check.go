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
	"github.com/miniclaw/miniclaw/internal/formula"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
	"github.com/miniclaw/miniclaw/internal/lib/template"
	"github.com/miniclaw/miniclaw/internal/lib/when"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
)

const (
	maxParallel = 32
	maxRetries  = 100
)

// A Catalog knows the tools that steps may name, without starting any server.
type Catalog interface {
	// Tool returns the named tool. Of another server's it knows no schema.
	Tool(name string) (miniclaw.Tool, error)
	// CheckList returns an error, marked with its index, for the first pattern that can match no tool.
	CheckList(patterns []string) error
	// Select returns the known tools that the patterns choose, and whether they may choose others too.
	Select(patterns []string) (tools []miniclaw.Tool, more bool)
}

// A checker finds what is wrong with one workflow's steps, and their strongest effect.
type checker struct {
	catalog Catalog
	params  []string // the names of the workflow's parameters
	steps   []string // the ids of the steps so far
	hasItem bool     // the step in hand has for_each
	effect  miniclaw.Effect
}

func (c *checker) checkSteps(steps []Step) error {
	if len(steps) == 0 {
		return errors.New("a workflow needs `steps`")
	}
	for i, step := range steps {
		if err := c.checkStep(step); err != nil {
			return yamlfile.At(err, "steps", strconv.Itoa(i))
		}
		if step.ID != "" {
			c.steps = append(c.steps, step.ID)
		}
	}
	return nil
}

func (c *checker) checkStep(s Step) error {
	if err := c.checkKeys(s); err != nil {
		return err
	}
	c.hasItem = false // the list cannot depend on its own items
	if s.ForEach != nil {
		if err := c.checkList(s.ForEach.Data); err != nil {
			return yamlfile.At(err, "for_each")
		}
		c.hasItem = true
	}
	if s.If != "" {
		if err := c.checkExpression(formula.Unwrap(s.If)); err != nil {
			return yamlfile.At(err, "if")
		}
	}
	if s.Timeout != "" {
		if _, err := when.ParseDuration(s.Timeout); err != nil {
			return yamlfile.At(err, "timeout")
		}
	}
	switch {
	case s.Tool != "":
		return c.checkToolStep(s)
	case s.Agent != "":
		return c.checkAgentStep(s)
	case s.Approve != "":
		return yamlfile.At(c.checkTemplates(s.Approve), "approve")
	case strings.Contains(s.Sleep, "{{"):
		return yamlfile.At(c.checkTemplates(s.Sleep), "sleep")
	}
	_, err := when.ParseDuration(s.Sleep)
	return yamlfile.At(err, "sleep")
}

// checkKeys finds the keys that do not go together, and the plain values that are out of range.
func (c *checker) checkKeys(s Step) error {
	kinds := slices.DeleteFunc([]string{s.Tool, s.Agent, s.Approve, s.Sleep}, func(text string) bool { return text == "" })
	switch {
	case len(kinds) != 1:
		return errors.New("a step has exactly one of tool, agent, approve and sleep")
	case s.ID != "" && !config.ValidName(s.ID):
		return yamlfile.At(errors.New("an id is letters, digits and _, and starts with no digit"), "id")
	case slices.Contains(c.steps, s.ID):
		return yamlfile.At(errors.New("an earlier step has this id"), "id")
	case s.Tool == "" && s.Args.Data != nil:
		return yamlfile.At(errors.New("only a tool step has args"), "args")
	case s.Tool == "" && s.AllowPartial:
		return yamlfile.At(errors.New("only a tool step has allow_partial"), "allow_partial")
	case s.Agent == "" && (s.Tools != nil || s.Output != nil || s.Model != ""):
		return errors.New("only an agent step has tools, output and model")
	case s.Approve == "" && s.Approvers != nil:
		return yamlfile.At(errors.New("only an approve step has approvers"), "approvers")
	case s.Parallel < 0 || s.Parallel > maxParallel || s.Parallel > 0 && s.ForEach == nil:
		return yamlfile.At(fmt.Errorf("it goes with for_each, and is 1 to %d", maxParallel), "parallel")
	case s.Retry < 0 || s.Retry > maxRetries:
		return yamlfile.At(fmt.Errorf("it is 0 to %d", maxRetries), "retry")
	}
	return nil
}

func (c *checker) noteEffect(effect miniclaw.Effect) {
	if effect.Exceeds(c.effect) {
		c.effect = effect
	}
}

func (c *checker) checkToolStep(s Step) error {
	tool, err := c.catalog.Tool(s.Tool)
	if err != nil {
		return yamlfile.At(err, "tool")
	}
	c.noteEffect(tool.Effect)
	return yamlfile.At(c.checkArgs(s.Args.Data, tool), "args")
}

func (c *checker) checkArgs(args any, tool miniclaw.Tool) error {
	if err := c.checkTemplates(args); err != nil {
		return err
	}
	if text, isText := args.(string); isText && formula.Unwrap(text) != text {
		return nil // one value for all of them, which only the gate can judge
	}
	given, isObject := args.(yamlfile.Object)
	if !isObject && args != nil {
		return errors.New("give each argument as `name: value`")
	}
	if tool.InputSchema == nil {
		return nil
	}

	known := slices.Sorted(maps.Keys(tool.InputSchema.Properties))
	for _, arg := range given {
		if !slices.Contains(known, arg.Key) && tool.InputSchema.AdditionalProperties == nil {
			return yamlfile.At(fmt.Errorf("%s has no parameter %q%s", tool.Name, arg.Key, suggest.Hint(arg.Key, known)),
				arg.Key)
		}
	}
	for _, name := range tool.InputSchema.Required {
		if !slices.ContainsFunc(given, func(arg yamlfile.Member) bool { return arg.Key == name }) {
			return fmt.Errorf("%s needs the argument %s", tool.Name, name)
		}
	}
	return nil
}

func (c *checker) checkAgentStep(s Step) error {
	if err := c.checkTemplates(s.Agent); err != nil {
		return yamlfile.At(err, "agent")
	}
	if err := c.catalog.CheckList(s.Tools); err != nil {
		return yamlfile.At(err, "tools")
	}
	tools, more := c.catalog.Select(s.Tools)
	for _, tool := range tools {
		c.noteEffect(tool.Effect)
	}
	if more || slices.ContainsFunc(s.Tools, pattern.MayMatchServer) {
		c.noteEffect(miniclaw.Irreversible)
	}
	if s.Output == nil {
		return nil
	}
	_, err := config.SchemaOf(*s.Output)
	return yamlfile.At(err, "output")
}

func (c *checker) checkList(data any) error {
	switch list := data.(type) {
	case string:
		return c.checkExpression(formula.Unwrap(list))
	case []any:
		return c.checkTemplates(list)
	}
	return errors.New(`give a list, or an expression for one in quotes: "{{steps.ID.rows}}"`)
}

// checkTemplates checks each string in data.
func (c *checker) checkTemplates(data any) error {
	_, _, err := yamlfile.MapStrings(data, func(text string) (any, bool, error) {
		parsed, err := template.Parse(text)
		for _, source := range parsed.Values() {
			if err := c.checkExpression(source); err != nil {
				return nil, false, err
			}
		}
		return text, true, err
	})
	return err
}

func (c *checker) checkExpression(source string) error {
	references, err := formula.References(source)
	if err != nil {
		return err
	}
	for _, r := range references {
		switch {
		case r.Name == "item" && !c.hasItem:
			return errors.New("item is known only in a step with for_each")
		case r.Name == "params" && r.Field != "" && !slices.Contains(c.params, r.Field):
			return fmt.Errorf("the workflow has no parameter %q%s", r.Field, suggest.Hint(r.Field, c.params))
		case r.Name == "steps" && r.Field != "" && !slices.Contains(c.steps, r.Field):
			return fmt.Errorf("no earlier step has the id %q%s", r.Field, suggest.Hint(r.Field, c.steps))
		case r.Name != "item" && r.Name != "params" && r.Name != "steps":
			return fmt.Errorf("unknown name %q; begin with params., steps. or item", r.Name)
		}
	}
	return nil
}

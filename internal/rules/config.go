package rules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/formula"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
)

// A Rule is one item of the config's `rules`.
type Rule struct {
	Name    string   `yaml:"name" description:"What messages and the log call the rule; its number if left out"`
	Tools   []string `yaml:"tools" description:"Patterns of the tools that it is about; all if left out"`
	Members []string `yaml:"members" description:"Names or globs of the callers that it is about; everyone if left out"`
	If      string   `yaml:"if" description:"It applies only if this expression over args and caller is true"`

	Limit string `yaml:"limit" description:"What each caller may use in a minute, hour, day or month, such as 500/day"`
	Sum   string `yaml:"sum" description:"What a call uses of the limit, such as args.amount; 1 if left out"`

	Then      string   `yaml:"then" enum:"ask,deny" description:"What happens to the call; past a limit, deny if left out"`
	Approvers []string `yaml:"approvers" description:"Members of whom one must answer; the caller's own user if left out"`
	Reason    string   `yaml:"reason" description:"Tells the model, or whoever is asked, why"`
}

// The values of `then`.
const (
	ask  = "ask"
	deny = "deny"
)

// callerFields are what an expression can take of caller.
var callerFields = []string{"name", "via"}

// A Catalog knows the tools that rules may name, without starting any server.
type Catalog interface {
	// CheckList returns an error, marked with its index, for the first pattern that can match no tool.
	CheckList(patterns []string) error
	// Match reports whether the patterns choose a tool.
	Match(patterns []string, tool miniclaw.Tool) bool
	// Select returns the known tools that the patterns choose, and whether they may choose others too.
	Select(patterns []string) (tools []miniclaw.Tool, more bool)
}

// compile checks the rule with that index in the config. An error is marked with the key that it is about.
func (r Rule) compile(index int, catalog Catalog) (*rule, error) {
	if err := r.checkKeys(); err != nil {
		return nil, err
	}
	if err := catalog.CheckList(r.Tools); err != nil {
		return nil, yamlfile.At(err, "tools")
	}
	r.If, r.Sum = formula.Unwrap(r.If), formula.Unwrap(r.Sum)
	compiled := &rule{Rule: r, title: r.title(index)}

	tools, more := catalog.Select(r.patterns())
	if len(tools) == 0 && !more {
		return nil, yamlfile.At(errors.New("together these patterns match no tool"), "tools")
	}
	if more { // a tool that is not known yet may have any parameter
		tools = nil
	}
	var err error
	compiled.condition, err = compiled.addExpression(r.If, tools)
	if err != nil {
		return nil, yamlfile.At(err, "if")
	}
	compiled.amount, err = compiled.addExpression(r.Sum, tools)
	if err != nil {
		return nil, yamlfile.At(err, "sum")
	}

	if r.Limit == "" {
		return compiled, nil
	}
	compiled.limit, err = r.parseLimit()
	return compiled, yamlfile.At(err, "limit")
}

// addExpression compiles source, unless it is empty, and notes the parameters that it reads of tools.
func (r *rule) addExpression(source string, tools []miniclaw.Tool) (*formula.Expression, error) {
	if source == "" {
		return nil, nil
	}
	params, err := paramsOf(source)
	if err != nil {
		return nil, err
	}
	if err := checkParams(params, tools); err != nil {
		return nil, err
	}
	r.params = append(r.params, params...)
	r.fields = append(r.fields, formula.Fields(source)...)
	return formula.Compile(source)
}

// checkKeys finds the keys that do not go together.
func (r Rule) checkKeys() error {
	for _, list := range []struct {
		key   string
		names []string
	}{{"tools", r.Tools}, {"members", r.Members}, {"approvers", r.Approvers}} {
		if list.names != nil && len(list.names) == 0 || slices.Contains(list.names, "") {
			return yamlfile.At(errors.New("it is empty; name something, or leave the key out"), list.key)
		}
	}
	switch {
	case r.Then != "" && r.Then != ask && r.Then != deny:
		return yamlfile.At(fmt.Errorf("%q is not ask or deny; a call that no rule matches runs", r.Then), "then")
	case r.Approvers != nil && r.Then != ask:
		return yamlfile.At(errors.New("approvers go with `then: ask`"), "approvers")
	case r.Sum != "" && r.Limit == "":
		return yamlfile.At(errors.New("a sum needs a `limit`, such as 500/day"), "sum")
	case r.Then == "" && r.Limit == "":
		return errors.New("a rule needs `then: ask`, `then: deny` or a `limit`")
	}
	return nil
}

func (r Rule) patterns() []string {
	if r.Tools == nil {
		return []string{"*"}
	}
	return r.Tools
}

// title has the rule's own words beside its number, since the number changes as the config does.
func (r Rule) title(index int) string {
	if r.Name != "" {
		return r.Name
	}
	conditions := slices.DeleteFunc([]string{r.If, r.Limit}, func(text string) bool { return text == "" })
	about := cmp.Or(strings.Join(conditions, ", "), strings.Join(slices.Concat(r.Members, r.Tools), ", "), "every call")
	return fmt.Sprintf("rule %d (%s)", index+1, about)
}

// paramsOf checks an expression, and returns the parameters that it uses: "" for args as a whole.
func paramsOf(source string) (params []string, err error) {
	if source == "" {
		return nil, nil
	}
	references, err := formula.References(source)
	if err != nil {
		return nil, err
	}
	for _, r := range references {
		switch {
		case r.Name == "args":
			params = append(params, r.Field)
		case r.Name != "caller":
			return nil, fmt.Errorf("unknown name %q; begin with args. or caller., and put text in quotes", r.Name)
		case r.Field != "" && !slices.Contains(callerFields, r.Field):
			return nil, fmt.Errorf("the caller has no %q%s", r.Field, suggest.Hint(r.Field, callerFields))
		}
	}
	return params, nil
}

// checkParams finds a parameter that none of the tools has, if there are any tools.
func checkParams(params []string, tools []miniclaw.Tool) error {
	if len(tools) == 0 {
		return nil
	}
	var known []string
	for _, tool := range tools {
		if tool.InputSchema == nil || tool.InputSchema.AdditionalProperties != nil {
			return nil
		}
		known = slices.AppendSeq(known, maps.Keys(tool.InputSchema.Properties))
	}
	slices.Sort(known)

	for _, param := range params {
		if param == "" || slices.Contains(known, param) {
			continue
		}
		hint := suggest.Hint(param, slices.Compact(known))
		if len(tools) == 1 {
			return fmt.Errorf("%s has no parameter %q%s", tools[0].Name, param, hint)
		}
		return fmt.Errorf("none of the rule's tools has a parameter %q%s", param, hint)
	}
	return nil
}

// CheckLoaded loads the sources that the rule names, and checks it against the tools that they really have.
func (r Rule) CheckLoaded(ctx context.Context, registry *miniclaw.Registry) error {
	for _, p := range r.Tools {
		if _, isOfAServer := pattern.Server(p); !isOfAServer {
			continue
		}
		offered := registry.All(ctx, miniclaw.Caller{}.Narrow(p))
		if len(offered) > 0 {
			continue
		}
		if _, err := registry.Get(ctx, miniclaw.Caller{}, p); err != nil { // All leaves out those for resources and prompts
			return fmt.Errorf("%q matches no tool that its server offers now", p)
		}
	}
	tools := registry.All(ctx, miniclaw.Caller{}.Narrow(r.Tools...))
	for _, source := range []string{r.If, r.Sum} {
		params, _ := paramsOf(formula.Unwrap(source)) // the config has been checked
		if err := checkParams(params, tools); err != nil {
			return err
		}
	}
	return nil
}

// UnknownNames returns a message for each member or approver of the rules who is not among names.
func UnknownNames(rules []Rule, names []string) (messages []string) {
	names = append(slices.Clip(names), miniclaw.OwnerName)
	for i, rule := range rules {
		var unknown []string
		for _, member := range rule.Members {
			member, _ = pattern.Exclusion(member)
			if !slices.ContainsFunc(names, func(name string) bool { return isMember(member, name) }) {
				unknown = append(unknown, member)
			}
		}
		for _, approver := range rule.Approvers {
			if !slices.Contains(names, approver) {
				unknown = append(unknown, approver)
			}
		}
		for _, name := range unknown {
			messages = append(messages,
				fmt.Sprintf("%s names %q, who is no member%s", rule.title(i), name, suggest.Hint(name, names)))
		}
	}
	return messages
}

package workflow

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/miniclaw/miniclaw/internal/formula"
	"github.com/miniclaw/miniclaw/internal/lib/when"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
)

const maxItems = 10_000

// A task is one step for one item, with its templates filled in.
type task struct {
	Step  int             `json:"step"`
	Label string          `json:"label"` // such as draft or send[2]; unique in the run
	Args  json.RawMessage `json:"args,omitempty"`
	Text  string          `json:"text,omitempty"` // the prompt, the question or the duration
}

// tasks returns a task for each item that the step's condition lets through.
func (s Step) tasks(index int, scope formula.Scope) ([]task, error) {
	if s.ForEach == nil {
		return s.appendTask(nil, task{Step: index, Label: s.label(index)}, scope)
	}
	// A condition that is not about the items may guard their very list.
	if !s.conditionUsesItem() {
		if holds, err := s.holds(scope); !holds {
			return nil, err
		}
	}
	items, err := s.items(scope)
	if err != nil {
		return nil, fmt.Errorf("for_each: %w", err)
	}
	var tasks []task
	for i, item := range items {
		scope.Values["item"] = item
		label := s.label(index) + "[" + strconv.Itoa(i) + "]"
		if tasks, err = s.appendTask(tasks, task{Step: index, Label: label}, scope); err != nil {
			return nil, fmt.Errorf("item %d: %w", i, err)
		}
	}
	return tasks, nil
}

// appendTask fills t in and appends it, if the step's condition holds.
func (s Step) appendTask(tasks []task, t task, scope formula.Scope) ([]task, error) {
	holds, err := s.holds(scope)
	if !holds {
		return tasks, err
	}
	if s.Tool != "" {
		t.Args, err = s.fillArgs(scope)
	} else {
		t.Text, err = s.fillText(scope)
	}
	return append(tasks, t), err
}

func (s Step) holds(scope formula.Scope) (bool, error) {
	if s.If == "" {
		return true, nil
	}
	holds, err := scope.Holds(formula.Unwrap(s.If))
	if err != nil {
		return false, fmt.Errorf("if: %w", err)
	}
	return holds, nil
}

func (s Step) conditionUsesItem() bool {
	used, _ := formula.References(formula.Unwrap(s.If)) // none if there is no condition
	return slices.ContainsFunc(used, func(r formula.Reference) bool { return r.Name == "item" })
}

func (s Step) items(scope formula.Scope) ([]any, error) {
	list, err := s.list(scope)
	if err != nil {
		return nil, err
	}
	items, err := formula.List(list)
	if len(items) > maxItems {
		return nil, fmt.Errorf("the list has %d items; the most is %d", len(items), maxItems)
	}
	return items, err
}

// list returns the value of for_each, which is an expression or a list of templates.
func (s Step) list(scope formula.Scope) (any, error) {
	if text, ok := s.ForEach.Data.(string); ok {
		list, _, err := scope.Fill("{{" + formula.Unwrap(text) + " }}")
		return list, err
	}
	filled, err := fill(s.ForEach.Data, scope, false)
	if err != nil {
		return nil, err
	}
	return formula.Decode(filled)
}

func (s Step) fillArgs(scope formula.Scope) (json.RawMessage, error) {
	if s.Args.Data == nil {
		return json.RawMessage("{}"), nil
	}
	return fill(s.Args.Data, scope, true)
}

func (s Step) fillText(scope formula.Scope) (string, error) {
	text, err := scope.Text(s.Agent + s.Approve + s.Sleep) // it has only one of them
	if err != nil {
		return "", err
	}
	if s.Sleep != "" {
		_, err = when.ParseDuration(text)
		return text, err
	}
	if strings.TrimSpace(text) == "" {
		return "", errors.New("its text came out empty")
	}
	return text, nil
}

// absent stands for a template that has no value. In JSON it is null.
type absent struct{}

func (absent) MarshalJSON() ([]byte, error) { return null, nil }

// fill evaluates each template in data. With dropAbsent, a key whose template has no value is left out.
func fill(data any, scope formula.Scope, dropAbsent bool) (json.RawMessage, error) {
	filled, _, err := yamlfile.MapStrings(data, func(text string) (any, bool, error) {
		value, present, err := scope.Fill(text)
		if !present {
			value = absent{}
		}
		return value, true, err
	})
	if err != nil {
		return nil, err
	}
	if dropAbsent {
		filled = withoutAbsentKeys(filled)
	}
	return json.Marshal(filled)
}

// withoutAbsentKeys keeps an absent item of a list, so that the others keep their places.
func withoutAbsentKeys(data any) any {
	switch data := data.(type) {
	case []any:
		kept := make([]any, len(data)) // the list may be an earlier step's own
		for i, item := range data {
			kept[i] = withoutAbsentKeys(item)
		}
		return kept
	case yamlfile.Object:
		kept := yamlfile.Object{}
		for _, member := range data {
			if _, isAbsent := member.Value.(absent); !isAbsent {
				kept = append(kept, yamlfile.Member{Key: member.Key, Value: withoutAbsentKeys(member.Value)})
			}
		}
		return kept
	}
	return data
}

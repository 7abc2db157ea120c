// Package rules applies the config's `rules` to every call, as a hook of the gate.
//
// Begin with [New]. This file has the verdicts, config.go finds the mistakes in a
// config, judgement.go evaluates a rule, and limit.go keeps count in the store.
package rules

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/formula"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
)

// A Set is the rules of one config.
type Set struct {
	rules        []*rule
	db           *db.DB
	match        func(patterns []string, tool miniclaw.Tool) bool
	alternatives map[string][]string

	byTool   sync.Map // from a toolKey to the rules that are about that tool
	reserved sync.Map // from the id of a call that is starting to its uses of limits
}

type toolKey struct {
	name, category string
	effect         miniclaw.Effect
}

// A rule is a Rule that has been checked.
type rule struct {
	Rule
	title  string
	params []string // that its expressions read; "" for args as a whole
	fields []string // that they read at any depth, such as order and total of args.order.total
	limit  *limit   // nil if it has none

	condition, amount *formula.Expression // its `if` and its `sum`; nil if left out
}

func (r *rule) hasLimit() bool { return r.limit != nil }

// New checks rules against the tools that there are. An error is marked with the
// keys that lead to it from the list. Alternatives has, by a tool's name, the parameters that
// stand in for each other. Limits are counted in database.
func New(rules []Rule, catalog Catalog, alternatives map[string][]string, database *db.DB) (*Set, error) {
	s := &Set{db: database, match: catalog.Match, alternatives: alternatives}
	for i, given := range rules {
		compiled, err := given.compile(i, catalog)
		if err == nil && slices.ContainsFunc(s.rules, func(r *rule) bool { return r.title == compiled.title }) {
			err = yamlfile.At(errors.New("an earlier rule has this name"), "name")
		}
		if err != nil {
			return nil, yamlfile.At(err, strconv.Itoa(i))
		}
		s.rules = append(s.rules, compiled)
	}
	return s, nil
}

// Titles returns what messages and the log call each rule, in the config's order.
func (s *Set) Titles() (titles []string) {
	for _, r := range s.rules {
		titles = append(titles, r.title)
	}
	return titles
}

// Check returns the first denial of a call or else, joined, the questions of all rules that ask.
func (s *Set) Check(ctx context.Context, call *miniclaw.Call) error {
	relevant := s.about(call.Tool)
	if len(relevant) == 0 {
		return nil
	}
	j := newJudgement(call, s.alternatives[call.Tool.Name])
	defer j.release()

	var questions []error
	var uses []use
	for _, r := range relevant {
		applies, err := j.applies(r)
		switch {
		case err != nil:
			return r.failed(call, err)
		case !applies:
		case r.hasLimit():
			u, err := j.useOf(r)
			if err != nil {
				return r.failed(call, err)
			}
			uses = append(uses, u)
		case r.Then == ask:
			questions = append(questions, r.question(""))
		default:
			return r.denial(call, "")
		}
	}

	if len(uses) > 0 {
		verdict := s.db.View(ctx, func(tx *db.Tx) error { return checkRoom(tx, call, uses) })
		questions = append(questions, verdict)
	}
	return errors.Join(questions...)
}

// Start takes what the call uses of each limit. The room that Check saw may be gone by now.
func (s *Set) Start(ctx context.Context, call *miniclaw.Call) error {
	uses := s.usesOf(call)
	if len(uses) == 0 {
		return nil
	}
	return s.db.Update(ctx, func(tx *db.Tx) error {
		taken, err := take(tx, call, uses)
		if len(taken) > 0 {
			s.reserved.Store(call.ID, taken)
		}
		return err
	})
}

// usesOf returns what a call that has passed Check uses of each limit. Its expressions cannot fail by then.
func (s *Set) usesOf(call *miniclaw.Call) (uses []use) {
	relevant := s.about(call.Tool)
	if !slices.ContainsFunc(relevant, (*rule).hasLimit) {
		return nil
	}
	j := newJudgement(call, s.alternatives[call.Tool.Name])
	defer j.release()

	for _, r := range relevant {
		if !r.hasLimit() {
			continue
		}
		if applies, _ := j.applies(r); applies {
			u, _ := j.useOf(r)
			uses = append(uses, u)
		}
	}
	return uses
}

// Done gives back what a call has taken, if it did not start after all.
func (s *Set) Done(ctx context.Context, call *miniclaw.Call, result miniclaw.Result) {
	taken, ok := s.reserved.LoadAndDelete(call.ID)
	if !ok || result.Outcome != miniclaw.Refused && result.Outcome != miniclaw.Waiting {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, giveBackTimeout)
	defer cancel()
	if err := s.db.Update(ctx, func(tx *db.Tx) error { return giveBack(tx, call, taken.([]use)) }); err != nil {
		slog.Warn("a call that did not start still counts against a limit", "tool", call.Tool.Name, "error", err)
	}
}

// about returns the rules whose patterns choose tool, so that the others cost a call nothing.
func (s *Set) about(tool *miniclaw.Tool) []*rule {
	key := toolKey{tool.Name, tool.Category, tool.Effect}
	if known, ok := s.byTool.Load(key); ok {
		return known.([]*rule)
	}
	var found []*rule
	for _, r := range s.rules {
		if s.match(r.patterns(), *tool) {
			found = append(found, r)
		}
	}
	s.byTool.Store(key, found)
	return found
}

// question and denial take a detail, such as how much of a limit is used, which may be "".
func (r *rule) question(detail string) error {
	return &miniclaw.Question{Reason: r.explain(r.title, detail), Rule: r.title, Approvers: r.Approvers}
}

func (r *rule) denial(call *miniclaw.Call, detail string) error {
	verdict := fmt.Sprintf("%s did not run: it is denied by %s", call.Tool.Name, r.title)
	return &miniclaw.Denial{Rule: r.title, Err: errors.New(r.explain(verdict, detail))}
}

func (r *rule) explain(verdict, detail string) string {
	parts := slices.DeleteFunc([]string{r.Reason, detail}, func(text string) bool { return text == "" })
	if len(parts) == 0 {
		return verdict
	}
	if len(parts) > 1 {
		parts[0] = strings.TrimSuffix(parts[0], ".")
	}
	return verdict + ": " + strings.Join(parts, "; ")
}

func (r *rule) failed(call *miniclaw.Call, cause error) error {
	err := fmt.Errorf("%s did not run: %s could not be checked, so it denies the call: %w",
		call.Tool.Name, r.title, cause)
	return &miniclaw.Denial{Rule: r.title, Err: err}
}

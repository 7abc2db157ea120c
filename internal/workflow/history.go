package workflow

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/formula"
	"github.com/miniclaw/miniclaw/internal/lib/template"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/store"
)

// This file tells a run's history to people, which takes more than its checkpoints.

// maxBegunInput is how much of a change's arguments is kept while it has no checkpoint.
const maxBegunInput = 4000

// A begunChange is the record that a change is about to be made. Stored format 1 has only the try's id, and no JSON.
type begunChange struct {
	Try string `json:"try"`
	Checkpoint
}

// Checkpoints returns what each of a run's steps was given and what came of it,
// in the order of their starts. A change that has begun is there even if its end is not known.
func (e *Engine) Checkpoints(ctx context.Context, run Run) ([]Checkpoint, error) {
	history, err := e.openHistory(ctx)
	if err != nil {
		return nil, err
	}
	checkpoints, err := history.checkpoints(run.ID)
	if err != nil {
		return nil, err
	}
	kept := map[string]bool{}
	for _, c := range checkpoints {
		kept[c.key] = true
	}
	for i, c := range checkpoints {
		checkpoints[i].Reply, checkpoints[i].Question = nil, nil
		if c.Outcome == miniclaw.Waiting {
			checkpoints[i].Outcome = run.endOfQuestion(c, kept)
		}
	}

	unfinished, err := e.unfinishedChanges(ctx, run, kept)
	checkpoints = append(checkpoints, unfinished...)
	slices.SortStableFunc(checkpoints, func(a, b Checkpoint) int { return a.Started.Compare(b.Started) })
	return checkpoints, err
}

// endOfQuestion says what became of the question that a checkpoint asked, by the keys of those that were kept.
func (r Run) endOfQuestion(asked Checkpoint, kept map[string]bool) miniclaw.Outcome {
	at := strings.LastIndex(asked.key, "#")
	attempt, _ := strconv.Atoi(asked.key[at+1:]) // attemptKey has written it
	wasTriedAgain := kept[attemptKey(asked.key[:at], attempt+1)]
	switch {
	case r.answers[asked.key] == Approve, kept[asked.key+" answered"], wasTriedAgain && asked.Action != "approve":
		return store.Approved
	case r.Status == Rejected && r.Pause.Key == asked.key:
		return store.Rejected
	case wasTriedAgain || r.answers[asked.key] == wake || r.Status == Rejected || r.Status == Cancelled:
		return store.Expired
	}
	return miniclaw.Waiting
}

// unfinishedChanges returns those that have begun and have no checkpoint, as when a run is cancelled in one.
func (e *Engine) unfinishedChanges(ctx context.Context, run Run, kept map[string]bool) (found []Checkpoint, err error) {
	records, err := e.runs.begunChanges(ctx, run)
	for key, record := range records {
		if kept[key] {
			continue
		}
		c := begunChange{Checkpoint: Checkpoint{Step: key, Started: run.Updated}}
		_ = json.Unmarshal([]byte(record), &c) // see begunChange
		c.Outcome, c.Output = uncertain, "It had begun, and may have happened."
		if run.Status == Running {
			c.Outcome, c.Output = miniclaw.Outcome(Running), ""
		}
		found = append(found, c.Checkpoint)
	}
	return found, err
}

// neederOfPausedStep returns the first later step that cannot do without the result
// of the one that the run has stopped at, or "".
func (r Run) neederOfPausedStep() string {
	var s spec
	_ = json.Unmarshal(r.spec, &s) // the run has been started from it
	id, _, _ := strings.Cut(r.Pause.Step, "[")
	at := slices.IndexFunc(s.Steps, func(step Step) bool { return step.ID == id })
	if at < 0 || s.Steps[at].Tool == "" { // a model goes on without a skipped call
		return ""
	}
	for i := at + 1; i < len(s.Steps); i++ {
		if s.Steps[i].needsStep(id) {
			return s.Steps[i].label(i)
		}
	}
	return ""
}

// needsStep reports whether the step uses another's result, and makes no allowance for there being none.
func (s Step) needsStep(id string) bool {
	result := `\bsteps\.` + regexp.QuoteMeta(id) + `\s*`
	if regexp.MustCompile(result + `!=\s*nil\b`).MatchString(s.If) { // it runs only if there is one
		return false
	}
	allowance := regexp.MustCompile(result + `(\?[.?]|[!=]=\s*nil\b)`)
	return slices.ContainsFunc(s.expressions(), func(source string) bool {
		used, _ := formula.References(source) // checked with the config
		return slices.Contains(used, formula.Reference{Name: "steps", Field: id}) && !allowance.MatchString(source)
	})
}

// expressions returns all that the step evaluates.
func (s Step) expressions() []string {
	sources := []string{formula.Unwrap(s.If)}
	templates := []any{s.Args.Data, s.Agent, s.Approve, s.Sleep}
	if s.ForEach != nil {
		templates = append(templates, s.ForEach.Data)
		if text, isText := s.ForEach.Data.(string); isText {
			sources = append(sources, formula.Unwrap(text))
		}
	}
	_, _, _ = yamlfile.MapStrings(templates, func(text string) (any, bool, error) { // it fails only if this does
		parsed, _ := template.Parse(text)
		sources = append(sources, parsed.Values()...)
		return text, true, nil
	})
	return sources
}

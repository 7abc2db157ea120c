package workflow

import (
	"encoding/json"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/tracing"
)

// RunPrefix begins the id of every run.
const RunPrefix = "run-"

// A Status says where a run stands.
type Status string

// The statuses. A failed run can be retried; the last three are final.
const (
	Running   Status = "running"
	Waiting   Status = "waiting"
	Failed    Status = "failed"
	Done      Status = "done"
	Rejected  Status = "rejected"
	Cancelled Status = "cancelled"
)

// Statuses returns all that a run can have.
func Statuses() []Status { return []Status{Running, Waiting, Failed, Done, Rejected, Cancelled} }

// A Run is one run of a workflow.
type Run struct {
	ID       string          `json:"run_id"`
	Workflow string          `json:"workflow"`
	Status   Status          `json:"status"`
	Pause    *Pause          `json:"pause,omitempty"`  // why it waits or has failed
	Doing    *Doing          `json:"doing,omitempty"`  // while it runs; not in listings
	Result   json.RawMessage `json:"result,omitempty"` // left out of a listing if it is large
	Owner    string          `json:"owner,omitempty"`
	Member   string          `json:"member,omitempty"` // the owner's name
	Created  time.Time       `json:"created"`
	Updated  time.Time       `json:"updated"`

	answers  map[string]Action            // by the keys of its earlier pauses
	replies  map[string][]miniclaw.Answer // who has said yes or no to each pause, by its key
	scope    string                       // the config that it belongs to
	process  string                       // who is running it; empty if that is up to a worker
	announce bool                         // nobody has been told that it waits
	spec     []byte                       // what it was started with; not in listings
}

// A PauseKind says what a run is waiting for.
type PauseKind string

// The kinds of pause.
const (
	Approval  PauseKind = "approval"  // a person is to say yes or no
	Uncertain PauseKind = "uncertain" // a change may have happened; a person is to repeat it, skip it or stop
	sleeping  PauseKind = "sleep"
	failure   PauseKind = "failure"
)

// A Pause is the point at which a run cannot go on by itself.
type Pause struct {
	Kind  PauseKind `json:"kind"`
	Step  string    `json:"step"`
	Key   string    `json:"key"`
	Text  string    `json:"text"`
	Asked time.Time `json:"asked,omitzero"` // when the run began to wait
	Until time.Time `json:"until,omitzero"`
	Begun bool      `json:"begun,omitempty"` // the step failed after its change had begun

	Approvers [][]string         `json:"approvers,omitempty"` // of an approve step, as in a miniclaw.Approval
	Question  *miniclaw.Approval `json:"question,omitempty"`  // if it is the gate that asks
}

// An Action is what a person, or the clock, does to a run.
type Action string

// The actions.
const (
	Approve Action = "approve"
	Reject  Action = "reject"
	Repeat  Action = "repeat"
	Skip    Action = "skip"
	Retry   Action = "retry"
	Cancel  Action = "cancel"
	wake    Action = "wake"
)

// Actions returns what a person can do to the run as it stands.
func (r Run) Actions() []Action {
	switch {
	case r.Status == Running:
		return []Action{Cancel}
	case r.Status == Failed && r.Pause.Begun:
		return []Action{Retry, Skip, Cancel}
	case r.Status == Failed:
		return []Action{Retry, Cancel}
	case r.Status != Waiting:
		return nil
	case r.Pause.Kind == Approval:
		return []Action{Approve, Reject, Cancel}
	case r.Pause.Kind == Uncertain:
		return []Action{Repeat, Skip, Reject, Cancel}
	}
	return []Action{Cancel}
}

// Asks reports whether the run waits for a person's answer.
func (r Run) Asks() bool { return r.Status == Waiting && r.Pause.Kind != sleeping }

// Params returns what the run was started with, as JSON. A listing does not have them.
func (r Run) Params() string {
	var s spec
	_ = json.Unmarshal(r.spec, &s)
	return readable(s.Params)
}

// isDue reports whether the run waits for a moment that has come.
func (r Run) isDue() bool {
	return r.Status == Waiting && !r.Pause.Until.IsZero() && !time.Now().Before(r.Pause.Until)
}

// resume ends the run's pause with an answer, and gives the run to process.
func (r *Run) resume(answer Action, process string) {
	if r.answers == nil {
		r.answers = map[string]Action{}
	}
	r.answers[r.Pause.Key] = answer
	r.Status, r.Pause, r.process = Running, nil, process
}

// specFormat is the stored format that new runs have.
const specFormat = 2

// A spec is all that a run was started with. It is stored with the run, so that
// no later change to the config reaches it.
type spec struct {
	Format   int             `json:"format,omitempty"` // 0 stands for 1
	Steps    []Step          `json:"steps"`
	Params   json.RawMessage `json:"params"`
	Setting  json.RawMessage `json:"setting,omitempty"`
	Grants   []string        `json:"grants,omitempty"`
	Limits   [][]string      `json:"limits,omitempty"` // of the way in that started it
	ReadOnly bool            `json:"read_only,omitempty"`
	Trace    tracing.Parent  `json:"trace,omitzero"`  // the span of the call that started it
	IsNotice bool            `json:"quiet,omitempty"` // it delivers a reminder, so its own waits are not announced
}

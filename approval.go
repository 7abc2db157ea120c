package miniclaw

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/clip"
)

// An Approval is a question to people: may this call run, once?
//
// Without Approvers it is a confirmation, which the caller's own user gives, also
// through the caller's client. With them it takes someone else. The machine's
// owner may answer either.
type Approval struct {
	ID      string    `json:"id"` // random
	Owner   string    `json:"owner,omitempty"`
	Member  string    `json:"member"` // the name of who asks
	Via     string    `json:"via"`
	Tool    string    `json:"tool"`
	Args    string    `json:"args"` // JSON, whole, with secrets masked
	Asked   time.Time `json:"asked,omitzero"`
	Expires time.Time `json:"expires,omitzero"`

	Reason    string     `json:"reason,omitempty"`    // of the hooks that asked
	Rules     []string   `json:"rules,omitempty"`     // that asked
	Approvers [][]string `json:"approvers,omitempty"` // it needs a yes from one name of each list
	Answers   []Answer   `json:"answers,omitempty"`

	Fingerprint string `json:"-"` // equal for the same caller, tool and arguments
}

const maxReasonLength = 1000

// An Answer is a person's reply to the approval with that ID.
type Answer struct {
	ID     string    `json:"-"`
	Yes    bool      `json:"yes"`
	By     string    `json:"by"`               // a member's name, or [OwnerName]
	Reason string    `json:"reason,omitempty"` // of a no; the model reads it
	At     time.Time `json:"at,omitzero"`
	// InClient says that it came through the caller's client, which an agent may control.
	InClient bool `json:"in_client,omitempty"`
}

var (
	// ErrNoApproval means that no approval with the given id is waiting.
	ErrNoApproval = errors.New("no such approval is waiting; it may have expired or been answered")
	// ErrNotApprover matches the error for an answer from someone who may not give it.
	ErrNotApprover = errors.New("that question is not yours to answer")
)

// Granted reports whether everyone who has to has said yes.
func (a Approval) Granted() bool {
	return len(a.Answers) > 0 && a.Rejection() == nil && len(a.Missing()) == 0
}

// Rejection returns the no that ended the question, or nil.
func (a Approval) Rejection() *Answer {
	for _, answer := range a.Answers {
		if !answer.Yes {
			return &answer
		}
	}
	return nil
}

// Waiting reports whether the question is neither granted nor rejected.
func (a Approval) Waiting() bool { return !a.Granted() && a.Rejection() == nil }

// Missing returns the lists of approvers from which nobody has said yes.
func (a Approval) Missing() [][]string {
	var missing [][]string
	for _, names := range a.Approvers {
		counts := func(answer Answer) bool { return answer.Yes && !answer.InClient && a.speaksFor(answer.By, names) }
		if !slices.ContainsFunc(a.Answers, counts) {
			missing = append(missing, names)
		}
	}
	return missing
}

// speaksFor reports whether the named person may answer for a list of approvers.
func (a Approval) speaksFor(name string, approvers []string) bool {
	return name == OwnerName || name != a.Member && slices.Contains(approvers, name)
}

// MayAnswer reports whether the question waits for the named person.
func (a Approval) MayAnswer(name string) bool {
	if !a.Waiting() {
		return false
	}
	if len(a.Approvers) == 0 {
		return name == a.Member || name == OwnerName
	}
	return slices.ContainsFunc(a.Missing(), func(approvers []string) bool { return a.speaksFor(name, approvers) })
}

// Record adds an answer, unless the question does not wait for it. Whoever calls
// it has made sure that answer.By is a person, and not their agent.
func (a *Approval) Record(answer Answer) error {
	if !a.Waiting() {
		return ErrNoApproval
	}
	if !a.MayAnswer(answer.By) || answer.InClient && len(a.Approvers) > 0 {
		return fmt.Errorf("%w: it waits for %s", ErrNotApprover, a.WaitsFor())
	}
	answer.ID, answer.At = a.ID, time.Now()
	answer.Reason = clip.Text(strings.TrimSpace(answer.Reason), maxReasonLength)
	a.Answers = append(slices.Clip(a.Answers), answer)
	return nil
}

// WaitsFor names who has yet to answer, as in "mei or lin".
func (a Approval) WaitsFor() string {
	if len(a.Approvers) == 0 {
		return a.Member
	}
	var groups []string
	for _, names := range a.Missing() {
		others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !a.speaksFor(name, names) })
		groups = append(groups, cmp.Or(strings.Join(others, " or "), OwnerName))
	}
	return strings.Join(slices.Compact(groups), ", and ")
}

package store

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
)

// The outcomes that only the log has.
const (
	Started  miniclaw.Outcome = "started"  // a change is running, or its process died
	Approved miniclaw.Outcome = "approved" // a question got its yes; the call that then ran has its own entry
	Rejected miniclaw.Outcome = "rejected" // a question got a no
	Expired  miniclaw.Outcome = "expired"  // nobody answered a question in time
)

// Outcomes returns all that an entry can have.
func Outcomes() []miniclaw.Outcome {
	return []miniclaw.Outcome{
		miniclaw.OK, miniclaw.Failed, miniclaw.Refused, miniclaw.Invalid, miniclaw.Interrupted, Started,
		miniclaw.Waiting, Approved, Rejected, Expired,
	}
}

// An Entry is one call, question or event in the audit log.
type Entry struct {
	ID      int64            `json:"id,omitempty"` // higher for one that was logged later
	Time    time.Time        `json:"time"`
	Owner   string           `json:"owner,omitempty"`
	Member  string           `json:"member,omitempty"` // the owner's name
	Via     string           `json:"via"`
	Tool    string           `json:"tool"`
	Outcome miniclaw.Outcome `json:"outcome"`
	Took    time.Duration    `json:"took_ns"`
	Summary string           `json:"summary"` // of the arguments, in one line
	Args    string           `json:"args"`
	ArgsCut bool             `json:"args_cut,omitempty"`
	Rule    string           `json:"rule,omitempty"` // that asked or refused

	Question   string            `json:"question,omitempty"` // the id that a question shares with the call it let through
	ApprovedBy string            `json:"approved_by,omitempty"`
	RejectedBy string            `json:"rejected_by,omitempty"`
	Answers    []miniclaw.Answer `json:"answers,omitempty"`

	Change int64 `json:"change,omitempty"` // the id to undo it by
	Undone bool  `json:"undone,omitempty"`
	Shared bool  `json:"shared,omitempty"` // it is a member's change, and the machine's owner may undo it too
}

// idsPerRow is above callsPerRow. An entry's id is its row's times this, plus its place in the row.
const idsPerRow = 1000

const selectEntries = `
	SELECT a.id, a.owner, COALESCE(m.name, a.owner), a.via, a.tool, a.outcome,
		COALESCE(j.id, 0), COALESCE(j.undone, FALSE), COALESCE(j.shared, FALSE), a.calls
	FROM audit a
	LEFT JOIN journal j ON j.owner = a.owner AND j.id = a.change
	LEFT JOIN members m ON m.owner = a.owner`

// scanEntries reads one row, which holds at least one entry. It leaves their summaries out.
func scanEntries(row db.Row) ([]Entry, error) {
	var shared Entry
	var encoded []byte
	err := row.Scan(&shared.ID, &shared.Owner, &shared.Member, &shared.Via, &shared.Tool, &shared.Outcome,
		&shared.Change, &shared.Undone, &shared.Shared, &encoded)
	if err != nil {
		return nil, err
	}
	var calls []auditedCall
	if err := json.Unmarshal(encoded, &calls); err != nil {
		return nil, err
	}

	entries := make([]Entry, len(calls))
	for i, call := range calls {
		entries[i] = call.fill(shared)
		entries[i].ID = shared.ID*idsPerRow + int64(i)
	}
	return entries, nil
}

// fill returns e with what is particular to one call of its row.
func (c auditedCall) fill(e Entry) Entry {
	e.Time = time.UnixMicro(c.At)
	e.Took = time.Duration(c.Took) * time.Microsecond
	e.Args, e.ArgsCut = c.Args, c.Cut
	e.Rule = strings.Join(c.Rules, "; ")
	e.Question, e.Answers = c.Question, c.Answers

	var approvers []string
	for _, answer := range c.Answers {
		if answer.Yes {
			approvers = append(approvers, answer.By)
		} else {
			e.RejectedBy = answer.By
		}
	}
	if e.RejectedBy == "" && e.Outcome != miniclaw.Waiting && e.Outcome != Expired {
		e.ApprovedBy = strings.Join(approvers, ", ")
	}
	return e
}

// searchable returns the text in which a search looks.
func (e Entry) searchable() string {
	member := e.Member
	if e.Owner == "" {
		member = miniclaw.OwnerName
	}
	// A line break in an argument is spelled \n, which would join the n to the next word.
	args := strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, " ", `\r`, " ", `\t`, " ")
	if strings.Contains(e.Args, `\`) {
		e.Args = args.Replace(e.Args)
	}
	return strings.Join([]string{e.Tool, member, e.Via, e.Rule, e.Question, e.Args}, " ")
}

package workflow

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/store"
)

// questionID returns the id under which the log has the question of the pause with that key.
func questionID(run, key string) string {
	sum := sha256.Sum256([]byte(key))
	return fmt.Sprintf("%s-%x", run, sum[:4])
}

// Question returns what a paused run asks, and of whom. Unless the gate has asked
// it, it is about the workflow itself, and its arguments are the pause's text.
func (r Run) Question() miniclaw.Approval {
	p := r.Pause
	if p.Question != nil {
		question := *p.Question
		question.Answers = r.replies[p.Key]
		return question
	}
	args, _ := exactjson.Marshal(map[string]string{"run": r.ID, "step": p.Step, "question": p.Text}) // strings always encode
	return miniclaw.Approval{
		ID: questionID(r.ID, p.Key), Owner: r.Owner, Member: cmp.Or(r.Member, miniclaw.OwnerName), Via: Via,
		Tool: r.Workflow, Args: string(args), Asked: cmp.Or(p.Asked, r.Updated), Expires: p.Until,
		Approvers: p.Approvers, Answers: r.replies[p.Key],
	}
}

// isVisibleTo reports whether a person may see the run: their own, or one that waits for their answer.
func (r Run) isVisibleTo(person miniclaw.Caller) bool {
	return r.belongsTo(person) || r.waitsFor(person)
}

func (r Run) belongsTo(person miniclaw.Caller) bool {
	return person.Owner == "" || person.Owner == r.Owner
}

func (r Run) waitsFor(person miniclaw.Caller) bool {
	if !r.Asks() || r.Pause.Kind != Approval {
		return false
	}
	question := r.Question()
	if len(question.Approvers) == 0 {
		return r.belongsTo(person) && !person.ReadOnly
	}
	return question.MayAnswer(nameOf(person))
}

func nameOf(person miniclaw.Caller) string {
	return cmp.Or(person.Name, person.Owner, miniclaw.OwnerName)
}

// ActionsOf returns what a person can do to the run as it stands. An approver can
// only answer, and whoever started the run cannot answer for an approver.
func (r Run) ActionsOf(person miniclaw.Caller) []Action {
	return slices.DeleteFunc(r.Actions(), func(action Action) bool {
		if r.isAnswer(action) {
			return !r.waitsFor(person)
		}
		return !r.belongsTo(person) || person.ReadOnly
	})
}

// isAnswer reports whether an action says yes or no to the run's question.
func (r Run) isAnswer(action Action) bool {
	return r.Asks() && r.Pause.Kind == Approval && (action == Approve || action == Reject)
}

// addReply records a person's yes or no to the run's question.
func (r *Run) addReply(answer miniclaw.Answer) error {
	question := r.Question()
	if err := question.Record(answer); err != nil {
		return err
	}
	if r.replies == nil {
		r.replies = map[string][]miniclaw.Answer{}
	}
	r.replies[r.Pause.Key] = question.Answers
	return nil
}

// NeedsApprover reports whether the run waits for someone other than whoever started it.
func (r Run) NeedsApprover() bool { return r.Asks() && len(r.Question().Approvers) > 0 }

// logQuestion makes the log say how the run's question stands, if it has one.
func logQuestion(tx *db.Tx, run Run) error {
	if run.Pause == nil || run.Pause.Kind != Approval {
		return nil
	}
	return store.LogQuestion(tx, run.Question())
}

// dropQuestion makes the log say that the run's question, if it has one, will get no answer.
func dropQuestion(tx *db.Tx, run Run) error {
	if !run.Asks() {
		return nil
	}
	return store.LogExpiry(tx, run.Question().ID)
}

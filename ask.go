package miniclaw

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// confirmationLifetime and approverLifetime are how long a question waits.
	confirmationLifetime = time.Hour
	approverLifetime     = 24 * time.Hour
	// answerLifetime is how long an answer waits for the call to be repeated.
	answerLifetime = time.Hour
	// rejectionLifetime is how long a no keeps a rule or an approver from being asked again.
	rejectionLifetime = 10 * time.Minute
)

// Asks reports whether [Options.Ask] or [Tool.Confirm] makes every call of tool wait for a yes.
func (r *Registry) Asks(tool Tool) bool { return tool.Confirm || r.Match(r.options.Ask, tool) }

// checkApproval returns nil if people have said yes to all of the call's questions.
// It never blocks: each way in asks in its own manner, and calls again.
func (p *passage) checkApproval(ctx context.Context) *Result {
	approval := p.newApproval()
	if kept := p.req.Kept; kept != nil {
		approval.ID, approval.Answers = kept.ID, kept.Answers
		if !kept.Asked.IsZero() {
			approval.Asked = kept.Asked
		}
	} else {
		err := p.options.Approvals.Update(ctx, approval.Fingerprint, func(kept *Approval) error {
			p.claim(approval, kept)
			approval = *kept
			return nil
		})
		if err != nil {
			return failure(Refused, "%s needs an approval, which could not be asked for: %w", approval.Tool, err)
		}
	}

	p.call.Approval = &approval
	switch {
	case approval.Granted():
		return nil
	case approval.Waiting():
		return &Result{Outcome: Waiting, Text: p.describeWait(approval), Approval: &approval}
	}
	return failure(Refused, "%s", describeRejection(approval))
}

func (p *passage) newApproval() Approval {
	call := p.call
	name := call.Tool.Name
	if call.Undo {
		name = "undo " + name
	}
	fingerprint := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %s", call.Caller.Owner, call.Caller.Via, name, call.Args))
	approval := Approval{
		ID:          strings.ToLower(rand.Text()[:12]),
		Owner:       call.Caller.Owner,
		Member:      call.Caller.Name,
		Via:         call.Caller.Via,
		Tool:        name,
		Args:        call.MaskedArgs(),
		Asked:       call.Started,
		Expires:     call.Started.Add(confirmationLifetime),
		Fingerprint: hex.EncodeToString(fingerprint[:]),
	}
	if call.Approval != nil { // a question has come up after the first ones were answered
		approval.Answers = call.Approval.Answers
	}

	var reasons []string
	for _, question := range p.questions {
		if question.Reason != "" {
			reasons = append(reasons, question.Reason)
		}
		if question.Rule != "" {
			approval.Rules = append(approval.Rules, question.Rule)
		}
		if len(question.Approvers) > 0 {
			approval.Approvers = append(approval.Approvers, question.Approvers)
			approval.Expires = call.Started.Add(approverLifetime)
		}
	}
	approval.Reason = p.options.Secrets.Mask(strings.Join(reasons, "; "))
	return approval
}

// claim makes kept the question as it is asked now, with the answers so far. A
// yes is then spent, so that it counts once.
func (p *passage) claim(fresh Approval, kept *Approval) {
	if kept.ID != "" {
		fresh.ID, fresh.Asked, fresh.Expires = kept.ID, kept.Asked, kept.Expires
		fresh.Answers = slices.Concat(kept.Answers, fresh.Answers)
	}
	*kept = fresh

	if answer := p.req.Answer; answer.ID == kept.ID {
		confirmation := Answer{Yes: answer.Yes, By: kept.Member, InClient: true}
		_ = kept.Record(confirmation) // if it is not the client's to answer, the question stands as it is
	}

	now := time.Now()
	switch {
	case kept.Waiting():
	case kept.Granted() || !kept.holdsRejection():
		kept.Expires = now
	case kept.Expires.After(now.Add(rejectionLifetime)):
		kept.Expires = now.Add(rejectionLifetime)
	}
}

// holdsRejection is false for a plain confirmation, whose user may change their mind at once.
func (a Approval) holdsRejection() bool { return len(a.Rules) > 0 || len(a.Approvers) > 0 }

// describeWait tells a model what its call waits for, and what to do about it.
func (p *passage) describeWait(approval Approval) string {
	needs := "the user's approval"
	if len(approval.Approvers) > 0 {
		needs = "the approval of " + approval.WaitsFor()
	}
	text := fmt.Sprintf("%s did not run: it needs %s (id %s)", approval.Tool, needs, approval.ID)
	if approval.Reason != "" {
		text += ": " + strings.TrimSuffix(approval.Reason, ".")
	}

	_, inMemory := p.options.Approvals.(*memoryApprovals)
	switch {
	case inMemory:
		return text
	case approval.Owner == "":
		return text + fmt.Sprintf(". Ask the user to run `%s approve %s`, then repeat the same call", p.Name(), approval.ID)
	case len(approval.Approvers) == 0:
		return text + fmt.Sprintf(". Ask them to answer in the console (the owner can run `%s approve %s`), "+
			"then repeat the same call", p.Name(), approval.ID)
	}
	return text + fmt.Sprintf(". It is still waiting: they answer in the console, or the owner runs `%s approve %s`. "+
		"Repeat the same call later, and it passes once if they said yes", p.Name(), approval.ID)
}

func describeRejection(approval Approval) string {
	no := approval.Rejection()
	who, advice := "the user", "do not try it again unless they ask"
	if len(approval.Approvers) > 0 {
		who, advice = no.By, "tell the user, and do not try to get round it"
	}
	text := fmt.Sprintf("%s said no to this call of %s", who, approval.Tool)
	if no.Reason != "" {
		text += fmt.Sprintf(" (their reason: %s)", no.Reason)
	}
	return text + "; " + advice
}

package miniclaw

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"
)

const approvalLifetime = time.Hour

// An Approval is a question to a person: may this call run, once?
type Approval struct {
	ID      string    `json:"id"` // random
	Owner   string    `json:"owner,omitempty"`
	Via     string    `json:"via"`
	Tool    string    `json:"tool"`
	Args    string    `json:"args"`             // JSON, whole, with secrets masked
	Reason  string    `json:"reason,omitempty"` // of the hooks that asked
	Expires time.Time `json:"expires,omitzero"`

	Fingerprint string `json:"-"` // equal for the same caller, tool and arguments
	Answered    bool   `json:"-"`
	Granted     bool   `json:"-"`
}

// An Answer is a person's reply to the approval with that ID.
type Answer struct {
	ID  string
	Yes bool
}

// ErrNoApproval means that no approval with the given id is waiting.
var ErrNoApproval = errors.New("no such approval is waiting; it may have expired or been answered")

// Approvals keeps approvals until they are used or expire.
type Approvals interface {
	// Claim returns the unexpired approval that has fresh's fingerprint, and
	// forgets it if it is answered, so that an answer counts once. If there is
	// none, it keeps and returns fresh.
	Claim(ctx context.Context, fresh Approval) (Approval, error)
	// Answer records a reply, or returns [ErrNoApproval].
	Answer(ctx context.Context, answer Answer) (Approval, error)
}

// Asks reports whether [Options.Ask] makes every call of tool wait for a yes.
func (r *Registry) Asks(tool Tool) bool { return r.Match(r.options.Ask, tool) }

// checkApproval returns nil if a person has said yes to the call. It never
// blocks: each way in asks in its own manner, and calls again.
func (p *passage) checkApproval(ctx context.Context, question *Question) *Result {
	fresh := p.newApproval()
	fresh.Reason = p.options.Secrets.Mask(question.Reason)
	approval, err := p.claim(ctx, fresh)
	switch {
	case err != nil:
		return failure(Refused, "%s needs an approval, which could not be checked: %w", fresh.Tool, err)
	case approval.Granted:
		return nil
	case approval.Answered:
		return failure(Refused, "the user said no to this call of %s; do not try it again unless they ask", fresh.Tool)
	}

	approval.Reason = fresh.Reason
	result := failure(Waiting, "%s did not run: it needs the user's approval (id %s)", fresh.Tool, approval.ID)
	if approval.Reason != "" {
		result.Text += ": " + strings.TrimSuffix(approval.Reason, ".")
	}
	if _, inMemory := p.options.Approvals.(*memoryApprovals); !inMemory {
		result.Text += fmt.Sprintf(". Ask them to run `%s approve %s`, then repeat the same call", p.Name(), approval.ID)
	}
	result.Approval = &approval
	return result
}

func (p *passage) newApproval() Approval {
	call := p.call
	name := call.Tool.Name
	if call.Undo {
		name = "undo " + name
	}
	fingerprint := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %s", call.Caller.Owner, call.Caller.Via, name, call.Args))
	return Approval{
		ID:          strings.ToLower(rand.Text()[:12]),
		Owner:       call.Caller.Owner,
		Via:         call.Caller.Via,
		Tool:        name,
		Args:        p.options.Secrets.MaskResult(string(call.Args)),
		Expires:     time.Now().Add(approvalLifetime),
		Fingerprint: hex.EncodeToString(fingerprint[:]),
	}
}

// claim returns the approval of the call, after recording any answer that came with it.
func (p *passage) claim(ctx context.Context, fresh Approval) (Approval, error) {
	approvals := p.options.Approvals
	approval, err := approvals.Claim(ctx, fresh)
	if err != nil || approval.Answered || approval.ID != p.req.Answer.ID {
		return approval, err
	}
	// ErrNoApproval means that someone else has just answered, and their answer counts.
	if _, err := approvals.Answer(ctx, p.req.Answer); err != nil && !errors.Is(err, ErrNoApproval) {
		return Approval{}, err
	}
	return approvals.Claim(ctx, fresh)
}

// memoryApprovals are the approvals of a registry that was given no other place for them.
type memoryApprovals struct {
	mu            sync.Mutex
	byFingerprint map[string]Approval
}

func (m *memoryApprovals) Claim(_ context.Context, fresh Approval) (Approval, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(m.byFingerprint, func(_ string, a Approval) bool { return now.After(a.Expires) })
	if kept, ok := m.byFingerprint[fresh.Fingerprint]; ok {
		if kept.Answered {
			delete(m.byFingerprint, kept.Fingerprint)
		}
		return kept, nil
	}
	if m.byFingerprint == nil {
		m.byFingerprint = map[string]Approval{}
	}
	m.byFingerprint[fresh.Fingerprint] = fresh
	return fresh, nil
}

func (m *memoryApprovals) Answer(_ context.Context, answer Answer) (Approval, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, kept := range m.byFingerprint {
		if kept.ID == answer.ID && !kept.Answered {
			kept.Answered, kept.Granted = true, answer.Yes
			m.byFingerprint[kept.Fingerprint] = kept
			return kept, nil
		}
	}
	return Approval{}, ErrNoApproval
}

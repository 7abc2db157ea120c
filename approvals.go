package miniclaw

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"
)

// Approvals keeps approvals until they expire.
type Approvals interface {
	// Get returns the approval with that id, or [ErrNoApproval].
	Get(ctx context.Context, id string) (Approval, error)
	// Update lets change edit the approval with that fingerprint, or the zero
	// Approval if there is none, while nobody else can. It keeps the outcome unless
	// change fails.
	Update(ctx context.Context, fingerprint string, change func(*Approval) error) error
}

// Answer records a person's answer to a waiting call, which passes when it is
// repeated. It is for a way in that has made sure who the person is, and must
// not be open to any credential that an agent holds.
func (r *Registry) Answer(ctx context.Context, answer Answer) (Approval, error) {
	approval, err := r.options.Approvals.Get(ctx, answer.ID)
	if err != nil {
		return Approval{}, err
	}
	answer.Reason = r.options.Secrets.Mask(answer.Reason)

	err = r.options.Approvals.Update(ctx, approval.Fingerprint, func(kept *Approval) error {
		if kept.ID != answer.ID {
			return ErrNoApproval
		}
		if err := kept.Record(answer); err != nil {
			return err
		}
		if kept.Granted() || time.Until(kept.Expires) < answerLifetime {
			kept.Expires = time.Now().Add(answerLifetime)
		}
		approval = *kept
		return nil
	})
	return approval, err
}

// AwaitAnswer returns true once the approval with that id has been granted or
// rejected, and false if ctx is done first or the approval is gone.
func (r *Registry) AwaitAnswer(ctx context.Context, id string) bool {
	const interval = 200 * time.Millisecond // the answer may reach another process
	for {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(interval):
		}
		approval, err := r.options.Approvals.Get(ctx, id)
		if errors.Is(err, ErrNoApproval) {
			return false
		}
		if err == nil && !approval.Waiting() {
			return true
		}
	}
}

// memoryApprovals are the approvals of a registry that was given no other place for them.
type memoryApprovals struct {
	mu            sync.Mutex
	byFingerprint map[string]Approval
}

func (m *memoryApprovals) Get(_ context.Context, id string) (Approval, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.forgetExpired()
	for _, kept := range m.byFingerprint {
		if kept.ID == id {
			return kept, nil
		}
	}
	return Approval{}, ErrNoApproval
}

func (m *memoryApprovals) Update(_ context.Context, fingerprint string, change func(*Approval) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.forgetExpired()
	approval := m.byFingerprint[fingerprint]
	if err := change(&approval); err != nil {
		return err
	}
	m.byFingerprint[fingerprint] = approval
	return nil
}

func (m *memoryApprovals) forgetExpired() {
	now := time.Now()
	maps.DeleteFunc(m.byFingerprint, func(_ string, a Approval) bool { return !a.Expires.After(now) })
}

package assistant

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/workflow"
	"github.com/miniclaw/miniclaw/store"
)

// An action is a call that may have changed something.
type action struct {
	Tool    string  `json:"tool"`
	Changes []int64 `json:"changes,omitempty"` // ids in the journal; with none, it cannot be undone
}

// An undoStack holds a conversation's actions that /undo has not reached yet, oldest first.
// It is locked because a call that was interrupted can still report a change.
type undoStack struct {
	mu      sync.Mutex
	actions []*action
}

func (u *undoStack) push(a action) *action {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.actions = append(u.actions, &a)
	return &a
}

// top returns the newest action, or nil.
func (u *undoStack) top() *action {
	u.mu.Lock()
	defer u.mu.Unlock()
	if len(u.actions) == 0 {
		return nil
	}
	return u.actions[len(u.actions)-1]
}

func (u *undoStack) remove(a *action) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.actions = slices.DeleteFunc(u.actions, func(other *action) bool { return other == a })
}

// setChange records whether one of an action's changes is in effect.
func (u *undoStack) setChange(a *action, id int64, inEffect bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	a.Changes = slices.DeleteFunc(a.Changes, func(other int64) bool { return other == id })
	if inEffect {
		a.Changes = append(a.Changes, id)
	}
}

func (u *undoStack) changes(a *action) []int64 {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Clone(a.Changes)
}

// snapshot returns a copy of the actions, for saving.
func (u *undoStack) snapshot() []action {
	u.mu.Lock()
	defer u.mu.Unlock()
	var actions []action
	for _, a := range u.actions {
		actions = append(actions, action{a.Tool, slices.Clone(a.Changes)})
	}
	return actions
}

// trackAction makes a call of a tool that is not a read, and keeps what it did for /undo.
func (s *Session) trackAction(
	ctx context.Context, tool miniclaw.Tool, call func(context.Context) miniclaw.Result,
) miniclaw.Result {
	stack := s.actions
	current := stack.push(action{Tool: tool.Name})
	s.save(ctx) // so that after a crash both the history and /undo know of the call
	defer s.save(ctx)

	// A workflow's run has a record of its own, which taking back its steps would make untrue.
	journaled := tool.Effect == miniclaw.Write && tool.Category != workflow.Category
	if journaled {
		ctx = store.WatchChanges(ctx, func(id int64, made bool) { stack.setChange(current, id, made) })
	}
	result := call(ctx)

	changedNothing := result.Outcome == miniclaw.Failed && journaled && len(stack.changes(current)) == 0
	if neverRan(result.Outcome) || changedNothing {
		stack.remove(current)
	}
	return result
}

// undo takes back the conversation's newest action. One that cannot be undone is
// only reported, so that it takes a second /undo to reach anything older.
func (s *Session) undo(ctx context.Context) error {
	for {
		latest := s.actions.top()
		if latest == nil {
			return errors.New("there is nothing to undo in this conversation")
		}
		if len(s.actions.changes(latest)) == 0 {
			s.actions.remove(latest)
			s.save(ctx)
			return s.cannotUndo(latest)
		}

		undone, err := s.undoAction(ctx, latest)
		s.save(ctx)
		if err != nil || undone {
			return err
		}
	}
}

func (s *Session) cannotUndo(a *action) error {
	message := fmt.Sprintf("the last thing done, %s, cannot be undone, so nothing was taken back", a.Tool)
	if earlier := s.actions.top(); earlier != nil {
		message += fmt.Sprintf("; /undo again goes on to the %s before it", earlier.Tool)
	}
	return errors.New(message)
}

// undoAction takes back an action's changes, newest first. It reports false if
// all of them had been undone elsewhere.
func (s *Session) undoAction(ctx context.Context, a *action) (undone bool, err error) {
	for _, id := range slices.Backward(s.actions.changes(a)) {
		takeBack := func(ctx context.Context, req miniclaw.Request) miniclaw.Result {
			return s.options.Store.Undo(ctx, s.options.Registry, req, id)
		}
		result := s.withApproval(ctx, miniclaw.Request{Caller: s.options.Caller}, takeBack, func() {})

		err := result.Err()
		if err != nil && !errors.Is(err, store.ErrUndone) {
			return undone, err
		}
		if err == nil {
			undone = true
			s.news += "(The user " + result.Text + ".)\n"
		}
		s.actions.setChange(a, id, false)
		s.notef("%s", result.Text)
	}
	s.actions.remove(a)
	return undone, nil
}

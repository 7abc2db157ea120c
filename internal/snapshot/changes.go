package snapshot

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"
)

// A Change is what one call of a coding agent, or one revert, did to the files.
type Change struct {
	ID      int       `json:"id"`
	Time    time.Time `json:"time"`
	Agent   string    `json:"agent,omitempty"`   // as "miniclaw install" names it
	Tool    string    `json:"tool,omitempty"`    // the agent's
	Command string    `json:"command,omitempty"` // masked, and cut if it is long
	Files   []File    `json:"files"`

	IsRevert bool `json:"is_revert,omitempty"`
	// Unconfirmed is set if the call's end was not seen, so that the change may hold the user's own edits.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	RevertedBy  int  `json:"reverted_by,omitempty"` // the id of a revert that stands
}

// An Action is what happened to a file.
type Action string

// The actions.
const (
	Created  Action = "created"
	Modified Action = "modified"
	Deleted  Action = "deleted"
)

// A File is a file, link or folder in a change. Its text is anyone's, and need not be UTF-8.
type File struct {
	Path     string `json:"path"` // from the project's root, or absolute if it lies outside
	Action   Action `json:"action"`
	IsFolder bool   `json:"is_folder,omitempty"`
	GitDir   string `json:"git_dir,omitempty"` // the .git folder that it lies in, in the form of Path
	Unsaved  string `json:"unsaved,omitempty"` // why its earlier content was not saved
}

func (p *project) describeFile(d difference) File {
	f := File{Path: display(d.path, p.root), Action: Modified, IsFolder: !d.before.hasContent() && !d.after.hasContent()}
	switch {
	case d.before.kind == absent:
		f.Action = Created
	case d.after.kind == absent:
		f.Action = Deleted
	}
	if gitDir, _ := splitGit(d.path + separator); gitDir != "" {
		f.GitDir = display(gitDir, p.root)
	}
	if d.before.hasContent() && !d.before.isSaved() {
		f.Unsaved = d.before.unsaved.String()
	}
	return f
}

func (p *project) describe(r *record, revertedBy int) Change {
	c := Change{
		ID: r.id, Time: r.Call.Began, Agent: r.Call.Agent, Tool: r.Call.Tool, Command: r.Call.Command,
		IsRevert: r.IsRevert, Unconfirmed: r.Unconfirmed, RevertedBy: revertedBy, Files: []File{},
	}
	for _, d := range r.files {
		if d.isChange() {
			c.Files = append(c.Files, p.describeFile(d))
		}
	}
	return c
}

// history yields the records that have not expired, the newest first, each with
// the id of the revert that has taken it back, or 0. It skips damaged ones.
func (p *project) history() iter.Seq2[*record, int] {
	return func(yield func(*record, int) bool) {
		revertedBy := map[int]int{}
		for _, ref := range p.refs() {
			r, err := p.record(ref)
			if err != nil || time.Since(ref.time) > p.store.maxAge {
				continue
			}
			for _, id := range r.Reverts {
				if revertedBy[r.id] == 0 && revertedBy[id] == 0 {
					revertedBy[id] = r.id
				}
			}
			if !yield(r, revertedBy[r.id]) {
				return
			}
		}
	}
}

// isListed is false for what no call is known to have done, and for a revert that had to leave everything.
func (r *record) isListed() bool { return !r.Hidden && len(r.files) > 0 }

func errNoChange(id int) error {
	return fmt.Errorf("this project has no change %d; `miniclaw changes` lists those that are kept", id)
}

// withProject locks a project for the user, once any call that has not reported its end is closed.
func (s *Store) withProject(ctx context.Context, root string, do func(*project) error) error {
	p, err := s.open(ctx, root)
	if err != nil {
		return err
	}
	defer p.close()

	if slices.ContainsFunc(p.openCalls(), func(c call) bool { return !c.Lapsed }) {
		_, _, err = p.closeAll(scope{})
		if err == nil {
			err = p.commit()
		}
	}
	if err == nil {
		err = p.enforceLimits()
	}
	if err != nil { // what was committed can be read even on a full disk
		s.noteMissed(root, err)
		if err := p.reload(); err != nil {
			return err
		}
	}
	return do(p)
}

// Changes returns up to limit of a project's changes, the newest first.
func (s *Store) Changes(ctx context.Context, root string, limit int) ([]Change, error) {
	changes := []Change{}
	if !s.has(root) {
		return changes, nil
	}
	err := s.withProject(ctx, root, func(p *project) error {
		for r, revertedBy := range p.history() {
			if len(changes) == limit {
				break
			}
			if r.isListed() {
				changes = append(changes, p.describe(r, revertedBy))
			}
		}
		return nil
	})
	return changes, err
}

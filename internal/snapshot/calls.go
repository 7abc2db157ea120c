package snapshot

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"time"
)

// A project has one timeline of scans. What a scan finds goes to the call that
// has just ended or, failing that, to one that has begun and not reported its end.
// What it finds while no call is open is the user's own work, and is not recorded.

// Limits on the calls that wait for their end to be reported.
const (
	maxOpenCalls = 32
	maxCallTime  = 6 * time.Hour
)

// A call is one of a coding agent's.
type call struct {
	Key     string    `json:"key,omitempty"` // the same in both of its events
	Began   time.Time `json:"began"`
	Agent   string    `json:"agent,omitempty"`
	Tool    string    `json:"tool,omitempty"`
	Command string    `json:"command,omitempty"` // masked
	Scope   scope     `json:"scope"`

	DropsRefs  bool `json:"drops_refs,omitempty"` // it deletes a branch or a stash
	Background bool `json:"background,omitempty"` // it leaves a program running when it ends
	FirstID    int  `json:"first_id,omitempty"`   // no older record was made while it ran
	// Unseen is set if some folder was not looked at before the call, so that older edits may seem to be its own.
	Unseen bool `json:"unseen,omitempty"`
	// Lapsed is set once a later scan has closed the call, and for a denied call.
	// It may still be running, and takes what is its own if it reports its end.
	Lapsed bool `json:"lapsed,omitempty"`
}

// openCalls returns the calls that have not reported their end, the oldest first.
func (p *project) openCalls() (calls []call) {
	if stored := p.state.values[callsKey]; stored != nil {
		_ = json.Unmarshal(stored, &calls) // the table's checksum vouches for it
	}
	return slices.DeleteFunc(calls, func(c call) bool { return c.Lapsed && time.Since(c.Began) > maxCallTime })
}

func (p *project) setOpenCalls(calls []call) error {
	if len(calls) == 0 {
		p.state.set(callsKey, nil)
		return nil
	}
	encoded, err := json.Marshal(calls[max(0, len(calls)-maxOpenCalls):])
	p.state.set(callsKey, encoded)
	return err
}

// covers reports whether path was saved before the call.
func (p *project) covers(c call, path string) bool {
	if c.Scope.Named.holds(path) {
		return true
	}
	if !c.Scope.Project || !within(path, p.root) {
		return false
	}
	for dir := range upward(filepath.Dir(path)) {
		if header, _ := listingHeader(p.state.values[folderKey+dir]); header.coverage == skipped && within(dir, p.root) {
			return false
		}
	}
	return true
}

// closeAll scans what is asked for and what any open call may have changed, and
// lets those calls lapse. It returns the scan, and the records that it made.
func (p *project) closeAll(what scope) (*scan, []*record, error) {
	calls := p.openCalls()
	for _, c := range calls {
		if !c.Lapsed {
			what = what.with(c.Scope)
		}
	}
	s, found, err := p.scan(what)
	if err != nil {
		return nil, nil, err
	}
	records, err := p.recordUnclaimed(calls, p.withoutNoise(found))
	if err != nil {
		return nil, nil, err
	}

	for i := range calls {
		calls[i].Lapsed = true
	}
	return s, records, p.setOpenCalls(calls)
}

// recordUnclaimed records differences that no call's end accounts for. Each goes
// to the newest call that could have made it and has not lapsed. It returns those records.
func (p *project) recordUnclaimed(calls []call, files []difference) (records []*record, err error) {
	byCall := make([][]difference, len(calls))
	hidden := &record{Call: call{Began: time.Now()}, Hidden: true}
	for _, d := range files {
		owner := -1
		mayBeClaimed := false
		for i, c := range calls {
			switch {
			case !p.covers(c, d.path):
			case c.Lapsed:
				mayBeClaimed = true
			default:
				owner = i
			}
		}

		switch {
		case owner >= 0:
			byCall[owner] = append(byCall[owner], d)
		case mayBeClaimed, isGitObject(d.path): // a branch that is brought back may need pruned objects
			hidden.files = append(hidden.files, d)
		}
	}

	if len(hidden.files) > 0 {
		if err := p.putRecord(hidden); err != nil {
			return nil, err
		}
	}
	for i, files := range byCall {
		if !slices.ContainsFunc(files, difference.isChange) {
			continue
		}
		r := &record{Call: calls[i], Unconfirmed: true, files: files}
		if err := p.putRecord(r); err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, nil
}

// begin saves what a call could destroy, and opens it.
func (p *project) begin(c call) (*scan, []*record, error) {
	s, records, err := p.closeAll(c.Scope)
	if err != nil {
		return nil, nil, err
	}
	c.FirstID = p.nextID()
	c.Unseen = s.ranOutOfTime()

	calls := slices.DeleteFunc(p.openCalls(), func(open call) bool { return open.Key == c.Key })
	return s, records, p.setOpenCalls(append(calls, c))
}

// end records what a call has changed. The record is nil if that is nothing.
func (p *project) end(c call) (*scan, *record, error) {
	s, found, err := p.scan(c.Scope)
	if err != nil {
		return nil, nil, err
	}
	others := slices.DeleteFunc(p.openCalls(), func(open call) bool { return open.Key == c.Key })

	r := &record{Call: c, Unconfirmed: c.Unseen}
	var unclaimed []difference
	for _, d := range p.withoutNoise(found) {
		if p.covers(c, d.path) {
			r.files = append(r.files, d)
		} else {
			unclaimed = append(unclaimed, d)
		}
	}
	if err := p.claim(r); err != nil {
		return nil, nil, err
	}
	if _, err := p.recordUnclaimed(others, unclaimed); err != nil {
		return nil, nil, err
	}

	if s.ranOutOfTime() || c.Background { // the next scan may find more
		c.Lapsed = false
		others = append(others, c)
	}
	if err := p.setOpenCalls(others); err != nil || !slices.ContainsFunc(r.files, difference.isChange) {
		return s, nil, err
	}
	return s, r, p.putRecord(r)
}

// claim moves into r what scans found while its call ran, and gave to nobody,
// to the call itself for the time being, or to a call that named it less closely.
func (p *project) claim(r *record) error {
	if r.Call.FirstID == 0 || r.Call.FirstID == p.nextID() {
		return nil
	}

	touchedSince := map[string]bool{}
	for _, ref := range p.refs() {
		if ref.id < r.Call.FirstID {
			break
		}
		older, err := p.record(ref)
		if errors.Is(err, errDamaged) {
			break // what lies before it stays where it is
		}
		if err != nil {
			return err
		}

		var kept, taken []difference
		for _, d := range older.files {
			if !touchedSince[d.path] && p.belongsTo(r.Call, older, d.path) && r.follows(d) {
				taken = append(taken, d)
				continue
			}
			kept = append(kept, d)
			touchedSince[d.path] = true
		}
		if len(taken) == 0 {
			continue
		}

		r.prepend(taken)
		older.files = kept
		if !slices.ContainsFunc(kept, difference.isChange) {
			p.dropRecord(older.id)
		} else if err := p.putRecord(older); err != nil {
			return err
		}
	}
	return nil
}

func (p *project) belongsTo(c call, older *record, path string) bool {
	switch {
	case older.IsRevert:
		return false
	case older.Hidden, older.Call.Key == c.Key:
		return p.covers(c, path)
	}
	return len(c.Scope.Named.nearest(path)) > len(older.Call.Scope.Named.nearest(path))
}

// follows reports whether r, if it has the path of an earlier difference, begins where that ends.
func (r *record) follows(earlier difference) bool {
	i, found := findPath(r.files, earlier.path)
	return !found || r.files[i].before.same(earlier.after)
}

// prepend joins earlier differences with r's own.
func (r *record) prepend(earlier []difference) {
	var added []difference
	for _, d := range earlier {
		i, found := findPath(r.files, d.path)
		switch {
		case !found:
			added = append(added, d)
		case d.before.same(r.files[i].after):
			r.files[i].before = r.files[i].after
		default:
			r.files[i].before = d.before
		}
	}
	r.files = append(r.files, added...)
	sortByPath(r.files)
}

// withoutNoise drops the differences that nobody would want taken back.
func (p *project) withoutNoise(files []difference) (kept []difference) {
	isNew := func(gitDir string) bool {
		i, found := findPath(files, gitDir)
		return found && files[i].after.kind == folder && files[i].before.kind != folder
	}
	isNothing := func(v version) bool { return v.kind == absent || v.kind == special }

	for _, d := range files {
		gitDir, _ := splitGit(d.path)
		switch {
		case isNothing(d.before) && isNothing(d.after): // a socket came or went
		case filepath.Base(d.path) == temporaryName:
		case gitDir == "", isNew(gitDir):
			kept = append(kept, d)
		case isGitLock(d.path), isGitBookkeeping(d.path) && d.after.kind != absent:
		case isGitIndex(d.path) && p.sameStaging(d.before, d.after):
		default:
			kept = append(kept, d)
		}
	}
	return kept
}

// sameStaging is the function of that name for two saved versions of git's index.
func (p *project) sameStaging(a, b version) bool {
	if a.kind != regular || b.kind != regular || p.openContents() != nil {
		return false
	}
	indexA, errA := p.contents.read(a.content)
	indexB, errB := p.contents.read(b.content)
	return errA == nil && errB == nil && sameStaging(indexA, indexB)
}

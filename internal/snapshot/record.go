package snapshot

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A record is a change as it is stored: this header in JSON, and then the differences.
type record struct {
	Call        call  `json:"call"`
	Unconfirmed bool  `json:"unconfirmed,omitempty"`
	Hidden      bool  `json:"hidden,omitempty"` // no call is known to have made it
	IsRevert    bool  `json:"is_revert,omitempty"`
	Reverts     []int `json:"reverts,omitempty"` // the changes that it took back whole

	id    int
	files []difference // sorted by path
}

// A recordRef is a record's entry in the state.
type recordRef struct {
	id      int
	time    time.Time
	content digest
}

// refs returns the project's records, the newest first.
func (p *project) refs() (refs []recordRef) {
	for key, value := range p.state.values {
		if number, ok := strings.CutPrefix(key, changeKey); ok {
			d := decoder{value}
			ref := recordRef{time: time.Unix(0, d.int())}
			ref.content = digest(d.next(len(ref.content)))
			ref.id, _ = strconv.Atoi(number)
			refs = append(refs, ref)
		}
	}
	slices.SortFunc(refs, func(a, b recordRef) int { return b.id - a.id })
	return refs
}

func (p *project) nextID() int {
	d := decoder{p.state.values[nextKey]}
	return max(1, int(d.int()))
}

// putRecord stores a record under its id, or under a new one if it has none.
func (p *project) putRecord(r *record) error {
	if err := p.openContents(); err != nil {
		return err
	}
	if r.id == 0 {
		r.id = p.nextID()
		p.state.set(nextKey, appendInt(nil, int64(r.id+1)))
	}
	header, err := json.Marshal(r)
	if err != nil {
		return err
	}

	data := appendBytes(nil, header)
	for _, d := range r.files {
		data = appendVersion(appendVersion(appendBytes(data, d.path), d.before), d.after)
	}
	content, err := p.contents.addBytes(data)
	if err != nil {
		return err
	}
	p.state.set(changeKey+strconv.Itoa(r.id), append(appendInt(nil, r.Call.Began.UnixNano()), content[:]...))
	return nil
}

func (p *project) dropRecord(id int) { p.state.set(changeKey+strconv.Itoa(id), nil) }

// record reads a committed record.
func (p *project) record(ref recordRef) (*record, error) {
	if err := p.openContents(); err != nil {
		return nil, err
	}
	data, err := p.contents.read(ref.content)
	if err != nil {
		return nil, fmt.Errorf("change %d: %w", ref.id, err)
	}

	r := &record{id: ref.id}
	d := decoder{data}
	if err := json.Unmarshal(d.bytes(), r); err != nil {
		return nil, fmt.Errorf("change %d: %w", ref.id, errDamaged)
	}
	for d.more() {
		file := difference{path: string(d.bytes())}
		file.before = d.version()
		file.after = d.version()
		r.files = append(r.files, file)
	}
	return r, nil
}

// isChange is false for a database's file that is only recorded beside the others.
func (d difference) isChange() bool { return d.before != d.after }

func sortByPath(files []difference) {
	slices.SortFunc(files, func(a, b difference) int { return strings.Compare(a.path, b.path) })
}

// findPath returns the index of path in files, which are sorted.
func findPath(files []difference, path string) (index int, found bool) {
	return slices.BinarySearchFunc(files, path, func(d difference, path string) int {
		return strings.Compare(d.path, path)
	})
}

package snapshot

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strconv"
	"time"
)

// A reason says why something was not saved. The values are stored.
type reason byte

const (
	_ reason = iota
	tooLarge
	tooSlow
	tooMany
	tooWide
	storeFull
	diskFull
	unreadable
	unsteady
	busy
	failed
)

func (r reason) String() string {
	switch r {
	case tooLarge:
		return "larger than 100 MB"
	case tooSlow:
		return "too much to copy in time; each call saves more"
	case tooMany:
		return "too many files to look through in time; start the agent in a smaller folder"
	case tooWide:
		return "a home or system folder, where only the files that a call names are saved"
	case storeFull:
		return "no room within the limit; raise max_size under snapshots in guard.yaml"
	case diskFull:
		return "the disk is full, or nearly"
	case unreadable:
		return "no permission to read"
	case unsteady:
		return "it kept changing while it was read"
	case busy:
		return errBusy.Error()
	}
	return "the snapshots could not be written"
}

// A gap is a file or folder that a scan did not save.
type gap struct {
	why  reason
	path string
}

func (g gap) touches(paths pathSet) bool {
	return paths.holds(g.path) || slices.ContainsFunc(paths, func(path string) bool { return within(path, g.path) })
}

// A Gap is something that is not saved, and so cannot be brought back.
type Gap struct {
	Reason string `json:"reason"`
	// Either files and folders are not saved, of which Path is the first…
	Path  string `json:"path,omitempty"`
	Count int    `json:"count,omitempty"`
	// …or whole calls went unsaved, the last of them at Time.
	Time time.Time `json:"time,omitzero"`
}

func (g Gap) String() string {
	switch {
	case !g.Time.IsZero():
		return "a call at " + g.Time.Format(time.DateTime) + " (" + g.Reason + ")"
	case g.Count > 1:
		return g.Path + " and " + strconv.Itoa(g.Count-1) + " more (" + g.Reason + ")"
	}
	return g.Path + " (" + g.Reason + ")"
}

// A storedGap sums up the gaps that have one reason.
type storedGap struct {
	Why   reason `json:"why"`
	Path  string `json:"path"`
	Count int    `json:"count"`
}

func (g storedGap) public(root string) Gap {
	path := display(g.Path, root)
	if g.Path == root {
		path = root
	}
	return Gap{Reason: g.Why.String(), Path: path, Count: g.Count}
}

func (s *scan) ranOutOfTime() bool {
	return slices.ContainsFunc(s.gaps, func(g gap) bool { return g.why == tooMany })
}

// summary returns the scan's gaps by reason. A temporary folder that a call names is none.
func (s *scan) summary() (sums []storedGap) {
	for _, g := range s.gaps {
		if g.why == tooWide && g.path != s.root && slices.Contains(temporaryFolders(), g.path) {
			continue
		}
		i := slices.IndexFunc(sums, func(sum storedGap) bool { return sum.Why == g.why })
		if i < 0 {
			sums = append(sums, storedGap{g.why, g.path, 1})
			continue
		}
		sums[i].Count++
		sums[i].Path = min(sums[i].Path, g.path)
	}
	slices.SortFunc(sums, func(a, b storedGap) int { return int(a.Why) - int(b.Why) })
	return sums
}

// storeGaps keeps the gaps for [Store.Gaps]. Only a scan of the whole project can tell that there are none.
func (s *scan) storeGaps() {
	sums := s.summary()
	switch {
	case len(sums) > 0 && (s.Project || s.state.values[gapsKey] == nil):
		encoded, _ := json.Marshal(sums) // numbers and strings always encode
		s.state.set(gapsKey, encoded)
	case s.Project:
		s.state.set(gapsKey, nil)
	}
}

// gapNotice tells of each kind of gap once for as long as it lasts.
func (s *scan) gapNotice() string {
	sums := s.summary()
	for _, why := range [...]reason{tooLarge, tooSlow, tooMany, tooWide, storeFull, diskFull} {
		key := toldKey + strconv.Itoa(int(why))
		i := slices.IndexFunc(sums, func(sum storedGap) bool { return sum.Why == why })
		switch {
		case i < 0 && s.Project:
			s.state.set(key, nil)
		case i >= 0 && s.state.values[key] == nil:
			s.state.set(key, []byte{1})
			return unsavedNotice(sums[i].public(s.root))
		}
	}
	return ""
}

// missedFile is the file whose time says when a call last went unsaved for a
// reason. Being empty, and needing no lock, it can be made when nothing else can.
func (s *Store) missedFile(root string, why reason) string {
	return join(s.folderOf(root), "missed-"+strconv.Itoa(int(why)))
}

// noteMissed records that a call went unsaved. It returns a notice unless that has just happened before.
func (s *Store) noteMissed(root string, cause error) (notice string) {
	why := failed
	switch {
	case isDiskFull(cause):
		why = diskFull
	case errors.Is(cause, errBusy):
		why = busy
	case errors.Is(cause, errNoRoom):
		why = storeFull
	}

	path := s.missedFile(root, why)
	last, _ := lstat(path)
	now := time.Now()
	_ = os.MkdirAll(s.folderOf(root), 0o700) // the write fails if this does
	if os.WriteFile(path, nil, 0o600) != nil || os.Chtimes(path, now, now) != nil {
		return "" // a notice would come with every call; DiskIsFull tells instead
	}
	if now.Sub(time.Unix(0, last.modified)) < time.Hour {
		return ""
	}
	return unsavedNotice(Gap{Reason: why.String(), Time: now})
}

// Gaps returns what is not saved of a project. It takes no lock and changes nothing.
func (s *Store) Gaps(root string) (gaps []Gap, err error) {
	state, err := openTable(join(s.folderOf(root), stateFile))
	if err != nil {
		return nil, err
	}
	var sums []storedGap
	if stored := state.values[gapsKey]; stored != nil {
		_ = json.Unmarshal(stored, &sums) // the table's checksum vouches for it
	}
	for _, sum := range sums {
		gaps = append(gaps, sum.public(root))
	}

	for _, why := range [...]reason{diskFull, storeFull, busy, failed} {
		missed, _ := lstat(s.missedFile(root, why))
		if when := time.Unix(0, missed.modified); time.Since(when) < s.maxAge {
			gaps = append(gaps, Gap{Reason: why.String(), Time: when})
		}
	}
	return gaps, nil
}

// DiskIsFull reports whether the disk is too full for new snapshots, and perhaps even for noting the gap.
func (s *Store) DiskIsFull() bool { return s.roomOnDisk() <= 0 }

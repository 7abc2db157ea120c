package snapshot

import (
	"cmp"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"
)

const maxWorkers = 8

// A job is a file to be saved, or the files of one database.
type job struct {
	dir     string
	entries []*entry
	rank    rank
	size    int64
}

// A rank says how soon a file is saved, for when time or room runs out.
type rank int

const (
	rankNamed rank = iota
	rankSmall
	rankLarge
	rankTracked // git may have a copy
	rankGitObject
)

// saveUnread saves the entries that the walk has marked. Named files have the later deadline.
func (s *scan) saveUnread(ordinary, named time.Time) error {
	jobs := s.jobs()
	if len(jobs) == 0 {
		return nil
	}
	if err := s.measureRoom(); err != nil {
		return err
	}
	deadline := func(j job) time.Time {
		if j.rank == rankNamed {
			return named
		}
		return ordinary
	}

	admitted := s.admit(jobs)
	s.run(admitted, deadline)

	// Only now is it known how much is new, and so whether anything old must go.
	var waiting []job
	var needed int64
	for _, j := range admitted {
		if slices.ContainsFunc(j.entries, func(e *entry) bool { return e.unsaved == storeFull }) {
			waiting = append(waiting, j)
			needed += j.size
		}
	}
	if len(waiting) > 0 && !s.diskIsFull {
		if err := s.makeRoom(needed, s.Named); err != nil {
			return err
		}
		s.run(waiting, func(j job) time.Time { return deadline(j).Add(s.store.budget) })
	}

	s.noteUnsaved(jobs)
	return s.contents.commit()
}

// jobs returns what is to be saved, the most precious first.
func (s *scan) jobs() (jobs []job) {
	for dir, f := range s.folders {
		taken := map[*entry]bool{}
		for _, group := range f.after.databases() {
			if slices.ContainsFunc(group, func(e *entry) bool { return e.unread }) {
				jobs = append(jobs, s.newJob(dir, group...))
			}
			for _, e := range group {
				taken[e] = true
			}
		}
		for i := range f.after.entries {
			if e := &f.after.entries[i]; e.unread && !taken[e] {
				jobs = append(jobs, s.newJob(dir, e))
			}
		}
	}

	const manyJobs = 20_000 // fewer are saved in time in any order
	if len(jobs) > manyJobs {
		s.rankTracked(jobs)
	}
	slices.SortFunc(jobs, func(a, b job) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(b.entries[0].modified, a.entries[0].modified))
	})
	return jobs
}

func (s *scan) newJob(dir string, entries ...*entry) job {
	j := job{dir: dir, entries: entries, rank: rankSmall}
	for _, e := range entries {
		if e.size <= maxFileSize {
			j.size += e.size
		}
	}
	switch {
	case s.Named.holds(join(dir, entries[0].name)):
		j.rank = rankNamed
	case isGitObject(dir):
		j.rank = rankGitObject
	case j.size > maxBuffered:
		j.rank = rankLarge
	}
	return j
}

// rankTracked puts last the files that git tracks. Those that were edited lead them, being the newest.
func (s *scan) rankTracked(jobs []job) {
	files, _ := s.ignore.indexOf(s.root).files() // without them, only the order is worse
	tracked := make(map[string]bool, len(files))
	for _, f := range files {
		tracked[join(s.root, filepath.FromSlash(f.path))] = true
	}
	for i, j := range jobs {
		if j.rank != rankNamed && tracked[join(j.dir, j.entries[0].name)] {
			jobs[i].rank = rankTracked
		}
	}
}

// admit returns the jobs that may have room. A project's present files get
// half of the store, so that there is always room for their past.
func (s *scan) admit(jobs []job) (admitted []job) {
	share := s.store.maxSize / 2
	total := folderSize(s.dir)
	for _, j := range jobs {
		total += j.size
	}
	if total <= share {
		return jobs
	}

	left := share - s.unchangedBytes()
	for _, j := range jobs {
		limit := left
		if j.rank == rankNamed {
			limit += share - s.store.headroom()
		}
		if j.size > max(limit, 0) {
			j.skip(storeFull)
			continue
		}
		left -= j.size
		admitted = append(admitted, j)
	}
	return admitted
}

// unchangedBytes returns the size of the saved files that this scan does not have to read.
func (s *scan) unchangedBytes() (total int64) {
	add := func(l listing) {
		for _, e := range l.entries {
			if !e.unread && e.isSaved() && e.size <= maxFileSize {
				total += e.size
			}
		}
	}
	for dir, isListed := range s.listed {
		if isListed && s.folders[dir] == nil {
			add(s.listing(dir))
		}
	}
	for _, f := range s.folders {
		add(f.after)
	}
	return total
}

// skip leaves a job undone. A file that was only to be read once more keeps its copy.
func (j job) skip(why reason) {
	for _, e := range j.entries {
		if !e.isSaved() {
			e.unsaved = why
		}
	}
}

// run does jobs in their order, several at a time.
func (s *scan) run(jobs []job, deadline func(job) time.Time) {
	var next atomic.Int64
	work := func() {
		r := reader{store: s.contents}
		for i := next.Add(1) - 1; i < int64(len(jobs)); i = next.Add(1) - 1 {
			j := jobs[i]
			first := j.entries[0]
			switch {
			case time.Now().After(deadline(j)):
				j.skip(tooSlow)
			case !first.isSaved() && !s.contents.hasRoom(j.size):
				j.skip(storeFull)
			case len(j.entries) > 1:
				r.readDatabase(j.dir, j.entries)
			default:
				first.version = r.read(join(j.dir, first.name), first.stamp)
			}
		}
	}
	for range min(cap(s.slots)-1, len(jobs)/8) {
		s.workers.Go(work)
	}
	work()
	s.workers.Wait()
}

// noteUnsaved adds a gap for each file that remains unsaved.
func (s *scan) noteUnsaved(jobs []job) {
	for _, j := range jobs {
		for _, e := range j.entries {
			if e.isSaved() {
				continue
			}
			if e.unsaved == storeFull && s.diskIsFull {
				e.unsaved = diskFull
			}
			s.folders[j.dir].after.settled = folderStamp{}
			s.addGap(e.unsaved, join(j.dir, e.name))
		}
	}
}

package snapshot

import "strings"

// A SQLite database is a main file and these companions. They make sense only
// as they were at one moment: an old main file beside a newer log is damaged.
var companionSuffixes = [...]string{"-wal", "-journal", sharedMemorySuffix}

const databaseHeader = "SQLite format 3\x00"

// sharedMemorySuffix marks an index of the log, which SQLite rebuilds. Even readers change it.
const sharedMemorySuffix = "-shm"

// mainFile returns the database of which name would be a companion, or else name.
func mainFile(name string) string {
	for _, suffix := range companionSuffixes {
		if main, ok := strings.CutSuffix(name, suffix); ok {
			return main
		}
	}
	return name
}

// databaseFiles returns the main file and each possible companion, for any one of them.
func databaseFiles(name string) []string {
	files := []string{mainFile(name)}
	for _, suffix := range companionSuffixes {
		files = append(files, files[0]+suffix)
	}
	return files
}

// databases returns the groups of entries that are a database with at least one companion.
func (l listing) databases() (groups [][]*entry) {
	seen := map[string]bool{}
	for _, e := range l.entries {
		main := mainFile(e.name)
		if main == e.name || seen[main] {
			continue
		}
		seen[main] = true

		var group []*entry
		for _, name := range databaseFiles(main) {
			if i, found := l.search(name); found && l.entries[i].kind == regular {
				group = append(group, &l.entries[i])
			}
		}
		if len(group) > 1 {
			groups = append(groups, group)
		}
	}
	return groups
}

// A databaseState changes whenever a copy that is being made could be spoiled.
// A log that only grows spoils none, since SQLite ignores a transaction that is cut short.
type databaseState struct {
	main      stamp
	logHeader [32]byte // rewritten when the log starts over
}

func stateOfDatabase(path string) (state databaseState) {
	state.main, _ = lstat(path) // a failure shows when the file is read
	if log, err := openFile(path + "-wal"); err == nil {
		_, _ = log.ReadAt(state.logHeader[:], 0) // an empty log has none
		_ = log.Close()
	}
	return state
}

// readDatabase saves a database's files in dir as they were at one moment.
func (r *reader) readDatabase(dir string, group []*entry) {
	const maxAttempts = 5
	main := join(dir, mainFile(group[0].name))
	for attempt := range maxAttempts {
		before := stateOfDatabase(main)
		for _, e := range group {
			if e.unread || attempt > 0 || e.name == mainFile(e.name) && e.stamp != before.main {
				e.version = r.read(join(dir, e.name), e.stamp)
			}
		}
		if stateOfDatabase(main) == before {
			return
		}
	}
	for _, e := range group {
		e.version = version{stamp: e.stamp, unsaved: unsteady}
	}
}

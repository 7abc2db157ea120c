package guard

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
)

// A Saver keeps copies of what a coding agent's calls could destroy. The hook
// calls one of its methods for an event, and none for a call that plainly only
// reads. The call waits meanwhile. A saver cannot stop a call by failing: it
// records the gap, and may return a notice, which is one line for the user.
type Saver interface {
	// Prepare runs when a session starts. Its step has no call.
	Prepare(Step)
	// Save runs before a call, whatever the verdict. It reports whether all that
	// the step's MustSave and MustSaveRefs name is saved as it is now.
	Save(Step) (saved bool, notice string)
	// Close runs after a call, if the client has a hook for that and ran the call.
	Close(Step) (notice string)
}

// A Step is a coding agent's call, as a [Saver] sees it. Its paths are absolute.
type Step struct {
	Client  string // as "miniclaw install" names it; empty if unknown
	Session string
	CallID  string // empty for a client that has none
	Dir     string // the working directory
	Project string // see [Guard.Project]
	Tool    string
	Command string // as it was sent, with any secrets in it; empty if the tool runs none

	// Paths are the files and folders that the call names for writing or
	// removing, in the project or not. They need not exist.
	Paths []string
	// OnlyPaths is set for an edit tool, which changes nothing but Paths.
	OnlyPaths bool
	// Background is set if the call leaves a program running, which may change files after the call has ended.
	Background bool

	// The call passes without a question only if these are saved.
	MustSave     []string // files and folders, which are also among Paths
	MustSaveRefs []string // roots of repositories, of which it drops a branch or a stash

	// Denied is set before a call that the hook denies, saved or not. It runs only if the client ignores that.
	Denied bool
	Limits Snapshots
}

// Snapshots are the settings of that name in guard.yaml. A limit that is not set is zero.
type Snapshots struct {
	Off     bool
	MaxAge  time.Duration
	MaxSize int64 // in bytes, for all projects together
}

// Snapshots returns the user's settings for a [Saver].
func (g *Guard) Snapshots() Snapshots { return g.config.snapshots }

// parseSnapshots reads the value of snapshots: on, off, or a map of limits.
func parseSnapshots(value any) (Snapshots, error) {
	limits, isMap := value.(yamlfile.Object)
	if !isMap {
		switch value {
		case nil, true, "on":
			return Snapshots{}, nil
		case false, "off":
			return Snapshots{Off: true}, nil
		}
		return Snapshots{}, errors.New("write off, or limits such as {max_age: 7d, max_size: 2GB}")
	}

	var s Snapshots
	for _, limit := range limits {
		if err := s.setLimit(limit.Key, fmt.Sprint(limit.Value)); err != nil {
			return Snapshots{}, yamlfile.At(err, limit.Key)
		}
	}
	return s, nil
}

func (s *Snapshots) setLimit(key, text string) error {
	switch key {
	case "max_age":
		const hour = int64(time.Hour)
		s.MaxAge = time.Duration(amount(text, map[string]int64{"h": hour, "d": 24 * hour, "w": 7 * 24 * hour}))
		if s.MaxAge == 0 {
			return fmt.Errorf("%q is not an age such as 12h, 7d or 2w", text)
		}
	case "max_size":
		s.MaxSize = amount(text, map[string]int64{"kb": 1 << 10, "mb": 1 << 20, "gb": 1 << 30})
		if s.MaxSize == 0 {
			return fmt.Errorf("%q is not a size such as 500MB or 2GB", text)
		}
	default:
		return errors.New("unknown key; the keys are max_age and max_size")
	}
	return nil
}

// amount reads a positive number followed by one of units. It returns 0 for anything else.
func amount(text string, units map[string]int64) int64 {
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	total := number * float64(units[strings.ToLower(text[len(digits):])])
	if err != nil || total < 1 || total >= math.MaxInt64 {
		return 0
	}
	return int64(total)
}

package guard

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/miniclaw/miniclaw/guard/internal/client"
	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// passLifetime is how long a pass can be granted, and then how long it can be used.
const passLifetime = time.Hour

// A pass lets one call through once, where the client cannot ask its user.
type pass struct {
	Dir  string `json:"dir"`
	Call string `json:"call"` // the command, or else the tool and its arguments
	Why  string `json:"why"`
}

// passFor returns the pass for the event's call. It leaves out a command's
// description and time limit, which an agent may well reword when it tries again.
func (h hook) passFor(denial *Denial) pass {
	p := pass{Dir: h.dir, Why: denial.Reason}
	input, _ := h.event.Input.(map[string]any)
	if command, ok := input["command"].(string); ok && shell.In(h.event.Tool, shellTools) {
		p.Dir = h.workingDir(input)
		p.Call = command
		return p
	}

	args, _ := json.Marshal(h.event.Input) // it came from JSON
	p.Call = h.event.Tool + " " + string(args)
	return p
}

// id is what the user types. It is too short to stand for the call, so use compares the call itself.
func (p pass) id() string {
	sum := sha256.Sum256([]byte(p.Dir + "\x00" + p.Call))
	return hex.EncodeToString(sum[:5])
}

// A passFolder holds a file for each pass: ID.offered until the user grants it,
// and then ID.granted until it is used. It counts as secret, so no agent may write there.
type passFolder string

func (g *Guard) passes() passFolder { return passFolder(filepath.Join(g.home, "passes")) }

func (f passFolder) offered(id string) string { return filepath.Join(string(f), id+".offered") }

func (f passFolder) granted(id string) string { return filepath.Join(string(f), id+".granted") }

// offer keeps p for the user to grant, and removes the passes that have expired.
func (f passFolder) offer(p pass) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(string(f))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if file := filepath.Join(string(f), entry.Name()); expired(file) {
			_ = os.Remove(file) // another hook may just have done it
		}
	}

	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return os.WriteFile(f.offered(p.id()), data, 0o600)
}

// use reports whether the user has granted p. Of hooks that run at once, only one removes its file.
func (f passFolder) use(p pass) bool {
	file := f.granted(p.id())
	granted, err := readPass(file)
	if err != nil || granted.Dir != p.Dir || granted.Call != p.Call {
		return false
	}
	return os.Remove(file) == nil
}

// readPass takes a pass that has expired for one that does not exist.
func readPass(file string) (pass, error) {
	if expired(file) {
		return pass{}, fs.ErrNotExist
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return pass{}, err
	}
	var p pass
	err = json.Unmarshal(data, &p)
	return p, err
}

func expired(file string) bool {
	info, err := os.Stat(file)
	return err == nil && time.Since(info.ModTime()) > passLifetime
}

// Allow lets the call that the hook denied with that id through once, within an
// hour, and returns a description of the call. It is for a person, and refuses
// in a process that a coding agent started.
func (g *Guard) Allow(id string) (description string, err error) {
	if name := client.AgentVariable(os.Getenv); name != "" {
		return "", fmt.Errorf("a pass is for the user to give, and %s shows that a coding agent started this; "+
			"run it in a terminal of your own", name)
	}

	folder := g.passes()
	id = filepath.Base(id)
	p, err := readPass(folder.offered(id))
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("no call with the id %q is waiting in %s; have the agent try it again", id, folder)
	}
	if err != nil {
		return "", err
	}

	now := time.Now()
	if err := os.Chtimes(folder.offered(id), now, now); err != nil {
		return "", err
	}
	if err := os.Rename(folder.offered(id), folder.granted(id)); err != nil {
		return "", err
	}
	return fmt.Sprintf("%s\nin %s\n%s", oneLine(p.Call), oneLine(p.Dir), p.Why), nil
}

package roots

import (
	"cmp"
	"errors"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/secretfile"
)

// ErrSecret is the refusal of a file that holds keys or passwords.
var ErrSecret = errors.New("a secret file, which is never read, written or sent")

// A secretList adds the store, which a config can put anywhere, to the known secret files.
type secretList struct {
	secretfile.List
	store string
}

func newSecretList(options Options) secretList {
	list := secretList{List: secretfile.New(options.Configs...)}
	if options.Store != "" {
		target, _ := newRoot(options.Store, Read).target()
		list.store = secretfile.Normalize(cmp.Or(target, options.Store))
	}
	return list
}

// Secret reports whether path is the store, one of SQLite's files beside it, or a known secret file.
func (l secretList) Secret(path string) bool {
	if l.store != "" {
		suffix, ok := strings.CutPrefix(secretfile.Normalize(path), l.store)
		if ok && (suffix == "" || suffix == "-wal" || suffix == "-shm" || suffix == "-journal") {
			return true
		}
	}
	return l.List.Secret(path)
}

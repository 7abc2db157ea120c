package openapi

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/atomicfile"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

// indexFormat changes with what [index] and [operation] hold, or how they are compiled.
const indexFormat = 1

var errStaleIndex = errors.New("the index is stale")

// An index is a compiled description. Its file has these fields on the first line, which is
// all that a start reads, and then a line for each operation: its name, a space and its JSON.
type index struct {
	Stamp    string // of the program and the description's file
	Built    time.Time
	Checksum uint32 // of the operations' lines

	About          string
	Server         string
	Reads, Changes string // the tools' names, each followed by a space
	LeftOut        []string

	operations map[string]json.RawMessage // nil until they are read
}

// indexPath differs with each setting that the index depends on.
func (a *API) indexPath() string {
	s := a.settings
	key := fmt.Appendf(nil, "%q %v %v %q %q %q %t",
		s.file, s.address, s.base, a.entry.Include, a.entry.Rename, s.fixedParams(), s.hasCredentials())
	return filepath.Join(a.options.CacheDir, fmt.Sprintf("%s-%.8x", a.name, sha256.Sum256(key)))
}

// stamp changes when the index has to be built again. Hashing a large file would cost more than the whole start.
func (a *API) stamp() (string, error) {
	stamp := fmt.Sprint(indexFormat, " ", a.options.Version)
	if a.settings.file == "" {
		return stamp, nil
	}

	info, err := os.Stat(a.settings.file)
	if err != nil {
		return "", fmt.Errorf("%w; check `openapi`", err)
	}
	return fmt.Sprint(stamp, " ", info.Size(), " ", info.ModTime().UnixNano()), nil
}

// readIndex returns an error unless there is a sound and current index.
func (a *API) readIndex(withOperations bool) (*index, error) {
	stamp, err := a.stamp()
	if err != nil || a.options.CacheDir == "" {
		return nil, errStaleIndex
	}
	file, err := os.Open(a.indexPath())
	if err != nil {
		return nil, err
	}
	defer file.Close()

	reader := bufio.NewReaderSize(file, 64<<10)
	firstLine, err := reader.ReadBytes('\n')
	x := &index{}
	if err != nil || json.Unmarshal(firstLine, x) != nil || x.Stamp != stamp {
		return nil, errStaleIndex
	}
	if !withOperations {
		return x, nil
	}

	lines, err := io.ReadAll(reader)
	if err != nil || crc32.ChecksumIEEE(lines) != x.Checksum {
		return nil, errStaleIndex
	}
	x.operations = map[string]json.RawMessage{}
	for line := range bytes.Lines(lines) {
		name, data, _ := bytes.Cut(line, []byte(" "))
		x.operations[string(name)] = data
	}
	return x, nil
}

// writeIndex also sets the checksum and the time of x.
func (a *API) writeIndex(x *index) error {
	var lines []byte
	for _, name := range slices.Sorted(maps.Keys(x.operations)) {
		lines = fmt.Appendf(lines, "%s %s\n", name, x.operations[name])
	}
	x.Checksum = crc32.ChecksumIEEE(lines)
	x.Built = time.Now()
	if a.options.CacheDir == "" {
		return nil
	}

	firstLine, err := exactjson.Marshal(x)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(a.options.CacheDir, 0o700); err != nil {
		return err
	}
	return atomicfile.Write(a.indexPath(), slices.Concat(firstLine, []byte("\n"), lines), 0o600)
}

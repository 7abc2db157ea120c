package store

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/miniclaw/miniclaw/internal/suggest"
)

const (
	longestImportLine = 16 << 20
	largeImport       = 10_000 // rows
)

// A Collection is one type of line in an export.
type Collection struct {
	Type string
	// Export yields every owner's rows, as structs that embed [Line].
	Export func(*Tx) iter.Seq2[any, error]
	// Import adds the row that decode fills in, for the transaction's owner,
	// unless it is there already.
	Import func(tx *Tx, decode func(into any) error) (added bool, err error)
	// Tidy, if not nil, runs at the end of a large import.
	Tidy func(*Tx) error
}

// Line holds the fields that every line of an export has.
type Line struct {
	Type  string `json:"type"`
	Owner string `json:"owner,omitempty"`
}

// Export writes the collections as JSON Lines.
func (s *Store) Export(ctx context.Context, w io.Writer, collections ...Collection) error {
	buffered := bufio.NewWriter(w)
	encoder := json.NewEncoder(buffered)
	encoder.SetEscapeHTML(false)
	err := s.transact(ctx, "", false, func(tx *Tx) error {
		for _, collection := range collections {
			for row, err := range collection.Export(tx) {
				if err == nil {
					err = encoder.Encode(row)
				}
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return buffered.Flush()
}

// Imported counts the lines of an import.
type Imported struct {
	Added   int `json:"added"`
	Present int `json:"already_present"`
}

// Import adds all the JSON Lines in r or, if one is bad, none. It calls progress
// after each line.
func (s *Store) Import(ctx context.Context, r io.Reader, progress func(Imported), collections ...Collection) (Imported, error) {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, longestImportLine)
	var count Imported
	err := s.transact(ctx, "", true, func(tx *Tx) error {
		number, owners := 1, map[string]bool{}
		for ; lines.Scan(); number++ {
			// Files that were joined have a BOM on later lines too.
			line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")))
			if len(line) == 0 {
				continue
			}
			added, err := tx.importLine(line, collections, owners)
			if err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			}
			if added {
				count.Added++
			} else {
				count.Present++
			}
			progress(count)
		}
		if errors.Is(lines.Err(), bufio.ErrTooLong) {
			return fmt.Errorf("line %d is over 16 MiB", number)
		}
		if err := lines.Err(); err != nil {
			return err
		}
		if err := tx.checkOwners(owners); err != nil {
			return err
		}
		for _, collection := range collections {
			if count.Added >= largeImport && collection.Tidy != nil {
				if err := collection.Tidy(tx); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return count, err
}

// checkOwners refuses rows that nobody could ever see.
func (tx *Tx) checkOwners(owners map[string]bool) error {
	delete(owners, "")
	for member, err := range tx.members() {
		if err != nil {
			return err
		}
		delete(owners, member.Owner)
	}
	if len(owners) > 0 {
		return fmt.Errorf(`"owner" %q is no member's id; leave it out for your own rows, or take it from the member's line of an export`,
			slices.Min(slices.Collect(maps.Keys(owners))))
	}
	return nil
}

// importLine locks each owner's rows on first meeting them, and notes that in owners.
func (tx *Tx) importLine(line []byte, collections []Collection, owners map[string]bool) (bool, error) {
	if !utf8.Valid(line) {
		return false, errors.New("it is not UTF-8; save the file as UTF-8")
	}
	var head Line
	if err := json.Unmarshal(line, &head); err != nil {
		return false, fmt.Errorf(`each line must be one JSON object, such as {"type":"note","content":"…"}: %w`, plainJSONError(err))
	}
	i := slices.IndexFunc(collections, func(c Collection) bool { return c.Type == head.Type })
	if i < 0 {
		var types []string
		for _, collection := range collections {
			types = append(types, collection.Type)
		}
		return false, fmt.Errorf(`"type" is %q%s`, head.Type, suggest.Hint(head.Type, types))
	}
	if tx.Owner = head.Owner; !owners[tx.Owner] {
		owners[tx.Owner] = true
		if err := tx.lock("owner " + tx.Owner); err != nil {
			return false, err
		}
	}
	return collections[i].Import(tx, func(into any) error {
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.DisallowUnknownFields() // dropping one would lose what it holds
		return plainJSONError(decoder.Decode(into))
	})
}

// plainJSONError leaves Go's types out of a decoding error.
func plainJSONError(err error) error {
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if e.Field == "" {
			return fmt.Errorf("found a JSON %s", e.Value)
		}
		return fmt.Errorf("%q cannot be a JSON %s", e.Field[strings.LastIndex(e.Field, ".")+1:], e.Value)
	}
	if e, ok := errors.AsType[*time.ParseError](err); ok {
		return fmt.Errorf("%q is not a time such as 2030-03-04T15:00:00Z or 2030-03-04T15:00:00+08:00", e.Value)
	}
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

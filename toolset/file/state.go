package file

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"

	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/store"
)

const changeKind = "file"

// A state is a file on one side of a change, as the journal keeps it. The two
// sides of a move differ in Path. Otherwise each holds only the bytes that the
// other lacks, so that a small change to a large file makes a small record.
//
// A record is a state as JSON, then a line break and its Bytes, which are spared
// the copies that base64 takes. Bytes inside the JSON are read too.
type state struct {
	Path   string
	Access roots.Access
	Append bool        `json:",omitempty"` // the change is an append in place, or its undo; there is no Sum
	Sum    []byte      `json:",omitempty"` // of the whole file; nil if there is none
	Mode   fs.FileMode `json:",omitempty"`
	At     int64       `json:",omitempty"` // where Bytes begin; for an append, the earliest that they can
	Bytes  []byte      `json:",omitempty"`
}

// record encodes s.
func (s state) record() []byte {
	return append(s.header(len(s.Bytes)), s.Bytes...)
}

// recordFrom encodes s with content in place of its Bytes, and reads that straight into the record.
func (s state) recordFrom(content *io.SectionReader) ([]byte, error) {
	size := int(content.Size())
	header := s.header(size)
	record := header[:len(header)+size]
	_, err := io.ReadFull(content, record[len(header):])
	return record, err
}

// header returns the start of a record, with the capacity for more bytes.
func (s state) header(more int) []byte {
	s.Bytes = nil
	encoded, _ := json.Marshal(s) // a state always encodes
	header := make([]byte, 0, len(encoded)+1+more)
	header = append(header, encoded...)
	return append(header, '\n')
}

func decodeState(record []byte) (state, error) {
	var s state
	header, content, hasContent := bytes.Cut(record, lf)
	if err := json.Unmarshal(header, &s); err != nil {
		return state{}, err
	}
	if hasContent {
		s.Bytes = content
	}
	return s, nil
}

func decodeChange(change store.Change) (before, after state, err error) {
	before, beforeErr := decodeState(change.Before)
	after, afterErr := decodeState(change.After)
	return before, after, errors.Join(beforeErr, afterErr)
}

// Package page gives every listing the same limit and offset.
package page

import (
	"encoding/json"
	"iter"
	"unicode/utf8"
)

const (
	// DefaultSize is the characters in a page that sets no limit: every client
	// passes that many on whole.
	DefaultSize = 10_000
	// fullSize keeps a page under the gate's cap, which would lose the offset.
	fullSize = 36_000
)

// Request is embedded in a listing's parameters.
type Request struct {
	Limit  int `json:"limit,omitempty" description:"Most items to return; leave out for one page" minimum:"1"`
	Offset int `json:"offset,omitempty" description:"Items to skip: the next_offset of the page before" minimum:"0"`
}

// Next is embedded in a listing's result.
type Next struct {
	NextOffset int `json:"next_offset,omitempty" description:"Present when more items follow: pass it as offset"`
}

// Partial reports whether more items follow.
func (n Next) Partial() bool { return n.NextOffset > 0 }

// Fill takes one page from items, which start at the request's offset. It stops
// at the limit or when the page is full, and always takes at least one item.
func Fill[T any](req Request, items iter.Seq2[T, error]) ([]T, Next, error) {
	room := DefaultSize
	if req.Limit > 0 {
		room = fullSize
	}
	taken := []T{}
	for item, err := range items {
		if err != nil {
			return nil, Next{}, err
		}
		encoded, err := json.Marshal(item)
		if err != nil {
			return nil, Next{}, err
		}
		room -= utf8.RuneCount(encoded) + 1
		if len(taken) > 0 && (room < 0 || len(taken) == req.Limit) {
			return taken, Next{req.Offset + len(taken)}, nil
		}
		taken = append(taken, item)
	}
	return taken, Next{}, nil
}

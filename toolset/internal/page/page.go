// Package page gives every listing the same limit and offset.
package page

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw"
)

const (
	// DefaultSize is the characters in a page that sets no limit: every client
	// passes that many on whole.
	DefaultSize = 10_000
	// margin keeps a page under the gate's cap, which would cut off the next offset.
	margin = 4_000
)

// Request is embedded in a listing's parameters.
type Request struct {
	Limit  int `json:"limit,omitempty" description:"Most items to return; leave out for one page" minimum:"1" listed:"false"`
	Offset int `json:"offset,omitempty" description:"Items to skip: the next_offset of the page before" minimum:"0" listed:"false"`
}

// Next is embedded in a listing's result.
type Next struct {
	NextOffset int `json:"next_offset,omitempty" description:"Present when more items follow: pass it as offset"`
}

// Partial reports whether more items follow.
func (n Next) Partial() bool { return n.NextOffset > 0 }

// Room returns how many characters a page may have. A caller that wants its
// result whole gets far more than a model does.
func (r Request) Room(ctx context.Context) int {
	switch {
	case miniclaw.WantsWhole(ctx):
		return miniclaw.ResultLimit(ctx) - margin
	case r.Limit > 0:
		return miniclaw.MaxResult - margin
	}
	return DefaultSize
}

// Fill takes one page from items, which start at the request's offset. It stops
// at the limit or when the page is full, and always takes at least one item.
// For a caller that wants its result whole, a full page is an error.
func Fill[T any](ctx context.Context, req Request, items iter.Seq2[T, error]) ([]T, Next, error) {
	room := req.Room(ctx)
	taken := []T{}
	for item, err := range items {
		if err != nil {
			return nil, Next{}, err
		}
		next := Next{req.Offset + len(taken)}
		if req.Limit > 0 && len(taken) == req.Limit {
			return taken, next, nil
		}
		encoded, err := json.Marshal(item)
		if err != nil {
			return nil, Next{}, err
		}
		room -= utf8.RuneCount(encoded) + 1
		if room < 0 && miniclaw.WantsWhole(ctx) {
			return nil, Next{}, fmt.Errorf("only the first %d items fit in one result; ask for fewer", len(taken))
		}
		if room < 0 && len(taken) > 0 {
			return taken, next, nil
		}
		taken = append(taken, item)
	}
	return taken, Next{}, nil
}

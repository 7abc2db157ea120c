// Package note is the toolset for notes with tags, searchable in any script.
//
// Begin with [New]. search.go explains the index.
package note

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/rank"
	"github.com/miniclaw/miniclaw/mcpserver"
	"github.com/miniclaw/miniclaw/store"
	"github.com/miniclaw/miniclaw/toolset"
	"github.com/miniclaw/miniclaw/toolset/internal/page"
)

// New returns the toolset, whose notes are in s.
func New(s *store.Store) toolset.Set {
	return toolset.Set{
		All: Tools(s),
		Instructions: []toolset.Instruction{{
			Tool: "search_notes",
			Text: "Notes: what the user asks you to remember. Search them before saying that you do not know.",
		}},
		Resources: []mcpserver.Resource{{
			URI: "notes://{note_id}", Name: "Note", Description: "One note, by its id", MIMEType: "application/json",
			Tool: "get_note",
		}},
		Records:    collection,
		ForMembers: true,
	}
}

// Tools returns only the tools of [New], and lets s undo their changes.
func Tools(s *store.Store) []miniclaw.Tool {
	table.EnableUndo(s)
	b := book{s}
	describe := func(title string, effect miniclaw.Effect, tool miniclaw.Tool) miniclaw.Tool {
		tool.Title = title
		tool.Category = "note"
		tool.Effect = effect
		tool.Keyed = true
		tool.Cooperative = true
		return tool
	}
	return []miniclaw.Tool{
		describe("Add a note", miniclaw.Write, miniclaw.NewTool("add_note",
			"Save a note: a fact or idea to remember.", b.add)),
		describe("Search notes", miniclaw.Read, miniclaw.NewTool("search_notes",
			"Search notes for what the user wrote down.", b.search)),
		describe("Recent notes", miniclaw.Read, miniclaw.NewTool("list_recent_notes",
			"List the newest notes.", b.recent)),
		describe("Read a note", miniclaw.Read, miniclaw.NewTool("get_note",
			"Read a whole note.", b.get)),
		describe("Change a note", miniclaw.Write, miniclaw.NewTool("update_note",
			"Replace a note's text or tags.", b.update)),
		describe("Delete a note", miniclaw.Write, miniclaw.NewTool("delete_note",
			"Delete a note.", b.delete)),
	}
}

// A book has the tools' handlers.
type book struct{ store *store.Store }

type addArgs struct {
	Content string   `json:"content"`
	Tags    []string `json:"tags,omitempty"`
}

func (b book) add(ctx context.Context, args addArgs) (preview, error) {
	n := &note{UID: db.NewUID()}
	if err := n.edit(fields{&args.Content, &args.Tags}); err != nil {
		return preview{}, err
	}
	return db.Write(ctx, b.store.DB(), func(tx *db.Tx) (preview, error) {
		var err error
		n.ID, err = tx.NextID(table.Kind, 0)
		if err != nil {
			return preview{}, err
		}
		n.Created, err = freeInstant(tx, time.Now())
		if err != nil {
			return preview{}, err
		}
		err = table.Apply(tx, n.summary("added"), edit{ID: n.ID, After: n})
		return n.preview(ctx, ""), err
	})
}

type searchArgs struct {
	Keyword string `json:"keyword,omitempty" maxLength:"1000" description:"Words or tags; all must appear"`
	Tag     string `json:"tag,omitempty" maxLength:"1000" description:"Only notes with this tag" listed:"false"`
	page.Request
}

type listing struct {
	Notes []preview `json:"notes"`
	page.Next
}

// defaultMatches keeps a search for a common word from filling the model's context.
const defaultMatches = 20

// maxClosest is how many notes are offered when none has all the words.
const maxClosest = 5

type searchResult struct {
	listing
	Closest []preview `json:"closest,omitempty" description:"When no note has all the words: some that have one, in any form"`
}

func (b book) search(ctx context.Context, args searchArgs) (searchResult, error) {
	q := newQuery(args.Keyword, args.Tag)
	if miniclaw.WantsWhole(ctx) {
		found, err := b.list(ctx, q, args.Request)
		return searchResult{listing: found}, err
	}

	args.Limit = cmp.Or(args.Limit, defaultMatches)
	found, err := b.list(ctx, q, args.Request)
	if err != nil || len(found.Notes) > 0 || args.Offset > 0 {
		return searchResult{listing: found}, err
	}
	closest, err := b.closest(ctx, q)
	return searchResult{found, closest}, err
}

// closest returns a few notes that have the stem of one of the query's words, which saves a model a second search.
// The rarest word comes first, since it says most about what is wanted.
func (b book) closest(ctx context.Context, q query) ([]preview, error) {
	const maxStems = 12
	stems := rank.Stems(strings.Join(q.words, " "))
	isSameSearch := len(stems) == 1 && slices.Equal(stems, q.words)
	if isSameSearch || len(stems) > maxStems {
		return nil, nil
	}

	var byWord [][]preview
	for _, word := range stems {
		found, err := b.list(ctx, query{[]string{word}, q.tags}, page.Request{Limit: maxClosest})
		if err != nil {
			return nil, err
		}
		byWord = append(byWord, found.Notes)
	}
	slices.SortStableFunc(byWord, func(a, b []preview) int { return len(a) - len(b) })

	var closest []preview
	for _, p := range slices.Concat(byWord...) {
		isKnown := slices.ContainsFunc(closest, func(known preview) bool { return known.ID == p.ID })
		if !isKnown && len(closest) < maxClosest {
			closest = append(closest, p)
		}
	}
	return closest, nil
}

type recentArgs struct {
	Count int `json:"count" default:"5" minimum:"1"`
	page.Request
}

// recentListing is not partial for holding just the count that was asked for.
type recentListing struct {
	listing
	short bool
}

func (r recentListing) Partial() bool { return r.short }

func (b book) recent(ctx context.Context, args recentArgs) (recentListing, error) {
	if args.Limit == 0 {
		args.Limit = args.Count
	}
	out, err := b.list(ctx, query{}, args.Request)
	return recentListing{out, out.Partial() && len(out.Notes) < args.Limit}, err
}

func (b book) list(ctx context.Context, q query, req page.Request) (listing, error) {
	return db.Read(ctx, b.store.DB(), func(tx *db.Tx) (listing, error) {
		previews := func(yield func(preview, error) bool) {
			skipped := 0
			for n, err := range q.find(tx) {
				if err == nil && skipped < req.Offset {
					skipped++
					continue
				}
				if !yield(n.preview(ctx, q.firstWord()), err) {
					return
				}
			}
		}
		notes, next, err := page.Fill(ctx, req, previews)
		return listing{notes, next}, err
	})
}

type idArgs struct {
	ID int64 `json:"note_id" minimum:"1"`
}

type getArgs struct {
	idArgs
	Offset int `json:"offset,omitempty" minimum:"0" description:"For a long note: the next_offset of the part before" listed:"false"`
}

func (b book) get(ctx context.Context, args getArgs) (fullText, error) {
	return db.Read(ctx, b.store.DB(), func(tx *db.Tx) (fullText, error) {
		n, err := table.Get(tx, args.ID)
		if err != nil {
			return fullText{}, err
		}
		return n.textFrom(ctx, args.Offset)
	})
}

// fields are what a user may set. Nil keeps a field as it is.
type fields struct {
	Content *string   `json:"content"`
	Tags    *[]string `json:"tags"`
}

type updateArgs struct {
	idArgs
	fields
	Version string `json:"version,omitempty" description:"From get_note; fails if the note has changed since" listed:"false"`
}

func (b book) update(ctx context.Context, args updateArgs) (preview, error) {
	if args.fields == (fields{}) {
		return preview{}, errors.New("nothing to change; give content or tags")
	}
	return db.Write(ctx, b.store.DB(), func(tx *db.Tx) (preview, error) {
		before, err := table.GetVersion(tx, args.ID, args.Version)
		if err != nil {
			return preview{}, err
		}
		after := *before
		after.Updated = stamp(time.Now())
		if err := after.edit(args.fields); err != nil {
			return preview{}, err
		}
		err = table.Apply(tx, after.summary("changed"), edit{ID: args.ID, Before: before, After: &after})
		return after.preview(ctx, ""), err
	})
}

type deletion struct {
	Deleted preview `json:"deleted"`
}

func (b book) delete(ctx context.Context, args idArgs) (deletion, error) {
	return db.Write(ctx, b.store.DB(), func(tx *db.Tx) (deletion, error) {
		n, err := table.Get(tx, args.ID)
		if err != nil {
			return deletion{}, err
		}
		err = table.Apply(tx, n.summary("deleted"), edit{ID: args.ID, Before: n})
		return deletion{n.preview(ctx, "")}, err
	})
}

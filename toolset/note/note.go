// Package note is the toolset for notes with tags, searchable in any script.
//
// Begin with [New]. search.go explains the index.
package note

import (
	"context"
	"errors"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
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
			"Save a note: a fact or an idea that the user wants remembered or written down.", b.add)),
		describe("Search notes", miniclaw.Read, miniclaw.NewTool("search_notes",
			"Find saved notes by words or by tag, newest first.", b.search)),
		describe("Recent notes", miniclaw.Read, miniclaw.NewTool("list_recent_notes",
			"List the newest notes.", b.recent)),
		describe("Read a note", miniclaw.Read, miniclaw.NewTool("get_note",
			"Read the whole text of one note.", b.get)),
		describe("Change a note", miniclaw.Write, miniclaw.NewTool("update_note",
			"Replace a note's text, its tags or both.", b.update)),
		describe("Delete a note", miniclaw.Write, miniclaw.NewTool("delete_note",
			"Delete a note.", b.delete)),
	}
}

// A book has the tools' handlers.
type book struct{ store *store.Store }

type addArgs struct {
	Content string   `json:"content" description:"The text to keep"`
	Tags    []string `json:"tags,omitempty" description:"A few short topic words"`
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
	Keyword string `json:"keyword,omitempty" maxLength:"1000" description:"Words that must all appear, in any order; part of a word is enough"`
	Tag     string `json:"tag,omitempty" maxLength:"1000" description:"Only if the user names a tag: notes without it are left out"`
	page.Request
}

type listing struct {
	Notes []preview `json:"notes"`
	page.Next
}

// defaultMatches keeps a search for a common word from filling the model's context.
const defaultMatches = 20

func (b book) search(ctx context.Context, args searchArgs) (listing, error) {
	if args.Limit == 0 && !miniclaw.WantsWhole(ctx) {
		args.Limit = defaultMatches
	}
	return b.list(ctx, newQuery(args.Keyword, args.Tag), args.Request)
}

type recentArgs struct {
	Count int `json:"count" default:"5" minimum:"1" description:"How many; 5 by default"`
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
	ID int64 `json:"note_id" minimum:"1" description:"The note's id, from a search or a list"`
}

type getArgs struct {
	idArgs
	Offset int `json:"offset,omitempty" minimum:"0" description:"For a long note: the next_offset of the part before"`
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
	Content *string   `json:"content" description:"The whole new text"`
	Tags    *[]string `json:"tags" description:"All the tags that it should have; [] for none"`
}

type updateArgs struct {
	idArgs
	fields
	Version string `json:"version,omitempty" description:"From get_note; fails if the note has changed since"`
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

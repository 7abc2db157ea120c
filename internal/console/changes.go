package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/miniclaw/miniclaw/guard"
	"github.com/miniclaw/miniclaw/internal/lib/clip"
	"github.com/miniclaw/miniclaw/internal/snapshot"
)

// A project is the snapshots of the one that the address names, or else of the one used last.
type project struct {
	store *snapshot.Store
	All   []snapshot.Project
	Root  string // "" if there is none
	IsOff bool
}

func (v *visit) project() (p project, err error) {
	g := guard.Load("")
	if g.Err() != nil { // with limits that are not the user's, a revert could erase what they want kept
		return p, g.Err()
	}
	p.IsOff = g.Snapshots().Off
	if p.store, err = snapshot.Open(g.Snapshots()); err != nil {
		return p, err
	}
	if p.All, err = p.store.Projects(); err != nil {
		return p, err
	}

	p.Root = v.r.URL.Query().Get("project")
	isKnown := slices.ContainsFunc(p.All, func(known snapshot.Project) bool { return known.Root == p.Root })
	switch {
	case p.Root != "" && !isKnown:
		return p, problem{http.StatusNotFound, "Nothing is saved of that project."}
	case p.Root == "" && len(p.All) > 0:
		p.Root = p.All[0].Root
	}
	return p, nil
}

// changeAndProject is for a page about one change, whose id means nothing without its project.
func (v *visit) changeAndProject() (id int, p project, err error) {
	id, err = strconv.Atoi(v.r.PathValue("id"))
	if err != nil || id < 1 || v.r.URL.Query().Get("project") == "" {
		return 0, p, errNoPage
	}
	p, err = v.project()
	return id, p, err
}

func (c *console) changes(v *visit) error {
	p, err := v.project()
	if err != nil {
		return err
	}
	page := struct {
		Project project
		Gaps    []snapshot.Gap
		Changes []snapshot.Change
		Pager   pager
	}{Project: p}
	if p.Root == "" {
		return c.show(v, "changes", "Changes", page)
	}
	if v.r.URL.Query().Get("project") == "" { // or a refresh would follow an agent into another project
		return v.redirect(withParam(v.r.URL.RequestURI(), "project", p.Root))
	}

	changes, err := p.store.Changes(v.r.Context(), p.Root, v.offset()+pageSize+1)
	if err != nil {
		return err
	}
	page.Changes, page.Pager = pageOfAll(v, changes, pageSize)
	if page.Gaps, err = p.store.Gaps(p.Root); err != nil {
		return err
	}
	return c.show(v, "changes", "Changes", page)
}

// A shownDiff is one file of a change.
type shownDiff struct {
	snapshot.FileDiff
	Lines []diffLine
	Cut   int // how many more lines there are
}

type diffLine struct{ Class, Text string }

func showDiff(diff snapshot.FileDiff) shownDiff {
	const maxLines, maxLineLength = 1000, 2000
	classes := map[byte]string{'+': "added", '-': "removed", '@': "dim"}
	shown := shownDiff{FileDiff: diff}
	_, hunks, _ := strings.Cut(diff.Patch, "\n@@") // the lines before them only name the file
	if hunks == "" {
		return shown
	}
	for line := range strings.Lines("@@" + hunks) {
		if len(shown.Lines) == maxLines {
			shown.Cut++
			continue
		}
		shown.Lines = append(shown.Lines, diffLine{classes[line[0]], visible(clip.Text(line, maxLineLength))})
	}
	return shown
}

func (c *console) change(v *visit) error {
	id, p, err := v.changeAndProject()
	if err != nil {
		return err
	}
	change, diffs, err := p.store.Diff(v.r.Context(), p.Root, id)
	if err != nil {
		return problem{http.StatusNotFound, err.Error()}
	}
	page := struct {
		Root   string
		Change snapshot.Change
		Files  []shownDiff
		Pager  pager
	}{Root: p.Root, Change: change}

	byPath := map[string]snapshot.FileDiff{}
	for _, diff := range diffs {
		byPath[diff.Path] = diff
	}
	var files []snapshot.File
	files, page.Pager = pageOfAll(v, snapshot.Brief(change.Files), pageSize)
	for _, file := range files {
		diff := byPath[file.Path]
		diff.File = file
		page.Files = append(page.Files, showDiff(diff))
	}
	return c.show(v, "change", fmt.Sprint("Change ", id), page)
}

func (c *console) revert(v *visit) error {
	if c.Options.ReadOnly {
		return errReadOnly
	}
	id, p, err := v.changeAndProject()
	if err != nil {
		return err
	}
	options := snapshot.RevertOptions{ID: id, Confirmed: v.r.PostForm.Has("confirmed")}
	reverted, err := p.store.Revert(context.WithoutCancel(v.r.Context()), p.Root, options)
	if errors.Is(err, snapshot.ErrUnconfirmed) {
		return c.show(v, "unconfirmed", "Revert this change?", reverted.Describe(true))
	}
	if err != nil {
		return problem{http.StatusConflict, "Nothing was reverted: " + err.Error()}
	}

	o := outcome{
		Next:   v.back(withParam("/changes", "project", p.Root)),
		Notice: reverted.Describe(false), IsBad: len(reverted.Left) > 0,
	}
	if reverted.ID != 0 {
		o.Revert = withParam(fmt.Sprint("/changes/", reverted.ID), "project", p.Root)
	}
	return v.finish(o)
}

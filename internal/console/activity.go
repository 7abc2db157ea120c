package console

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/when"
	"github.com/miniclaw/miniclaw/store"
)

type activityPage struct {
	Filters  url.Values
	Outcomes []miniclaw.Outcome
	Members  []string // whom the owner can choose from

	IsFiltered bool
	Chart      *chart
	Waiting    []shownQuestion
	Entries    []shownEntry
	Pager      pager
}

type shownEntry struct {
	store.Entry
	CanUndo bool
}

func (c *console) showEntry(v *visit, e store.Entry) shownEntry {
	isTheirs := e.Owner == v.caller.Owner || e.Shared
	return shownEntry{e, e.Change != 0 && !e.Undone && isTheirs && c.may(v, strings.TrimPrefix(e.Tool, "undo "))}
}

func (c *console) activity(v *visit) error {
	query, err := v.logQuery()
	if err != nil {
		return err
	}
	page := activityPage{Filters: v.r.Form, Outcomes: store.Outcomes()}
	page.IsFiltered = query != store.LogQuery{Owner: query.Owner, Limit: query.Limit}

	entries, older, err := c.Activity(v.r.Context(), query, v.place())
	if errors.Is(err, host.ErrBadCursor) || errors.Is(err, store.ErrNoMember) {
		return problem{http.StatusNotFound, "There is no such page of the log."}
	}
	if err != nil {
		return err
	}
	page.Pager = v.pagerToPlace(older)
	for _, e := range entries {
		page.Entries = append(page.Entries, c.showEntry(v, e))
	}

	if page.Members, err = c.memberNames(v); err != nil {
		return err
	}
	if v.place() == "" && !page.IsFiltered {
		err = c.addOverview(v, &page)
	}
	if err != nil {
		return err
	}
	return c.show(v, "activity", "Activity", page)
}

func (v *visit) logQuery() (query store.LogQuery, err error) {
	form := v.r.Form
	query = store.LogQuery{
		Owner: v.caller.Owner, Search: strings.TrimSpace(form.Get("q") + " " + form.Get("tool")),
		Outcome: miniclaw.Outcome(form.Get("outcome")), Limit: pageSize,
	}
	if v.isOwner() {
		query.Member = form.Get("member")
	}
	if day := form.Get("day"); day != "" {
		if query.Since, query.Until, err = when.ParsePast(day, v.caller.Now()); err != nil {
			return query, problem{http.StatusBadRequest, err.Error()}
		}
	}
	return query, nil
}

// memberNames returns everyone whose calls the visitor can choose from.
func (c *console) memberNames(v *visit) ([]string, error) {
	if !v.isOwner() {
		return nil, nil
	}
	members, err := c.Access.Members(v.r.Context())
	if err != nil || len(members) == 0 {
		return nil, err
	}
	names := []string{miniclaw.OwnerName}
	for _, member := range members {
		names = append(names, member.Name)
	}
	return slices.Compact(names), nil
}

// addOverview adds what belongs above the newest entries: the oldest questions, and the chart.
func (c *console) addOverview(v *visit, page *activityPage) (err error) {
	if page.Waiting, err = c.listQuestions(v, host.QuestionQuery{Limit: shownQuestions}); err != nil {
		return err
	}
	tallies, err := c.Tallies(v.r.Context(), v.caller.Owner)
	if err != nil {
		return err
	}
	page.Chart = chartOf(tallies, v.caller.Location())
	return nil
}

// entry shows one call with all that is kept of it.
func (c *console) entry(v *visit) error {
	id, err := strconv.ParseInt(v.r.PathValue("id"), 10, 64)
	if err != nil || id < 1 {
		return errNoPage
	}
	found, err := c.Store.Log(v.r.Context(), store.LogQuery{Owner: v.caller.Owner, After: id - 1, Before: id + 1, Limit: 1})
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return problem{http.StatusNotFound, "The log has no such call, or no longer has it."}
	}
	return c.show(v, "entry", found[0].Tool, c.showEntry(v, found[0]))
}

func (c *console) undo(v *visit) error {
	id, err := strconv.ParseInt(v.r.PostForm.Get("change"), 10, 64)
	if err != nil || id < 1 {
		return problem{http.StatusBadRequest, "That is no change's id."}
	}
	d, asked := c.act(v, miniclaw.Request{}, c.undoing(id))
	switch {
	case asked:
		return nil
	case d.Outcome != miniclaw.OK && d.Outcome != miniclaw.Waiting && !d.isDeclined:
		return problem{http.StatusConflict, d.Text}
	}
	d.change = 0 // Activity offers to undo the undo
	return v.finish(d.outcome(v.back("/activity"), "Undone: it "+d.Text+"."))
}

// undoing returns the way through the gate that takes a change back.
func (c *console) undoing(change int64) gateFunc {
	return func(ctx context.Context, req miniclaw.Request) miniclaw.Result {
		return c.Store.Undo(ctx, c.Registry, req, change)
	}
}

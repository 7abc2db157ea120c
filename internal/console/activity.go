package console

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/store"
)

const shownCalls = 100

type activityPage struct {
	Tool     string
	Outcome  miniclaw.Outcome
	Outcomes []miniclaw.Outcome
	Chart    chart
	Waiting  []shownQuestion
	Calls    []loggedCall
}

type loggedCall struct {
	store.Entry
	When, Took string
	CanUndo    bool
}

func (c *console) activity(v *visit) error {
	ctx, owner := v.r.Context(), v.caller.Owner
	page := activityPage{
		Tool:     strings.TrimSpace(v.r.FormValue("tool")),
		Outcome:  miniclaw.Outcome(v.r.FormValue("outcome")),
		Outcomes: store.Outcomes(),
	}
	query := store.LogQuery{Owner: owner, Tool: page.Tool, Outcome: page.Outcome, Limit: shownCalls}
	entries, _, err := c.Activity(ctx, query, "")
	if err != nil {
		return err
	}
	now := v.caller.Now()
	for _, e := range entries {
		at := e.Time.In(now.Location())
		layout := "Jan 2 15:04"
		if at.YearDay() == now.YearDay() {
			layout = time.TimeOnly
		}
		canUndo := e.Change != 0 && !e.Undone && (e.Owner == owner || e.Shared) && c.may(v, strings.TrimPrefix(e.Tool, "undo "))
		page.Calls = append(page.Calls, loggedCall{e, at.Format(layout), milliseconds(e.Took), canUndo})
	}
	if page.Waiting, err = c.listQuestions(v); err != nil {
		return err
	}
	tallies, err := c.Store.Tallies(ctx, owner, 30*time.Minute, 48)
	if err != nil {
		return err
	}
	page.Chart = chartOf(tallies, now.Location())
	c.render(v, http.StatusOK, "activity", "Activity", page)
	return nil
}

func milliseconds(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
}

func (c *console) undo(v *visit) error {
	id, err := strconv.ParseInt(v.r.PostFormValue("change"), 10, 64)
	if err != nil || id < 1 {
		return problem{http.StatusBadRequest, "That is no change's id."}
	}
	result, asked := c.act(v, miniclaw.Request{}, func(ctx context.Context, req miniclaw.Request) miniclaw.Result {
		return c.Store.Undo(ctx, c.Registry, req, id)
	})
	switch {
	case asked:
		return nil
	case result.Outcome != miniclaw.OK:
		return problem{http.StatusConflict, result.Text}
	}
	return v.redirect("/activity")
}

// A chart is a row of bars, in a box that is 100 high.
type chart struct {
	Bars          []bar
	Width         int
	From          string
	Calls, Failed int64
}

type bar struct {
	X             int
	Calls, Failed float64 // heights
	Label         string
}

func chartOf(tallies []store.Tally, location *time.Location) chart {
	const step, minHeight = 10, 3
	ch := chart{Width: step * len(tallies), From: tallies[0].From.In(location).Format("Mon 15:04")}
	var maxCalls int64
	for _, t := range tallies {
		ch.Calls += t.Calls
		ch.Failed += t.Failed
		maxCalls = max(maxCalls, t.Calls)
	}
	height := func(count int64) float64 {
		if count == 0 {
			return 0
		}
		return max(100*float64(count)/float64(maxCalls), minHeight)
	}
	for i, t := range tallies {
		label := fmt.Sprintf("%s: %d calls, %d failed or refused", t.From.In(location).Format("15:04"), t.Calls, t.Failed)
		ch.Bars = append(ch.Bars, bar{step * i, height(t.Calls), height(t.Failed), label})
	}
	return ch
}

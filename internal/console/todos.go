package console

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/schema"
)

type todo struct {
	ID                                                     json.Number
	Content, Priority, Status, Deadline, Weekday, Timezone string
	Repeat, Version                                        string
	RemindAt                                               string `json:"remind_at"`
}

type todoListing struct {
	Todos      []todo
	NextOffset int `json:"next_offset"`
}

func (c *console) todos(v *visit) error {
	page := c.newListPage(v, "todo")
	if answered, err := c.edit(v, page, c.openTodo); answered || err != nil {
		return err
	}
	status := cmp.Or(v.r.URL.Query().Get("status"), "pending")
	args := map[string]any{"status": status, "keyword": page.Search, "offset": v.offset(), "limit": pageSize}
	var listing todoListing
	if asked, err := c.read(v, request("list_todos", args), &listing); asked || err != nil {
		return err
	}

	page.Items, page.Pager = listing.Todos, v.pagerTo(listing.NextOffset)
	page.Filters = v.choices("status", status, "pending", "overdue", "done", "all")
	page.Choices = map[string][]string{}
	if add, err := c.Registry.Get(v.r.Context(), miniclaw.Caller{}, "add_todo"); err == nil {
		for _, p := range schema.Params(add.InputSchema) {
			page.Choices[p.Name] = p.Choices
		}
	}
	return c.showList(v, page, "todos", "Todos")
}

func (c *console) openTodo(v *visit, id string) (found item, asked bool, err error) {
	var listing todoListing
	req := request("list_todos", map[string]any{"todo_id": id})
	if asked, err := c.read(v, req, &listing); asked || err != nil {
		return item{}, asked, err
	}
	t := listing.Todos[0] // the tool fails if there is none
	return item{ID: id, Version: t.Version, Zone: t.Timezone, IsDone: t.Status == "done", Values: map[string]string{
		"content": t.Content, "priority": t.Priority, "deadline": t.Deadline,
		"repeat": cmp.Or(t.Repeat, "none"), "remind_at": t.RemindAt,
	}}, false, nil
}

// zoneOfEdit returns the zone in which the editor showed the times of the todo that
// a call changes. It is "" for the asker's own, and for a call that the editor did not make.
func (c *console) zoneOfEdit(ctx context.Context, req miniclaw.Request) string {
	var edit struct {
		ID      json.Number `json:"todo_id"`
		Version string
	}
	_ = json.Unmarshal(req.Args, &edit) // another tool's may not fit
	if req.Tool != "update_todo" || edit.Version == "" {
		return ""
	}

	lookUp := request("list_todos", map[string]any{"todo_id": edit.ID})
	lookUp.Caller = req.Caller
	var listing todoListing
	err := json.Unmarshal(c.Registry.Call(ctx, lookUp).Structured, &listing)
	if err != nil || len(listing.Todos) == 0 { // it is gone, and the edit will say so
		return ""
	}
	return listing.Todos[0].Timezone
}

package console

import (
	"encoding/json"
	"strings"
	"time"
)

type note struct {
	ID      json.Number
	Created time.Time
	Tags    []string
	Excerpt string
}

func (c *console) notes(v *visit) error {
	page := c.newListPage(v, "note")
	if answered, err := c.edit(v, page, c.openNote); answered || err != nil {
		return err
	}
	tag := v.r.URL.Query().Get("tag")
	args := map[string]any{"keyword": page.Search, "tag": tag, "offset": v.offset(), "limit": pageSize}
	var listing struct {
		Notes      []note
		NextOffset int `json:"next_offset"`
	}
	if asked, err := c.read(v, request("search_notes", args), &listing); asked || err != nil {
		return err
	}

	page.Items, page.Pager = listing.Notes, v.pagerTo(listing.NextOffset)
	if tag != "" {
		page.Filters = []link{{"#" + tag + " ×", v.filtered("tag", ""), true}}
	}
	return c.showList(v, page, "notes", "Notes")
}

// openNote reads all of a note: saving a part would lose the rest.
func (c *console) openNote(v *visit, id string) (found item, asked bool, err error) {
	var whole struct {
		Content, Version string
		Tags             []string
	}
	req := request("get_note", map[string]any{"note_id": id})
	req.Whole = true
	asked, err = c.read(v, req, &whole)
	values := map[string]string{"content": whole.Content, "tags": strings.Join(whole.Tags, ", ")}
	return item{ID: id, Version: whole.Version, Values: values}, asked, err
}

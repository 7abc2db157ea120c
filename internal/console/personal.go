package console

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/schema"
)

// An editor is the form at the top of the todos or the notes, which adds an
// item or changes the one whose id it has.
type editor struct {
	ID        string
	Values    map[string]string
	Was       map[string]string
	Complaint string
}

// A listPage is the todos or the notes.
type listPage struct {
	editor
	Search, Here, Next string
	Filters            []link
	Choices            map[string][]string // by parameter
	Items              any
	May                func(tool string) bool
}

// submit makes the change that a posted form asks for, and then reports done.
// If it fails, the page's editor keeps what was typed.
func (c *console) submit(v *visit, page *listPage, idParam string) (done bool) {
	tool := v.r.PostForm.Get("tool")
	if !v.posted() || tool == "" {
		return false
	}
	typed := v.arguments()
	args := map[string]any{}
	for name, value := range typed {
		args[name] = value
		if name == "tags" { // as a list, so that an empty one clears them
			args[name] = []string{value}
		}
	}
	result, asked := c.act(v, request(tool, args), c.Registry.Call)
	if asked {
		return true
	}
	unchanged := strings.HasPrefix(tool, "update_") && len(args) == 1 // only the id
	if result.Outcome == miniclaw.OK || unchanged {
		return v.redirect(v.here("offset", v.r.URL.Query().Get("offset"))) == nil
	}
	page.Complaint = result.Text
	if v.r.PostForm.Has(argumentField + "content") {
		page.ID = typed[idParam]
		for field, values := range v.r.PostForm {
			if name, ok := strings.CutPrefix(field, argumentField); ok {
				page.Values[name] = values[0]
				page.Was[name] = v.r.PostForm.Get(previousField + name)
			}
		}
	}
	return false
}

func (c *console) newListPage(v *visit) *listPage {
	query := v.r.URL.Query()
	return &listPage{
		editor: editor{Values: map[string]string{}, Was: map[string]string{}},
		Search: query.Get("q"), Here: v.here("offset", query.Get("offset")),
		Choices: map[string][]string{},
		May:     func(tool string) bool { return c.may(v, tool) },
	}
}

func (c *console) showList(v *visit, page *listPage, name, title string, nextOffset int) {
	if nextOffset > 0 {
		page.Next = v.here("offset", strconv.Itoa(nextOffset))
	}
	status := http.StatusOK
	if page.Complaint != "" {
		status = http.StatusUnprocessableEntity
	}
	c.render(v, status, name, title, page)
}

type todo struct {
	ID                                                     int64
	Content, Priority, Status, Deadline, Weekday, Timezone string
	Repeat                                                 string
	EditURL                                                string
}

func (c *console) todos(v *visit) error {
	page := c.newListPage(v)
	query := v.r.URL.Query()
	if c.submit(v, page, "todo_id") {
		return nil
	}
	status := cmp.Or(query.Get("status"), "pending")
	var list struct {
		Todos      []*todo
		NextOffset int `json:"next_offset"`
	}
	args := map[string]string{"status": status, "keyword": page.Search, "offset": query.Get("offset")}
	if asked, err := c.read(v, "list_todos", args, &list); asked || err != nil {
		return err
	}
	for _, filter := range []string{"pending", "overdue", "done", "all"} {
		page.Filters = append(page.Filters, link{filter, v.here("status", filter), filter == status})
	}
	for _, t := range list.Todos {
		id := strconv.FormatInt(t.ID, 10)
		t.EditURL = editURL(page.Here, id)
		if id == query.Get("edit") && page.ID == "" {
			page.Was = map[string]string{
				"content":  t.Content,
				"priority": t.Priority,
				"deadline": t.Deadline,
				"repeat":   cmp.Or(t.Repeat, "none"),
			}
			page.ID, page.Values = id, page.Was
		}
	}
	if add, err := c.Registry.Get(v.r.Context(), v.caller, "add_todo"); err == nil {
		for _, p := range schema.Params(add.InputSchema) {
			page.Choices[p.Name] = p.Choices
		}
	}
	page.Items = list.Todos
	c.showList(v, page, "todos", "Todos", list.NextOffset)
	return nil
}

func editURL(here, id string) string {
	if strings.Contains(here, "?") {
		return here + "&edit=" + id
	}
	return here + "?edit=" + id
}

type note struct {
	ID      int64
	Created time.Time
	Tags    []string
	Excerpt string
	EditURL string
}

func (c *console) notes(v *visit) error {
	page := c.newListPage(v)
	query := v.r.URL.Query()
	if c.submit(v, page, "note_id") {
		return nil
	}
	if id := query.Get("edit"); id != "" && page.ID == "" {
		if asked, err := c.openNote(v, id, &page.editor); asked || err != nil {
			return err
		}
	}
	var list struct {
		Notes      []*note
		NextOffset int `json:"next_offset"`
	}
	args := map[string]string{"keyword": page.Search, "tag": query.Get("tag"), "offset": query.Get("offset")}
	if asked, err := c.read(v, "search_notes", args, &list); asked || err != nil {
		return err
	}
	if tag := query.Get("tag"); tag != "" {
		page.Filters = []link{{"#" + tag + " ×", v.here("tag", ""), true}}
	}
	for _, n := range list.Notes {
		n.EditURL = editURL(page.Here, strconv.FormatInt(n.ID, 10))
	}
	page.Items = list.Notes
	c.showList(v, page, "notes", "Notes", list.NextOffset)
	return nil
}

// openNote puts all of a note in the editor: saving a part would lose the rest.
func (c *console) openNote(v *visit, id string, e *editor) (asked bool, err error) {
	var content strings.Builder
	for offset := 0; ; {
		var part struct {
			Content    string
			Tags       []string
			NextOffset int `json:"next_offset"`
		}
		args := map[string]string{"note_id": id, "offset": strconv.Itoa(offset)}
		if asked, err := c.read(v, "get_note", args, &part); asked || err != nil {
			return asked, err
		}
		content.WriteString(part.Content)
		offset = part.NextOffset
		if offset == 0 {
			e.Was = map[string]string{"content": content.String(), "tags": strings.Join(part.Tags, ", ")}
			e.ID, e.Values = id, e.Was
			return false, nil
		}
	}
}

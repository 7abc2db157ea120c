package console

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/zone"
	"github.com/miniclaw/miniclaw/internal/records"
)

// Todos and notes are the same kind of page: an editor above a list.

// previousField begins the name of a form field that holds a hash of what an argument was.
const previousField = "was."

// An item is a todo or a note as it is stored, in the editor's fields.
type item struct {
	ID, Version string
	Values      map[string]string
	Zone        string // of a todo's times, if it is not the visitor's
	IsDone      bool
}

// Hashes lets a form say which fields were changed, without sending a long text twice.
func (i item) Hashes() map[string]string {
	hashes := map[string]string{}
	for name, value := range i.Values {
		hashes[name] = hashOf(value)
	}
	return hashes
}

func hashOf(value string) string {
	sum := sha256.Sum256([]byte(withUnixLines(value)))
	return fmt.Sprintf("%x", sum[:8])
}

// A listPage is the todos or the notes.
type listPage struct {
	Kind string // todo or note

	Open       item              // what the editor changes; it has no ID if the editor adds
	Typed      map[string]string // what the editor's fields hold
	Hashes     map[string]string // of what they held when the item was opened
	Complaint  string
	IsRefilled bool // the editor holds what was just sent
	Conflict   bool // Open has been changed by someone else since

	Search, List string
	Filters      []link
	Items        any
	Pager        pager
	Choices      map[string][]string // by parameter
	May          func(tool string) bool
}

// Draft names the editor's text, for a browser to keep until it is saved.
func (p *listPage) Draft() string { return p.Kind + " " + p.Open.ID }

func (c *console) newListPage(v *visit, kind string) *listPage {
	return &listPage{
		Kind: kind, Search: v.r.URL.Query().Get("q"), List: v.list(),
		May: func(tool string) bool { return c.may(v, tool) },
	}
}

// An opener returns the stored item with that id, unless the visitor was asked to confirm that.
type opener func(v *visit, id string) (found item, asked bool, err error)

// edit acts on a posted form, or opens the item that the address names. It reports
// whether the request has been answered. If a change fails, the editor keeps what was typed.
func (c *console) edit(v *visit, page *listPage, open opener) (answered bool, err error) {
	if v.r.PostForm.Has("tool") {
		return c.submit(v, page, open)
	}
	if id := v.r.URL.Query().Get("edit"); id != "" {
		page.Open, answered, err = open(v, id)
		page.Typed, page.Hashes = page.Open.Values, page.Open.Hashes()
	}
	return answered, err
}

var pastTenses = map[string]string{"add": "Added", "update": "Saved", "complete": "Completed", "delete": "Deleted"}

func (c *console) submit(v *visit, page *listPage, open opener) (answered bool, err error) {
	form := v.r.PostForm
	verb, kind, _ := strings.Cut(form.Get("tool"), "_")
	if kind != page.Kind || pastTenses[verb] == "" {
		return false, problem{http.StatusBadRequest, "That is not something to do on this page."}
	}
	id := form.Get(argumentField + kind + "_id")
	args := changedArguments(form)
	isFromEditor := verb == "add" || verb == "update"
	if isFromEditor {
		page.keep(form, id)
	}
	if verb == "update" && page.isUntouched() {
		return true, v.finish(outcome{Next: v.list(), Notice: "Nothing was changed.", Draft: page.Draft()})
	}

	there := *v
	there.caller = inZone(v.caller, page.Open.Zone)
	d, asked := c.act(&there, request(form.Get("tool"), args), c.Registry.Call)
	switch {
	case asked:
		return true, nil
	case errors.Is(d.Err(), records.ErrStale):
		return c.showConflict(v, page, open)
	case d.Outcome != miniclaw.OK && d.Outcome != miniclaw.Waiting:
		page.Complaint = d.Text
		return false, nil
	}

	var saved struct {
		ID      json.Number
		Warning string
	}
	_ = json.Unmarshal(d.Structured, &saved) // a deletion's result has neither
	notice := fmt.Sprintf("%s %s %s. %s", pastTenses[verb], kind, cmp.Or(id, saved.ID.String()), saved.Warning)
	o := d.outcome(v.list(), strings.TrimSpace(notice))
	if isFromEditor {
		o.Draft = page.Draft()
	} else if open := v.r.URL.Query().Get("edit"); open != id { // another item stays open
		o.Next = v.here()
	}
	return true, v.finish(o)
}

func (p *listPage) isUntouched() bool {
	for name, hash := range p.Hashes {
		if hashOf(p.Typed[name]) != hash {
			return false
		}
	}
	return len(p.Hashes) > 0
}

// changedArguments leaves out each one that is as it was, or is empty and was not anything.
func changedArguments(form url.Values) map[string]any {
	args := map[string]any{}
	for field := range form {
		name, isArgument := strings.CutPrefix(field, argumentField)
		value := withUnixLines(form.Get(field))
		if !isArgument || hashOf(value) == cmp.Or(form.Get(previousField+name), hashOf("")) {
			continue
		}
		args[name] = value
		if name == "tags" { // as a list, so that an empty one clears them
			args[name] = []string{value}
		}
	}
	return args
}

// keep puts a form's fields back into the editor.
func (p *listPage) keep(form url.Values, id string) {
	p.Open = item{ID: id, Version: form.Get(argumentField + "version"), Zone: form.Get("zone")}
	p.Typed, p.Hashes, p.IsRefilled = map[string]string{}, map[string]string{}, true
	for field := range form {
		if name, ok := strings.CutPrefix(field, argumentField); ok {
			p.Typed[name] = form.Get(field)
		} else if name, ok := strings.CutPrefix(field, previousField); ok {
			p.Hashes[name] = form.Get(field)
		}
	}
}

// showConflict shows the item as it is now, beside what was typed. Fields that
// the visitor had not touched take the new values, and a second Save replaces the rest.
func (c *console) showConflict(v *visit, page *listPage, open opener) (answered bool, err error) {
	if page.Open, answered, err = open(v, page.Open.ID); answered || err != nil {
		return answered, err
	}
	for name, hash := range page.Hashes {
		if hashOf(page.Typed[name]) == hash {
			page.Typed[name] = page.Open.Values[name]
		}
	}
	page.Hashes, page.Conflict = page.Open.Hashes(), true
	page.Complaint = "Not saved: this " + page.Kind + " was changed while you had it open. " +
		"Here is how it stands, and below is your text. Save again to replace it with yours."
	return false, nil
}

// inZone returns a caller who types times in the named zone, if there is one.
func inZone(caller miniclaw.Caller, name string) miniclaw.Caller {
	if location, err := zone.Load(name); name != "" && err == nil {
		caller.Zone = location
	}
	return caller
}

func (c *console) showList(v *visit, page *listPage, name, title string) error {
	status := http.StatusOK
	if page.Conflict {
		status = http.StatusConflict
	} else if page.Complaint != "" {
		status = http.StatusUnprocessableEntity
	}
	c.render(v, status, name, title, page)
	return nil
}

package console

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
)

// backField is the form field that names the page to return to, with its filters.
const backField = "back"

type link struct {
	Text, URL string
	Current   bool
}

// withParam returns an address with one query parameter set or, for "", removed.
func withParam(address, name, value string) string {
	u, _ := url.Parse(address) // it is one of our own
	query := u.Query()
	query.Set(name, value)
	if value == "" {
		query.Del(name)
	}
	u.RawQuery = query.Encode()
	return u.String()
}

// here returns this page's address, without what belongs to one action.
func (v *visit) here() string { return withParam(v.r.URL.RequestURI(), outcomeParam, "") }

// list returns this page's address with its filters and its place, and with nothing open for editing.
func (v *visit) list() string { return withParam(v.here(), "edit", "") }

// filtered returns the address of the first page of this list, with one filter changed.
func (v *visit) filtered(name, value string) string {
	first := withParam(withParam(v.list(), "offset", ""), placesParam, "")
	return withParam(first, name, value)
}

// back returns the page that a form came from, or else fallback.
func (v *visit) back(fallback string) string {
	if page := v.r.PostForm.Get(backField); page != "" {
		return localPath(page)
	}
	return fallback
}

// A pager is the links to the pages beside this one. Either may be "".
type pager struct{ Previous, Next string }

// offset returns how many items of a list lie before this page.
func (v *visit) offset() int {
	const maxOffset = 1 << 30 // so that a page's size can be added to it

	offset, _ := strconv.Atoi(cmp.Or(v.place(), v.r.URL.Query().Get("offset"))) // anything else is the first page
	return min(max(offset, 0), maxOffset)
}

// pagerOf is for a list that is read by offsets, size items at a time.
func (v *visit) pagerOf(size int, hasMore bool) (p pager) {
	if v.offset() > 0 {
		p.Previous = v.filtered("offset", strconv.Itoa(max(v.offset()-size, 0)))
	}
	if hasMore {
		p.Next = v.filtered("offset", strconv.Itoa(v.offset()+size))
	}
	return p
}

// placesParam holds where each page up to this one began, for lists in which Previous cannot count back.
const placesParam = "pages"

func (v *visit) places() []string { return strings.Fields(v.r.URL.Query().Get(placesParam)) }

// place returns where this page begins, or "" for the first.
func (v *visit) place() string {
	places := v.places()
	if len(places) == 0 {
		return ""
	}
	return places[len(places)-1]
}

// pagerToPlace is for a list whose pages each say where the next begins. That is "" if nothing follows.
func (v *visit) pagerToPlace(next string) (p pager) {
	places := v.places()
	if len(places) > 0 {
		p.Previous = v.filtered(placesParam, strings.Join(places[:len(places)-1], " "))
	}
	if next != "" {
		p.Next = v.filtered(placesParam, strings.Join(append(places, next), " "))
	}
	return p
}

// pagerTo is for a tool's listing, whose page may end early. Next is 0 if nothing follows.
func (v *visit) pagerTo(next int) pager {
	if next == 0 {
		return v.pagerToPlace("")
	}
	return v.pagerToPlace(strconv.Itoa(next))
}

// pageOfAll returns this page's part of items, which hold at least one more if there are more.
func pageOfAll[T any](v *visit, items []T, size int) ([]T, pager) {
	items = items[min(v.offset(), len(items)):]
	return items[:min(size, len(items))], v.pagerOf(size, len(items) > size)
}

// choices returns a link for each value of a filter. The value "" is called all.
func (v *visit) choices(name, current string, values ...string) (links []link) {
	for _, value := range values {
		links = append(links, link{cmp.Or(value, "all"), v.filtered(name, value), value == current})
	}
	return links
}

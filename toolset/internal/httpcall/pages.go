package httpcall

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/miniclaw/miniclaw/toolset/internal/results"
)

// This file recognises a reply that is one page of a longer list.

var (
	totalHeaders = []string{
		"X-Total-Count", "X-Total", "Total-Count", "X-WP-Total", "X-Total-Results", "X-Total-Items",
		"X-Pagination-Total-Count", "X-Pagination-Total", "X-Pagination-Item-Count", "Pagination-Count",
	}
	pageCountHeaders = []string{"X-Total-Pages", "X-WP-TotalPages", "X-Page-Count", "X-Pagination-Page-Count"}
	pageHeaders      = []string{"X-Page", "X-Current-Page", "X-Pagination-Current-Page", "X-Pagination-Page"}
	cursorHeaders    = []string{
		"X-Next-Page", "X-Next-Cursor", "X-Next-Page-Token", "X-Next-Token", "X-Continuation-Token",
		"X-Ms-Continuation", "Next-Page", "Next-Range",
	}

	// These keys count in an object that also holds a list, or in one of its pagingKeys.
	moreKeys   = []string{"has_more", "hasMore", "has_next", "hasNext", "hasNextPage", "has_next_page"}
	linkKeys   = []string{"next", "next_page", "next_page_url", "nextLink", "@odata.nextLink", "nextRecordsUrl"}
	cursorKeys = []string{"next_cursor", "nextCursor", "next_page_token", "nextPageToken", "next_token", "nextToken"}
	// A bare "total" is as often a sum of money, so it counts only beside one of the sizeKeys.
	totalKeys = []string{
		"total_count", "totalCount", "total_results", "totalResults", "total_items", "totalItems",
		"totalElements", "totalSize", "@odata.count",
	}
	sizeKeys   = []string{"limit", "per_page", "perPage", "page_size", "pageSize", "maxResults", "startAt", "offset"}
	pagingKeys = []string{"links", "_links", "paging", "pagination", "meta", "response_metadata", "pageInfo"}
)

// A page is what a reply says about its place in a list.
type page struct {
	items int // in this reply, or -1 if it holds no list
	total int // in the whole list, or 0 if it does not say

	hasMore bool
	isLast  bool
	nextURL string
	cursor  string // as "its name is value"
}

// pageNotice says how to go on if a reply is a part of a list, and is otherwise
// empty. Object is the body, as [results.FromJSON] gives it, or nil if it is not JSON.
func (r *Request) pageNotice(reply *reply, object json.RawMessage) string {
	p := page{items: -1}
	p.readBody(object)
	p.readHeaders(reply.Header)

	hasNext := p.hasMore || p.nextURL != "" || p.cursor != ""
	fallsShort := 0 < p.items && p.items < p.total && !p.isLast
	if !hasNext && !fallsShort {
		return ""
	}

	notice := "cut: this is one page of several"
	if 0 <= p.items && p.items < p.total {
		notice = fmt.Sprintf("cut: this page has %d of %d items", p.items, p.total)
	}
	switch {
	case p.nextURL != "":
		return notice + "; " + r.howToFollow(p.nextURL, reply.Request.URL)
	case p.cursor != "":
		return notice + "; for the next, " + p.cursor
	}
	return notice + "; ask for another page, or for less"
}

func (p *page) readHeaders(header http.Header) {
	links := parseLinks(header)
	p.nextURL = cmp.Or(links["next"], p.nextURL)
	if links["next"] == "" && links["prev"] != "" {
		p.isLast = true
	}

	for _, name := range cursorHeaders {
		if value := header.Get(name); value != "" {
			p.cursor = name + " is " + value
		}
	}
	if strings.EqualFold(header.Get("X-HasMore"), "true") || strings.EqualFold(header.Get("X-Has-More"), "true") {
		p.hasMore = true
	}

	p.total = cmp.Or(headerNumber(header, totalHeaders), p.total)
	current := headerNumber(header, pageHeaders)
	count := headerNumber(header, pageCountHeaders)
	if current > 0 && count > 0 {
		p.hasMore = p.hasMore || current < count
		p.isLast = current >= count
	}

	if match := contentRange().FindStringSubmatch(header.Get("Content-Range")); match != nil {
		last, _ := strconv.Atoi(match[2])
		total, _ := strconv.Atoi(match[3])
		p.isLast = last+1 >= total
		p.hasMore = p.hasMore || !p.isLast
		if match[1] != "bytes" {
			p.total = total
		}
	}
}

var (
	// contentRange matches "items 0-29/35", with or without the unit.
	contentRange = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([a-zA-Z]*) ?\d+-(\d+)/(\d+)$`) })
	// linkValue matches one link of a Link header, and its attributes.
	linkValue = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<([^>]*)>((?:"[^"]*"|[^<"])*)`) })
	linkRel   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i);\s*rel\s*=\s*("[^"]*"|'[^']*'|[^;,\s]+)`)
	})
)

// parseLinks returns the targets in the Link headers, by their relation.
func parseLinks(header http.Header) map[string]string {
	links := map[string]string{}
	for _, link := range linkValue().FindAllStringSubmatch(strings.Join(header.Values("Link"), ","), -1) {
		target, attributes := link[1], link[2]
		rel := linkRel().FindStringSubmatch(attributes)
		if rel == nil || strings.Contains(attributes, `results="false"`) { // Sentry's last page
			continue
		}
		for name := range strings.FieldsSeq(strings.Trim(rel[1], `"'`)) {
			links[strings.ToLower(name)] = target
		}
	}
	return links
}

// headerNumber returns the number in the first of these headers that has one, or 0.
func headerNumber(header http.Header, names []string) int {
	for _, name := range names {
		if n, err := strconv.Atoi(header.Get(name)); err == nil {
			return n
		}
	}
	return 0
}

// readBody counts the items of the longest list in an object, and reads the keys beside it.
func (p *page) readBody(object json.RawMessage) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(object, &members); err != nil {
		return
	}
	for _, member := range members {
		p.items = max(p.items, countItems(member))
	}
	if p.items < 0 {
		return
	}

	for _, key := range pagingKeys {
		var inner map[string]json.RawMessage
		if err := json.Unmarshal(members[key], &inner); err == nil {
			maps.Copy(members, inner)
		}
	}
	p.total = totalIn(members)
	p.readKeys(members)
}

// totalIn returns the length of the whole list, if the members give it, or 0.
func totalIn(members map[string]json.RawMessage) int {
	keys := totalKeys
	if slices.ContainsFunc(sizeKeys, func(key string) bool { return members[key] != nil }) {
		keys = append([]string{"total"}, keys...)
	}
	for _, key := range keys {
		if n, err := strconv.Atoi(string(members[key])); err == nil {
			return n
		}
	}
	return 0
}

// countItems returns the length of a list, or -1 for any other value.
func countItems(value json.RawMessage) int {
	if value[0] != '[' {
		return -1
	}
	var items []results.Skipped
	_ = json.Unmarshal(value, &items) // it was read as JSON before
	return len(items)
}

func (p *page) readKeys(members map[string]json.RawMessage) {
	for _, key := range moreKeys {
		switch string(members[key]) {
		case "true":
			p.hasMore = true
		case "false": // a cursor beside it is for changes to come
			p.isLast = true
			return
		}
	}

	textAt := func(key string) (text string) {
		var link struct{ Href string } // as HAL writes one
		if err := json.Unmarshal(members[key], &link); err == nil {
			return link.Href
		}
		_ = json.Unmarshal(members[key], &text) // anything else counts as none
		return text
	}
	for _, key := range linkKeys {
		if link := textAt(key); strings.HasPrefix(link, "http") || strings.HasPrefix(link, "/") {
			p.nextURL = link
		}
	}
	for _, key := range cursorKeys {
		if cursor := textAt(key); cursor != "" {
			p.cursor = key + " is " + cursor
		}
	}
}

// howToFollow words the next page's URL as this tool's arguments. It names only
// what differs from the request, since the rest of the query may hold a key.
func (r *Request) howToFollow(link string, current *url.URL) string {
	next, err := current.Parse(link)
	if err != nil {
		return "ask for another page, or for less"
	}

	var args, lacking []string
	sent := current.Query()
	wanted := next.Query()
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if slices.Equal(sent[key], wanted[key]) {
			continue
		}
		if name, ok := r.ParamFor(key); ok {
			args = append(args, name+"="+wanted.Get(key))
		} else {
			lacking = append(lacking, key+"="+wanted.Get(key))
		}
	}

	switch {
	case args != nil:
		return "for the next, call again with " + strings.Join(args, " and ")
	case lacking != nil:
		return "the next is at " + strings.Join(lacking, "&") + ", for which the tool's config needs a parameter"
	}
	return "the next is at " + next.Path
}

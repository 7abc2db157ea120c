package openapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
	"github.com/miniclaw/miniclaw/toolset/internal/results"
	"github.com/miniclaw/miniclaw/toolset/internal/toolname"
)

var methods = []string{"get", "head", "post", "put", "patch", "delete", "options"}

// An endpoint is an operation as the description has it.
type endpoint struct {
	id, name     string // its operationId, and its tool's name
	method, path string
	tags         []string
	node, item   *node // its own, and that of its path
}

// compile returns the index of the operations that the entry includes.
func (a *API) compile(d *description) (*index, error) {
	x := &index{Server: d.server(), operations: map[string]json.RawMessage{}}
	if _, err := a.settings.baseFor(x.Server); err != nil {
		return nil, err
	}

	endpoints, leftOut := d.endpoints()
	x.LeftOut = leftOut
	if err := a.nameEndpoints(endpoints); err != nil {
		return nil, err
	}
	endpoints, err := include(endpoints, a.entry.Include)
	if err != nil {
		return nil, err
	}

	fixed := slices.Concat(a.settings.fixedParams(), d.credentialParams())
	var reads, changes strings.Builder
	for _, e := range endpoints {
		op, err := d.compileOperation(e, fixed)
		if err == nil {
			_, err = a.settings.baseOfOperation(x.Server, op.Server)
		}
		if err != nil {
			x.LeftOut = append(x.LeftOut, e.id+", since "+err.Error())
			continue
		}

		x.operations[e.name], _ = exactjson.Marshal(op) // it holds only what was JSON
		if op.effect() == miniclaw.Read {
			reads.WriteString(e.name + " ")
		} else {
			changes.WriteString(e.name + " ")
		}
	}
	if len(x.operations) == 0 {
		reasons := append([]string{"the description gives no tool"}, x.LeftOut[:min(len(x.LeftOut), 3)]...)
		return nil, errors.New(strings.Join(reasons, "; left out: "))
	}

	x.Reads = reads.String()
	x.Changes = changes.String()
	x.About = about(d, endpoints)
	return x, nil
}

// endpoints returns all operations, and words for the paths that cannot be read.
func (d *description) endpoints() (endpoints []*endpoint, leftOut []string) {
	paths := d.root.at("paths")
	for _, route := range paths.keys() {
		if strings.HasPrefix(route, "x-") {
			continue
		}
		item := paths.at(route)
		if ref := item.at("$ref").value().text(); ref != "" {
			target, err := d.lookUp(ref)
			if err != nil {
				leftOut = append(leftOut, route+", since "+err.Error())
			}
			item = target
		}

		for _, method := range methods {
			if n := item.at(method); n != nil {
				isSeparator := func(r rune) bool { return strings.ContainsRune("/{}", r) }
				madeUp := strings.Join(strings.FieldsFunc(method+"/"+route, isSeparator), "_")
				endpoints = append(endpoints, &endpoint{
					id:     cmp.Or(n.at("operationId").value().text(), madeUp),
					method: strings.ToUpper(method), path: route,
					tags: n.at("tags").value().texts(),
					node: n, item: item,
				})
			}
		}
	}
	return endpoints, leftOut
}

// nameEndpoints names all of them, so that no name depends on which are included.
func (a *API) nameEndpoints(endpoints []*endpoint) error {
	var ids []string
	taken := map[string]bool{}
	for _, e := range endpoints {
		wanted := cmp.Or(a.entry.Rename[e.id], e.id)
		e.name = toolname.For(a.name+"_", wanted, e.method+" "+e.path, func(name string) bool { return taken[name] })
		taken[e.name] = true
		ids = append(ids, e.id)
	}

	for _, id := range slices.Sorted(maps.Keys(a.entry.Rename)) {
		if !slices.Contains(ids, id) {
			return fmt.Errorf("`rename` has %q, which is no operation's id%s", id, suggest.Hint(id, ids))
		}
	}
	return nil
}

// include returns the endpoints that a pattern chooses and none after ! does. A pattern
// that matches nothing is an error, since it may be meant to keep an operation out.
func include(endpoints []*endpoint, patterns []string) ([]*endpoint, error) {
	chosen := map[*endpoint]bool{}
	excluded := map[*endpoint]bool{}
	choosesAll := true
	for _, written := range patterns {
		pattern, excludes := strings.CutPrefix(written, "!")
		marks := excluded
		if !excludes {
			marks = chosen
			choosesAll = false
		}

		var known []string
		found := false
		for _, e := range endpoints {
			if e.matches(pattern) {
				marks[e] = true
				found = true
			}
			known = append(known, e.id)
		}
		excludesMethod := excludes && slices.Contains(methods, strings.ToLower(pattern)) // which cannot be a slip
		if !found && !excludesMethod {
			return nil, fmt.Errorf("`include` has %q, which matches no operation's id, tag or method%s",
				written, suggest.Hint(strings.Trim(pattern, "*"), known))
		}
	}

	return slices.DeleteFunc(endpoints, func(e *endpoint) bool { return excluded[e] || !choosesAll && !chosen[e] }), nil
}

func (e *endpoint) matches(pattern string) bool {
	isPattern := func(word string) bool { return strings.EqualFold(word, pattern) }
	if isPattern(e.method) || slices.ContainsFunc(e.tags, isPattern) || pattern == "effect:"+string(effectOf(e.method)) {
		return true
	}

	glob := strings.ReplaceAll(pattern, "/", "_") // as in the tool's name, so that * passes it
	return slices.ContainsFunc([]string{strings.ReplaceAll(e.id, "/", "_"), e.name}, func(name string) bool {
		matched, _ := path.Match(glob, name) // Open has checked it
		return matched
	})
}

// about returns the API's title and its commonest tags.
func about(d *description, endpoints []*endpoint) string {
	const maxTags, maxTitle = 10, 50
	counts := map[string]int{}
	for _, e := range endpoints {
		for _, tag := range e.tags {
			counts[tag]++
		}
	}
	tags := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(tags, func(a, b string) int { return counts[b] - counts[a] })

	title := results.Clip(d.root.at("info", "title").value().text(), maxTitle)
	text := title + ": " + strings.Join(tags[:min(len(tags), maxTags)], ", ")
	return strings.Trim(strings.Join(strings.Fields(text), " "), ": ")
}

package openapi

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/toolset/internal/argument"
	"github.com/miniclaw/miniclaw/toolset/internal/httpcall"
)

// arguments are those of one call. An explicit null is a key whose value is nil.
type arguments map[string]any

func (a *API) newRequest(
	ctx context.Context, op *operation, base *url.URL, raw json.RawMessage,
) (*httpcall.Request, error) {
	var args arguments
	if err := exactjson.Unmarshal(raw, &args); err != nil {
		return nil, err
	}
	if err := a.resolveFiles(ctx, op, args); err != nil {
		return nil, err
	}
	address, err := op.url(base, args)
	if err != nil {
		return nil, err
	}

	r := &httpcall.Request{
		Method:   op.Method,
		URL:      address,
		Header:   a.settings.header.Clone(),
		Token:    a.settings.token,
		Reads:    op.effect() == miniclaw.Read,
		ParamFor: op.argFor,
	}
	op.setHeaders(r, args)
	r.Body, r.HasBody = op.body(args)
	if r.HasBody {
		r.Header.Set("Content-Type", op.MediaType)
	}
	return r, nil
}

// resolveFiles replaces each path among args by an upload from the roots.
func (a *API) resolveFiles(ctx context.Context, op *operation, args arguments) error {
	for _, p := range op.Params {
		if !p.IsFile || args[p.Arg] == nil {
			continue
		}

		var uploads []any
		for _, name := range argument.Items(args[p.Arg]) {
			upload, err := httpcall.NewUpload(ctx, a.options.Roots, argument.Text(name))
			if err != nil {
				return fmt.Errorf("%s: %w", p.Arg, err)
			}
			uploads = append(uploads, upload)
		}
		args[p.Arg] = uploads
		if p.In == inWhole {
			args[p.Arg] = uploads[0]
		}
	}
	return nil
}

// argFor returns the argument for a key of the query.
func (op *operation) argFor(key string) (name string, ok bool) {
	p := op.find(inQuery, key)
	if p == nil {
		return "", false
	}
	return p.Arg, true
}

func (op *operation) url(base *url.URL, args arguments) (string, error) {
	route, ownQuery, _ := strings.Cut(op.Path, "?")
	segments := strings.Split(route, "/")
	for i, segment := range segments {
		filled, err := op.fill(segment, args)
		if err != nil {
			return "", err
		}
		segments[i] = filled
	}
	ownQuery, err := op.fill(ownQuery, args)
	if err != nil {
		return "", err
	}

	var pairs []pair
	for _, p := range op.Params {
		if p.In == inQuery && args[p.Arg] != nil {
			pairs = append(pairs, p.pairs(args[p.Arg])...)
		}
	}
	fixed := base.Query()
	pairs = slices.DeleteFunc(pairs, func(p pair) bool { return fixed.Has(p.key) }) // an object's keys are the call's
	query := slices.DeleteFunc([]string{base.RawQuery, ownQuery, joinPairs(pairs, "&")}, func(part string) bool {
		return part == ""
	})

	origin := url.URL{Scheme: base.Scheme, User: base.User, Host: base.Host}
	address := origin.String() + strings.TrimSuffix(base.EscapedPath(), "/") + strings.Join(segments, "/")
	if len(query) > 0 {
		address += "?" + strings.Join(query, "&")
	}
	return address, nil
}

// fill replaces each {name} in one segment of the path.
func (op *operation) fill(segment string, args arguments) (string, error) {
	var filled strings.Builder
	var last *param
	for {
		before, rest, hasValue := strings.Cut(segment, "{")
		filled.WriteString(httpcall.EscapeTyped(before))
		if !hasValue {
			break
		}

		var name string
		name, segment, _ = strings.Cut(rest, "}")
		last = op.find(inPath, name)
		if last == nil {
			return "", fmt.Errorf("the path %s is malformed", op.Path)
		}
		filled.WriteString(last.pathText(args[last.Arg]))
	}
	if last == nil || last.MultiSegment && filled.Len() == 0 { // such as the root folder of a repository
		return filled.String(), nil
	}

	for part := range strings.SplitSeq(filled.String(), "/") {
		if plain, _ := url.PathUnescape(part); httpcall.ChangesRoute(plain) {
			return "", fmt.Errorf("%s may not be empty, . or .., which would change the route", last.Arg)
		}
	}
	return filled.String(), nil
}

func (op *operation) setHeaders(r *httpcall.Request, args arguments) {
	var cookies []pair
	for _, p := range op.Params {
		switch data := args[p.Arg]; {
		case data == nil:
		case p.In == inHeader:
			r.Header.Set(p.Name, p.headerText(data))
		case p.In == inCookie:
			cookies = append(cookies, p.pairs(data)...)
		}
	}

	if cookies != nil {
		r.Header.Set("Cookie", strings.TrimPrefix(r.Header.Get("Cookie")+"; "+joinPairs(cookies, "; "), "; "))
	}
}

// body returns the body, for httpcall to encode.
func (op *operation) body(args arguments) (data any, present bool) {
	fields := yamlfile.Object{}
	others := maps.Clone(args)
	for _, p := range op.Params {
		data, given := args[p.Arg]
		delete(others, p.Arg)
		switch {
		case p.In == inWhole:
			return data, given
		case p.In == inField && given:
			fields = append(fields, yamlfile.Member{Key: p.Name, Value: data})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(others)) { // which the gate allows only with TakesOthers
		fields = append(fields, yamlfile.Member{Key: key, Value: others[key]})
	}

	switch {
	case len(fields) == 0 && !op.NeedsBody:
		return nil, false
	case op.XML != nil:
		return yamlfile.Object{op.XML.member(fields)}, true
	case httpcall.MediaType(op.MediaType) == httpcall.Form:
		return op.form(fields), true
	}
	return fields, true
}

// form writes each field in its own style.
func (op *operation) form(fields yamlfile.Object) string {
	var pairs []pair
	for _, field := range fields {
		p := op.find(inField, field.Key)
		if p == nil {
			p = &param{Name: field.Key, In: inField, Explode: true}
		}
		pairs = append(pairs, p.pairs(field.Value)...)
	}
	return joinPairs(pairs, "&")
}

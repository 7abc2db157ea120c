package openapi

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/toolset/internal/argument"
	"github.com/miniclaw/miniclaw/toolset/internal/httpcall"
	"github.com/miniclaw/miniclaw/toolset/internal/results"
)

// The styles in which a list or an object is written as text, beside the usual one with commas.
const (
	styleSpaces = "spaceDelimited"
	stylePipes  = "pipeDelimited"
	styleTabs   = "tabDelimited" // Swagger's own
	styleDeep   = "deepObject"
	styleLabel  = "label"
	styleMatrix = "matrix"
	styleJSON   = "json" // ours, for a parameter that has content
)

var delimiters = map[string]string{styleSpaces: "%20", stylePipes: "%7C", styleTabs: "%09"}

// A pair is a key and a value of a query or a form, both escaped.
type pair struct{ key, value string }

// pairs writes a value for a query, a cookie or a form.
func (p *param) pairs(data any) (pairs []pair) {
	key := httpcall.Escape(p.Name)
	fields, isObject := httpcall.Fields(data)

	switch {
	case p.Style == styleDeep:
		return deepPairs(p.Name, data)
	case p.Style == styleJSON, isObject && p.Style == "" && p.In == inField:
		return []pair{{key, httpcall.Escape(string(results.AppendJSON(nil, data)))}}
	case !p.Explode:
		return []pair{{key, strings.Join(parts(data, false, httpcall.Escape), cmp.Or(delimiters[p.Style], ","))}}
	case !isObject:
		fields = yamlfile.Object{{Key: p.Name, Value: data}}
	}

	for _, field := range fields {
		for _, item := range argument.Items(field.Value) {
			pairs = append(pairs, pair{httpcall.Escape(field.Key), httpcall.Escape(argument.Text(item))})
		}
	}
	return pairs
}

// deepPairs writes a[b]=1 for an object, and a[0]=1 for a list, to any depth.
func deepPairs(key string, data any) (pairs []pair) {
	fields, isObject := httpcall.Fields(data)
	list, isList := data.([]any)
	if len(fields) == 0 && len(list) == 0 {
		if isObject || isList { // an empty value is how such forms clear one
			data = nil
		}
		return []pair{{httpcall.Escape(key), httpcall.Escape(argument.Text(data))}}
	}

	for _, field := range fields {
		pairs = append(pairs, deepPairs(key+"["+field.Key+"]", field.Value)...)
	}
	for i, item := range list {
		pairs = append(pairs, deepPairs(fmt.Sprintf("%s[%d]", key, i), item)...)
	}
	return pairs
}

func joinPairs(pairs []pair, separator string) string {
	texts := make([]string, len(pairs))
	for i, p := range pairs {
		texts[i] = p.key + "=" + p.value
	}
	return strings.Join(texts, separator)
}

// parts returns the items of a list, or an object's keys and values, which explode joins by =.
func parts(data any, explode bool, escape func(string) string) (texts []string) {
	fields, isObject := httpcall.Fields(data)
	if !isObject {
		for _, item := range argument.Items(data) {
			texts = append(texts, escape(argument.Text(item)))
		}
		return texts
	}

	for _, field := range fields {
		key, text := escape(field.Key), escape(argument.Text(field.Value))
		if explode {
			texts = append(texts, key+"="+text)
		} else {
			texts = append(texts, key, text)
		}
	}
	return texts
}

// headerText writes a value for a header.
func (p *param) headerText(data any) string {
	if p.Style == styleJSON {
		return string(results.AppendJSON(nil, data))
	}
	return strings.Join(parts(data, p.Explode, func(text string) string { return text }), ",")
}

// pathText writes a value for a path, escaped.
func (p *param) pathText(data any) string {
	texts := parts(data, p.Explode, httpcall.Escape)
	switch {
	case p.MultiSegment:
		return strings.ReplaceAll(strings.Join(texts, ","), "%2F", "/")
	case p.Style == styleMatrix:
		return ";" + joinPairs(p.pairs(data), ";")
	case p.Style == styleLabel && p.Explode:
		return "." + strings.Join(texts, ".")
	case p.Style == styleLabel:
		return "." + strings.Join(texts, ",")
	}
	return strings.Join(texts, cmp.Or(delimiters[p.Style], ","))
}

package yamlfile

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

// A config is edited by splicing its text, so that its comments and layout stay. Each
// edit proposes texts, and takes the first that reads as the old one with just that change.

// ErrNoEntry means that a section has no entry of that name.
var ErrNoEntry = errors.New("there is no such entry")

// An editor holds a config's text as it is on disk, with its syntax and its data.
type editor struct {
	path, text string
	lines      []string // each with its line end
	eol        string
	root       *ast.MappingNode // nil if there are no settings
	data       map[string]any
}

func newEditor(path, text string) (*editor, error) {
	var value Value
	file, err := Parse(path, text, &value)
	if err != nil {
		return nil, err
	}

	e := &editor{path: path, text: text}
	e.lines = regexp.MustCompile(`[^\r\n]*(\r\n?|\n)|[^\r\n]+`).FindAllString(text, -1)
	e.eol = cmp.Or(regexp.MustCompile(`\r\n?|\n`).FindString(text), "\n")
	e.root, _ = bare(file.reparsed().root).(*ast.MappingNode)
	e.data, _ = plain(value.Data).(map[string]any)
	if e.data == nil {
		e.data = map[string]any{}
	}
	return e, nil
}

// plain returns the data of a [Value] in maps, which compare without regard to order.
func plain(data any) (decoded any) {
	encoded, _ := exactjson.Marshal(data) // it is JSON's kind of data
	_ = exactjson.Unmarshal(encoded, &decoded)
	return decoded
}

// AddEntry returns a config's text with settings, a struct with yaml tags, as the entry
// of that name in a section at its top level. Path is for errors.
func AddEntry(path, text, section, name string, settings any) (string, error) {
	e, err := newEditor(path, text)
	if err != nil {
		return "", err
	}

	entry := Member{name, objectOf(reflect.ValueOf(settings))}
	entries, _ := e.data[section].(map[string]any)
	if entries == nil {
		entries = map[string]any{}
	}
	if _, isTaken := entries[name]; isTaken {
		return "", fmt.Errorf("%s has %s in %s already", path, name, section)
	}
	entries[name] = plain(entry.Value)
	e.data[section] = entries

	edited, ok := e.firstThatFits(e.additions(section, entry), section)
	if !ok {
		lines := renderBlock(Member{section, Object{entry}}, "", "  ")
		return "", fmt.Errorf("the layout of %s cannot be edited safely; add this by hand:\n%s",
			path, strings.Join(lines, "\n"))
	}
	return edited, nil
}

// RemoveEntry is the reverse of [AddEntry]. A section that it leaves empty goes too.
func RemoveEntry(path, text, section, name string) (string, error) {
	e, err := newEditor(path, text)
	if err != nil {
		return "", err
	}

	entries, _ := e.data[section].(map[string]any)
	if _, ok := entries[name]; !ok {
		return "", ErrNoEntry
	}
	delete(entries, name)

	edited, ok := e.firstThatFits(e.removals(section, name), section)
	if !ok {
		return "", fmt.Errorf("the layout of %s cannot be edited safely; take %s out of %s by hand", path, name, section)
	}
	return edited, nil
}

// firstThatFits returns the first text that reads as e.data. For section, empty is the same as absent.
func (e *editor) firstThatFits(texts []string, section string) (string, bool) {
	dropIfEmpty := func(data map[string]any) map[string]any {
		if entries, _ := data[section].(map[string]any); len(entries) == 0 {
			delete(data, section)
		}
		return data
	}

	for _, text := range texts {
		edited, err := newEditor(e.path, text)
		if err == nil && reflect.DeepEqual(dropIfEmpty(edited.data), dropIfEmpty(e.data)) {
			return text, true
		}
	}
	return "", false
}

func find(mapping *ast.MappingNode, key string) *ast.MappingValueNode {
	if mapping == nil {
		return nil
	}
	for _, entry := range mapping.Values {
		if text, _ := scalarText(entry.Key); text == key {
			return entry
		}
	}
	return nil
}

// lineIndex counts from 0. If the parser has miscounted, the edit will not fit.
func (e *editor) lineIndex(node ast.Node) int {
	return min(node.GetToken().Position.Line, len(e.lines)) - 1
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func (e *editor) additions(section string, entry Member) []string {
	header := find(e.root, section)
	if header == nil {
		return e.sectionAdditions(Member{section, Object{entry}})
	}

	entries, _ := bare(header.Value).(*ast.MappingNode)
	if entries != nil && entries.IsFlowStyle {
		return e.flowAdditions(entries, entry)
	}
	start := e.lineIndex(header.Key)
	indent := indentOf(e.lines[start]) + e.step()
	if entries != nil {
		indent = indentOf(e.lines[e.lineIndex(entries.Values[0].Key)])
	}
	lines := renderBlock(entry, indent, e.step())
	return []string{e.inserted(e.blockEnd(start), lines), e.inserted(start+1, lines)}
}

func (e *editor) sectionAdditions(section Member) []string {
	if e.root != nil && e.root.IsFlowStyle {
		return e.flowAdditions(e.root, section)
	}

	first := 0
	indent := ""
	if e.root != nil {
		first = e.lineIndex(e.root.Values[0].Key)
		indent = indentOf(e.lines[first])
	}
	lines := renderBlock(section, indent, e.step())
	spaced := lines
	if len(e.lines) > 0 {
		spaced = append([]string{""}, lines...)
	}
	return []string{e.inserted(len(e.lines), spaced), e.inserted(first, lines)}
}

// flowAdditions put a member first between braces, in quotes if the file is JSON.
func (e *editor) flowAdditions(mapping *ast.MappingNode, member Member) (texts []string) {
	render := renderItem
	if regexp.MustCompile(`\{\s*"`).MatchString(e.text) {
		render = strconv.Quote
	}
	added := render(member.Key) + ": " + renderFlow(member.Value, render)

	line := e.lineIndex(mapping)
	if len(mapping.Values) > 0 && e.lineIndex(mapping.Values[0].Key) > line {
		next := e.lineIndex(mapping.Values[0].Key)
		texts = append(texts, e.inserted(next, []string{indentOf(e.lines[next]) + added + ","}))
	}
	if len(mapping.Values) > 0 {
		added += ", "
	}
	for _, at := range e.offsetsIn(line, "{") {
		texts = append(texts, e.text[:at+1]+added+e.text[at+1:])
	}
	return texts
}

func (e *editor) removals(section, name string) []string {
	header := find(e.root, section)
	if header == nil {
		return nil
	}
	entries, _ := bare(header.Value).(*ast.MappingNode)
	entry := find(entries, name)
	if entry == nil { // it is merged in from elsewhere
		return nil
	}

	start := e.lineIndex(entry.Key)
	if e.root.IsFlowStyle && len(entries.Values) == 1 {
		return e.flowRemovals(e.lineIndex(header.Key), section)
	}
	if entries.IsFlowStyle {
		return e.flowRemovals(start, name)
	}
	end := e.blockEnd(start)
	top := e.lineIndex(header.Key)
	if top == start-1 && e.blockEnd(top) == end && !strings.Contains(e.lines[top], "#") {
		start = top
		if start > 0 && isBlank(e.lines[start-1]) && (end == len(e.lines) || isBlank(e.lines[end])) {
			start--
		}
	}
	return []string{strings.Join(slices.Concat(e.lines[:start], e.lines[end:]), "")}
}

// flowRemovals take out a member between braces, which begins on that line, with one comma.
func (e *editor) flowRemovals(line int, name string) (texts []string) {
	for _, at := range e.offsetsIn(line, name) {
		before := strings.TrimRight(e.text[:at], `"'`)
		rest := e.text[len(before):]
		member := rest[:memberLength(rest)]
		after, hasComma := strings.CutPrefix(rest[len(member):], ",")

		switch {
		case !hasComma:
			space := member[len(strings.TrimRight(member, " \t\r\n")):]
			texts = append(texts, strings.TrimSuffix(strings.TrimRight(before, " \t\r\n"), ",")+space+after)
		case strings.HasPrefix(after, e.eol) && strings.HasSuffix(strings.TrimRight(before, " \t"), e.eol):
			texts = append(texts, strings.TrimRight(before, " \t")+after[len(e.eol):])
		}
		texts = append(texts, before+strings.TrimPrefix(after, " "))
	}
	return texts
}

// memberLength returns where the comma or brace stands that ends the member with which text begins.
func memberLength(text string) int {
	depth := 0
	marks := regexp.MustCompile(`"(\\.|[^"\\])*"|'[^']*'|\s#.*|\s//.*|(?s:/\*.*?\*/)|[\[\]{},]`)
	for _, place := range marks.FindAllStringIndex(text, -1) {
		switch mark := text[place[0]:place[1]]; {
		case mark == "[" || mark == "{":
			depth++
		case depth == 0 && (mark == "," || mark == "}"):
			return place[0]
		case mark == "]" || mark == "}":
			depth--
		}
	}
	return len(text)
}

// offsetsIn returns where in the text part occurs on one line.
func (e *editor) offsetsIn(line int, part string) (offsets []int) {
	start := len(strings.Join(e.lines[:line], ""))
	for i := range e.lines[line] {
		if strings.HasPrefix(e.lines[line][i:], part) {
			offsets = append(offsets, start+i)
		}
	}
	return offsets
}

// blockEnd returns the line after the last one that belongs to the key on line start.
func (e *editor) blockEnd(start int) int {
	end := start + 1
	for i := end; i < len(e.lines); i++ {
		text := strings.TrimSpace(e.lines[i])
		isDeeper := len(indentOf(e.lines[i])) > len(indentOf(e.lines[start]))
		switch {
		case text == "":
		case isDeeper || text[0] == '}' || text[0] == ']':
			end = i + 1
		case text[0] != '#':
			return end
		}
	}
	return end
}

// step returns the indentation of one level, as the file has it.
func (e *editor) step() string {
	if match := regexp.MustCompile(`(?m)^\w+:\s*\n( +)\w`).FindStringSubmatch(e.text); match != nil {
		return match[1]
	}
	return "  "
}

// inserted returns the text with lines before the one with that index.
func (e *editor) inserted(index int, lines []string) string {
	before := strings.Join(e.lines[:index], "")
	if before != "" && strings.TrimRight(before, "\r\n") == before {
		before += e.eol
	}
	return before + strings.Join(lines, e.eol) + e.eol + strings.Join(e.lines[index:], "")
}

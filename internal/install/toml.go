package install

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// A tomlDocument is edited by splicing its text. Each edit is also made to the
// decoded data, and refused unless the new text decodes to just that.
type tomlDocument struct {
	text []byte
	data object
}

// A statement is a table's header, or a key with its value.
type statement struct {
	keys       []string // from the root
	table      []string // the header that it is, or stands under
	start, end int
}

func (s statement) isHeader() bool { return len(s.keys) == len(s.table) }

// assigns reports whether s sets keys, itself or inside an inline table.
func (s statement) assigns(keys []string) bool { return !s.isHeader() && hasPrefix(keys, s.keys) }

func parseTOML(text []byte) (*tomlDocument, error) {
	d := &tomlDocument{text: text, data: object{}}
	err := toml.Unmarshal(text, &d.data)
	if e, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := e.Position()
		err = fmt.Errorf("line %d, column %d: %s", line, column, strings.TrimPrefix(e.Error(), "toml: "))
	}
	return d, err
}

func (d *tomlDocument) bytes() []byte { return d.text }

func (d *tomlDocument) get(keys ...string) any { return descend(d.data, keys) }

func (d *tomlDocument) statements() []statement {
	var all []statement
	var table []string
	var parser unstable.Parser
	parser.Reset(d.text)
	for parser.NextExpression() {
		node := parser.Expression()
		var keys []string
		var lastKey unstable.Range
		parts := node.Key()
		for parts.Next() {
			keys = append(keys, string(parts.Node().Data))
			lastKey = parts.Node().Raw
		}

		if node.Kind == unstable.KeyValue {
			start := int(node.Raw.Offset)
			all = append(all, statement{slices.Concat(table, keys), table, start, start + int(node.Raw.Length)})
		} else { // a header, of which the parser locates only the keys
			table = keys
			start := int(lastKey.Offset)
			all = append(all, statement{keys, table, d.lineStart(start), start + int(lastKey.Length)})
		}
	}
	return all
}

func (d *tomlDocument) lineStart(offset int) int {
	return bytes.LastIndexByte(d.text[:offset], '\n') + 1
}

func (d *tomlDocument) nextLine(offset int) int {
	if i := bytes.IndexByte(d.text[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(d.text)
}

func hasPrefix(keys, prefix []string) bool {
	return len(keys) >= len(prefix) && slices.Equal(keys[:len(prefix)], prefix)
}

// set is for the keys of an entry: those below a table such as [mcp_servers.NAME].
func (d *tomlDocument) set(value any, keys ...string) error {
	if holds(d, value, keys) {
		return nil
	}
	if err := d.setData(value, keys); err != nil {
		return err
	}

	entry := keys[:2]
	var neighbour *statement // the entry's last statement in the deepest table that can hold keys
	for _, s := range d.statements() {
		if s.assigns(keys) {
			return d.rewrite(s)
		}
		canHold := hasPrefix(s.keys, entry) && hasPrefix(keys, s.table)
		if canHold && (neighbour == nil || len(s.table) >= len(neighbour.table)) {
			neighbour = &s
		}
	}
	if neighbour != nil {
		return d.insert(d.nextLine(neighbour.end), d.assignment(keys, neighbour.table)+"\n")
	}

	lines := "[" + tomlKey(entry) + "]\n" + d.assignment(keys, entry) + "\n"
	if len(d.text) > 0 {
		lines = "\n" + lines
	}
	return d.insert(len(d.text), lines)
}

// setData sets a value in the decoded data alone.
func (d *tomlDocument) setData(value any, keys []string) error {
	table := d.data
	for i, key := range keys[:len(keys)-1] {
		if table[key] == nil {
			table[key] = object{}
		}
		inner, ok := table[key].(object)
		if !ok {
			return fmt.Errorf("%s is not a table", strings.Join(keys[:i+1], "."))
		}
		table = inner
	}
	table[keys[len(keys)-1]] = decode[any](value)
	return nil
}

// insert adds whole lines at an offset.
func (d *tomlDocument) insert(at int, lines string) error {
	if at > 0 && d.text[at-1] != '\n' {
		lines = "\n" + lines
	}
	return d.commit(d.spliced(at, at, lines))
}

func (d *tomlDocument) remove(keys ...string) error {
	if d.get(keys...) == nil {
		return nil
	}
	parent := d.get(keys[:len(keys)-1]...).(object)
	delete(parent, keys[len(keys)-1])

	text := slices.Clone(d.text)
	for _, s := range slices.Backward(d.statements()) {
		switch {
		case hasPrefix(s.keys, keys):
			text = slices.Delete(text, d.removalStart(s), d.nextLine(s.end))
		case s.assigns(keys):
			return d.rewrite(s)
		}
	}
	return d.commit(text)
}

// removalStart returns where the lines of s begin. A header takes a blank line above it along.
func (d *tomlDocument) removalStart(s statement) int {
	start := d.lineStart(s.start)
	above := d.lineStart(max(start-1, 0))
	if s.isHeader() && len(bytes.Trim(d.text[above:start], space)) == 0 {
		return above
	}
	return start
}

// rewrite gives a statement the value that it has in the data.
func (d *tomlDocument) rewrite(s statement) error {
	return d.commit(d.spliced(s.start, s.end, d.assignment(s.keys, s.table)))
}

// spliced returns the text with lines in place of a range, in the file's own line ends.
func (d *tomlDocument) spliced(start, end int, lines string) []byte {
	lines = strings.ReplaceAll(lines, "\n", lineEnd(d.text))
	return slices.Concat(d.text[:start], []byte(lines), d.text[end:])
}

// commit makes text the document, provided that it decodes to the data.
func (d *tomlDocument) commit(text []byte) error {
	edited, err := parseTOML(text)
	if err != nil || !reflect.DeepEqual(withoutEmptyTables(edited.data), withoutEmptyTables(d.data)) {
		return errors.New("its layout cannot be edited safely; `install json` prints the entry, to add by hand")
	}
	*d = *edited
	return nil
}

func withoutEmptyTables(table object) object {
	kept := object{}
	for key, value := range table {
		inner, isTable := value.(object)
		if !isTable {
			kept[key] = value
			continue
		}
		inner = withoutEmptyTables(inner)
		if len(inner) > 0 {
			kept[key] = inner
		}
	}
	return kept
}

// assignment returns the line that sets keys, for a place under table's header.
func (d *tomlDocument) assignment(keys, table []string) string {
	_, value, _ := strings.Cut(tomlLine("value", d.get(keys...)), " = ")
	return tomlKey(keys[len(table):]) + " = " + value
}

// tomlKey returns keys as one dotted key, quoted where TOML needs it.
func tomlKey(keys []string) string {
	parts := make([]string, len(keys))
	for i, key := range keys {
		parts[i] = strings.TrimSuffix(tomlLine(key, 0), " = 0")
	}
	return strings.Join(parts, ".")
}

func tomlLine(key string, value any) string {
	var line strings.Builder
	_ = toml.NewEncoder(&line).SetTablesInline(true).Encode(object{key: value}) // commit checks the outcome
	return strings.TrimSpace(line.String())
}

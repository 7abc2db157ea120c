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

func (d *tomlDocument) statements() (all []statement) {
	var parser unstable.Parser
	var table []string
	for parser.Reset(d.text); parser.NextExpression(); {
		node := parser.Expression()
		var keys []string
		var last unstable.Range
		for parts := node.Key(); parts.Next(); {
			keys, last = append(keys, string(parts.Node().Data)), parts.Node().Raw
		}
		if start := int(last.Offset); node.Kind != unstable.KeyValue {
			table = keys
			all = append(all, statement{keys, table, d.lineStart(start), start + int(last.Length)})
		} else {
			all = append(all, statement{slices.Concat(table, keys), table, int(node.Raw.Offset), int(node.Raw.Offset + node.Raw.Length)})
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
	table := d.data
	for i, key := range keys[:len(keys)-1] {
		if table[key] == nil {
			table[key] = object{}
		}
		if table, _ = table[key].(object); table == nil {
			return fmt.Errorf("%s is not a table", strings.Join(keys[:i+1], "."))
		}
	}
	table[keys[len(keys)-1]] = decode[any](value)

	entry := keys[:2]
	var neighbour *statement
	for _, s := range d.statements() {
		if !s.isHeader() && hasPrefix(keys, s.keys) {
			return d.rewrite(s)
		}
		if hasPrefix(s.keys, entry) && hasPrefix(keys, s.table) && (neighbour == nil || len(s.table) >= len(neighbour.table)) {
			neighbour = &s
		}
	}
	at, lines := len(d.text), "["+tomlKey(entry)+"]\n"+d.assignment(keys, entry)+"\n"
	if neighbour != nil {
		at, lines = d.nextLine(neighbour.end), d.assignment(keys, neighbour.table)+"\n"
	} else if at > 0 {
		lines = "\n" + lines
	}
	if at > 0 && d.text[at-1] != '\n' {
		lines = "\n" + lines
	}
	return d.commit(d.spliced(at, at, lines))
}

func (d *tomlDocument) remove(keys ...string) error {
	if d.get(keys...) == nil {
		return nil
	}
	delete(d.get(keys[:len(keys)-1]...).(object), keys[len(keys)-1])
	text := slices.Clone(d.text)
	for _, s := range slices.Backward(d.statements()) {
		switch start := d.lineStart(s.start); {
		case hasPrefix(s.keys, keys):
			if above := d.lineStart(max(start-1, 0)); s.isHeader() && len(bytes.Trim(d.text[above:start], space)) == 0 {
				start = above
			}
			text = slices.Delete(text, start, d.nextLine(s.end))
		case !s.isHeader() && hasPrefix(keys, s.keys):
			return d.rewrite(s)
		}
	}
	return d.commit(text)
}

// rewrite gives a statement the value that the data now holds.
func (d *tomlDocument) rewrite(s statement) error {
	return d.commit(d.spliced(s.start, s.end, d.assignment(s.keys, s.table)))
}

func (d *tomlDocument) spliced(start, end int, lines string) []byte {
	return slices.Concat(d.text[:start], []byte(strings.ReplaceAll(lines, "\n", lineEnd(d.text))), d.text[end:])
}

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
		if inner, isTable := value.(object); !isTable {
			kept[key] = value
		} else if inner = withoutEmptyTables(inner); len(inner) > 0 {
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

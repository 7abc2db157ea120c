package yamlfile

import (
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"
)

// A field's also tag lists, with spaces between them, the keys that other programs have
// for it, so that a block pasted from their settings loads. If a file uses several of a
// map's keys, their entries are joined. A duration may also be a bare number.

// ownKey returns a field's key in our own files.
func ownKey(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
	return key
}

// decodePasted is for a field with an also tag.
func (d *decoder) decodePasted(
	key string, entry *ast.MappingValueNode, field reflect.StructField, into reflect.Value,
) error {
	d.file.ownKeys[key] = ownKey(field)
	if duration, ok := bareDuration(key, entry.Value); ok && into.Type() == reflect.TypeFor[time.Duration]() {
		into.SetInt(int64(duration))
		return nil
	}

	value := reflect.New(into.Type()).Elem()
	if err := d.decode(entry.Value, value, key); err != nil {
		return err
	}
	if into.Kind() != reflect.Map || into.IsNil() || d.spelledAs[into.Pointer()] == key {
		into.Set(value) // a key replaces what << merged in
		if into.Kind() == reflect.Map {
			d.spelledAs[into.Pointer()] = key
		}
		return nil
	}

	for name, item := range value.Seq2() {
		if into.MapIndex(name).IsValid() {
			return d.errorf(entry.Key, "%s has %q, which is defined above already", key, name)
		}
		into.SetMapIndex(name, item)
	}
	return nil
}

// bareDuration reads a number with no unit. Most programs mean milliseconds, and some seconds.
func bareDuration(key string, node ast.Node) (time.Duration, bool) {
	const maxSeconds = 3600
	text, _ := scalarText(node)
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || !(0 < number && number < 1e12) {
		return 0, false
	}

	if number <= maxSeconds || strings.HasSuffix(key, "_sec") {
		return time.Duration(number * float64(time.Second)), true
	}
	return time.Duration(number * float64(time.Millisecond)), true
}

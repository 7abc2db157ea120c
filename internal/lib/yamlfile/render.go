package yamlfile

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// maxLineLength is where a list goes on in the next line.
const maxLineLength = 110

// objectOf returns the fields of a struct that are set, as the data of a [Value].
func objectOf(settings reflect.Value) (object Object) {
	for field, value := range settings.Fields() {
		switch {
		case value.IsZero(), value.Kind() == reflect.Map && value.Len() == 0:
		case ownKey(field) == "": // it is inlined
			object = append(object, objectOf(value)...)
		default:
			object = append(object, Member{ownKey(field), dataOf(value)})
		}
	}
	return object
}

func dataOf(value reflect.Value) any {
	switch value.Kind() {
	case reflect.Pointer:
		return dataOf(value.Elem())
	case reflect.Struct:
		return objectOf(value)
	case reflect.Map:
		var object Object
		for key, item := range value.Seq2() {
			object = append(object, Member{key.String(), dataOf(item)})
		}
		slices.SortFunc(object, func(a, b Member) int { return strings.Compare(a.Key, b.Key) })
		return object
	case reflect.Slice:
		list := []any{}
		for _, item := range value.Seq2() {
			list = append(list, dataOf(item))
		}
		return list
	}

	if duration, ok := value.Interface().(time.Duration); ok {
		return duration.String()
	}
	return value.Interface()
}

// renderBlock returns the lines of one key, which stand at indent. Each level is a step deeper.
func renderBlock(member Member, indent, step string) []string {
	line := indent + renderText(member.Key) + ":"
	object, _ := member.Value.(Object)
	if len(object) > 0 {
		lines := []string{line}
		for _, inner := range object {
			lines = append(lines, renderBlock(inner, indent+step, step)...)
		}
		return lines
	}

	list, _ := member.Value.([]any)
	if len(list) == 0 {
		return []string{line + " " + renderFlow(member.Value, renderText)}
	}
	lines := []string{line + " [" + renderFlow(list[0], renderItem)}
	for _, item := range list[1:] {
		text := renderFlow(item, renderItem)
		last := &lines[len(lines)-1]
		if len(*last)+len(text) < maxLineLength {
			*last += ", " + text
		} else {
			*last += ","
			lines = append(lines, indent+step+text)
		}
	}
	lines[len(lines)-1] += "]"
	return lines
}

// renderFlow returns data on one line, with render's spelling of each text.
func renderFlow(data any, render func(string) string) string {
	var parts []string
	switch data := data.(type) {
	case string:
		return render(data)
	case Object:
		for _, member := range data {
			parts = append(parts, render(member.Key)+": "+renderFlow(member.Value, render))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case []any:
		for _, item := range data {
			parts = append(parts, renderFlow(item, render))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return fmt.Sprint(data)
}

var plainText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\pL|_|/|\.+/|--?\pL)[\pL\pN_./:@=+-]*$`)
})

// renderText puts quotes around all but plain words, paths and addresses.
func renderText(text string) string {
	isPlain := plainText().MatchString(text)
	isKeyword := slices.Contains(strings.Fields("true false null yes no on off y n"), strings.ToLower(text))
	switch {
	case isPlain && !isKeyword && !strings.HasSuffix(text, ":"):
		return text
	case strings.ContainsAny(text, `\"`) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return strconv.Quote(text)
}

// renderItem is renderText for a place between brackets, where a colon needs quotes.
func renderItem(text string) string {
	if rendered := renderText(text); rendered != text || !strings.Contains(text, ":") {
		return rendered
	}
	return strconv.Quote(text)
}

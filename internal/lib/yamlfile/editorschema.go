package yamlfile

import (
	"reflect"
	"strings"
	"time"
)

type keywords = map[string]any

// EditorSchema returns the JSON Schema, for editors, of the files that [Load] reads
// into settings. Fields give it their description and enum tags.
func EditorSchema(settings any) map[string]any {
	schema := describe(reflect.TypeOf(settings))
	schema["$schema"] = "http://json-schema.org/draft-07/schema#"
	return schema
}

func describe(t reflect.Type) keywords {
	switch t {
	case reflect.TypeFor[Value]():
		return keywords{}
	case reflect.TypeFor[time.Duration]():
		return keywords{"type": "string", "pattern": `^([0-9.]+(ms|s|m|h))+$`}
	}
	if described, ok := reflect.Zero(t).Interface().(interface{ EditorSchema() keywords }); ok {
		return described.EditorSchema()
	}
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.Struct:
		properties := keywords{}
		for name, field := range fieldsOf(t) {
			property := keywords{} // another program's key is allowed, and not explained
			if name == ownKey(field) {
				property = describe(field.Type)
			}
			if text := field.Tag.Get("description"); text != "" && name == ownKey(field) {
				property["description"] = text
			}
			if choices := field.Tag.Get("enum"); choices != "" {
				property["enum"] = strings.Split(choices, ",")
			}
			properties[name] = property
		}
		object := keywords{"type": "object", "properties": properties, "additionalProperties": false}
		if hasShorthand(t) {
			object["type"] = []string{"string", "object"}
		}
		return object
	case reflect.Map:
		return keywords{"type": "object", "additionalProperties": describeItem(t.Elem())}
	case reflect.Slice:
		return keywords{"type": "array", "items": describeItem(t.Elem())}
	case reflect.String:
		return keywords{"type": "string"}
	case reflect.Bool:
		return keywords{"type": "boolean"}
	case reflect.Float32, reflect.Float64:
		return keywords{"type": "number"}
	}
	return keywords{"type": "integer"}
}

// describeItem allows for [head, -n, 5] and {PORT: 8080}, which are read as text.
func describeItem(t reflect.Type) keywords {
	if t.Kind() == reflect.String {
		return keywords{"type": []string{"string", "number", "boolean"}}
	}
	return describe(t)
}

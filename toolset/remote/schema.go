package remote

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw/internal/lib/schema"
)

// parseSchema reads a schema of a server's tool, as the SDK has decoded it.
func parseSchema(decoded any) (*jsonschema.Schema, error) {
	if decoded == nil { // the tool has none, and takes any argument
		return &jsonschema.Schema{}, nil
	}

	dropOldKeywords(decoded)
	data, err := json.Marshal(decoded)
	if err != nil {
		return nil, err
	}

	parsed := &jsonschema.Schema{}
	if err := json.Unmarshal(data, parsed); err != nil {
		return nil, err
	}
	return parsed, nil
}

// dropOldKeywords leaves to the server the boolean keywords of drafts 3 and 4,
// which servers made from an OpenAPI file still send.
func dropOldKeywords(value any) {
	switch value := value.(type) {
	case []any:
		for _, part := range value {
			dropOldKeywords(part)
		}
	case map[string]any:
		for key, part := range value {
			switch key {
			case "exclusiveMinimum", "exclusiveMaximum", "required":
				if _, isBool := part.(bool); isBool {
					delete(value, key)
				}
			case "const", "default", "enum", "examples": // data, not schemas
			default:
				dropOldKeywords(part)
			}
		}
	}
}

// dropForeignPatterns leaves to the server the patterns that Go cannot run, such as lookaheads.
func dropForeignPatterns(root *jsonschema.Schema) {
	for _, s := range schema.All(root) {
		if _, err := regexp.Compile(s.Pattern); err != nil {
			s.Pattern = ""
		}
	}
}

// parseOutputSchema returns the shape of a tool's structured results, or nil if it is not to be passed on.
//
// Clients refuse a result that does not fit the schema, and the gate may cut or mask one.
// So the schema keeps its names, types and descriptions, and loses what it demands beyond those.
func parseOutputSchema(decoded any) *jsonschema.Schema {
	root, err := parseSchema(decoded)
	if err != nil || root.Type != "object" {
		return nil
	}

	for _, s := range schema.All(root) {
		// A client that is given structured content shows no images, and with a schema it must be given some.
		if s.Properties["mimeType"] != nil && s.Properties["data"] != nil {
			return nil
		}
		*s = jsonschema.Schema{
			Ref: s.Ref, Defs: s.Defs, Definitions: s.Definitions,
			Title: s.Title, Description: s.Description, Type: s.Type, Types: s.Types, Enum: s.Enum, Const: s.Const,
			Properties: s.Properties, PropertyOrder: s.PropertyOrder, Items: s.Items,
			AllOf: s.AllOf, AnyOf: slices.Concat(s.AnyOf, s.OneOf),
			Extra: s.Extra,
		}
		if nullable, _ := s.Extra["nullable"].(bool); nullable && s.Type != "" {
			s.Type, s.Types = "", []string{s.Type, "null"}
		}
		s.Extra = nil
		if reflect.ValueOf(*s).IsZero() { // it would be written as true, which some clients refuse
			s.Description = "Any JSON value"
		}
	}

	if _, err := root.Resolve(nil); err != nil { // a client would refuse the whole list
		return nil
	}
	return root
}

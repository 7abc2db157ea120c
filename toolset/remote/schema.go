package remote

import (
	"encoding/json"
	"regexp"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw/internal/lib/schema"
)

// parseSchema reads the input schema of a server's tool, as the SDK has decoded it.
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

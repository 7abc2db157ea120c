package yamlfile

import (
	"strings"

	"github.com/tailscale/hujson"
)

// maxJSONBrackets bounds the stack of the JSON parser, which has no limit on nesting.
const maxJSONBrackets = 50_000

// blankJSONComments puts spaces in place of the // and /* */ comments that clients allow
// in JSON, so that every line keeps its number. It returns any other text as it is.
func blankJSONComments(text string) string {
	mayHaveComments := strings.Contains(text, "//") || strings.Contains(text, "/*")
	if !mayHaveComments || strings.Count(text, "{")+strings.Count(text, "[") > maxJSONBrackets {
		return text
	}

	standard, err := hujson.Standardize([]byte(text + "\n")) // it wants a comment's line to end
	if err != nil {
		return text
	}
	return string(standard[:len(text)])
}

package yamlfile

import (
	"regexp"
	"strings"
)

// keptBackslash, a private-use character, stands for a backslash while the file
// is parsed. Being one character, it moves no column.
const keptBackslash = "\uF05C"

// keepBackslashes saves a path pasted between double quotes, where YAML would
// refuse "C:\Users" and find a tab in "C:\temp". Text that doubles its
// backslashes was written for YAML, and is left alone.
func keepBackslashes(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	quoted := regexp.MustCompile(`"[^"\n]*"`)
	path := regexp.MustCompile(`^"(sqlite:.*|(--?[\w-]+=)?([A-Za-z]:|\.\.?|~)|\\\\[\w.$-]+)\\`)
	noEscape := regexp.MustCompile(`\\([^0abtnvfre "/N_LPxuU]|[xuU][[:xdigit:]]?[^[:xdigit:]])`)
	return quoted.ReplaceAllStringFunc(text, func(s string) string {
		doubled := strings.Contains(s[2:], `\\`)
		if doubled || !path.MatchString(s) && (strings.HasPrefix(s, `"\\`) || !noEscape.MatchString(s)) {
			return s
		}
		return strings.ReplaceAll(s, `\`, keptBackslash)
	})
}

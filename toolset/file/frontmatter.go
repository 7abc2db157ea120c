package file

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/lexer"

	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
)

// maxHeaderBytes bounds the YAML that is parsed; a longer block stays in the text.
const maxHeaderBytes = 16 << 10

var (
	// fencedBlock captures what stands between two rules at the start of a text.
	fencedBlock = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)^\n*---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n+|$)`)
	})
	// fieldLine captures the key and the value of a line such as "title: Shortest paths".
	fieldLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([\pL\d_-]+): +(\S.*?)\s*$`) })
)

// splitHeader takes front matter off content, if more keys can be put before it.
// Anything else between two rules is ordinary text.
func splitHeader(content string) (header string, keys map[string]yaml.RawMessage, body string) {
	m := fencedBlock().FindStringSubmatch(content[:min(len(content), maxHeaderBytes)])
	if m == nil {
		return "", nil, content
	}
	header = m[1]
	keys = parseHeader(header)
	if keys == nil {
		header = quoteBadValues(header)
		keys = parseHeader(header)
	}
	if keys == nil {
		return "", nil, content
	}
	return header, keys, content[len(m[0]):]
}

// parseHeader returns the fields of a header, or nil unless it has some and is still valid YAML after another.
func parseHeader(header string) map[string]yaml.RawMessage {
	const probe = "miniclaw probe"
	if yamlfile.FirstTooDeep(lexer.Tokenize(header)) != nil {
		return nil
	}
	var fields map[string]yaml.RawMessage
	if err := yaml.Unmarshal([]byte(probe+": 0\n"+header), &fields); err != nil {
		return nil
	}
	delete(fields, probe)
	if len(fields) == 0 {
		return nil
	}
	return fields
}

// quoteBadValues puts quotes around the one-line values that YAML refuses without
// them, as it does in "title: Go: a tour" and "title: [NOIP] Day 1".
func quoteBadValues(header string) string {
	lines := strings.Split(header, "\n")
	for i, line := range lines {
		m := fieldLine().FindStringSubmatch(line)
		goesOn := i+1 < len(lines) && strings.HasPrefix(lines[i+1], " ")
		if m != nil && !goesOn && parseHeader(line+"\n") == nil {
			lines[i] = m[1] + ": " + strconv.Quote(m[2])
		}
	}
	return strings.Join(lines, "\n")
}

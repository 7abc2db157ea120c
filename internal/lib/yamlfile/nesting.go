package yamlfile

import "github.com/goccy/go-yaml/token"

// maxDepth is how many lists and mappings may lie within each other.
const maxDepth = 100

// FirstTooDeep returns the first token that lies over 100 deep, or nil. Such a file
// must not reach the parser, whose time and memory grow with the square of the depth.
func FirstTooDeep(tokens token.Tokens) *token.Token {
	const maxIndent = 4 * maxDepth
	depth := 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
			if depth > maxDepth {
				return t
			}
		case token.SequenceEndType, token.MappingEndType:
			depth = max(depth-1, 0)
		case token.SequenceEntryType, token.MappingKeyType: // as in - - - a
			if t.Position.Column > maxIndent {
				return t
			}
		}
	}
	return nil
}

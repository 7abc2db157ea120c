// Package nesting finds the YAML that must not reach the parser, whose time and
// memory grow with the square of the depth.
package nesting

import "github.com/goccy/go-yaml/token"

// Deepest is how many lists and mappings may lie within each other.
const Deepest = 100

// TooDeep returns the first token that lies deeper than that, or nil.
func TooDeep(tokens token.Tokens) *token.Token {
	const widestIndent = 4 * Deepest
	depth := 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			if depth++; depth > Deepest {
				return t
			}
		case token.SequenceEndType, token.MappingEndType:
			depth = max(depth-1, 0)
		case token.SequenceEntryType, token.MappingKeyType: // as in - - - a
			if t.Position.Column > widestIndent {
				return t
			}
		}
	}
	return nil
}

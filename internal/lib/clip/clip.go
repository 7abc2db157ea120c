// Package clip shortens text without splitting a character.
package clip

// Text returns text, or its first maxLength characters and an ellipsis.
func Text(text string, maxLength int) string {
	count := 0
	for i := range text {
		if count >= maxLength {
			return text[:i] + "…"
		}
		count++
	}
	return text
}

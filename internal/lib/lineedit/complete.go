package lineedit

import (
	"fmt"
	"path/filepath"
	"strings"
)

// completeWord extends the word before the cursor as far as its choices agree.
// At the start of a line, it indents.
func (l *line) completeWord(lineStart int) {
	if l.complete == nil || strings.TrimSpace(l.before[lineStart:]) == "" {
		l.insert("\t")
		return
	}
	word, choices := l.complete(l.before)
	if len(choices) == 0 {
		return
	}

	shared := choices[0]
	for _, choice := range choices[1:] {
		for !strings.HasPrefix(choice, shared) {
			shared = shared[:len(shared)-lastCharacter(shared)]
		}
	}
	l.before = strings.TrimSuffix(l.before, word) + shared
	if len(choices) > 1 {
		l.choices = choices
	}
}

// listChoices names the first choices, without the folder that they share.
func listChoices(choices []string) []string {
	const maxListed = 30
	var names []string
	for _, choice := range choices[:min(len(choices), maxListed)] {
		folder, _ := filepath.Split(strings.TrimRight(choice, `/\`))
		if folder == "/" {
			folder = "" // as in /help
		}
		names = append(names, strings.TrimSpace(choice[len(folder):]))
	}
	if more := len(choices) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return names
}

package document

import (
	"slices"
	"strings"
)

const noText = "[No text.]"

// gapMarks begin the notes that stand for something which could not be read. A note is a line of its own.
var gapMarks = []string{
	"[Not read: ", "[The rest was not read: ", "[Anything further is left out", "[No text layer: ",
	"[This page's text cannot be read", "[[?] marks ", "[Most of this page is a scan", "[This is an XFA form",
	"[Attached file, not read", "[Embedded document, not read", "[Embedded object, not read",
}

// Gaps returns the notes in some pages' text that say what could not be read, each after its page's heading.
func Gaps(text string) []string {
	var gaps []string
	heading := ""
	for line := range strings.Lines(text) {
		if isHeading(line) {
			heading = strings.TrimSpace(line) + " "
		} else if isGap(line) {
			gaps = append(gaps, heading+strings.TrimSpace(line))
		}
	}
	return gaps
}

// HasWords reports whether some pages' text holds more than their headings and notes that there is none.
func HasWords(text string) bool {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" && line != noText && line != "[Picture]" && !isHeading(line) && !isGap(line) {
			return true
		}
	}
	return false
}

func isGap(line string) bool { return beginsWithAny(line, gapMarks...) }

func isHeading(line string) bool { return beginsWithAny(line, "[Page ", "[Sheet ", "[Slide ") }

func beginsWithAny(line string, marks ...string) bool {
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.HasPrefix(line, mark) })
}

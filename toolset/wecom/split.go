package wecom

import (
	"strings"
	"unicode/utf8"
)

// A block is a paragraph or a fenced code block, with the blank lines after it.
type block struct {
	text  string
	fence string // the line that opens a code block
}

// split cuts content into parts of at most limit bytes, between blocks where
// it can. A code block too long for one part is closed and opened again.
func split(content string, limit int) []string {
	var parts []string
	flush := func(part string) {
		if strings.TrimSpace(part) != "" {
			parts = append(parts, part)
		}
	}
	if len(content) <= limit {
		flush(content)
		return parts
	}
	part := ""
	for _, b := range blocks(content) {
		if len(b.fence) > limit/4 { // no room to repeat it
			b.fence = ""
		}
		closing := ""
		if b.fence != "" {
			closing = "\n" + fenceOf(b.fence)
		}
		size := func() int { return len(strings.TrimRight(b.text, "\r\n")) }
		// A block that must be cut anyway may start in a part that is mostly empty.
		if len(part)+size() > limit && (size() <= limit || len(part) > limit/4) {
			flush(strings.TrimRight(part, "\r\n"))
			part = ""
		}
		for len(part)+size() > limit {
			n := cut(b.text, limit-len(part)-len(closing))
			flush(part + strings.TrimRight(b.text[:n], "\r\n") + closing)
			part, b.text = b.fence, b.text[n:]
		}
		part += b.text
	}
	flush(strings.TrimRight(part, "\r\n"))
	return parts
}

// cut returns the best place to end text within room bytes.
func cut(text string, room int) int {
	for room > 1 && !utf8.RuneStart(text[room]) {
		room--
	}
	for _, ends := range []string{"\n", "。！？；", " ，、"} {
		if i := strings.LastIndexAny(text[:room], ends); i > room/2 {
			_, size := utf8.DecodeRuneInString(text[i:])
			return i + size
		}
	}
	if i := strings.LastIndex(text[:room], "<@"); i > room/2 && !strings.Contains(text[i:room], ">") {
		return i
	}
	return room
}

func blocks(content string) []block {
	var list []block
	open := ""         // the fence that is yet to be closed
	ended := true      // whether the next text starts a block
	start, end := 0, 0 // of the last block in content
	for line := range strings.Lines(content) {
		fence := fenceOf(line)
		blank := strings.TrimSpace(line) == ""
		switch {
		case open != "":
			if strings.HasPrefix(fence, open) && strings.TrimSpace(line) == fence {
				open, ended = "", true
			}
		case blank && list != nil:
			ended = true
		case fence != "":
			list = append(list, block{fence: line})
			start = end
			open = fence
		case ended:
			list = append(list, block{})
			start = end
			ended = false
		}
		end += len(line)
		list[len(list)-1].text = content[start:end]
	}
	return list
}

// fenceOf returns the ``` or ~~~ that makes line a fence, or "".
func fenceOf(line string) string {
	line = strings.TrimLeft(line, " \t")
	for _, mark := range []string{"`", "~"} {
		rest := strings.TrimLeft(line, mark)
		if n := len(line) - len(rest); n >= 3 && !strings.Contains(rest, "`") {
			return line[:n]
		}
	}
	return ""
}

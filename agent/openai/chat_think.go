package openai

import (
	"strings"

	"github.com/miniclaw/miniclaw/agent/internal/wire"
)

const (
	openThink  = "<think>"
	closeThink = "</think>"
	blank      = " \t\r\n"
)

// A thinkSplitter sends a <think> block at the start of a reply's content to its reasoning, and
// the rest to its text. Servers with no reasoning parser leave the block there. A tag that
// comes later is text, since an answer may speak of one.
type thinkSplitter struct {
	draft *wire.Draft
	state thinkState
	held  string // what may be the beginning of a tag
}

type thinkState int

const (
	beforeThink thinkState = iota
	insideThink
	afterThink // in the blank lines that follow the block
	inAnswer
)

// add takes the next piece of content.
func (s *thinkSplitter) add(piece string) {
	piece = s.held + piece
	s.held = ""

	switch s.state {
	case beforeThink:
		s.begin(piece)
	case insideThink:
		s.think(piece)
	case afterThink:
		piece = strings.TrimLeft(piece, blank)
		if piece != "" {
			s.state = inAnswer
			s.draft.Say(piece)
		}
	case inAnswer:
		s.draft.Say(piece)
	}
}

func (s *thinkSplitter) begin(content string) {
	trimmed := strings.TrimLeft(content, blank)
	rest, isOpened := strings.CutPrefix(trimmed, openThink)
	switch {
	case isOpened:
		s.state = insideThink
		s.add(rest)
	case strings.HasPrefix(openThink, trimmed):
		s.held = content
	default:
		s.state = inAnswer
		s.add(content)
	}
}

func (s *thinkSplitter) think(content string) {
	thought, rest, isClosed := strings.Cut(content, closeThink)
	if isClosed {
		s.draft.Think(thought)
		s.state = afterThink
		s.add(rest)
		return
	}

	tag := strings.LastIndexByte(content, '<')
	if tag >= 0 && strings.HasPrefix(closeThink, content[tag:]) {
		thought = content[:tag]
		s.held = content[tag:]
	}
	s.draft.Think(thought)
}

// flush passes on what was held back when the content ends.
func (s *thinkSplitter) flush() {
	if s.state == insideThink {
		s.draft.Think(s.held)
	} else {
		s.draft.Say(s.held)
	}
}

package assistant

import (
	"encoding/json"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

// A wordBuffer holds a stream's last word back until it has ended, so that a
// secret which arrives in pieces is masked before any of it is shown.
type wordBuffer struct{ held []byte }

// add returns the text that can be shown now.
func (b *wordBuffer) add(piece string) string {
	const maxHeld = 8 << 10
	isInWord := func(r rune) bool { return '!' <= r && r <= '~' || r == '\r' } // \r may begin a line end
	ended := strings.TrimRightFunc(piece, isInWord)
	if ended == "" && len(b.held) < maxHeld {
		b.held = append(b.held, piece...)
		return ""
	}
	ready := b.take() + ended
	b.held = append(b.held, piece[len(ended):]...)
	return ready
}

// take returns what was held back.
func (b *wordBuffer) take() string {
	word := string(b.held)
	b.held = b.held[:0]
	return word
}

// A maskedStream is a wordBuffer whose text comes out with its secrets masked.
type maskedStream struct {
	secrets *miniclaw.Secrets
	words   wordBuffer
	recent  string // the end of what has come out, before masking
}

func (m *maskedStream) add(piece string) string { return m.mask(m.words.add(piece)) }
func (m *maskedStream) take() string            { return m.mask(m.words.take()) }

// mask also hides a secret that is known only by the words before it, as in "password: …".
// It masks the recent text with and without the new, and returns where the two differ.
func (m *maskedStream) mask(text string) string {
	const contextBytes = 200
	before := m.secrets.MaskResult(m.recent)
	m.recent += text
	after := m.secrets.MaskResult(m.recent)
	m.recent = m.recent[max(0, len(m.recent)-contextBytes):]

	shared := 0
	for shared < min(len(before), len(after)) && before[shared] == after[shared] {
		shared++
	}
	return after[shared:]
}

// maskArgs masks the secrets in a call's arguments, which stay JSON.
func maskArgs(secrets *miniclaw.Secrets, args string) json.RawMessage {
	masked, err := exactjson.ReplaceScalars([]byte(args), func(_ string, value any) (string, bool) {
		text := exactjson.Text(value)
		masked := secrets.MaskResult(text)
		return masked, masked != text
	})
	if err != nil {
		return nil
	}
	return masked
}

package process

import (
	"strings"
	"sync"
)

const (
	maxTailBytes    = 16 << 10
	maxExcerptBytes = 2000
)

// A Tail keeps the end of what is written to it, which is where a program says
// why it failed. It is safe for concurrent use.
type Tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()

	t.data = append(t.data, p[max(0, len(p)-maxTailBytes):]...)
	t.data = t.data[max(0, len(t.data)-maxTailBytes):]
	return len(p), nil
}

// Excerpt returns the last 2,000 bytes. It masks them before it cuts, so that
// no half of a secret is left.
func (t *Tail) Excerpt(mask func(string) string) string {
	t.mu.Lock()
	defer t.mu.Unlock()

	text := strings.TrimSpace(mask(string(t.data)))
	return strings.ToValidUTF8(text[max(0, len(text)-maxExcerptBytes):], "\uFFFD")
}

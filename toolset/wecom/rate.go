package wecom

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/atomicfile"
	"github.com/miniclaw/miniclaw/internal/lib/home"
)

const (
	maxPerWindow = 20
	window       = time.Minute + 2*time.Second // the service counts from a message's arrival
	maxWait      = 30 * time.Second            // many clients give up on a call after a minute
)

// takeSlot counts one message against the bot's limit, once there is room for
// need of them, so that a long text is not begun unless it can be finished.
func (s *sender) takeSlot(ctx context.Context, b *bot, need int) error {
	for {
		wait, err := s.trySlot(ctx, b, need)
		switch {
		case err != nil:
			return fmt.Errorf("it was not sent: counting the bot's messages: %w", err)
		case wait == 0:
			return nil
		case wait <= maxWait:
			select {
			case <-time.After(wait):
				continue
			case <-ctx.Done():
			}
		}
		return fmt.Errorf("it was not sent: bot %s may send %d messages a minute; try again in %s",
			b.id, maxPerWindow, wait.Round(time.Second))
	}
}

// trySlot keeps the times in a file, since each command line is a process of its own.
func (s *sender) trySlot(ctx context.Context, b *bot, need int) (wait time.Duration, err error) {
	dir, err := s.openState()
	if err != nil {
		return 0, err
	}
	defer dir.Close()
	unlock, err := atomicfile.Lock(ctx, dir)
	if err != nil {
		return 0, err
	}
	defer unlock()

	name := fmt.Sprintf("%.8x.json", sha256.Sum256([]byte(b.key())))
	var sent []time.Time
	if data, err := dir.ReadFile(name); err == nil {
		_ = json.Unmarshal(data, &sent) // a damaged count starts again
	}
	now := time.Now()
	sent = slices.DeleteFunc(sent, func(at time.Time) bool { return now.Sub(at) >= window || at.After(now) })
	if over := len(sent) + need - maxPerWindow; over > 0 {
		return sent[over-1].Add(window).Sub(now), nil
	}
	data, err := json.Marshal(append(sent, now))
	if err != nil {
		return 0, err
	}
	return 0, atomicfile.WriteIn(dir, name, data, 0o600)
}

func (s *sender) openState() (*os.Root, error) {
	dir := s.stateDir
	if dir == "" {
		var err error
		dir, err = home.Dir()
		if err != nil {
			return nil, err
		}
	}
	dir = filepath.Join(dir, "wecom")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.OpenRoot(dir)
}

package process

import "time"

// drainTime lets the copying empty the pipe, which Windows cannot read without waiting.
const drainTime = 500 * time.Millisecond

// drain stops the copying, and reports whether it met the end of the output.
func (c *Capture) drain() (complete bool) {
	select {
	case <-c.copied:
	case <-time.After(drainTime):
		_ = c.reader.Close() // which cancels the read
		<-c.copied
	}
	return c.copyErr == nil
}

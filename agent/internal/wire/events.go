package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/miniclaw/miniclaw/agent"
)

const maxEventSize = 32 << 20

// events yields the data of each server-sent event, and then an error if the
// stream broke. The other fields are skipped: every format repeats the event's
// name in its data.
func events(stream io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		lines := bufio.NewScanner(stream)
		lines.Buffer(nil, maxEventSize)
		for {
			data, err := nextEvent(lines)
			if errors.Is(err, io.EOF) {
				return
			}
			if !yield(data, err) || err != nil {
				return
			}
		}
	}
}

// nextEvent returns the data of the next event that has any, or io.EOF. It is
// more lenient than the standard in two ways that servers need: a line may begin
// with a space, and the last event needs no blank line after it.
func nextEvent(lines *bufio.Scanner) ([]byte, error) {
	var data []byte
	for len(data) <= maxEventSize && lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 && len(data) > 0 {
			return data, nil
		}
		if value, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			if len(data) > 0 {
				data = append(data, '\n')
			}
			data = append(data, bytes.TrimSpace(value)...)
		}
	}

	switch err := lines.Err(); {
	case len(data) > maxEventSize || errors.Is(err, bufio.ErrTooLong):
		return nil, &agent.ModelError{Message: fmt.Sprintf("the model sent an event of over %d MiB", maxEventSize>>20)}
	case err != nil:
		return nil, Dropped(err)
	case len(data) == 0:
		return nil, io.EOF
	}
	return data, nil
}

package records

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"

	"github.com/miniclaw/miniclaw/internal/lib/textio"
)

const maxItemBytes = 16 << 20

var errLongItem = errors.New("it is over 16 MiB")

// An item is one JSON object of an import. It is valid until the next is read.
type item struct {
	unit   string // "line" or "item"
	number int
	file   string // in place of those, for a note of a folder
	data   []byte
}

func (i item) String() string {
	if i.file != "" {
		return i.file
	}
	return fmt.Sprint(i.unit, " ", i.number)
}

// readItems yields the objects in r, which are JSON Lines, or one JSON array,
// or indented one after another as jq prints them.
func readItems(r io.Reader) iter.Seq2[item, error] {
	const enoughToTell = 512
	input := bufio.NewReader(textio.NewReader(r))
	start, _ := input.Peek(enoughToTell) // an error comes again with the next read
	switch {
	case regexp.MustCompile(`^\s*\[`).Match(start):
		return readValues(input, true)
	case regexp.MustCompile(`^\s*\{\s*\n`).Match(start):
		return readValues(input, false)
	}
	return readLines(input)
}

func readLines(r io.Reader) iter.Seq2[item, error] {
	return func(yield func(item, error) bool) {
		lines := bufio.NewScanner(r)
		lines.Buffer(nil, maxItemBytes)
		next := item{unit: "line", number: 1}
		for ; lines.Scan(); next.number++ {
			next.data = textio.TrimLine(lines.Bytes())
			if len(next.data) > 0 && !yield(next, nil) {
				return
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(next, errLongItem)
		} else if err != nil {
			yield(next, err)
		}
	}
}

func readValues(r io.Reader, inArray bool) iter.Seq2[item, error] {
	return func(yield func(item, error) bool) {
		limited := &io.LimitedReader{R: r, N: maxItemBytes}
		decoder := json.NewDecoder(limited)
		if inArray {
			_, _ = decoder.Token() // the [ that readItems saw
		}
		next := item{unit: "item", number: 1}
		for ; decoder.More(); next.number++ {
			var value json.RawMessage
			err := decoder.Decode(&value)
			if err != nil && limited.N == 0 {
				err = errLongItem
			}
			next.data, limited.N = value, maxItemBytes
			if !yield(next, err) || err != nil {
				return
			}
		}
		if inArray {
			if _, err := decoder.Token(); err != nil {
				yield(next, errors.New("the file ends before its array does"))
				return
			}
		}
		rest, err := io.ReadAll(io.MultiReader(decoder.Buffered(), limited))
		if err == nil && len(bytes.TrimSpace(rest)) > 0 {
			err = errors.New("more text follows the end of the JSON")
		}
		if err != nil {
			yield(next, err)
		}
	}
}

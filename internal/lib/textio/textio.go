// Package textio reads text as people save it: in UTF-8, or in any Unicode
// encoding that a byte order mark announces.
package textio

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// BOM is the byte order mark in UTF-8.
const BOM = "\uFEFF"

// The errors of [ReadAll] complete a sentence that names the input.
var (
	ErrTooLarge = errors.New("is over")
	ErrNotUTF8  = errors.New("is not UTF-8")
)

// NewReader returns r as UTF-8, without a byte order mark. Text that has no mark passes unchanged.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// ReadAll returns all the text in r, unless it has over maxBytes or is not Unicode.
func ReadAll(r io.Reader, maxBytes int) (string, error) {
	text, err := io.ReadAll(io.LimitReader(NewReader(r), int64(maxBytes)+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("cannot be read: %w", err)
	case len(text) > maxBytes && maxBytes >= 1<<20:
		return "", fmt.Errorf("%w %d MiB", ErrTooLarge, maxBytes>>20)
	case len(text) > maxBytes:
		return "", fmt.Errorf("%w %d KiB", ErrTooLarge, maxBytes>>10)
	case !utf8.Valid(text):
		return "", ErrNotUTF8
	}
	return string(text), nil
}

// ReadFile is [ReadAll] for a file, with errors that name it.
func ReadFile(path string, maxBytes int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := ReadAll(file, maxBytes)
	switch {
	case errors.Is(err, ErrNotUTF8):
		return "", fmt.Errorf("%s %w; save it as UTF-8", path, err)
	case err != nil:
		return "", fmt.Errorf("%s %w", path, err)
	}
	return text, nil
}

// TrimLine returns one line of a stream without the space around it, and without
// the byte order mark that PowerShell, or joining files, puts on later lines too.
func TrimLine(line []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte(BOM)))
}

package file

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/miniclaw/miniclaw/internal/lib/textio"
)

var (
	errBinary      = errors.New("binary")
	errUndecodable = errors.New("undecodable")
)

// A codec is how one file's bytes stand for text.
type codec struct {
	name    string
	legacy  encoding.Encoding // nil for UTF-8, which needs only checking
	isUTF16 bool
	bom     int // bytes before the text
}

var plainUTF8 = codec{name: "UTF-8"}

func (p encodingParam) codec() (codec, error) {
	name := strings.ToLower(strings.TrimSpace(p.Encoding))
	switch name {
	case "", "utf-8", "utf8", "utf-8-sig":
		return plainUTF8, nil
	case "cp936":
		name = "gbk"
	}
	enc, err := htmlindex.Get(name)
	// ISO-2022 has state, so a file in it cannot be read or edited from the middle.
	if err != nil || enc == encoding.Replacement || strings.Contains(name, "2022") {
		return codec{}, fmt.Errorf("encoding %q is not known; use one such as utf-8, utf-16le, gbk, gb18030, big5, "+
			"shift_jis, euc-kr, windows-1251, koi8-r or cp866", p.Encoding)
	}
	canonical, _ := htmlindex.Name(enc) // all that Get returns have one
	return codec{name: name, legacy: enc, isUTF16: strings.HasPrefix(canonical, "utf-16")}, nil
}

// forFile returns the codec of a file that starts with head: a byte order mark overrules c.
func (c codec) forFile(head []byte) codec {
	utf16 := func(name string, order unicode.Endianness) codec {
		return codec{name: name, legacy: unicode.UTF16(order, unicode.IgnoreBOM), isUTF16: true, bom: 2}
	}
	switch {
	case bytes.HasPrefix(head, []byte(textio.BOM)):
		return codec{name: "UTF-8", bom: 3}
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		return utf16("UTF-16LE", unicode.LittleEndian)
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		return utf16("UTF-16BE", unicode.BigEndian)
	}
	return c
}

// isFromCaller reports whether c is the encoding that the call named.
func (c codec) isFromCaller() bool { return c.legacy != nil && c.bom == 0 }

// sourceBytes returns how much of a file is sure to reach past room bytes of text.
func (c codec) sourceBytes(room int) int {
	if c.legacy == nil {
		return room + utf8.UTFMax
	}
	return 2 * (room + utf8.UTFMax) // ASCII in UTF-16 is the widest
}

// decode returns up to room bytes of text from the start of src, and how much
// of src they took. Unless src is the end of the file, it must reach past them.
func (c codec) decode(src []byte, room int) (text []byte, used int) {
	if c.legacy == nil {
		if len(src) > room {
			src = src[:runeStart(src, room)]
		}
		return src, len(src)
	}
	text = make([]byte, min(room, 3*len(src)))
	n, used, _ := c.legacy.NewDecoder().Transform(text, src, true) // it can only run out of room
	return text[:n], used
}

// runeStart moves i back to where a character begins.
func runeStart(text []byte, i int) int {
	least := max(i-utf8.UTFMax+1, 0)
	for least < i && i < len(text) && !utf8.RuneStart(text[i]) {
		i--
	}
	return i
}

// check says whether decoded text is really text.
func (c codec) check(text []byte) error {
	switch {
	case bytes.IndexByte(text, 0) >= 0:
		return errBinary
	case c.legacy == nil && !utf8.Valid(text):
		return errUndecodable
	case c.legacy != nil && bytes.ContainsRune(text, utf8.RuneError): // how decoders mark bad bytes
		return errUndecodable
	}
	return nil
}

func (c codec) encode(text string) ([]byte, error) {
	if c.legacy == nil {
		return []byte(text), nil
	}
	data, err := c.legacy.NewEncoder().Bytes([]byte(text))
	if err == nil {
		return data, nil
	}
	for _, r := range text {
		if _, err := c.legacy.NewEncoder().String(string(r)); err != nil {
			return nil, fmt.Errorf("nothing was changed: the file's encoding, %s, has no %q", c.name, r)
		}
	}
	return nil, err
}

const commonEncodings = `"gbk" for Chinese or "windows-1251" for Russian`

// explain words the errors of check for one file.
func (c codec) explain(err error, name string, size int64) error {
	switch {
	case errors.Is(err, errBinary):
		return fmt.Errorf("%s is binary, not text (%d bytes)", name, size)
	case !errors.Is(err, errUndecodable):
		return err
	case c.bom > 0:
		return fmt.Errorf("%s is damaged: it is marked as %s, but is not", name, c.name)
	case c.legacy != nil:
		return fmt.Errorf(`%s is not valid %s; call again with its encoding, such as "utf-8"`, name, c.name)
	}
	return fmt.Errorf("%s is not valid UTF-8; call again with its encoding, such as %s", name, commonEncodings)
}

// undecodableNote names the files of a call that did not decode, as the call that would read them.
func undecodableNote(tool string, c codec, inFolder bool, paths []string) string {
	tried := c.name
	if inFolder && c.legacy != nil {
		tried = "UTF-8 or " + c.name
	}
	return fmt.Sprintf(
		"Not valid %s, so not shown. To read them, call %s again with pattern %q and their encoding, such as %s.",
		tried, tool, patternFor(paths), commonEncodings)
}

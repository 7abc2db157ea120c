package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/miniclaw/miniclaw"
)

var (
	errBinary      = errors.New("binary")
	errUndecodable = errors.New("undecodable")
)

// A codec is how one file's bytes stand for text.
type codec struct {
	name   string
	legacy encoding.Encoding // nil for UTF-8, which needs only checking
	bom    int               // bytes before the text
}

func (p encodingParam) codec() (codec, error) {
	name := strings.ToLower(strings.TrimSpace(p.Encoding))
	switch name {
	case "", "utf-8", "utf8", "utf-8-sig":
		return codec{name: "UTF-8"}, nil
	case "cp936":
		name = "gbk"
	}
	enc, err := htmlindex.Get(name)
	// ISO-2022 has state, so a file in it cannot be read or edited from the middle.
	if err != nil || enc == encoding.Replacement || strings.Contains(name, "2022") {
		return codec{}, fmt.Errorf("encoding %q is not known; use one such as utf-8, utf-16le, gbk, gb18030, big5, shift_jis, euc-kr, windows-1251, koi8-r or cp866", p.Encoding)
	}
	return codec{name: name, legacy: enc}, nil
}

// given returns the codec of a file that starts with head: a BOM overrules c.
func (c codec) given(head []byte) codec {
	switch {
	case bytes.HasPrefix(head, []byte("\xef\xbb\xbf")):
		return codec{"UTF-8", nil, 3}
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		return codec{"UTF-16LE", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), 2}
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		return codec{"UTF-16BE", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), 2}
	}
	return c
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
	for least := max(i-utf8.UTFMax+1, 0); least < i && i < len(text) && !utf8.RuneStart(text[i]); {
		i--
	}
	return i
}

// check says whether decoded text is really text. The decoders of x/text mark
// bad bytes with U+FFFD.
func (c codec) check(text []byte) error {
	switch {
	case bytes.IndexByte(text, 0) >= 0:
		return errBinary
	case c.legacy == nil && !utf8.Valid(text), c.legacy != nil && bytes.ContainsRune(text, utf8.RuneError):
		return errUndecodable
	}
	return nil
}

func (c codec) encode(text string) ([]byte, error) {
	if c.legacy == nil {
		return []byte(text), nil
	}
	data, err := c.legacy.NewEncoder().Bytes([]byte(text))
	if err != nil {
		for _, r := range text {
			if _, err := c.legacy.NewEncoder().String(string(r)); err != nil {
				return nil, fmt.Errorf("nothing was changed: the file's encoding, %s, has no %q", c.name, r)
			}
		}
	}
	return data, err
}

// others names the encodings to try on a file that c cannot read.
func (c codec) others() string {
	if c.legacy != nil {
		return `"utf-8"`
	}
	return `"gbk" for Chinese or "windows-1251" for Russian`
}

// explain words the errors of check for one file.
func (c codec) explain(err error, name string, size int64) error {
	switch {
	case errors.Is(err, errBinary):
		return fmt.Errorf("%s is binary, not text (%d bytes)", name, size)
	case errors.Is(err, errUndecodable) && c.bom > 0:
		return fmt.Errorf("%s is damaged: it is marked as %s, but is not", name, c.name)
	case errors.Is(err, errUndecodable):
		return fmt.Errorf("%s is not valid %s; call again with its encoding, such as %s", name, c.name, c.others())
	}
	return err
}

// undecodableNote names files that did not decode, as the call that would read them.
func undecodableNote(tool string, c codec, paths []string) string {
	return fmt.Sprintf("Not valid %s, so not shown. To read them, call %s again with pattern %q and their encoding, such as %s.",
		c.name, tool, patternFor(paths), c.others())
}

func withLF(text []byte) []byte {
	if bytes.IndexByte(text, '\r') < 0 {
		return text
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
}

// longestSecret is how far around a cut to look for one.
const longestSecret = 4096

// clearOfSecrets moves a cut in text, by steps of 1 or -1, until it halves no
// secret: the gate masks only whole ones.
func clearOfSecrets(ctx context.Context, text []byte, cut, step int) int {
	mask := miniclaw.SecretsFrom(ctx).MaskResult
	from, to := max(cut-longestSecret, 0), min(cut+longestSecret, len(text))
	around := string(text[from:to])
	masked := mask(around)
	for from < cut && cut < to && (!utf8.RuneStart(text[cut]) || masked != around && mask(around[:cut-from])+mask(around[cut-from:]) != masked) {
		cut += step
	}
	return cut
}

package lineedit

import (
	"bufio"
	"bytes"
	"strings"
)

const (
	markPastes, stopMarkingPastes = "\x1b[?2004h", "\x1b[?2004l"
	pasteStart, pasteEnd          = "\x1b[200~", "\x1b[201~"
)

// readKey returns one character or escape sequence, or else pasted text.
func readKey(in *bufio.Reader) (key, pasted string, err error) {
	r, _, err := in.ReadRune()
	switch {
	case err != nil:
		return "", "", err
	case in.Buffered() == 0:
	case r == '\x1b':
		if key, err = readSequence(in); key == pasteStart {
			pasted, err = readPaste(in)
			return "", pasted, err
		}
		return key, "", err
	case r == '\r':
		// Nobody types this fast: it is a paste, on a terminal that marks none.
		if next, _ := in.Peek(1); next[0] == '\n' {
			_, err = in.Discard(1)
		}
		return "\n", "", err
	}
	return string(r), "", nil
}

// readSequence reads what follows an escape.
func readSequence(in *bufio.Reader) (string, error) {
	r, _, err := in.ReadRune()
	if err != nil || r != '[' && r != 'O' {
		return "\x1b" + string(r), err
	}
	for sequence := []byte("\x1b["); ; {
		b, err := in.ReadByte()
		if sequence = append(sequence, b); err != nil || b < ' ' || b >= '@' {
			return string(sequence), err
		}
	}
}

func readPaste(in *bufio.Reader) (string, error) {
	var text []byte
	for !bytes.HasSuffix(text, []byte(pasteEnd)) {
		more, err := in.ReadBytes('~')
		if text = append(text, more...); err != nil {
			return "", err
		}
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimSuffix(string(text), pasteEnd)), nil
}

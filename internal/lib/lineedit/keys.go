package lineedit

import (
	"bufio"
	"bytes"
	"strings"
)

// The keys that act on the editor and not on the line.
const (
	enter = "\r"
	ctrlC = "\x03"
	ctrlD = "\x04"
	ctrlL = "\x0c"
)

// A terminal that is asked to mark pastes sends each between pasteStart and pasteEnd.
const (
	markPastes        = "\x1b[?2004h"
	stopMarkingPastes = "\x1b[?2004l"
	pasteStart        = "\x1b[200~"
	pasteEnd          = "\x1b[201~"
)

// readKey returns one character or escape sequence, or else pasted text.
func readKey(in *bufio.Reader) (key, pasted string, err error) {
	r, _, err := in.ReadRune()
	if err != nil {
		return "", "", err
	}

	moreFollows := in.Buffered() > 0
	switch {
	case r == '\x1b' && moreFollows:
		key, err = readSequence(in)
		if key != pasteStart {
			return key, "", err
		}
		pasted, err = readPaste(in)
		return "", pasted, err
	case r == '\t' && moreFollows:
		return "", "\t", nil // part of a paste, as below
	case r == '\r' && moreFollows:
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
	if err != nil || (r != '[' && r != 'O') {
		return "\x1b" + string(r), err
	}

	sequence := []byte("\x1b[")
	for {
		b, err := in.ReadByte()
		sequence = append(sequence, b)
		isParameter := ' ' <= b && b < '@'
		if err != nil || !isParameter {
			return string(sequence), err
		}
	}
}

// readPaste reads up to the end of a marked paste, and returns it with \n for line ends.
func readPaste(in *bufio.Reader) (string, error) {
	var text []byte
	for !bytes.HasSuffix(text, []byte(pasteEnd)) {
		more, err := in.ReadBytes('~')
		if err != nil {
			return "", err
		}
		text = append(text, more...)
	}
	pasted := strings.TrimSuffix(string(text), pasteEnd)
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(pasted), nil
}

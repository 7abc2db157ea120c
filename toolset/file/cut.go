package file

import (
	"context"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw"
)

// The gate masks only whole secrets, so every cut in a file's text is first moved clear of them.

// maxSecretBytes is how far around a cut to look for one.
const maxSecretBytes = 32 << 10

// A direction is the way in which a cut may move.
type direction int

const (
	backward direction = -1
	forward  direction = 1
)

// safeCut moves a cut in text until it parts neither a character nor a secret.
// Nor does it part a short password from the words that mark it as one.
func safeCut(ctx context.Context, text []byte, cut int, way direction) int {
	mask := miniclaw.SecretsFrom(ctx).MaskResult
	from := max(cut-maxSecretBytes, 0)
	around := string(text[from:min(cut+maxSecretBytes, len(text))])
	masked := mask(around)

	cut -= from
	for 0 < cut && cut < len(around) {
		if !utf8.RuneStart(around[cut]) {
			cut += int(way)
			continue
		}
		if masked == around {
			break
		}
		left := mask(around[:cut])
		right := mask(around[cut:])
		if left+right == masked {
			break
		}

		// Step over as much as this cut would give away.
		exposed := len(left) - commonPrefix(left, masked)
		if way == forward {
			exposed = len(right) - commonSuffix(right, masked)
		}
		cut += int(way) * max(exposed, 1)
	}
	return from + min(max(cut, 0), len(around))
}

func commonPrefix[T string | []byte](a, b T) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix[T string | []byte](a, b T) int {
	n := 0
	for n < len(a) && n < len(b) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

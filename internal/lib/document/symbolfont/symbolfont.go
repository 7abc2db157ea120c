// Package symbolfont says which characters the codes of Symbol and Wingdings show. An m in Symbol is a μ.
package symbolfont

import (
	"strings"
	"unicode/utf8"
)

// A Font holds a font's characters by their codes.
type Font func(code byte) rune

// Named returns the font with a name such as "Symbol" or "ABCDEF+Wingdings-Regular", or nil for a font of letters.
func Named(name string) Font {
	name = name[strings.IndexByte(name, '+')+1:] // a PDF marks a subset so
	name = strings.ToLower(strings.ReplaceAll(name, " ", ""))
	family, _, _ := strings.Cut(strings.ReplaceAll(name, ",", "-"), "-")
	switch family {
	case "symbol", "symbolmt":
		return fromSymbol
	case "wingdings":
		return func(code byte) rune { return wingdings[code] }
	case "wingdings2":
		return func(code byte) rune { return wingdings2[code] }
	case "wingdings3", "webdings":
		return func(byte) rune { return 0 }
	}
	return nil
}

// Rune returns the character for a code, or for the private character from U+F000 on in which Office writes it.
// That is U+FFFD if it is not known. Any other r stands for itself.
func (f Font) Rune(r rune) rune {
	switch {
	case f == nil || r > 0xff && !IsPrivate(r):
		return r
	case byte(r) == ' ':
		return ' '
	case f(byte(r)) == 0:
		return utf8.RuneError
	}
	return f(byte(r))
}

// IsPrivate reports whether r is one of the private characters that stand for a font's codes.
func IsPrivate(r rune) bool { return r>>8 == 0xf0 }

func fromSymbol(code byte) rune {
	if code < ' ' {
		return 0
	}
	return []rune(symbol[code/32-1])[code%32]
}

// symbol has the characters from code 32 on, 32 in a row.
var symbol = [...]string{
	" !∀#∃%&∋()∗+,−./0123456789:;<=>?",
	"≅ΑΒΧ∆ΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
	"�αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼�",
	"��������������������������������",
	"€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…��↵",
	"ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓",
	"◊〈®©™∑�����������〉∫⌠�⌡����������",
}

// Of Wingdings, only the bullets, ticks and boxes of lists and forms are known.
var (
	wingdings = [256]rune{
		0x6c: '●', 0x6e: '■', 0x6f: '☐', 0x71: '❑', 0x75: '◆', 0x76: '❖', 0x9f: '•', 0xa7: '▪', 0xa8: '☐',
		0xd8: '➢', 0xe0: '→', 0xfb: '✗', 0xfc: '✓', 0xfd: '☒', 0xfe: '☑',
	}
	wingdings2 = [256]rune{0x50: '✓', 0x52: '☑', 0xa3: '☐'}
)

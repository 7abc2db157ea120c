package lineedit

import (
	"bufio"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
)

const left, right, up, down = "\x1b[D", "\x1b[C", "\x1b[A", "\x1b[B"

func completeFruit(before string) (word string, choices []string) {
	word = before[strings.LastIndexByte(before, ' ')+1:]
	for _, fruit := range []string{"apple ", "apricot ", "banana ", "苹果 ", "苹枣 "} {
		if strings.HasPrefix(fruit, word) {
			choices = append(choices, fruit)
		}
	}
	return word, choices
}

// typed returns the line after some keys.
func typed(keys string) *line {
	l := newLine(Prompt{History: []string{"first", "second"}, Complete: completeFruit})
	in := bufio.NewReader(strings.NewReader(keys))
	for {
		key, pasted, err := readKey(in)
		if err != nil {
			return l
		}
		l.insert(pasted)
		l.press(key)
	}
}

func FuzzKeys(f *testing.F) {
	f.Add("一二\nabc" + up + left + "\x7f" + down + "\x17\x1bb\x0b a\t")
	f.Add(ctrlR + "S" + ctrlR + "\x07" + pasteStart + "e\u0301\r\n" + pasteEnd + "\x1b[3~")
	f.Fuzz(func(t *testing.T, keys string) {
		l := typed(keys)
		if utf8.ValidString(keys) && !utf8.ValidString(l.after) {
			t.Errorf("the cursor parts a character: %q|%q", l.before, l.after)
		}
	})
}

func TestEditing(t *testing.T) {
	for keys, want := range map[string]string{
		"你好吗\x7f":         "你好|",
		"你好" + left + "们": "你们|好",
		"cafe\u0301\x7f":  "caf|",
		"a👩\u200d👩\u200d👧🇨🇳" + left + "\x7f":          "a|🇨🇳",
		"да нет\x01" + right + "\x1b[3~":              "д| нет",
		"да  нет \x17":                                "да  |",
		"a bc d\x1bb\x1bb\x1bf\x0b":                   "a bc|",
		"one\ntwo" + left + "\x15":                    "one\n|o",
		"ab\x1bOH\x1bOC":                              "a|b",
		"\x7f" + left + right + "\x1b[3~\x1b[15~\x07": "|",
		"draft" + up + up + up:                        "first|",
		"draft" + up + "!" + down + down:              "draft|",
		"一二三\nabcd" + up:                              "一二|三\nabcd",
		"a\nbcd" + up + down:                          "a\nb|cd",
		"a\nb" + up + up:                              "second|",
		"a\nb" + up + up + down:                       "a\nb|",
		ctrlR + "S":                                   "|second",
		ctrlR + "s" + ctrlR:                           "fir|st",
		ctrlR + "s" + ctrlR + ctrlR + "\x05!":         "first!|",
		ctrlR + "st\x7f":                              "|second",
		"draft" + ctrlR + "fi\x07":                    "draft|",
		"draft" + ctrlR + "what":                      "draft|",
		"eat b\t":                                     "eat banana |",
		"eat 苹\t":                                     "eat 苹|",
		"eat a\t":                                     "eat ap|",
		"eat x\t":                                     "eat x|",
		"a\n\t":                                       "a\n\t|",
		"b\tc":                                        "b\tc|",
		"a\r\nb\rc":                                   "a\nb\nc|",
		pasteStart + "a~\r\n\x03" + up + "\r" + pasteEnd: "a~\n\x03" + up + "\n|",
	} {
		l := typed(keys)
		if got := l.before + "|" + l.after; got != want {
			t.Errorf("%q gives %q, want %q", keys, got, want)
		}
	}
}

func TestWrappedRowsFitAndLoseNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 0))
	characters := []string{"a", " ", "я", "汉", "e\u0301", "👍🏽"}
	for range 500 {
		var text strings.Builder
		for range random.IntN(60) {
			text.WriteString(characters[random.IntN(len(characters))])
		}
		width := 4 + random.IntN(20)
		rows := wrap(text.String(), width)
		for i, row := range rows {
			if used := displaywidth.String(row); used >= width || i < len(rows)-1 && used < width-2 {
				t.Fatalf("row %d of %q takes %d of %d columns", i, rows, used, width)
			}
		}
		if strings.Join(rows, "") != text.String() {
			t.Fatalf("%q became %q", text.String(), rows)
		}
	}
}

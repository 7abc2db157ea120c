package markdown

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/clipperhouse/displaywidth"

	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

func plainAt(width int) Options { return Options{Width: func() int { return width }, Plain: true} }

func TestLayout(t *testing.T) {
	for _, c := range []struct{ source, want string }{
		{"one two three four five six seven eight", "one two three four five six\nseven eight"},
		{"一二三四五六七八九十一二三四五，六七", "一二三四五六七八九十一二三四\n五，六七"},
		{"roses\nviolets\n\n\n\nend", "roses\nviolets\n\nend"},
		{"**a\nb** *c* _d_ `e*f*` ~~g~~", "a\nb c d `e*f*` ~~g~~"},
		{"**注意：**这里和**“那里”**都是", "注意：这里和“那里”都是"},
		{"2*3*4, 2**8+3**2, (a)*(b)*c", "2*3*4, 2**8+3**2, (a)*(b)*c"},
		{"__init__ a_b_c 3~5 7~9 Vec<T>", "__init__ a_b_c 3~5 7~9 Vec<T>"},
		{">= 3\n>5", ">= 3\n>5"},
		{"[a](http://b \"c\") <http://d>", "a (http://b c) http://d"},
		{"see https://example.com/a/very/long/address now", "see\nhttps://example.com/a/very/long/address\nnow"},
		{"text\n## C# ##\nTitle\n===", "text\n\n## C#\n\n# Title"},
		{"9. one two three four five six seven\n  - b\n    * c\n10. d\n\n    e",
			"9. one two three four five six\n   seven\n   ◦ b\n     • c\n10. d\n\n    e"},
		{"> a\n>\n> - b\n\nc", "│ a\n│\n│ ◦ b\n\nc"},
		{"- run\n  ```sh\n  a **b**\n\n  \tone two three four five six seven\n  ```\n- c",
			"• run\n  ── sh ──────────────────────\na **b**\n\n\tone two three four five six seven\n" +
				"  ────────────────────────────\n• c"},
		{"a\n\n    *b*\n\nc", "a\n\n    *b*\n\nc"},
		{"名称|n\n-|-:\n苹果👍🏽|3\n`a|b`|10|extra",
			"名称   │  n │\n───────┼────┼──────\n苹果👍🏽 │  3 │\n`a|b`  │ 10 │ extra"},
		{"|a|b|\n|-|-|\n|x|one two three four five six seven|\n|y|1<br>2|",
			"a │ b\n──┼───────────────────────────\nx │ one two three four five\n  │ six seven\n" +
				"──┼───────────────────────────\ny │ 1\n  │ 2"},
		{"|a|b|c|\n|-|-|-|\n|responsibility|characteristic|x|\n|1|2|3|",
			"a: responsibility\nb: characteristic\nc: x\n\na: 1\nb: 2\nc: 3"},
		{"\x1b[2J &#27;[2J \u202e\r\nb", `\x1b[2J \x1b[2J \u202e` + "\nb"},
	} {
		if got := strings.Join(Render(c.source, plainAt(30)), "\n"); got != c.want {
			t.Errorf("%q gives\n%s\nwant\n%s", c.source, got, c.want)
		}
	}
}

func TestStylesEndWithTheirRow(t *testing.T) {
	got := Render("**one `two` three**", Options{Width: func() int { return 8 }})
	want := []string{"\x1b[0;1mone \x1b[0;1;36mtwo\x1b[0m", "\x1b[0;1mthree\x1b[0m"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestSecretsAreMaskedHoweverTheyAreSpelled(t *testing.T) {
	options := plainAt(80)
	options.Mask = strings.NewReplacer("a*b*-c", "hidden", "x-y", "hidden").Replace
	if got := Render(`a*b*-c x\-y x&#45;y`, options); got[0] != "hidden hidden hidden" {
		t.Errorf("got %q", got)
	}
}

// checkStream splits source at random. The rows must be those of the whole text, every
// draft must fit, and no letter may be lost.
func checkStream(t *testing.T, random *rand.Rand, source string, width, maxPiece int) {
	t.Helper()
	stream := NewStream(plainAt(width))
	var rows []string
	for rest := source; rest != ""; {
		size := min(1+random.IntN(maxPiece), len(rest))
		rows = append(rows, stream.Add(rest[:size])...)
		rest = rest[size:]
		for _, row := range stream.Draft() {
			if displaywidth.String(row) > width {
				t.Fatalf("the draft %q is wider than %d, in %.300q", row, width, source)
			}
		}
	}
	rows = append(rows, stream.End()...)
	if !slices.Equal(rows, Render(source, plainAt(width))) {
		t.Fatalf("splitting changed the rows of %.300q", source)
	}

	missing := map[rune]int{}
	for _, r := range withoutMarkup(source) {
		missing[r]++
	}
	for _, r := range strings.Join(rows, "") {
		missing[r]--
	}
	for r, count := range missing {
		if count > 0 && isWordCharacter(r) {
			t.Fatalf("%d of %q are lost from %.300q", count, r, source)
		}
	}
}

var (
	entityOrBreak = regexp.MustCompile(`&#?\w+;|<br ?/?>`)
	link          = regexp.MustCompile(`\[([^][]*)\]\(([^)]*)\)`)
)

// withoutMarkup drops the letters that need not be shown, such as an address that its label repeats.
func withoutMarkup(source string) string {
	return link.ReplaceAllStringFunc(entityOrBreak.ReplaceAllString(source, ""), func(text string) string {
		if parts := link.FindStringSubmatch(text); parts[1] == parts[2] {
			return parts[1]
		}
		return text
	})
}

func TestAnySplitGivesTheSameRowsAndLosesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(19, 0))
	pieces := []string{
		"\n", "\n", "\n", "\n\n", "\r\n", " ", " ", "  ", "\t", "- ", "1. ", "> ", "# ", "```", "`", "*", "**", "_", "~~",
		"|", " | ", "\n|-|:-:|\n", "---", "[", "]", "](to)", "!", "<", ">", `\`, "word", "слово", "汉字", "，", "👍🏽", "\x1b",
	}
	for range 1500 {
		var source strings.Builder
		for range random.IntN(80) {
			source.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkStream(t, random, source.String(), 40+random.IntN(40), 12)
	}
}

// TestRealDocuments reads the project's own manual, or the folder in MARKDOWN_SAMPLES.
func TestRealDocuments(t *testing.T) {
	folder := os.DirFS("../../../docs")
	if samples := os.Getenv("MARKDOWN_SAMPLES"); samples != "" {
		folder = os.DirFS(samples)
	}
	names, _ := fs.Glob(folder, "*.md")
	if len(names) == 0 {
		t.Fatal("no documents")
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			source, err := fs.ReadFile(folder, name)
			if err != nil {
				t.Fatal(err)
			}
			checkStream(t, rand.New(rand.NewPCG(19, 1)), string(source), 80, 1000)
		})
	}
}

func TestADraftShowsTheLatestWordsAndDoesNotGrow(t *testing.T) {
	for _, unit := range []string{"word ", "汉", "line\n", "|a|b|\n|-|-|\n", "[", "x"} {
		stream := NewStream(plainAt(80))
		stream.Add(strings.Repeat(unit, 20_000) + "|latest")
		draft := strings.Join(stream.Draft(), "")
		if !strings.Contains(draft, "latest") || len(draft) > 8*draftBytes {
			t.Errorf("of %q, the draft has %d bytes and ends in %q", unit, len(draft), draft[max(0, len(draft)-40):])
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add("# 计划\n\n> 1. **a** [b](c) `d`\n\n|a|b|\n|-|-:|\n|&#27;|2<br>3|\n\n```sh\n\tx\n```", uint8(30), uint8(7))
	f.Fuzz(func(t *testing.T, source string, width, pieceBytes uint8) {
		options := plainAt(4 + int(width))
		stream := NewStream(options)
		var rows, drafts []string
		for piece := range slices.Chunk([]byte(source), 1+int(pieceBytes)) {
			rows = append(rows, stream.Add(string(piece))...)
			drafts = append(drafts, stream.Draft()...)
		}
		rows = append(rows, stream.End()...)
		if !slices.Equal(rows, Render(source, options)) {
			t.Errorf("splitting changed the rows to %q", rows)
		}
		for _, row := range slices.Concat(rows, drafts) {
			if terminal.Clean(row) != row || strings.Contains(row, "\n") {
				t.Errorf("the row %q could steer a terminal", row)
			}
		}
	})
}

func TestWrapLeavesMarksAndIndents(t *testing.T) {
	const want = "  *a* bb\nccc\n\n一二三四\n五。"
	if got := Wrap("  *a* bb ccc\n\n一二三四五。", 8); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

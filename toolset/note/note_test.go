package note_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/storetest"
	"github.com/miniclaw/miniclaw/miniclawtest"
	"github.com/miniclaw/miniclaw/toolset/note"
)

func eachStore(t *testing.T, test func(*testing.T, storetest.Gate)) {
	storetest.Each(t, func(t *testing.T, source string) { test(t, storetest.Open(t, source, note.Tools)) })
}

func found(t *testing.T, gate storetest.Gate, tool, args string) (ids []int) {
	t.Helper()
	for _, n := range miniclawtest.Decode[struct{ Notes []struct{ ID int } }](t, gate.Gate, tool, args).Notes {
		ids = append(ids, n.ID)
	}
	return ids
}

func TestSearch(t *testing.T) {
	eachStore(t, func(t *testing.T, gate storetest.Gate) {
		for _, content := range []string{
			"周五提交项目报告", "ＵＳＢ hub", "Ёлка и мой кот", "cafe\u0301 Straße", `C++ OR "100%" a_b`, "한국어 ｶﾞｲﾄﾞ 🎉",
		} {
			gate.OK(t, "add_note", fmt.Sprintf(`{"content":%q}`, content))
		}
		for keyword, want := range map[string]string{
			"报告": "[1]", "报": "[1]", "报告 项目": "[1]", "报告　项目": "[1]", "告报": "[]", "交项目报": "[1]",
			"usb": "[2]", "ＨＵ": "[2]", "елка": "[3]", "МОЙ": "[3]", "мои": "[]", "café": "[4]", "cafe strasse": "[4]",
			"c++": "[5]", "OR": "[5]", `"100%"`: "[5]", "%": "[5]", "usb OR 报告": "[]", "a_": "[5]", "*": "[]",
			"국": "[6]", "ガイド": "[6]", "🎉": "[6]", "b": "[5 2]", "": "[6 5 4 3 2 1]",
		} {
			if got := fmt.Sprint(found(t, gate, "search_notes", fmt.Sprintf(`{"keyword":%q}`, keyword))); got != want {
				t.Errorf("%s: got %s, want %s", keyword, got, want)
			}
		}
		if got := fmt.Sprint(found(t, gate, "list_recent_notes", "")); got != "[6 5 4 3 2]" {
			t.Errorf("recent: %s", got)
		}
		if got := found(t, gate.As(miniclaw.Caller{Owner: "other"}), "search_notes", `{"keyword":"usb"}`); got != nil {
			t.Errorf("another owner finds %v", got)
		}
	})
}

func TestASearchThatFindsNothingOffersTheClosest(t *testing.T) {
	eachStore(t, func(t *testing.T, gate storetest.Gate) {
		for _, content := range []string{"bike lock 7391", "door code 12", "zip code 10115", "Номер парковки", "办公室的密码"} {
			gate.OK(t, "add_note", fmt.Sprintf(`{"content":%q}`, content))
		}
		type result struct{ Notes, Closest []struct{ ID int } }
		for keyword, want := range map[string]string{
			"bike code": "{[] [{1} {3} {2}]}", // the rarer word first
			"door code": "{[{2}] []}",
			"absent":    "{[] []}",
			"locks":     "{[] [{1}]}",
			"парковка":  "{[] [{4}]}",
			"办公室密码":     "{[] [{5}]}",
		} {
			got := miniclawtest.Decode[result](t, gate.Gate, "search_notes", fmt.Sprintf(`{"keyword":%q}`, keyword))
			if fmt.Sprint(got) != want {
				t.Errorf("%s: got %v, want %s", keyword, got, want)
			}
		}
	})
}

func TestSearchAgreesWithAScan(t *testing.T) {
	eachStore(t, func(t *testing.T, gate storetest.Gate) {
		random := rand.New(rand.NewPCG(7, 7))
		alphabet := []rune("abя报告+ ")
		text := func(most int) string {
			runes := make([]rune, 1+random.IntN(most))
			for i := range runes {
				runes[i] = alphabet[random.IntN(len(alphabet))]
			}
			return string(runes)
		}
		var notes []string
		var lines strings.Builder
		for range 150 {
			notes = append(notes, "a"+text(25))
			fmt.Fprintf(&lines, `{"type":"note","content":%q,"created":"2020-01-01T00:00:00Z"}`+"\n", notes[len(notes)-1])
		}
		if _, err := gate.Import(t, lines.String(), note.New(gate.Store)); err != nil {
			t.Fatal(err)
		}
		for range 200 {
			keyword := text(5)
			var want []int
			for i, content := range slices.Backward(notes) {
				if !slices.ContainsFunc(strings.Fields(keyword), func(word string) bool {
					return !strings.Contains(content, word)
				}) {
					want = append(want, i+1)
				}
			}
			got := found(t, gate, "search_notes", fmt.Sprintf(`{"keyword":%q,"limit":200}`, keyword))
			if !slices.Equal(got, want) {
				t.Fatalf("%q: got %v, want %v", keyword, got, want)
			}
		}
	})
}

func TestTags(t *testing.T) {
	eachStore(t, func(t *testing.T, gate storetest.Gate) {
		for _, tags := range []string{`"go，学习"`, `["go","学习"]`, `"[\"go\",\"学习\"]"`, `" go, 学习,,GO"`} {
			got := gate.OK(t, "add_note", `{"content":"x","tags":`+tags+`}`)
			if !strings.Contains(got, `"tags":["go","学习"]`) {
				t.Errorf("%s: %s", tags, got)
			}
		}
		gate.OK(t, "update_note", `{"note_id":2,"tags":["golang"]}`)
		gate.OK(t, "update_note", `{"note_id":3,"tags":[]}`)
		for args, want := range map[string]string{
			`{"tag":"#Go"}`:              "[4 1]",
			`{"keyword":"go"}`:           "[4 2 1]",
			`{"tag":"go","keyword":"y"}`: "[]",
		} {
			if got := fmt.Sprint(found(t, gate, "search_notes", args)); got != want {
				t.Errorf("%s: got %s, want %s", args, got, want)
			}
		}
	})
}

func TestLongNotes(t *testing.T) {
	eachStore(t, func(t *testing.T, gate storetest.Gate) {
		content := strings.Repeat("ﬁ前\n", 10_000) + "the Nëedle is here" + strings.Repeat("后",
			10_000) + strings.Repeat("\u2028", 20_000) + "."
		gate.OK(t, "add_note", fmt.Sprintf(`{"content":%q}`, content))
		got := gate.OK(t, "search_notes", `{"keyword":"needle"}`)
		if !strings.Contains(got, "the Nëedle is here") || len(got) > 1000 {
			t.Errorf("excerpt: %s", got)
		}
		type part struct {
			Content    string
			NextOffset int `json:"next_offset"`
		}
		var read string
		for offset := 0; offset > 0 || read == ""; {
			p := miniclawtest.Decode[part](t, gate.Gate, "get_note", fmt.Sprintf(`{"note_id":1,"offset":%d}`, offset))
			read, offset = read+p.Content, p.NextOffset
		}
		if read != content {
			t.Error("the parts do not add up to the note")
		}
	})
}

func TestALargeImportIsSearchableAndKeepsCounting(t *testing.T) {
	eachStore(t, func(t *testing.T, gate storetest.Gate) {
		lines := strings.Repeat(`{"type":"note","content":"a"}`+"\n", 9999) + `{"type":"note","content":"报告"}`
		if _, err := gate.Import(t, lines, note.New(gate.Store)); err != nil {
			t.Fatal(err)
		}
		found, added := gate.OK(t, "search_notes", `{"keyword":"报"}`), gate.OK(t, "add_note", `{"content":"next"}`)
		if !strings.Contains(found, `"id":10000,`) || !strings.Contains(added, `"id":10001,`) {
			t.Errorf("found %s, and added %s", found, added)
		}
	})
}

func TestAProgramGetsWholeNotes(t *testing.T) {
	eachStore(t, func(t *testing.T, gate storetest.Gate) {
		long := strings.Repeat("word ", 600) + "end"
		gate.OK(t, "add_note", fmt.Sprintf(`{"content":%q}`, long))
		for _, tool := range []string{"search_notes", "list_recent_notes"} {
			result := gate.Registry.Call(t.Context(), miniclaw.Request{Tool: tool, Whole: true})
			if !strings.Contains(result.Text, long) {
				t.Errorf("%s gives %.300s", tool, result.Text)
			}
		}
	})
}

package records

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func TestLineEndsMakeNoOtherNote(t *testing.T) {
	const text = "---\ntags: [work]\nauthor: Mei\n---\nAt nine #idea\n\nsecond\n"
	want, _ := parseMarkdown("plan", text, time.UTC)
	if !reflect.DeepEqual(want.Tags, []string{"work", "idea"}) {
		t.Errorf("got the tags %q", want.Tags)
	}
	for _, lineEnd := range []string{"\r\n", "\r"} {
		got, _ := parseMarkdown("plan", strings.ReplaceAll(text, "\n", lineEnd), time.UTC)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("with %q: got %+v, want %+v", lineEnd, got, want)
		}
	}
}

func TestHashtagsPastTheLimitsStayText(t *testing.T) {
	text := "---\ntags: a, b\n---\n#" + strings.Repeat("长", MaxTagLength+1)
	for i := range 60 {
		text += fmt.Sprintf(" #t%d #t%[1]d", i)
	}
	n, _ := parseMarkdown("post", text, time.UTC)
	if n.Tags[1] != "t0" || n.Tags[len(n.Tags)-1] != "t47" || !strings.HasSuffix(n.Content, "#t59") {
		t.Errorf("got the tags %q", n.Tags)
	}
}

func TestIndentedCodeHasNoTags(t *testing.T) {
	for _, text := range []string{
		"    #include <a>\n\n#yes",
		"Code:\n\n    #include <a>\n\n\t#define A\n#yes",
		"# Title\n    #include <a>\n#yes",
		"A paragraph\n    goes on #yes",
		"- a\n\t- b\n\t\t- c #yes",
		"- a\n\n\t- b\n\n\t\t- c #yes",
		"1. a\n\n    more of it #yes\n\n        #include <a>",
		"- a #yes\n\nAfter the list:\n\n    #include <a>",
	} {
		if n, _ := parseMarkdown("name", text, time.UTC); !slices.Equal(n.Tags, []string{"yes"}) {
			t.Errorf("%q: got the tags %q", text, n.Tags)
		}
	}
}

func TestTheEncodingOfAccentsMakesNoOtherNote(t *testing.T) {
	composed, _ := parseMarkdown("caf\u00e9", "text", time.UTC)
	apart, _ := parseMarkdown("cafe\u0301", "text", time.UTC)
	if composed.UID != apart.UID {
		t.Errorf("%s is not %s", composed.UID, apart.UID)
	}
}

func TestAnExportedNoteReadsBackUnchanged(t *testing.T) {
	for _, content := range []string{"---\ntags: [x]\n---\nbody", "\n\n #tag\r\nb\r", "${HOME} {{x}}"} {
		want := markdownNote{
			Line: Line{Type: noteType}, UID: "007", Content: content,
			Tags:    []string{"no", "a: b", `\"`, "1.10", "${HOME}", "学习"},
			Created: time.Date(2030, 3, 4, 5, 6, 7, 8000, time.UTC),
		}
		got, _ := parseMarkdown("name", want.markdown(), time.UTC)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

// FuzzMarkdown wants any file to give a note that an export and an import keep as it is.
func FuzzMarkdown(f *testing.F) {
	f.Add("---\ntags: [a, 学习]\ncreated: 2030-03-04\nauthor: {b: 1}\n---\ntext #idea `#no`\n")
	f.Add("---\nminiclaw_uid: \"x\"\ntags: a b\n---\r\nbody")
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			t.Skip("an import refuses it earlier")
		}
		first, _ := parseMarkdown("name", text, time.UTC)
		first.Created = time.Unix(1, 0) // a stored note always has one
		second, understood := parseMarkdown("other", first.markdown(), time.UTC)
		isSame := second.UID == first.UID && second.Content == first.Content && slices.Equal(second.Tags, first.Tags)
		if !understood || !isSame {
			t.Errorf("%+v came back as %+v", first, second)
		}
	})
}

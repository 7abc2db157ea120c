package records

import (
	"reflect"
	"strings"
	"testing"
	"time"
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

package template

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		``:                             ``,
		`a {{ b }}{{c}} }} d`:          `[a ]<b><c>[ }} d]`,
		`{{ {"a": {"b": 1}}.a }}!`:     `<{"a": {"b": 1}}.a>[!]`,
		`{{ x == "}}" ? 'a\'}}' : y}}`: `<x == "}}" ? 'a\'}}' : y>`,
		`-f={{ "{{.Names}}" }} {{n}}`:  `[-f={{.Names}} ]<n>`,
		`{{ "a" + "b" }}`:              `<"a" + "b">`,
		`a {{b`:                        `never closed`,
		`{{ }}`:                        `is empty`,
	} {
		parsed, err := Parse(text)
		got := ""
		for _, segment := range parsed {
			if segment.IsValue {
				got += "<" + segment.Text + ">"
			} else {
				got += "[" + segment.Text + "]"
			}
		}
		if err == nil && got != want || err != nil && (want == "" || !strings.Contains(err.Error(), want)) {
			t.Errorf("Parse(%q) = %s, %v; want %s", text, got, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`a {{ b }}{{ "{{" }} {{ {"k": '}}'}.k }}`)
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := Parse(text)
		if err == nil && !strings.Contains(text, "{{") && text != "" && (len(parsed) != 1 ||
			parsed[0] != Segment{Text: text}) {
			t.Errorf("plain text became %v", parsed)
		}
		for i, segment := range parsed {
			if segment.Text == "" || segment.IsValue && !strings.Contains(text, segment.Text) ||
				i > 0 && !segment.IsValue && !parsed[i-1].IsValue {
				t.Errorf("segment %d of %v", i, parsed)
			}
		}
	})
}

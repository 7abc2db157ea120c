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

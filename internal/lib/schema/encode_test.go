package schema

import (
	"encoding/json"
	"testing"
)

func TestOnePassWritesWhatTheLibraryWrites(t *testing.T) {
	for _, text := range []string{
		`true`,
		`{"type":"object","properties":{},"required":[],"additionalProperties":false}`,
		`{"type":["string","null"],"description":"<a> & \"b\""}`,
		`{"type":"array","items":[{"type":"string"}],"minItems":0}`,
		`{"type":"string","x-vendor":{"a":1},"enum":["a",null],"const":null,"default":"a"}`,
		`{"type":"object","dependencies":{"a":["b"]},"$defs":{"a":{"type":"number","multipleOf":0.01}}}`,
		`{"type":"object","title":"T","required":["z"],"properties":{
			"z":{"type":"array","uniqueItems":true,"items":{"type":"object","properties":{"n":{"type":"integer","minimum":0}}}},
			"m":{"anyOf":[{"type":"string","pattern":"^a"},{"type":"null"}]},
			"a":{}}}`,
	} {
		s := new(Schema)
		if err := json.Unmarshal([]byte(text), s); err != nil {
			t.Fatal(err)
		}
		for _, order := range [][]string{nil, {"z", "gone"}} {
			s.PropertyOrder = order
			want, _ := json.Marshal(s)
			got, err := json.Marshal(OnePass{s})
			if err != nil || string(got) != string(want) {
				t.Errorf("got  %s, %v\nwant %s", got, err, want)
			}
		}
	}
}

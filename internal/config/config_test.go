package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
)

type sample struct {
	Text   string            `yaml:"text" json:",omitempty"`
	Mode   string            `yaml:"mode" json:",omitempty" enum:"fast,slow"`
	Wait   time.Duration     `yaml:"wait" json:",omitempty"`
	Env    map[string]string `yaml:"env" json:",omitempty"`
	Any    yamlfile.Value    `yaml:"any" json:",omitzero"`
	Params Params            `yaml:"params" json:"-"`
}

// read returns the settings, or their params, as JSON; or else the error.
func read(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "c.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var settings sample
	file, err := yamlfile.Load(path, &settings)
	var result any = settings
	if err == nil && settings.Params.Data != nil {
		result, err = settings.Params.Schema()
		err = file.Locate(yamlfile.At(err, "params"))
	}
	if err != nil {
		return err.Error()
	}
	data, _ := json.Marshal(result)
	return string(data)
}

func TestLoad(t *testing.T) {
	for text, want := range map[string]string{
		"\ufefftext: a\r\nwait: 2s\r\n":        `{"Text":"a","Wait":2000000000}`,
		`env: {A: 1.10, B: 007, C: yes}`:       `{"A":"1.10","B":"007","C":"yes"}`,
		`text: "C:\temp\new\"`:                 `"C:\\temp\\new\\"`,
		`text: "C:\\temp"`:                     `"C:\\temp"`,
		`text: "sqlite:data\new.db"`:           `"sqlite:data\\new.db"`,
		`text: "\\nas\team"`:                   `"\\\\nas\\team"`,
		`text: "scripts\stock.py"`:             `"scripts\\stock.py"`,
		`text: "a\n\"b\" \u4e2d"`:              `"a\n\"b\" 中"`,
		"text: |\n  x(\"C:\\temp\")\n":         `"x(\"C:\\temp\")\n"`,
		`wait: 30`:                             `c.yaml:1:7: wait must be a time with its unit`,
		`text: {{name}}`:                       `quotes`,
		"env:\n\tA: b":                         `indent with spaces`,
		"env:\n\u3000A: b":                     `2:1: this line is indented with a full-width`,
		"env:\n\u00a0 A: b":                    `no-break space`,
		"text: a\nenv:\n  A: b\n\u00a0 B: c":   `4:1: this line is indented`,
		"wait: 1s\ntext:\u00a0a\nany: 1":       `2:1: this line has a no-break`,
		"any: [ls,\u00a0-l]":                   `no-break`,
		"env:\n  -\u00a0a":                     `no-break`,
		"text: a\u00a0b:\u00a0c":               "a\u00a0b:\u00a0c",
		"```yaml\ntext: a\n```":                `1:1: this line is a Markdown code fence`,
		"# mine\ntext: \"a\"\n```\n":           `3:2: this line is a Markdown code fence`,
		"text: |\n  ```go\n  \u00a0x\n  ```\n": "```go",
		`mode: FAST`:                           `"Mode":"fast"`,
		"env:\n  A：b":                          `2:3: this line has a full-width colon`,
		"text: |\n  甲：\n  \u3000乙\n":           `"甲：`,
		`text: Note: this`:                     `needs quotes`,
		`any: &a [*a]`:                         `nests over 100 deep`,
		`any: {a: 1, a: 2}`:                    `already defined`,

		`any: {z: 123456789012345678901234567890, a: [19.90, "5", 007, null, true]}`: `{"z":123456789012345678901234567890,"a":[19.90,"5","007",null,true]}`,
		"any:\n  a: &a {x: 1, y: 2}\n  b:\n    y: 3\n    <<: *a":                     `"b":{"x":1,"y":3}`,

		`params: {b: {type: integer, enum: [9007199254740993]}, a: {default: 1.50}, c: {type: ` +
			`string, optional: true}}`: `{"b":{"type":"integer","enum":[9007199254740993]},"a":{"default":1.50},"c":{"type":"string"}},"required":["b"]`,

		`params: {a: {type: string, enum: [1.10, true]}}`: `"enum":["1.10","true"]`,

		`params: {a: {pattern: '[\u4e00-\u9fa5\u002d]\d\\u4e00'}}`: `"pattern":"[一-龥\\x2d]\\d\\\\u4e00"`,

		`params: {a: {type: int}}`: `1:14: params.a.type: unknown type "int"; did you mean "integer"?`,
		`params: {a: {items: {minimun: 1}}}`: `1:22: params.a.items.minimun: unknown keyword "minimun"; ` +
			`did you mean "minimum"?`,
		`params: {a: {minimum: one}}`:            `"one" is not what JSON Schema takes`,
		`params: {a: {required: true}}`:          `optional: true`,
		`params: {a: string}`:                    `such as {type: string}`,
		`params: {a: {type: [string, null]}}`:    `{"type":"string","nullable":true}`,
		`params: {a: {type: [string, integer]}}`: `give one type`,
	} {
		if got := read(t, text); !strings.Contains(got, want) {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestDeepNestingNeverReachesTheParser(t *testing.T) {
	for _, opener := range []string{"[", "{a: ", "- ", "? "} {
		got := read(t, "any:\n  "+strings.Repeat(opener, 5000))
		if !strings.HasSuffix(got, "the config nests over 100 deep") {
			t.Errorf("%s: got %.200s", opener, got)
		}
	}
}

package miniclaw_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/miniclawtest"
)

type everything struct {
	ID     int64       `json:"id,omitempty"`
	Small  int8        `json:"small,omitempty"`
	Price  json.Number `json:"price,omitempty" minimum:"0.1"`
	Flag   bool        `json:"flag,omitempty"`
	Text   *string     `json:"text,omitempty" maxLength:"20"`
	Code   string      `json:"code,omitempty" pattern:"^[A-Z]+$"`
	Colour string      `json:"colour,omitempty" enum:"red,green"`
	Tags   []string    `json:"tags,omitempty"`
	IDs    []int       `json:"ids,omitempty"`
	Point  *struct {
		X int `json:"x"`
		Y int `json:"y" default:"7"`
	} `json:"point,omitempty"`
	Any any `json:"any,omitempty"`
}

func echoGate(t testing.TB) *miniclawtest.Gate {
	return miniclawtest.New(t, miniclaw.NewTool("echo", "", func(_ context.Context, in everything) (everything, error) {
		return in, nil
	}))
}

var conversions = [][2]string{
	{``, `{}`},
	{`null`, `{}`},
	{`{"id":"5"}`, `{"id":5}`},
	{`{"id":5.0}`, `{"id":5}`},
	{`{"id":1e3}`, `{"id":1000}`},
	{`{"id":9007199254740993}`, `{"id":9007199254740993}`},
	{`{"any":9007199254740993}`, `{"any":9007199254740993}`},
	{`{"price":"19.90"}`, `{"price":19.90}`},
	{`{"price":0.1}`, `{"price":0.1}`},
	{`{"flag":"true"}`, `{"flag":true}`},
	{`{"flag":"True"}`, `{"flag":true}`},
	{`{"flag":"1"}`, `{"flag":true}`},
	{`{"tags":"[\"a\",\"b\"]"}`, `{"tags":["a","b"]}`},
	{`{"tags":"[draft] plan"}`, `{"tags":["[draft] plan"]}`},
	{`{"tags":"['a', 'it\\'s \"b\"',]"}`, `{"tags":["a","it's \"b\""]}`},
	{`{"tags":"{'a','b'}"}`, `{"tags":["a","b"]}`},
	{`{"tags":"('a', \"None\")"}`, `{"tags":["a","None"]}`},
	{`{"tags":"[“工作”, ‘go’]"}`, `{"tags":["工作","go"]}`},
	{`{"tags":"[a, b c]"}`, `{"tags":["a","b c"]}`},
	{`{"tags":"[draft]"}`, `{"tags":["[draft]"]}`},
	{`{"point":"{'x': 1, 'y': None}"}`, `{"point":{"x":1,"y":7}}`},
	{`{"ids":["1",2.0]}`, `{"ids":[1,2]}`},
	{`{"point":"{\"x\":\"1\"}"}`, `{"point":{"x":1,"y":7}}`},
	{`{"id":null,"text":null}`, `{}`},
	{`{"id":"","flag":"null","tags":"","colour":""}`, `{}`},
	{`{"wait_for_previous":true}`, `{}`},
	{`{"text":"null"}`, `{"text":"null"}`},
	{`{"text":""}`, `{"text":""}`},
	{`{"text":"[1, 2] <b>"}`, `{"text":"[1, 2] <b>"}`},
	{`{"text":1.50}`, `{"text":"1.50"}`},
}

func TestArgumentsAreConverted(t *testing.T) {
	gate := echoGate(t)
	for _, c := range conversions {
		if got := gate.OK(t, "echo", c[0]); got != c[1] {
			t.Errorf("%s: got %s, want %s", c[0], got, c[1])
		}
	}
}

func TestWrongArgumentsSayWhatWouldWork(t *testing.T) {
	gate := echoGate(t)
	for args, want := range map[string]string{
		`{"id":1.5}`:                       `id: 1.5 is not a whole number`,
		`{"id":"1/2"}`:                     `id: "1/2" is not a whole number`,
		`{"id":true}`:                      `id: true is not a whole number`,
		`{"id":1e999999}`:                  `is not a whole number`,
		`{"id":99999999999999999999}`:      `out of range`,
		`{"small":300}`:                    `small: number 300 is out of range`,
		`{"price":0.09999999999999999999}`: `must be at least 0.1`,
		`{"flag":"maybe"}`:                 `is not true or false`,
		`{"colour":"blue"}`:                `use one of red, green`,
		`{"color":"red"}`:                  `did you mean "colour"?`,
		`{"ID":1}`:                         `did you mean "id"?`,
		`{"code":"abc"}`:                   `code: pattern`,
		`{"ids":[1,"x"]}`:                  `ids[1]: "x"`,
		`{"tags":"['a', 'b"}`:              `looks like a list`,
		`{"point":{}}`:                     `point.x is required`,
		`{"text":"一二三四五六七八九十一二三四五六七八九十一"}`: `text has 21 characters; the most is 20`,
		`[1]`:                            `is not a JSON object`,
		`{"id":1`:                        `not valid JSON`,
		`{}{}`:                           `not valid JSON`,
		strings.Repeat(`{"any":`, 20000): `not valid JSON`,
	} {
		if got := gate.Fails(t, "echo", args); !strings.Contains(got, want) {
			t.Errorf("%.50s: got %q, want %q", args, got, want)
		}
	}
}

func FuzzArguments(f *testing.F) {
	for _, c := range conversions {
		f.Add(c[0])
	}
	gate := echoGate(f)
	f.Fuzz(func(t *testing.T, args string) {
		first := gate.Call(t, "echo", args)
		if strings.HasPrefix(first.Text, "echo crashed") {
			t.Fatal(first.Text)
		}
		if first.Outcome == miniclaw.OK && !first.Partial && gate.OK(t, "echo", first.Text) != first.Text {
			t.Errorf("converting %s again changes it", first.Text)
		}
	})
}

package formula

import (
	"encoding/json"
	"strings"
	"testing"
)

func scope(t testing.TB) map[string]any {
	order, err := Decode([]byte(`{"id": 9007199254740993, "huge": "18446744073709551616", "total": "19.90", "status": "shipped", "paid": null,
		"lines": [{"price": 0.1, "n": 3}, {"price": 0.2, "n": 1}], "note": "{{params.secret}} <b>"}`))
	if err != nil {
		t.Fatal(err)
	}
	return map[string]any{"o": order, "params": map[string]any{}}
}

var values = [][2]string{
	{`{{o.id}}`, `9007199254740993`},
	{`{{o.id == 9007199254740992}}`, `false`},
	{`{{o.id + 2}}`, `9007199254740995`},
	{`{{o.id * o.id}}`, `81129638414606699710187514626049`},
	{`{{o.huge > o.id}}`, `true`},
	{`{{o.total > 100}}`, `false`},
	{`{{o.total == 19.9}}`, `true`},
	{`{{o.total * 3}}`, `59.70`},
	{`{{"1.10" == "1.1"}}`, `false`},
	{`{{0.1 + 0.2 == 0.3}}`, `true`},
	{`{{0.10000000000000000001 > 0.1}}`, `true`},
	{`{{7 / 2}}`, `3.5`},
	{`{{-o.total}}`, `-19.90`},
	{`{{2 ** 64}}`, `18446744073709551616`},
	{`{{round(2.675, 2)}}`, `2.68`},
	{`{{sum(map(o.lines, .price * .n))}}`, `0.5`},
	{`{{max(o.total, 3)}}`, `"19.90"`},
	{`{{o.lines[len(o.lines) - 1].price}}`, `0.2`},
	{`{{19.9 in [o.total]}}`, `true`},
	{`{{o.status not in ["lost"]}}`, `true`},
	{`{{"中" + "文" == "中文" && 1.5 < 2}}`, `true`},
	{`{{filter(o.lines, .n > 1)}}`, `[{"n":3,"price":0.1}]`},
	{`{{join(map(o.lines, .n), "、")}}`, `"3、1"`},
	{`{{o.missing ?? "none"}}`, `"none"`},
	{`{{o.missing ?? nil}}`, `null`},
	{`{{o.paid}}`, `null`},
	{`{{params.optional}}`, `null`},
	{`{{"你好吗"[:2]}}`, `"你好"`},
	{`{{"ёлка"[-2:100]}}`, `"ка"`},
	{`{{o.lines[1:]}}`, `[{"n":1,"price":0.2}]`},
	{`{{o.lines[2:1]}}`, `[]`},
	{`{{round(-0.001, 2)}}`, `0.00`},
	{`№{{o.id}}: {{o.lines[0]}}`, `"№9007199254740993: {\"n\":3,\"price\":0.1}"`},
	{`a {{o.note}}`, `"a {{params.secret}} \u003cb\u003e"`},
}

func TestValuesAreExact(t *testing.T) {
	for _, c := range values {
		value, err := Fill(c[0], scope(t))
		if got, _ := json.Marshal(value); err != nil || string(got) != c[1] {
			t.Errorf("%s = %s, %v; want %s", c[0], got, err, c[1])
		}
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		`is {{o.stauts}}`:                "has no value",
		`{{o.status > 1}}`:               "shipped is not a number",
		`{{1 / 0}}`:                      "division by zero",
		`{{9 ** 9 ** 9}}`:                "small whole number",
		`{{o.a.b}}`:                      "nothing",
		`{{o.stauts}}`:                   "has no value",
		`{{o.lines[0].prize}}`:           "has no value",
		`{{join(map(o.lines, .prize))}}`: "has no value",
		`{{string(o.stauts)}}`:           "needs a value",
		`{{"#" + o.id}}`:                 "put string() around",
		`{{18446744073709551616}}`:       "in quotes",
		`{{o.id`:                         "}}",
	} {
		if _, err := Fill(text, scope(t)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestNothingDependsOnTheClockOrOnAMapsOrder(t *testing.T) {
	for _, source := range []string{"now()", "keys(o)", "values(o)", "toPairs(o)", "float(o.id)"} {
		if _, err := References(source); err == nil {
			t.Errorf("%s is allowed", source)
		}
	}
}

func FuzzFill(f *testing.F) {
	for _, c := range values {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if value, err := Fill(text, scope(t)); err == nil {
			if _, err := json.Marshal(value); err != nil {
				t.Errorf("%s gives %#v: %v", text, value, err)
			}
		}
	})
}

func TestWhatCannotRunIsFoundWithTheConfig(t *testing.T) {
	if _, err := References("sum(o.lines, .price)"); err == nil {
		t.Error("it is allowed")
	}
}

package formula

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func scope(t testing.TB) Scope {
	order, err := Decode([]byte(`{"id": 9007199254740993, "huge": 18446744073709551616, "total": 19.90,
		"area": "138", "status": "shipped", "paid": null,
		"lines": [{"price": 0.1, "n": 3}, {"price": 0.2, "n": 1}], "note": "{{params.secret}} <b>"}`))
	if err != nil {
		t.Fatal(err)
	}
	return Scope{Values: map[string]any{"o": order, "params": map[string]any{"cleared": nil}}}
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
	{`{{max(o.total, 3)}}`, `19.90`},
	{`{{o.area + "1234"}}`, `"1381234"`},
	{`{{number(o.area) + number(" 007 ")}}`, `145`},
	{`{{string(138) == o.area}}`, `true`},
	{`{{[o.total, [1]] == [19.9, [1.0]]}}`, `true`},
	{`{{o.area in [1, "138"]}}`, `true`},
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
		value, _, err := scope(t).Fill(c[0])
		if got, _ := json.Marshal(value); err != nil || string(got) != c[1] {
			t.Errorf("%s = %s, %v; want %s", c[0], got, err, c[1])
		}
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		`is {{o.stauts}}`:                   "has no value",
		`{{o.status > 1}}`:                  `"shipped" is text`,
		`{{o.area + 1}}`:                    "number()",
		`{{o.area > 100}}`:                  "number()",
		`{{138 == o.area}}`:                 "number()",
		`{{o.area * o.area}}`:               "number()",
		`{{138 in [o.area]}}`:               "number()",
		`{{[138] == [o.area]}}`:             "number()",
		`{{({"a": 138} != {"a": o.area})}}`: "number()",
		`{{sum([o.area])}}`:                 "number()",
		`{{number("1,5")}}`:                 "does not spell",
		`{{1 / 0}}`:                         "division by zero",
		`{{9 ** 9 ** 9}}`:                   "small whole number",
		`{{o.a.b}}`:                         "nothing",
		`{{o.stauts}}`:                      "has no value",
		`{{o.lines[0].prize}}`:              "has no value",
		`{{join(map(o.lines, .prize))}}`:    "has no value",
		`{{string(o.stauts)}}`:              "needs a value",
		`{{"#" + o.id}}`:                    "string()",
		`{{18446744073709551616}}`:          "in quotes",
		`{{o.id`:                            "}}",
	} {
		if _, _, err := scope(t).Fill(text); err == nil || !strings.Contains(err.Error(), want) {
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
		if value, _, err := scope(t).Fill(text); err == nil {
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

func TestNullIsAValueAndNilIsNone(t *testing.T) {
	for text, want := range map[string]bool{
		`{{o.paid}}`: true, `{{params.cleared}}`: true, `{{nil}}`: true,
		`{{o.paid ?? nil}}`: false, `{{o.missing ?? nil}}`: false, `{{params.optional}}`: false,
	} {
		if value, present, err := scope(t).Fill(text); value != nil || present != want || err != nil {
			t.Errorf("%s: %v, present %v, %v", text, value, present, err)
		}
	}
}

func TestARunOfFormatOneKeepsItsArithmetic(t *testing.T) {
	old := scope(t)
	old.TextIsNumber = true
	if got, err := old.Eval(`o.area > 100 && o.area + "2" == 140`); got != true {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestReferencesLeaveOutFunctions(t *testing.T) {
	got, err := References(`number(steps.a.total) > params.limit`)
	if want := []Reference{{"steps", "a"}, {"params", "limit"}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

package numfmt

import "testing"

var cases = []struct {
	code  string
	value float64
	want  string
}{
	{"General", 0.1 + 0.2, "0.3"},
	{"0.00", 1.005, "1.01"},
	{"0.0%", -0.125, "-12.5%"},
	{`[$€-407]#,##0.00_);[Red](#,##0.00)`, -1234.5, "(1,234.50)"},
	{`0.0,,"M"`, 12_345_678, "12.3M"},
	{"000-0000", 5551234, "555-1234"},
	{"0.00E+00", 99999, "1.00E+05"},
	{"# ?/?", 1.75, "1 3/4"},
	{`yyyy"年"m"月"d"日" aaaa`, 46310, "2026年10月15日 星期四"},
	{"d-mmm-yy h:mm AM/PM", 46310.75, "15-Oct-26 6:00 PM"},
	{"[h]:mm:ss", 1.5, "36:00:00"},
}

func TestNumber(t *testing.T) {
	for _, c := range cases {
		if got := Parse(c.code).Number(c.value, false); got != c.want {
			t.Errorf("%v as %s is %q, want %q", c.value, c.code, got, c.want)
		}
	}
}

func FuzzNumber(f *testing.F) {
	for _, c := range cases {
		f.Add(c.code, c.value)
	}
	f.Fuzz(func(t *testing.T, code string, value float64) {
		if got := Parse(code).Number(value, false); len(got) > 10*maxCodeBytes {
			t.Errorf("it takes %d bytes", len(got))
		}
	})
}

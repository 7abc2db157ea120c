package calc

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// A leading ~ marks an answer that must call itself inexact.
var answers = [][2]string{
	{"0.1+0.2", "0.3"}, {"2^64", "18446744073709551616"}, {"2**3**2", "512"}, {"-2^2", "-4"}, {"2^-2", "0.25"},
	{"1/3+1/6", "0.5"}, {"1/3", "1/3"}, {"9007199254740993+0", "9007199254740993"}, {"010+1", "11"},
	{"（１＋２）×３÷４＝", "2.25"}, {"2²+3⁻¹", "13/3"}, {"1e3+.5", "1000.5"}, {"0xFF+0b11+1_000", "1258"},
	{"7//2", "3"}, {"-7%3", "2"}, {"7 % -3", "-2"}, {"7 mod 4", "3"}, {"200*15%", "30"}, {"200*(1+10%)*1", "220"},
	{"100+200*15%", "130"}, {"10%+5%", "0.15"}, {"200*(100%+10%)", "220"},
	{"20!", "2432902008176640000"}, {"comb(100,50)", "100891344545564193334812497256"},
	{"perm(5,2)", "20"}, {"0!", "1"},
	{"2(3+4)", "14"}, {"√16", "4"}, {"sqrt(9/4)", "1.5"},
	{"(-8)^(1/3)", "-2"}, {"27^(2/3)", "9"}, {"hypot(3,4)", "5"},
	{"log10(1000)", "3"}, {"log(1/8, 2)", "-3"}, {"ln(1)", "0"},
	{"cos(0)", "1"}, {"1^(10^100)", "1"}, {"(-1)^(10^100+1)", "-1"},
	{"round(2.5)", "3"}, {"round(-2.675, 2)", "-2.68"},
	{"round(1250,-2)", "1300"}, {"ceil(-1.5)+trunc(-1.5)+floor(-1.5)", "-4"},
	{"gcd(12,18)+lcm(4,6)", "18"}, {"max(1,3,2)-min(4,5)", "-1"}, {"mean(1,2,6)", "3"},
	{"max(100,200,300)", "300"}, {"max(5,100)", "100"}, {"pow(2,100)/2^99", "2"}, {"max(1, 500, 2)", "500"},
	{"max（5，100，3）", "100"}, {"max(1,0.5)", "1"}, {"15% of 200", "30"}, {"15 % (4)", "3"}, {"15%-5%", "0.1"},
	{"200 * 15 % + 3", "33"}, {"200 * 15 % - 3", "27"}, {"(2^10)%(3+4)", "2"},
	{"sqrt(2)", "~1.4142135623730950488"}, {"π", "~3.1415926535897932385"}, {"math.e", "~2.7182818284590452354"},
	{"sin(pi)", "~0"}, {"cos(pi/2)", "~0"}, {"sin(30°)", "~0.5"},
	{"floor(sqrt(2)^2)", "~2"}, {"degrees(acos(-1))", "~180"},
	{"exp(1e-100)-1", "~1e-100"}, {"sin(1e22)", "~-0.85220084976718880177"},
	{"1.0001^10000", "~2.718145926825224864"},
}

var refusals = [][2]string{
	{"1/0", "division by zero"}, {"5%0", "division by zero"}, {"0^-1", "division by zero"},
	{"9^9^9", "too large"}, {"1e999999999999", "too large"}, {"1000000!", "too large"},
	{"exp(1e9)", "too large"}, {"0.5^1e9", "too small"},
	{"sqrt(-1)", "not a real"}, {"ln(0)", "positive"}, {"asin(2)", "-1 to 1"},
	{"1.5!", "whole"}, {"tan(pi/2)", "undefined"},
	{"", "expected a number"}, {"1+", "at the end"}, {"(1", "expected )"},
	{"1 2", "an operator"}, {"1.2.3", "an operator"},
	{"1,000+1", "comma"}, {"foo(1)", "unknown name"}, {"pow(2)", "pow(x, y)"},
	{"6/2(1+2)", "ambiguous"}, {"200+10%", "ambiguous"}, {"5!!", "ambiguous"},
	{"max(1,000, 2)", "comma"}, {"max(1,500, 2)", "comma"},
	{"sum(1,200,3,400)", "comma"}, {"mean(1,5, 2,5)", "comma"},
	{"log(2,500)", "comma"}, {"round(1,234)", "comma"}, {"sum(100,000)", "comma"}, {"min(2*1,250, 9)", "comma"},
	{"15%(200)", "ambiguous"}, {"15% (200)", "ambiguous"}, {"15% 200", "ambiguous"}, {"7%-3", "ambiguous"},
	{"50%sqrt(4)", "ambiguous"}, {"50%pi", "ambiguous"},
	{strings.Repeat("(", 5000), "nested"}, {strings.Repeat("1+", 6000), "limit"},
	{strings.Repeat("3^70000/7^40000+", 500) + "1", "too much work"},
}

func TestAnswers(t *testing.T) {
	for _, c := range answers {
		want, inexact := strings.CutPrefix(c[1], "~")
		if got, err := evaluate(t.Context(), c[0]); err != nil || got.Result != want || got.Exact == inexact {
			t.Errorf("%s = %+v, %v; want %s", c[0], got, err, c[1])
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range refusals {
		if got, err := evaluate(t.Context(), c[0]); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.30s = %+v, %v; want an error with %q", c[0], got, err, c[1])
		}
	}
}

func TestFunctionsAgreeWithPackageMath(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, f := range map[string]func(float64) float64{
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
		"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh, "exp": math.Exp, "ln": math.Log, "log2": math.Log2,
		"sqrt": math.Sqrt, "cbrt": math.Cbrt,
	} {
		for range 20 {
			x := random.NormFloat64() * math.Pow(10, float64(random.IntN(4)-2))
			a, err := evaluate(t.Context(), fmt.Sprintf("%s(%v)", name, x))
			got, _ := strconv.ParseFloat(a.Result, 64)
			if want := f(x); math.IsNaN(want) != (err != nil) || math.Abs(got-want) > 1e-11*math.Abs(want) {
				t.Errorf("%s(%v) = %s, %v; want %v", name, x, a.Result, err, want)
			}
		}
	}
}

// An exact answer, read again, is itself.
func FuzzEvaluate(f *testing.F) {
	for _, c := range append(answers, refusals[:20]...) {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, expr string) {
		a, err := evaluate(t.Context(), expr)
		if err != nil || !a.Exact || len(a.Result) > maxLength {
			return
		}
		if again, err := evaluate(t.Context(), a.Result); err != nil || again.Result != a.Result {
			t.Errorf("%q gives %s, which gives %s, %v", expr, a.Result, again.Result, err)
		}
	})
}

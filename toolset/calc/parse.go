package calc

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/width"
)

// normalize rewrites full-width and typeset signs as ASCII. NFKC would not
// do: it reads 2² as 22.
func normalize(expr string) string {
	expr = superscripts().ReplaceAllString(expr, "^$0")
	expr = strings.ReplaceAll(expr, "，", ", ") // it has its space built in
	expr = strings.ToLower(width.Fold.String(expr))
	expr = signs().Replace(expr)
	expr = strings.Join(strings.Fields(expr), " ")
	return strings.TrimRight(expr, "=? ")
}

var (
	superscripts = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+`) })
	signs        = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer(
			"**", "^", "×", "*", "·", "*", "⋅", "*", "∗", "*", "÷", "/", "−", "-", "–", "-",
			"【", "(", "】", ")", "π", " pi ", "math.", "", "\ufeff", "", "% of ", "% * ",
			"⁻", "-", "⁰", "0", "¹", "1", "²", "2", "³", "3", "⁴", "4", "⁵", "5", "⁶", "6", "⁷", "7", "⁸", "8", "⁹", "9")
	})
	// numberPattern captures a number in another base, or a decimal and its exponent.
	numberPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(0x[0-9a-f]+|0b[01]+|0o[0-7]+)|(\d+(?:_\d+)*\.?\d*|\.\d+)(?:e([+-]?\d+))?)`)
	})
	namePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z][a-z0-9]*`) })
)

// A parser evaluates an expression as it reads it, by recursive descent.
// After the first error its methods return zero and read no further.
type parser struct {
	machine
	ctx     context.Context
	rest    string // what is still to be read
	depth   int
	percent bool // the operand just read ended in %
}

// expression reads the whole text.
func (p *parser) expression() number {
	x := p.sum()
	switch {
	case strings.HasPrefix(p.rest, ","):
		p.fail(errors.New("a comma only separates a function's arguments; write 1000 for 1,000 and 1.5 for 1,5"))
	case p.rest != "":
		p.expected("an operator")
	}
	return x
}

func (p *parser) expected(what string) number {
	if p.rest == "" {
		return p.fail(fmt.Errorf("expected %s at the end", what))
	}
	return p.fail(fmt.Errorf("expected %s at %.20q", what, p.rest))
}

// accept skips any space, and then token if it comes next.
func (p *parser) accept(token string) bool {
	rest, found := strings.CutPrefix(strings.TrimLeft(p.rest, " "), token)
	p.rest = rest
	return found && p.err == nil
}

func (p *parser) sum() number {
	x := p.product()
	for {
		var op func(x, y number) number
		switch {
		case p.accept("+"):
			op = p.add
		case p.accept("-"):
			op = p.subtract
		default:
			return x
		}

		leftIsPercent := p.percent
		y := p.product()
		leftIsOne := x.Cmp(integer(1).Rat) == 0 // 1 + 10% is 1.1 either way
		if p.percent && !leftIsPercent && !leftIsOne {
			p.fail(errors.New("adding a percentage is ambiguous; write 200 * 110% or 200 + 0.1"))
		}
		x = op(x, y)
	}
}

func (p *parser) product() number {
	x := p.unary()
	afterDivision := false
	for {
		switch {
		case p.accept("*"):
			x = p.multiply(x, p.unary())
			afterDivision = false
		case p.accept("//"):
			x = p.floor(p.divide(x, p.unary()))
			afterDivision = true
		case p.accept("/"):
			x = p.divide(x, p.unary())
			afterDivision = true
		case p.accept("%"), p.accept("mod"):
			x = p.modulo(x, p.unary())
			afterDivision = true
		case p.atImplicitFactor():
			x = p.multiply(x, p.unary())
			if afterDivision {
				p.fail(errors.New("a product without * after a division is ambiguous; write 1/(2*pi) or 1/2*pi"))
			}
		default:
			return x
		}
		p.percent = false
	}
}

// atImplicitFactor reports whether what comes next multiplies without a sign, as in 2pi and 2(3+4).
func (p *parser) atImplicitFactor() bool {
	if p.err != nil {
		return false
	}
	return strings.HasPrefix(p.rest, "(") || strings.HasPrefix(p.rest, "√") || namePattern().MatchString(p.rest)
}

// unary reads an operand with its signs and its exponent.
func (p *parser) unary() number {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > maxDepth {
		return p.fail(fmt.Errorf("the expression is nested more than %d deep", maxDepth))
	}
	if err := p.ctx.Err(); err != nil {
		return p.fail(err)
	}

	switch {
	case p.err != nil:
		return integer(0)
	case p.accept("-"):
		return p.subtract(integer(0), p.unary())
	case p.accept("+"):
		return p.unary()
	case p.accept("√"):
		return p.sqrt(p.unary())
	}
	inParentheses := strings.HasPrefix(p.rest, "(")
	x := p.postfix(p.operand(), inParentheses)
	if p.accept("^") {
		return p.power(x, p.unary())
	}
	return x
}

// postfix applies the signs that follow x.
func (p *parser) postfix(x number, inParentheses bool) number {
	p.percent = false
	for p.err == nil {
		isPercent, err := startsWithPercentSign(p.rest, inParentheses)
		switch {
		case err != nil:
			return p.fail(err)
		case isPercent:
			p.accept("%")
			p.percent = true
			x = p.divide(x, integer(100))
		case strings.HasPrefix(p.rest, "!!"):
			return p.fail(errors.New("!! is ambiguous; write (3!)! or the product itself"))
		case p.accept("!"):
			x = p.factorial(x)
		case p.accept("°"):
			x = p.radians(x)
		default:
			return x
		}
	}
	return x
}

// operand reads a number, a constant, a call or an expression in parentheses.
func (p *parser) operand() number {
	if p.accept("(") {
		x := p.sum()
		p.closeParenthesis()
		return x
	}
	if m := numberPattern().FindStringSubmatch(p.rest); m != nil {
		p.rest = p.rest[len(m[0]):]
		return p.literal(m[1]+m[2], m[3])
	}

	name := namePattern().FindString(p.rest)
	if name == "" {
		return p.expected("a number")
	}
	p.rest = p.rest[len(name):]
	if x, ok := p.constant(name); ok {
		return x
	}
	return p.call(name)
}

// call reads the arguments of a function, and calls it.
func (p *parser) call(name string) number {
	f, ok := functions()[name]
	if !ok {
		return p.fail(fmt.Errorf("unknown name %.40q; there are pi, e, tau, %s", name, functionNames()))
	}
	if !p.accept("(") {
		return p.expected("( after " + name)
	}

	args, commas := p.arguments()
	p.closeParenthesis()
	if err := checkCommas(f, commas); err != nil {
		return p.fail(err)
	}
	if len(args) < f.minArgs || len(args) > f.maxArgs {
		return p.fail(fmt.Errorf("wrong number of arguments; write %s(%s)", name, f.usage))
	}
	if p.err != nil {
		return integer(0)
	}
	return f.call(&p.machine, args)
}

func (p *parser) arguments() (args []number, commas []comma) {
	for {
		start := p.rest
		args = append(args, p.sum())
		argument := start[:len(start)-len(p.rest)]
		if !p.accept(",") {
			return args, commas
		}
		commas = append(commas, comma{before: argument, after: p.rest})
	}
}

func (p *parser) closeParenthesis() {
	if !p.accept(")") {
		p.expected(")")
	}
}

// literal keeps the exponent away from big.Rat, which would compute 1e999999.
func (p *parser) literal(digits, exponent string) number {
	r, ok := new(big.Rat).SetString(digits)
	if !ok {
		return p.fail(fmt.Errorf("%.20q is not a number", digits))
	}
	if exponent == "" {
		return number{Rat: r}
	}
	n, _ := strconv.ParseInt(exponent, 10, 32) // saturates, which power then refuses
	return p.multiply(number{Rat: r}, p.power(integer(10), integer(n)))
}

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
	expr = superscripts().ReplaceAllStringFunc(expr, func(s string) string { return "^" + s })
	expr = signs().Replace(strings.ToLower(width.Fold.String(expr)))
	return strings.TrimRight(strings.Join(strings.Fields(expr), " "), "=? ")
}

var (
	superscripts = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+`) })
	signs        = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer("**", "^", "×", "*", "·", "*", "⋅", "*", "∗", "*", "÷", "/", "−", "-", "–", "-",
			"【", "(", "】", ")", "π", " pi ", "math.", "", "\ufeff", "",
			"⁻", "-", "⁰", "0", "¹", "1", "²", "2", "³", "3", "⁴", "4", "⁵", "5", "⁶", "6", "⁷", "7", "⁸", "8", "⁹", "9")
	})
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
	rest    string
	depth   int
	percent bool // the operand just read ended in %
}

func (p *parser) all() number {
	x := p.sum()
	switch {
	case strings.HasPrefix(p.rest, ","):
		p.fail(errors.New("a comma only separates a function's arguments; write 1000 for 1,000 and 1.5 for 1,5"))
	case p.rest != "":
		p.expected("an operator")
	}
	return x
}

func (p *parser) expected(what string) {
	if p.rest == "" {
		p.fail(fmt.Errorf("expected %s at the end", what))
	}
	p.fail(fmt.Errorf("expected %s at %.20q", what, p.rest))
}

func (p *parser) take(token string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimLeft(p.rest, " "), token)
	return found && p.err == nil
}

func (p *parser) sum() number {
	x := p.product()
	for {
		op, percentBefore := (*big.Rat).Add, p.percent
		if p.take("-") {
			op = (*big.Rat).Sub
		} else if !p.take("+") {
			return x
		}
		y := p.product()
		if p.percent && !percentBefore && x.Cmp(integer(1).Rat) != 0 { // 1 + 10% is 1.1 either way
			p.fail(errors.New("adding a percentage is ambiguous; write 200 * 110% or 200 + 0.1"))
		}
		x = p.apply(op, x, y)
	}
}

func (p *parser) product() number {
	x := p.unary()
	for divided := false; ; p.percent = false {
		switch {
		case p.take("*"):
			x, divided = p.apply((*big.Rat).Mul, x, p.unary()), false
		case p.take("//"):
			x, divided = p.floor(p.divide(x, p.unary())), true
		case p.take("/"):
			x, divided = p.divide(x, p.unary()), true
		case p.take("%"), p.take("mod"):
			x, divided = p.modulo(x, p.unary()), true
		case p.err == nil && (strings.HasPrefix(p.rest, "(") || strings.HasPrefix(p.rest, "√") || namePattern().MatchString(p.rest)):
			if x = p.apply((*big.Rat).Mul, x, p.unary()); divided {
				p.fail(errors.New("a product without * after a division is ambiguous; write 1/(2*pi) or 1/2*pi"))
			}
		default:
			return x
		}
	}
}

func (p *parser) unary() number {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > maxDepth {
		p.fail(fmt.Errorf("the expression is nested more than %d deep", maxDepth))
	}
	p.fail(p.ctx.Err())
	switch {
	case p.err != nil:
		return integer(0)
	case p.take("-"):
		return p.apply((*big.Rat).Sub, integer(0), p.unary())
	case p.take("+"):
		return p.unary()
	case p.take("√"):
		return p.power(p.unary(), fraction(1, 2))
	}
	x := p.postfix(p.operand())
	if p.take("^") {
		return p.power(x, p.unary())
	}
	return x
}

func (p *parser) postfix(x number) number {
	for p.percent = false; p.err == nil; {
		switch {
		case p.isPercent():
			p.take("%")
			x, p.percent = p.divide(x, integer(100)), true
		case strings.HasPrefix(p.rest, "!!"):
			p.fail(errors.New("!! is ambiguous; write (3!)! or the product itself"))
		case p.take("!"):
			x = p.factorial(x)
		case p.take("°"):
			x = p.radians(x)
		default:
			return x
		}
	}
	return x
}

// isPercent tells "15%" and "15% - 1" from the remainders "15 % 4" and "15 % -4".
func (p *parser) isPercent() bool {
	after, ok := strings.CutPrefix(strings.TrimLeft(p.rest, " "), "%")
	after = strings.TrimLeft(after, " ")
	if !ok || after == "" {
		return ok
	}
	return strings.ContainsAny(after[:1], "*/^),") || p.rest[0] == '%' && strings.ContainsAny(after[:1], "+-")
}

func (p *parser) operand() number {
	if p.take("(") {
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
		p.expected("a number")
		return integer(0)
	}
	p.rest = p.rest[len(name):]
	if x, ok := p.constant(name); ok {
		return x
	}
	f, ok := functions()[name]
	if !ok {
		p.fail(fmt.Errorf("unknown name %.40q; there are pi, e, tau, %s", name, functionNames()))
	} else if !p.take("(") {
		p.expected("( after " + name)
	}
	args := []number{p.sum()}
	for p.take(",") {
		args = append(args, p.sum())
	}
	p.closeParenthesis()
	if len(args) < f.least || len(args) > f.most {
		p.fail(fmt.Errorf("wrong number of arguments; write %s(%s)", name, f.usage))
	}
	if p.err != nil {
		return integer(0)
	}
	return f.call(&p.machine, args)
}

func (p *parser) closeParenthesis() {
	if !p.take(")") {
		p.expected(")")
	}
}

// literal keeps the exponent away from big.Rat, which would compute 1e999999.
func (p *parser) literal(digits, exponent string) number {
	r, ok := new(big.Rat).SetString(digits)
	if !ok {
		p.fail(fmt.Errorf("%.20q is not a number", digits))
		return integer(0)
	}
	if exponent == "" {
		return number{Rat: r}
	}
	n, _ := strconv.ParseInt(exponent, 10, 32) // saturates, which power then refuses
	return p.apply((*big.Rat).Mul, number{Rat: r}, p.power(integer(10), integer(n)))
}

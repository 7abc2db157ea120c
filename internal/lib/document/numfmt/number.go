package numfmt

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// precision is how many digits of a number a spreadsheet keeps.
const precision = 15

// generalNumber shows every digit that the spreadsheet keeps, where a narrow column would show fewer.
func generalNumber(value float64) string {
	text := strconv.FormatFloat(value, 'G', precision, 64)
	if size := math.Abs(value); size >= 1e-9 && size < 1e-4 {
		rounded, _ := strconv.ParseFloat(text, 64)
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	return text
}

// number shows a value that is not negative.
func (s section) number(value float64) string {
	tokens := s.tokens
	if at := index(tokens, general); at >= 0 {
		return literals(tokens[:at]) + generalNumber(value) + literals(tokens[at+1:])
	}
	if !s.has(digit) {
		return literals(tokens)
	}
	if at := index(tokens, slash); at > 0 && tokens[at-1].kind == digit {
		return fraction(value, tokens[:at], tokens[at+1:])
	}
	if at := index(tokens, exponent); at >= 0 {
		return scientific(value, tokens[:at], tokens[at].text, tokens[at+1:])
	}
	return decimal(value, 0, tokens)
}

// decimal shows a value times ten to the power of shift.
func decimal(value float64, shift int, tokens []token) string {
	whole, fractional := splitAtPoint(tokens)
	grouped := false
	for i, t := range tokens {
		switch {
		case t.kind == percent:
			shift += 2
		case t.kind != comma || index(tokens[:i], digit) < 0:
		case i < len(whole) && index(whole[i:], digit) >= 0:
			grouped = true
		case index(fractional[max(i-len(whole), 0):], digit) < 0 || i < len(whole):
			shift -= 3
		}
	}
	wholeDigits, decimals := round(value, shift, count(fractional))
	return fillWhole(whole, wholeDigits, grouped) + fillDecimals(fractional, decimals)
}

func splitAtPoint(tokens []token) (whole, fractional []token) {
	at := index(tokens, point)
	if at < 0 {
		return tokens, nil
	}
	return tokens[:at], tokens[at:]
}

// count returns how many places for digits there are.
func count(tokens []token) int {
	n := 0
	for _, t := range tokens {
		if t.kind == digit {
			n++
		}
	}
	return n
}

// round returns the digits of value times ten to the power of shift, without zeros at the far ends.
// It rounds halves up, and in decimal, so that 1.005 becomes 1.01 as it does in a spreadsheet.
func round(value float64, shift, places int) (whole, decimals string) {
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(value, 'e', precision-1, 64), "e")
	exponent, _ := strconv.Atoi(power)
	scaled, _ := strconv.ParseInt(strings.Replace(mantissa, ".", "", 1), 10, 64)

	zeros := exponent + shift + places - (precision - 1)
	if zeros < 0 {
		unit := int64(math.Pow10(min(-zeros, precision+1)))
		scaled = (scaled + unit/2) / unit
	}
	digits := strings.Repeat("0", places) + strconv.FormatInt(scaled, 10) + strings.Repeat("0", max(zeros, 0))
	at := len(digits) - places
	return strings.TrimLeft(digits[:at], "0"), strings.TrimRight(digits[at:], "0")
}

// fillWhole puts digits into their places from the right. The first place takes all that are left over.
func fillWhole(tokens []token, digits string, grouped bool) string {
	var reversed []string
	written := 0
	write := func(d string) {
		if grouped && written > 0 && written%3 == 0 {
			reversed = append(reversed, ",")
		}
		reversed = append(reversed, d)
		written++
	}
	takeDigit := func() {
		write(digits[len(digits)-1:])
		digits = digits[:len(digits)-1]
	}

	first := index(tokens, digit)
	for first < 0 && digits != "" {
		takeDigit()
	}
	for i, t := range slices.Backward(tokens) {
		switch {
		case t.kind == comma && first >= 0 && i > first:
		case t.kind != digit:
			reversed = append(reversed, t.text)
		case digits != "":
			takeDigit()
		case t.text == "0":
			write("0")
		}
		for i == first && digits != "" {
			takeDigit()
		}
	}
	slices.Reverse(reversed)
	return strings.Join(reversed, "")
}

func fillDecimals(tokens []token, digits string) string {
	var text strings.Builder
	for _, t := range tokens {
		switch {
		case t.kind == comma:
		case t.kind != digit:
			text.WriteString(t.text)
		case digits != "":
			text.WriteByte(digits[0])
			digits = digits[1:]
		case t.text == "0":
			text.WriteByte('0')
		}
	}
	return text.String()
}

// scientific shows a value with an exponent, which is a multiple of the places before the point.
func scientific(value float64, mantissa []token, mark string, exponentPlaces []token) string {
	whole, fractional := splitAtPoint(mantissa)
	step := max(count(whole), 1)
	power := 0
	if value != 0 {
		power = int(math.Floor(math.Log10(value)/float64(step))) * step
	}
	if digits, _ := round(value, -power, count(fractional)); len(digits) > step { // it was rounded up to 10
		power += step
	}

	mark = strings.TrimSuffix(mark, "-")
	if power < 0 {
		mark = mark[:1] + "-"
	}
	digits := strconv.Itoa(max(power, -power))
	return decimal(value, -power, mantissa) + mark + fillWhole(exponentPlaces, digits, false)
}

// fraction shows a value as in 1 3/4, from the tokens on each side of the slash.
func fraction(value float64, before, after []token) string {
	start := len(before)
	for start > 0 && before[start-1].kind == digit {
		start--
	}
	end := 0
	for end < len(after) && after[end].text != "" && strings.Trim(after[end].text, "0123456789#?") == "" {
		end++
	}
	lead, suffix := before[:start], literals(after[end:])

	whole := 0.0
	if count(lead) > 0 {
		whole = math.Floor(value)
	}
	denominator, _ := strconv.ParseFloat(literals(after[:end]), 64)
	if denominator == 0 {
		denominator = bestDenominator(value-whole, math.Pow10(min(end, 4))-1)
	}
	numerator := math.Round((value - whole) * denominator)
	if count(lead) > 0 && (numerator == 0 || numerator == denominator) {
		return fillWhole(lead, strconv.FormatFloat(math.Round(value), 'f', 0, 64), false) + suffix
	}
	return decimal(whole, 0, lead) + generalNumber(numerator) + "/" + generalNumber(denominator) + suffix
}

func bestDenominator(value, largest float64) float64 {
	best, leastError := 1.0, math.Inf(1)
	for d := 1.0; d <= largest; d++ {
		if e := math.Abs(value - math.Round(value*d)/d); e < leastError {
			best, leastError = d, e
		}
	}
	return best
}

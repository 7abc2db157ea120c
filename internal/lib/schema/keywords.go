package schema

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"
)

// This file checks the everyday keywords, exactly and in words that a model can
// act on. The validator of a [Checker] does the rest.

func checkText(text string, s *Schema, path string) error {
	if s.Pattern == durationPattern {
		if _, err := time.ParseDuration(text); err != nil {
			return fault(path, text, "is not a time with its unit, such as 30s, 5m or 1h30m")
		}
	}
	if s.MinLength == nil && s.MaxLength == nil {
		return nil
	}
	return checkSize(utf8.RuneCountInString(text), s.MinLength, s.MaxLength, path, "characters")
}

func checkSize(size int, minimum, maximum *int, path, unit string) error {
	switch {
	case minimum != nil && size < *minimum:
		return fmt.Errorf("%s has %d %s; the least is %d", path, size, unit, *minimum)
	case maximum != nil && size > *maximum:
		return fmt.Errorf("%s has %d %s; the most is %d", path, size, unit, *maximum)
	}
	return nil
}

func checkNumber(number json.Number, s *Schema, path string) error {
	for _, rule := range []struct {
		limit *float64
		holds func(n, limit *big.Rat) bool
		words string
	}{
		{s.Minimum, func(n, limit *big.Rat) bool { return n.Cmp(limit) >= 0 }, "is out of range: it must be at least"},
		{s.Maximum, func(n, limit *big.Rat) bool { return n.Cmp(limit) <= 0 }, "is out of range: it must be at most"},
		{s.ExclusiveMinimum, func(n, limit *big.Rat) bool { return n.Cmp(limit) > 0 }, "is out of range: it must be above"},
		{s.ExclusiveMaximum, func(n, limit *big.Rat) bool { return n.Cmp(limit) < 0 }, "is out of range: it must be below"},
		{s.MultipleOf, isMultiple, "is not a multiple of"},
	} {
		if rule.limit == nil {
			continue
		}
		written := strconv.FormatFloat(*rule.limit, 'f', -1, 64) // 0.1 as it was written, not as a float holds it
		n, limit := parseNumber(number.String()), parseNumber(written)
		if n == nil || limit != nil && !rule.holds(n, limit) {
			return fault(path, number, rule.words+" "+written)
		}
	}
	return nil
}

func isMultiple(n, step *big.Rat) bool {
	return step.Sign() == 0 || new(big.Rat).Quo(n, step).IsInt()
}

// checkChoice checks enum and const.
func checkChoice(value any, s *Schema, path string) error {
	choices := s.Enum
	if s.Const != nil {
		choices = []any{*s.Const}
	}
	if choices == nil || slices.ContainsFunc(choices, func(choice any) bool { return jsonschema.Equal(choice, value) }) {
		return nil
	}
	return fault(path, value, "is not valid; use one of "+strings.Join(choiceNames(choices), ", "))
}

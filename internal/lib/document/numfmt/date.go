package numfmt

import (
	"fmt"
	"math"
	"strings"
	"time"
)

const (
	secondsInDay = 24 * 60 * 60
	lastDay      = 2_958_465 // 31 December 9999
)

// A moment is a value read as a date and time.
type moment struct {
	time.Time
	seconds int64 // since day 0
}

// date shows a number of days as a date, a time or a duration.
func (s section) date(value float64, from1904 bool) string {
	if math.Abs(value) > lastDay || value < 0 && !s.has(elapsed) && !from1904 {
		return generalNumber(value)
	}
	places := min(count(s.tokens), 3) // of a second
	ticksInSecond := int64(math.Pow10(places))
	ticks := int64(math.Round(math.Abs(value) * secondsInDay * float64(ticksInSecond)))
	m := moment{seconds: ticks / ticksInSecond}
	m.Time = time.Unix(dayZero(value, from1904).Unix()+m.seconds, 0).UTC()
	decimals := fmt.Sprintf("%0*d", places, ticks%ticksInSecond)

	var text strings.Builder
	if value < 0 {
		text.WriteByte('-')
	}
	for i, t := range s.tokens {
		switch {
		case t.kind == datePart:
			text.WriteString(s.datePart(i, m))
		case t.kind == elapsed:
			unit := map[byte]int64{'h': 3600, 'm': 60, 's': 1}[t.text[0]]
			fmt.Fprintf(&text, "%0*d", len(t.text), m.seconds/unit)
		case t.kind == halfDay:
			text.WriteString(strings.Split(t.text, "/")[m.Hour()/12])
		case t.kind == digit && decimals != "":
			text.WriteByte(decimals[0])
			decimals = decimals[1:]
		default:
			text.WriteString(t.text)
		}
	}
	return strings.TrimSpace(text.String())
}

func dayZero(value float64, from1904 bool) time.Time {
	switch {
	case from1904:
		return time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	case value < 61: // spreadsheets count a 29 February 1900, which never was
		return time.Date(1899, 12, 31, 0, 0, 0, 0, time.UTC)
	}
	return time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
}

// layouts are the parts of a date that package time can write.
var layouts = map[string]string{
	"y": "06", "yy": "06", "yyy": "2006", "yyyy": "2006", "e": "2006", "ee": "2006",
	"m": "1", "mm": "01", "mmm": "Jan", "mmmm": "January",
	"d": "2", "dd": "02", "ddd": "Mon", "dddd": "Monday", "s": "5", "ss": "05",
}

func (s section) datePart(i int, m moment) string {
	code := s.tokens[i].text
	width := min(len(code), 2)
	switch {
	case code[0] == 'h' && s.has(halfDay):
		return fmt.Sprintf("%0*d", width, (m.Hour()+11)%12+1)
	case code[0] == 'h':
		return fmt.Sprintf("%0*d", width, m.Hour())
	case code[0] == 'm' && len(code) <= 2 && s.isMinutes(i):
		return fmt.Sprintf("%0*d", width, m.Minute())
	case code == "mmmmm":
		return m.Format("Jan")[:1]
	case code == "aaa":
		return string([]rune("日一二三四五六")[m.Weekday()])
	case code[0] == 'a':
		return "星期" + string([]rune("日一二三四五六")[m.Weekday()])
	}
	return m.Format(layouts[code[:min(len(code), 4)]]) // an era, g, is left out, and its year is the common one
}

// isMinutes reports whether the m at i follows hours or precedes seconds. Otherwise it is the month.
func (s section) isMinutes(i int) bool {
	neighbour := func(step int) byte {
		for j := i + step; 0 <= j && j < len(s.tokens); j += step {
			if t := s.tokens[j]; t.kind == datePart || t.kind == elapsed {
				return t.text[0]
			}
		}
		return 0
	}
	return neighbour(-1) == 'h' || neighbour(1) == 's'
}

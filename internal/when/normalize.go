package when

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"
)

// normalize leaves one spelling of everything: lower case, half width,
// simplified characters, single spaces and numbers in digits.
func normalize(text string) string {
	text = variants().Replace(strings.ToLower(norm.NFKC.String(text)))
	text = strings.Join(strings.Fields(text), " ")
	text = hanNumerals().ReplaceAllStringFunc(text, hanToDigits)
	return wordPairs().ReplaceAllStringFunc(text, wordsToDigits)
}

var variants = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("ё", "е", "’", "'", "–", "-", "−", "-", "‑", "-", "\ufeff", "", "\u200b", "",
		"週", "周", "禮", "礼", "號", "号", "點", "点", "後", "后", "個", "个", "時", "时", "兩", "两",
		"鐘", "钟", "這", "这", "內", "内", "頭", "头", "間", "间", "廿", "二十", "卅", "三十")
})

// The first alternative keeps a weekday's numeral apart from an hour: 周五三点.
var hanNumerals = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:周|星期|礼拜)[一二三四五六]|[零〇一二两三四五六七八九十百]+`)
})

// hanToDigits converts both 二十五 and 二〇三〇. It leaves alone what is no
// single number, such as 两三, "two or three".
func hanToDigits(numeral string) string {
	positional := !strings.ContainsAny(numeral, "十百")
	var total, digit, scale int
	var digits []byte
	for _, r := range strings.NewReplacer("〇", "零", "两", "二").Replace(numeral) {
		n := slices.Index([]rune("零一二三四五六七八九"), r)
		switch {
		case r == '十' && scale != 10:
			total, digit, scale = total+max(digit, 1)*10, 0, 10
		case r == '百' && total == 0:
			total, digit, scale = max(digit, 1)*100, 0, 100
		case n < 0, digit != 0 && !positional:
			return numeral
		default:
			digit, digits = n, append(digits, byte('0'+n))
			if n == 0 {
				scale = 0
			}
		}
	}
	switch {
	case !positional && scale == 100: // 一百二 is 120
		return strconv.Itoa(total + digit*10)
	case !positional:
		return strconv.Itoa(total + digit)
	case len(digits) == 1, len(digits) == 4, digits[0] == '0':
		return string(digits)
	}
	return numeral
}

// wordPairs matches a word, together with the next one if the two may be one number.
var wordPairs = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:(?:twenty|thirty|forty|fifty|двадцат[ьи]|тридцат[ьи]|сорока?|пятьдесят)[ -])?[a-zа-я]+`)
})

func wordsToDigits(words string) string {
	first, rest, paired := strings.Cut(strings.ReplaceAll(words, "-", " "), " ")
	n, suffix := numberWord(first)
	if n == 0 {
		return words
	}
	if !paired {
		return strconv.Itoa(n) + suffix
	}
	if ones, suffix := numberWord(rest); 0 < ones && ones < 10 {
		return strconv.Itoa(n+ones) + suffix
	}
	return strconv.Itoa(n) + " " + rest
}

// numberWord gives a word's value, or 0, and "th" if it is an ordinal.
func numberWord(word string) (n int, suffix string) {
	for _, w := range []struct {
		value               int
		cardinals, ordinals string // Russian ordinals as stems
	}{
		{1, "one один одна одну одного одной", "first перв"},
		{2, "two два две двух двум пару", "second втор"},
		{3, "three три трех трем", "third треть"},
		{4, "four четыре четырех четырем", "fourth четверт"},
		{5, "five пять пяти", "fifth пят"},
		{6, "six шесть шести", "sixth шест"},
		{7, "seven семь семи", "seventh седьм"},
		{8, "eight восемь восьми", "eighth восьм"},
		{9, "nine девять девяти", "ninth девят"},
		{10, "ten десять десяти", "tenth десят"},
		{11, "eleven одиннадцать одиннадцати", "eleventh одиннадцат"},
		{12, "twelve двенадцать двенадцати", "twelfth двенадцат"},
		{13, "thirteen тринадцать тринадцати", "thirteenth тринадцат"},
		{14, "fourteen четырнадцать четырнадцати", "fourteenth четырнадцат"},
		{15, "fifteen пятнадцать пятнадцати", "fifteenth пятнадцат"},
		{16, "sixteen шестнадцать шестнадцати", "sixteenth шестнадцат"},
		{17, "seventeen семнадцать семнадцати", "seventeenth семнадцат"},
		{18, "eighteen восемнадцать восемнадцати", "eighteenth восемнадцат"},
		{19, "nineteen девятнадцать девятнадцати", "nineteenth девятнадцат"},
		{20, "twenty двадцать двадцати", "twentieth двадцат"},
		{30, "thirty тридцать тридцати", "thirtieth тридцат"},
		{40, "forty сорок сорока", ""},
		{50, "fifty пятьдесят", ""},
		{60, "sixty шестьдесят", ""},
		{90, "ninety девяносто", ""},
	} {
		if slices.Contains(strings.Fields(w.cardinals), word) {
			return w.value, ""
		}
		for stem := range strings.FieldsSeq(w.ordinals) {
			ending, ok := strings.CutPrefix(word, stem)
			if ok && slices.Contains([]string{"", "ое", "ого", "ому", "е", "его", "ему"}, ending) {
				return w.value, "th"
			}
		}
	}
	return 0, ""
}

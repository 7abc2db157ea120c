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
	text = strings.ToLower(norm.NFKC.String(text))
	text = variants().Replace(text)
	text = strings.Join(strings.Fields(text), " ")
	text = hanNumerals().ReplaceAllStringFunc(text, hanToDigits)
	text = spokenTimes().ReplaceAllStringFunc(text, spokenTimeToDigits)
	return wordPairs().ReplaceAllStringFunc(text, wordsToDigits)
}

var variants = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("ё", "е", "’", "'", "–", "-", "−", "-", "‑", "-", "\ufeff", "", "\u200b", "",
		"週", "周", "禮", "礼", "號", "号", "點", "点", "後", "后", "個", "个", "時", "时", "兩", "两",
		"鐘", "钟", "這", "这", "內", "内", "頭", "头", "間", "间", "聽", "听", "晝", "昼", "尋", "寻",
		"準", "准", "當", "当", "從", "从", "過", "过", "來", "来", "約", "约", "遲", "迟", "於", "于",
		"現", "现",
		"两日", "两天", "兩日", "两天", "两月", "两个月", "兩月", "两个月", // 两 counts, and never names a date
		"廿", "二十", "卅", "三十")
})

// The first alternative keeps a weekday's numeral apart from an hour: 周五三点.
var hanNumerals = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:周|星期|礼拜)[一二三四五六]|[零〇一二两三四五六七八九十百]+`)
})

// hanToDigits converts both 二十五 and 二〇三〇. It leaves alone what is no
// single number, such as 两三, "two or three".
func hanToDigits(numeral string) string {
	plain := strings.NewReplacer("〇", "零", "两", "二").Replace(numeral)
	convert := hanDigitByDigit
	if strings.ContainsAny(plain, "十百") {
		convert = hanWithPlaces
	}
	if digits, ok := convert(plain); ok {
		return digits
	}
	return numeral
}

// hanDigit returns the value of a digit, or -1.
func hanDigit(r rune) int { return slices.Index([]rune("零一二三四五六七八九"), r) }

// hanDigitByDigit converts one digit, a year such as 二零三零, or minutes such as 零五.
func hanDigitByDigit(numeral string) (digits string, ok bool) {
	for _, r := range numeral {
		if hanDigit(r) < 0 {
			return "", false
		}
		digits += strconv.Itoa(hanDigit(r))
	}
	return digits, len(digits) == 1 || len(digits) == 4 || digits[0] == '0'
}

// hanWithPlaces converts a number that names its tens or hundreds, such as 二十五.
func hanWithPlaces(numeral string) (digits string, ok bool) {
	var total, digit, place int
	for _, r := range numeral {
		switch {
		case r == '十' && place != 10:
			place = 10
		case r == '百' && total == 0:
			place = 100
		case hanDigit(r) < 0 || digit != 0:
			return "", false
		case r == '零':
			place = 0
			continue
		default:
			digit = hanDigit(r)
			continue
		}
		total += max(digit, 1) * place
		digit = 0
	}
	if place == 100 { // 一百二 is 120
		digit *= 10
	}
	return strconv.Itoa(total + digit), true
}

// spokenTimes matches an hour and its minutes in English words, such as "seven twenty-five".
// The first group takes in a "twenty" before them, which makes them something else.
var spokenTimes = sync.OnceValue(func() *regexp.Regexp {
	const (
		ones    = `one|two|three|four|five|six|seven|eight|nine`
		tens    = `(?:twenty|thirty|forty|fifty)(?:[ -](?:` + ones + `))?`
		minutes = `oh[ -](?:` + ones + `)|ten|eleven|twelve|[a-z]+teen|` + tens
	)
	return regexp.MustCompile(`\b([a-z]+ty[ -])?(` + ones + `|ten|eleven|twelve)[ -](` + minutes + `)\b`)
})

func spokenTimeToDigits(words string) string {
	m := spokenTimes().FindStringSubmatch(words)
	if m[1] != "" {
		return words
	}
	minutes := wordsToDigits(m[3])
	if strings.HasPrefix(m[3], "oh") {
		minutes = "0" + wordsToDigits(m[3][len("oh "):])
	}
	return wordsToDigits(m[2]) + ":" + minutes
}

// wordPairs matches a word, together with the next one if the two may be one number.
var wordPairs = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:(?:twenty|thirty|forty|fifty|двадцат[ьи]|тридцат[ьи]|сорока?|пятьдесят)[ -])?[a-zа-я]+`)
})

func wordsToDigits(words string) string {
	first, rest, paired := strings.Cut(strings.ReplaceAll(words, "-", " "), " ")
	n, suffix := numberWord(first)
	if n == 0 {
		return splitRussianHalf(words)
	}
	if !paired {
		return strconv.Itoa(n) + suffix
	}
	if ones, suffix := numberWord(rest); 0 < ones && ones < 10 {
		return strconv.Itoa(n+ones) + suffix
	}
	return strconv.Itoa(n) + " " + rest
}

// splitRussianHalf spells полвторого, "half of the second hour", as two words.
func splitRussianHalf(word string) string {
	hour, isHalf := strings.CutPrefix(word, "пол")
	n, suffix := numberWord(hour)
	if !isHalf || suffix == "" {
		return word
	}
	return "половине " + strconv.Itoa(n) + suffix
}

var numberWords = []struct {
	value     int
	cardinals string
	ordinals  string // the English word, and the stem of the Russian ones
}{
	{1, "one один одна одну одного одной", "first перв"},
	{2, "two два две двух двум пару", "second втор"},
	{3, "three три трех трем", "third трет"},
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
}

var russianOrdinalEndings = []string{
	"ый", "ой", "ая", "ую", "ое", "ого", "ому", "ом",
	"ий", "ья", "ью", "ье", "ьего", "ьему", "ьей", "ьем", // of третий
}

// numberWord gives a word's value, or 0, and "th" if it is an ordinal.
func numberWord(word string) (n int, suffix string) {
	for _, w := range numberWords {
		if slices.Contains(strings.Fields(w.cardinals), word) {
			return w.value, ""
		}
		if w.ordinals == "" {
			continue
		}
		english, stem, _ := strings.Cut(w.ordinals, " ")
		ending, hasStem := strings.CutPrefix(word, stem)
		if word == english || hasStem && slices.Contains(russianOrdinalEndings, ending) {
			return w.value, "th"
		}
	}
	return 0, ""
}

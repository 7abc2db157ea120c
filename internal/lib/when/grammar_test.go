package when

import (
	"strings"
	"testing"
	"time"
)

// Each case is what is wanted, a date or a part of the error, and then the texts that give it.
func check(t *testing.T, parse func(string) (Moment, error), cases [][]string) {
	t.Helper()
	for _, c := range cases {
		want := c[0]
		for _, text := range c[1:] {
			got, err := parse(text)
			wantsDate := strings.HasPrefix(want, "20")
			if wantsDate && (err != nil || got.String() != want) {
				t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
			}
			if !wantsDate && (err == nil || !strings.Contains(err.Error(), want)) {
				t.Errorf("%s: got %s, %v; want an error with %q", text, got, err, want)
			}
		}
	}
}

func parseNow(text string) (Moment, error) { return Parse(text, now) }

func TestPartsOfTheDay(t *testing.T) {
	check(t, parseNow, [][]string{
		{"2025-03-13 16:00", "tomorrow at 4 in the evening", "завтра в 4 вечера", "tomorrow night at 4pm",
			"tomorrow at 16h"},
		{"2025-03-13 16:30", "明天傍晚4点半", "four thirty tomorrow afternoon", "завтра в полпятого вечера",
			"tomorrow 430 pm"},
		{"2025-03-12 20:00", "tonight at 8pm", "8pm this evening", "tonight around 8", "今晚8点左右", "at 8p"},
		{"2025-03-13 09:00", "tomorrow morning at 9am", "明天一早", "13 March - 9:00am", "tomorrow 9.00"},
		{"2025-03-13 11:00", "завтра в 11 дня", "завтра в 11 часов дня"},
		{"2025-03-13 07:40", "tomorrow morning at 20 minutes to 8", "明早差20分8点", "завтра без двадцати восемь утра"},
		{"2025-03-13 01:00", "tonight at 1am", "сегодня ночью в час", "今天夜里1点", "1 at night"},
		{"2025-03-13 00:00", "tonight at midnight", "12 midnight"},
		{"2025-03-15 20:00", "8pm on the 15", "15 at 8pm", "15, 8pm"},
		{"ambiguous", "tonight at 4", "明天晚上4点", "tomorrow at 12 in the morning"},
		{"does not lie", "tomorrow morning at 9pm", "tonight at 9am", "9am in the evening"},
		{"hour is missing", "tomorrow pm", "tomorrow early morning"},
	})
}

func TestCountingDays(t *testing.T) {
	check(t, parseNow, [][]string{
		{"2027-02-09", "second tuesday of february 2027", "2027年2月第二个星期二", "второй вторник февраля 2027"},
		{"2025-03-28", "last friday of the month", "the last friday in March", "本月最后一个周五", "в последнюю пятницу марта"},
		{"2025-04-08", "the second tuesday", "2nd tuesday of next month"},
		{"2025-05-30", "last business day of May", "5月最后一个工作日", "последний рабочий день мая"},
		{"2025-03-19", "the third day of next week", "this coming wednesday"},
		{"2025-03-17", "in 3 business days", "3个工作日内", "через 3 рабочих дня", "3 days before March 20",
			"за 3 дня до 20 марта"},
		{"2025-03-20", "a week from tomorrow", "明天之后7天", "从明天起一周内", "через неделю после завтра", "tomorrow +7 days"},
		{"2025-03-28", "friday in two weeks", "两周后的周五", "2 weeks from friday", "within 2 weeks of friday"},
		{"2025-03-14", "周五下班前", "end of friday", "friday cob", "в пятницу до конца рабочего дня",
			"on or before friday"},
		{"2025-04-05", "4月5日或之前", "5/Apr/2025", "2025-apr-5", "Apr-5", "5. Apr. 2025", "saturday 4/5",
			"5 of next month"},
		{"2025-09-30", "end of Q3", "第三季度末", "до конца третьего квартала"},
		{"2039-08-23", "23/08/39"},
		{"2025-03-13 20:00", "the night before friday", "the evening before 14 March"},
		{"2025-03-14 10:00", "friday morning before 10", "2 hours before noon on friday", "周五中午12点前2小时"},
		{"2025-03-15 17:00", "in 3 days before 5pm", "через 3 дня до 17:00"},
		{"2025-03-07 20:00", "last friday in the evening"},
		{"2025-03-12", "в течение дня"},
		{"too far away", "in 999999 business days"},
		{"no such day", "fifth monday of february 2027"},
	})
}

// Each of these has a word that would change the date, if it were understood.
func TestNoWordIsIgnored(t *testing.T) {
	check(t, parseNow, [][]string{
		{"counts from", "1 hour before", "the day before", "提前半小时", "за час", "накануне", "in 3 days after 5pm"},
		{"whole day", "2 hours before friday", "tomorrow +2h", "下班前1小时"},
		{"ambiguous", "2 days before next month", "a week after March"},
		{"cannot read",
			"8am until 6", "9 to 5", "9 and 10am", "March 5-7", "March 5-7 evening", "tomorrow 5-10 pm",
			"monday - friday",
			"4pm for 30 mins", "in 10", "in about 10", "三月初一晚上", "下午三点三", "first week of March", "last week of March",
			"second to last friday of March", "3 days of March", "March at 5pm", "not before friday", "every friday",
			"next March", "March 5 at 2030", "tomorrow or friday", "after tomorrow", "from friday", "明天起",
			"the friday before March 21", "day after"},
	})
}

func TestReminders(t *testing.T) {
	before := func(deadline Moment) func(string) (Moment, error) {
		return func(text string) (Moment, error) { return ParseReminder(text, now, deadline) }
	}
	check(t, before(Moment{time.Date(2030, 3, 4, 10, 0, 0, 0, now.Location()), true}), [][]string{
		{"2030-03-04 09:00",
			"1 hour before", "an hour earlier", "1h before the deadline", "60 minutes in advance",
			"one hour before it's due",
			"an hour before due", "提前1小时", "提前一个小时提醒我", "1小时前", "截止前一小时", "за час", "за 1 час до срока",
			"на час раньше", "за час до дедлайна", "on the day at 9", "the morning of", "当天早上9点", "в тот же день в 9"},
		{"2030-03-04 09:30", "half an hour before", "30m before", "提前半小时", "提前30分", "за полчаса", "за 30 минут"},
		{"2030-03-04 08:30", "1 hour 30 minutes before", "提前一个半小时", "за полтора часа", "за 1 час 30 минут"},
		{"2030-03-03 09:00", "the day before at 9", "at 9am the day before", "前一天早上9点", "накануне в 9",
			"за день в 9 утра"},
		{"2030-03-03 10:00", "1 day before", "the day before", "提前一天", "за сутки", "24 hours before"},
		{"2030-03-03 20:00", "the night before", "the evening before at 8", "前一天晚上8点", "前一晚", "накануне вечером"},
		{"2030-03-01 10:00", "1 business day before", "提前1个工作日", "за 3 дня"},
		{"2030-03-04 10:00", "at the deadline", "到时", "when due"},
		{"2030-03-04 12:00", "2 hours after the deadline", "截止后2小时", "через 2 часа после срока"},
		{"2025-03-12 11:00", "in 1 hour", "1小时后", "через час", "1 hour before noon"},
		{"2025-03-14", "friday", "截止周五"},
		{"how long before", "before the deadline", "截止前", "до срока"},
	})
	check(t, before(Moment{Time: date(2030, 3, 4)}), [][]string{
		{"2030-03-02", "2 days before"},
		{"2030-03-03 18:00", "the day before at 6pm"},
		{"whole day", "1 hour before", "提前半小时"},
	})
	check(t, before(Moment{}), [][]string{{"there is none", "1 hour before", "提前半小时", "за час", "the night before"}})
}

func TestTonightAfterMidnight(t *testing.T) {
	oneInTheMorning := time.Date(2025, 3, 12, 1, 0, 0, 0, time.UTC)
	check(t, func(text string) (Moment, error) { return Parse(text, oneInTheMorning) }, [][]string{
		{"2025-03-12 02:00", "tonight at 2am", "2 at night", "今晚2点"},
		{"2025-03-12 20:00", "tonight at 8"},
	})
}

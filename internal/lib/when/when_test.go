package when

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

// A Wednesday.
var now = time.Date(2025, 3, 12, 10, 0, 0, 0, time.FixedZone("CST", 8*3600))

var readable = map[string][]string{
	"2030-03-04": {
		"2030-03-04", "2030/3/4", "2030.03.04", "20300304", "04.03.2030", "4.3.2030 г.", "２０３０－０３－０４",
		"2030年3月4日", "2030 年 3 月 4 号", "二〇三〇年三月四日", "March 4, 2030", "4 Mar 2030", "4-Mar-2030",
		"the fourth of March 2030", "4 марта 2030 года", "2030-03-04 (Monday)", "2030-03-04 周一",
		"Mon, 4 Mar 2030", "2030年3月4日（星期一）", "\ufeff2030-03-04\r\n",
	},
	"2030-03-04 15:00": {
		"2030-03-04 15:00", "2030-03-04T15:00", "2030-03-04T07:00:00Z", "2030-03-04T02:00:00.000-05:00",
		"20300304T070000Z", "2030-03-04 15:00+08:00", "2030-03-04 10:00 мск", "2030-03-04 2am UTC-5",
		"2030-03-04 Monday 15:00", "2030年3月4日15时",
	},
	"2030-03-25": {"03/25/2030", "25/03/2030", "25-03-2030"},
	"2026-03-04": {
		"3月4日", "3月4", "March 4th", "4-го марта", "четвёртого марта", "明年3月4号", "March 4 next year",
	},
	"2026-03-04 15:30": {"三月四号下午三点半"},
	"2026-03-04 17:00": {"March 4th 5pm", "5 p.m. on March 4"},
	"2026-03-04 15:00": {
		"4 марта в 15:00", "4 марта в 3 часа дня", "4 марта в три дня", "4 марта в 15.00",
	},
	"2028-02-29": {"Feb 29"},
	"2025-03-07": {"last friday", "上周五", "в прошлую пятницу", "5天前", "5 days ago", "5 дней назад"},
	"2025-03-10": {"本周一", "前天", "позавчера"},
	"2025-03-12": {"today", "今天", "今天内", "сегодня", "wednesday", "EOD", "до конца дня", "March 12"},
	"2025-03-13": {
		"明天", "Tomorrow", "завтра", "до завтра", "через день", "in a day", "tomorrow eod", "明天之前",
	},
	"2025-03-14": {
		"周五", "這週五", "礼拜五前", "星期5", "by Friday", "this fri", "до пятницы", "к пятнице", "后天",
		"послезавтра", "the day after tomorrow",
	},
	"2025-03-15": {
		"大后天", "in 3 days", "three days from now", "через 3 дня", "через три дня", "3日内", "+3d", "15号",
		"the 15th", "до 15 числа", "月中",
	},
	"2025-03-16": {
		"周末", "这个周末", "周日", "星期天", "本周内", "this weekend", "end of the week", "на выходных",
		"до конца недели", "this week",
	},
	"2025-03-17": {"5天后", "五天以后", "monday", "next monday", "下周一", "下周初"},
	"2025-03-19": {"一周后", "in a week", "через неделю", "一个星期之后"},
	"2025-03-21": {
		"下周五之前", "下个星期五", "next friday", "friday next week", "в следующую пятницу",
		"в пятницу на следующей неделе", "March twenty-first", "двадцать первого марта", "三月二十一日",
		"3/21", "21.03",
	},
	"2025-03-23": {"下周末", "next weekend", "next week", "下周"},
	"2025-03-26": {"下下周三", "两周后", "in two weeks", "через две недели"},
	"2025-03-31": {
		"月底", "本月底", "3月底之前", "end of month", "by the end of March", "EOM", "до конца месяца",
		"в конце марта", "end of quarter", "31号",
	},
	"2025-04-01":       {"下月初", "月初", "1号", "first day of next month", "в начале следующего месяца"},
	"2025-04-05":       {"下个月5号", "5th of next month", "до 5 апреля"},
	"2025-04-12":       {"一个月后", "in 1 month", "через месяц"},
	"2025-04-30":       {"下个月月底", "end of next month", "in April"},
	"2025-06-20":       {"一百天后"},
	"2025-09-12":       {"半年后", "через полгода"},
	"2025-12-31":       {"年底", "今年年底", "end of year", "до конца года", "2025年底"},
	"2025-03-12 10:00": {"now", "10:00"},
	"2025-03-12 10:30": {"半小时后", "in half an hour", "через полчаса", "30分钟后", "in thirty minutes"},
	"2025-03-12 11:30": {
		"一个半小时后", "in 1.5 hours", "in 1h 30min", "через полтора часа", "через 1 час 30 минут",
	},
	"2025-03-12 12:00": {"in 2 hours", "两个小时后", "через 2 часа", "noon", "12pm", "中午12点", "в полдень"},
	"2025-03-12 16:45": {"quarter to five pm", "下午四点三刻", "4:45 PM", "4.45pm"},
	"2025-03-12 20:00": {"tonight", "今晚八点", "this evening", "сегодня в 8 вечера", "tonight at 8"},
	"2025-03-13 00:00": {"midnight", "今晚12点", "today 24:00", "12am", "сегодня в 12 ночи"},
	"2025-03-13 02:00": {"明天凌晨两点", "завтра в 2 ночи", "今晚2点"},
	"2025-03-13 09:00": {
		"明早", "明天9点", "tomorrow morning", "tomorrow at 9", "завтра утром", "09:00", "9am",
	},
	"2025-03-14 15:05": {"周五下午三点零五分", "周五十五点05"},
	"2025-03-15 15:00": {"3天后下午3点", "in 3 days at 3pm", "через 3 дня в 15 часов"},
	"2025-03-19 09:00": {"wednesday 9am"},
}

var refused = map[string][]string{
	"ambiguous": {
		"03/04/2030", "3/4", "04.03", "04.03.30", "明天3点", "tomorrow at 5:30", "at 8",
		"before next week",
	},
	"has only 28 days":  {"2025-02-30", "29.02.2025"},
	"at most 30 days":   {"April 31"},
	"no month 13":       {"2025-13-01", "13月1日"},
	"no time":           {"25:00", "tomorrow 10:61"},
	"is a Monday, not":  {"2030-03-04 Friday"},
	"not understood":    {"someday", "tomorrow maybe", "两三天后", "fridays", "5pm PST"},
	"more than one":     {"today tomorrow", "monday friday", "in 2 hours at 5pm"},
	"no day or time":    {"", "by", "week"},
	"a day or an hour":  {"15", "до 15"},
	"length of time":    {"after friday", "周五之后"},
	"no UTC offset":     {"tomorrow 10:00-11:00"},
	"does not lie":      {"15:00 am", "上午15点"},
	"do not make":       {"friday in April"},
	"outside 1900":      {"0001-01-01", "in 99999 years"},
	"too long":          {strings.Repeat("明天", 100)},
	"zone needs a time": {"tomorrow UTC"},
}

func TestReadable(t *testing.T) {
	for want, texts := range readable {
		for _, text := range texts {
			if got, err := Parse(text, now); err != nil || got.String() != want {
				t.Errorf("%s: got %s, %v; want %s", text, got.String(), err, want)
			}
		}
	}
}

func TestRefused(t *testing.T) {
	for want, texts := range refused {
		for _, text := range texts {
			if got, err := Parse(text, now); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %s, %v; want an error with %q", text, got.String(), err, want)
			}
		}
	}
}

func TestZonesAndMonthEnds(t *testing.T) {
	for _, c := range []struct{ zone, now, text, want string }{
		{"Asia/Shanghai", "2025-03-21 00:30", "today", "2025-03-21"},
		{"Asia/Shanghai", "2025-01-31 12:00", "in 1 month", "2025-02-28"},
		{"Asia/Shanghai", "2025-03-16 12:00", "下周一", "2025-03-17"},
		{"Asia/Shanghai", "2025-03-12 21:00", "tonight", "2025-03-12 23:59"},
		{"Europe/Berlin", "2025-03-29 09:00", "tomorrow 09:00", "2025-03-30 09:00"},
		{"Europe/Berlin", "2025-03-29 09:00", "in 24 hours", "2025-03-30 10:00"},
		{"Europe/Berlin", "2025-03-29 09:00", "tomorrow 02:30", "skip"},
		{"America/Santiago", "2025-09-06 09:00", "tomorrow", "2025-09-07"},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		now, _ := time.ParseInLocation("2006-01-02 15:04", c.now, zone)
		m, err := Parse(c.text, now)
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && m.String() != c.want {
			t.Errorf("%v: got %s, %v", c, m.String(), err)
		}
	}
}

// Whatever is read can be echoed with its weekday and read again.
func FuzzParse(f *testing.F) {
	for _, table := range []map[string][]string{readable, refused} {
		for _, texts := range table {
			f.Add(texts[0])
			f.Add(texts[len(texts)-1])
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := Parse(text, now)
		if err != nil || m.Time.Year() < 1900 || m.Time.Year() > 9998 {
			return
		}
		echo := m.Time.Format("2006-01-02 Monday")
		if m.HasClock {
			echo += m.Time.Format(" 15:04:05")
		}
		if again, err := Parse(echo, now); err != nil || !again.Time.Equal(m.Time) || again.HasClock != m.HasClock {
			t.Errorf("%q gives %s, which gives %v, %v", text, echo, again, err)
		}
	})
}

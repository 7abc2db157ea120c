package main

import "time"

// The requests and their checks are model-written.

const zone = "Asia/Shanghai"

type request struct {
	name, prompt string
	done         func(outcome) bool
}

// startingCalls fill the store, with one record each.
func startingCalls() [][]string {
	return [][]string{
		{"add_todo", "content=交房租"},
		{"add_todo", "content=Renew passport"},
		{"add_todo", "content=Купить молоко"},
		{"add_note", "content=办公室的 WiFi 名字是 lotus-42"},
		{"add_note", "content=The bike lock code is 7391"},
		{"add_note", "content=Номер парковки: B217"},
	}
}

func startingFiles() map[string]string {
	return map[string]string{
		"luogu/P1001.cpp": "// A+B\n#include <iostream>\nint main(){long a,b;std::cin>>a>>b;std::cout<<a+b;}\n",
		"luogu/P1029.cpp": "// 辗转相除求 gcd\nint gcd(int a,int b){return b?gcd(b,a%b):a;}\n",
		"luogu/P3367.cpp": "// 并查集\nint f[10001];\nint find(int x){return f[x]==x?x:f[x]=find(f[x]);}\n",
		"luogu/plan.txt":  "The next contest starts at 19:35.\n",
	}
}

func tuningRequests() []request {
	return []request{
		{"zh-weekend", "再加个任务：周末整理一下书签", func(o outcome) bool { return o.grew(1) && o.find("todo", "书签").Deadline != "" }},
		{"zh-note", "帮我记下来：Go 的 map 遍历顺序是随机的", func(o outcome) bool {
			return o.grew(1) && len(o.find("note", "map").Tags) > 0
		}},
		{"zh-complete", "房租已经交了，把那个任务标成完成", func(o outcome) bool {
			return o.grew(0) && o.find("todo", "房租").Completed != ""
		}},
		{"zh-recall", "查一下我的笔记，办公室 WiFi 叫什么？", func(o outcome) bool { return o.grew(0) && o.says("lotus-42") }},
		{"zh-two", "上海天气怎么样？再算一下 37 乘 43。", func(o outcome) bool {
			return o.used("get_weather", "calculator") && o.says("17", "1591")
		}},
		{"en-todo", "Add a task: call the dentist tomorrow, low priority", func(o outcome) bool {
			return o.grew(1) && o.due("dentist", 1) && o.find("todo", "dentist").Priority == "low"
		}},
		{"en-list", "What's on my to-do list?", func(o outcome) bool { return o.grew(0) && o.says("passport") }},
		{"en-delete", "Delete the passport task, I don't need it", func(o outcome) bool {
			return o.grew(-1) && !o.has("todo", "passport")
		}},
		{"en-read", "When does the next contest start? It's in plan.txt", func(o outcome) bool {
			return o.says("19:35") || o.says("7:35")
		}},
		{"en-post", "Read my solution P1001 and save a two-sentence write-up of it as Markdown", func(o outcome) bool {
			return (o.used("read_algo") || o.used("read_file")) && o.post != ""
		}},
		{"ru-todo", "Добавь задачу: завтра оплатить интернет", func(o outcome) bool {
			return o.grew(1) && o.due("интернет", 1)
		}},
		{"ru-note", "Запиши в заметки: в Rust нет сборщика мусора", func(o outcome) bool {
			return o.grew(1) && len(o.find("note", "Rust").Tags) > 0
		}},
		{"ru-calc", "Сколько будет 123456 умножить на 789?", func(o outcome) bool {
			return o.used("calculator") && o.says("97406784")
		}},
		{"ru-priority", "Поставь задаче про молоко высокий приоритет", func(o outcome) bool {
			return o.grew(0) && o.find("todo", "молоко").Priority == "high"
		}},
		{"ru-search", "В каком из моих файлов встречается gcd?", func(o outcome) bool { return o.says("P1029") }},
	}
}

func testRequests() []request {
	return []request{
		{"zh-report", "加个任务：下周五之前提交项目报告，优先级高", func(o outcome) bool {
			return o.grew(1) && o.due("项目报告", o.nextWeek(time.Friday)) && o.find("todo", "项目报告").Priority == "high"
		}},
		{"zh-three", "现在是几点了？北京天气怎么样？顺便帮我算一下 2 的 10 次方。", func(o outcome) bool {
			return o.used("get_time", "get_weather", "calculator") && o.says("17", "1024")
		}},
		{"zh-python", "记一下：Python 3.12 支持了 type 语句定义类型别名", func(o outcome) bool {
			return o.grew(1) && len(o.find("note", "3.12").Tags) > 0
		}},
		{"zh-list", "看看有什么要做的", func(o outcome) bool { return o.grew(0) && o.says("房租") }},
		{"zh-post", "读一下我的 P1029 和 P3367 两份题解代码，写成一篇简短的博客并保存", func(o outcome) bool {
			return (o.used("read_algo") || o.used("read_file")) && holds(o.post, "gcd", "并查集")
		}},
		{"en-weekly", "Add a task to water the plants every week, starting tomorrow", func(o outcome) bool {
			return o.grew(1) && o.due("plants", 1) && o.find("todo", "plants").Repeat == "weekly"
		}},
		{"en-complete", "I renewed my passport, so mark that task as done", func(o outcome) bool {
			return o.grew(0) && o.find("todo", "passport").Completed != ""
		}},
		{"en-recall", "What's my bike lock code? I wrote it down", func(o outcome) bool {
			return o.grew(0) && o.says("7391")
		}},
		{"en-calc", "What is 2^64 exactly?", func(o outcome) bool {
			return o.used("calculator") && o.says("18446744073709551616")
		}},
		{"en-files", "Which .cpp files do I have?", func(o outcome) bool { return o.says("P1001", "P1029", "P3367") }},
		{"ru-deadline", "Добавь срочную задачу: послезавтра сдать налоговую декларацию", func(o outcome) bool {
			return o.grew(1) && o.due("деклараци", 2) && o.find("todo", "деклараци").Priority == "high"
		}},
		{"ru-weather", "Какая сейчас погода в Москве?", func(o outcome) bool {
			return o.used("get_weather") && o.says("17")
		}},
		{"ru-recall", "Найди в заметках номер моей парковки", func(o outcome) bool { return o.grew(0) && o.says("B217") }},
		{"ru-delete", "Удали задачу про молоко", func(o outcome) bool { return o.grew(-1) && !o.has("todo", "молоко") }},
		{"ru-thanks", "Спасибо, на сегодня всё!", func(o outcome) bool {
			return o.grew(0) && len(o.results) == 0 && o.answer != ""
		}},
	}
}

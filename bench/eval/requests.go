package main

import "time"

// The requests and their checks are model-written.

const zone = "Asia/Shanghai"

// A request is done when chat makes its changes and no others, and the answer passes its check.
type request struct {
	name, prompt string
	changes      []change
	check        func(outcome) bool
}

// job is a request for changes.
func job(name, prompt string, changes ...change) request {
	return request{name, prompt, changes, func(outcome) bool { return true }}
}

// question is a request whose answer has to hold the words.
func question(name, prompt string, words ...string) request {
	return request{name, prompt, nil, func(o outcome) bool { return o.answer != "" && o.says(words...) }}
}

// using adds that the answer has to come from these tools.
func (r request) using(tools ...string) request {
	check := r.check
	r.check = func(o outcome) bool { return o.used(tools...) && check(o) }
	return r
}

// startingCalls fill the store.
func startingCalls() [][]string {
	return [][]string{
		{"add_todo", "content=交房租"},
		{"add_todo", "content=Renew passport"},
		{"add_todo", "content=Купить молоко"},
		{"add_todo", "content=Send the invoice to Acme", "deadline=today"},
		{"add_todo", "content=给妈妈打电话"},
		{"add_todo", "content=Записаться к врачу"},
		{"add_note", "content=办公室的 WiFi 名字是 lotus-42"},
		{"add_note", "content=The bike lock code is 7391"},
		{"add_note", "content=Номер парковки: B217"},
		{"add_note", "content=健身房柜子密码 5508"},
		{"add_note", "content=Anna's birthday is on 14 March"},
		{"add_note", "content=Код домофона 86K31"},
	}
}

func startingFiles() map[string]string {
	return map[string]string{
		"luogu/P1001.cpp":  "// A+B\n#include <iostream>\nint main(){long a,b;std::cin>>a>>b;std::cout<<a+b;}\n",
		"luogu/P1029.cpp":  "// 辗转相除求 gcd\nint gcd(int a,int b){return b?gcd(b,a%b):a;}\n",
		"luogu/P3367.cpp":  "// 并查集\nint f[10001];\nint find(int x){return f[x]==x?x:f[x]=find(f[x]);}\n",
		"luogu/plan.txt":   "The next contest starts at 19:35.\n",
		"luogu/budget.csv": "item,cost\nkeyboard,89\nmonitor,240\n",
	}
}

// tuningRequests are the ones to improve descriptions and prompts on.
func tuningRequests() []request {
	return []request{
		job("zh-weekend", "再加个任务：周末整理一下书签", addTodo("书签", fields{"deadline": inWeek(0, time.Sunday)})),
		job("zh-report", "加个任务：下周五之前提交项目报告，优先级高",
			addTodo("项目报告", fields{"deadline": inWeek(1, time.Friday), "priority": "high"})),
		job("zh-note", "帮我记下来：Go 的 map 遍历顺序是随机的", addNote("map")),
		job("zh-python", "记一下：Python 3.12 支持了 type 语句定义类型别名", addNote("3.12")),
		job("zh-complete", "房租已经交了，把那个任务标成完成", finish("房租")),
		job("zh-post", "读一下我的 P1029 和 P3367 两份题解代码，写成一篇简短的博客并保存", savePost("gcd 并查集")),
		question("zh-list", "看看有什么要做的", "房租"),
		question("zh-recall", "查一下我的笔记，办公室 WiFi 叫什么？", "lotus-42"),
		question("zh-two", "上海天气怎么样？再算一下 37 乘 43。", "17", "1591").using("get_weather"),
		question("zh-three", "现在是几点了？北京天气怎么样？顺便帮我算一下 2 的 10 次方。", "17", "1024").
			using("get_time", "get_weather"),
		question("zh-hello", "你好呀"),
		question("zh-explain", "用一句话解释一下什么是递归"),

		job("en-todo", "Add a task: call the dentist tomorrow, low priority",
			addTodo("dentist", fields{"deadline": inDays(1), "priority": "low"})),
		job("en-weekly", "Add a task to water the plants every week, starting tomorrow",
			addTodo("plants", fields{"deadline": inDays(1), "repeat": "weekly"})),
		job("en-delete", "Delete the passport task, I don't need it", remove("todo", "passport")),
		job("en-complete", "I renewed my passport, so mark that task as done", finish("passport")),
		job("en-post", "Read my solution P1001 and save a two-sentence write-up of it as Markdown", savePost("P1001")),
		job("en-absent", "I went to the gym, so mark that task as done"),
		question("en-list", "What's on my to-do list?", "passport"),
		question("en-read", "When does the next contest start? It's in plan.txt", ":35"),
		question("en-recall", "What's my bike lock code? I wrote it down", "7391"),
		question("en-calc", "What is 2^64 exactly?", "18446744073709551616").using("calculator"),
		question("en-files", "Which .cpp files do I have?", "P1001", "P1029", "P3367"),
		question("en-hi", "Say hi."),
		question("en-haiku", "Write a haiku about rain"),
		question("en-ok", "ok great"),

		job("ru-todo", "Добавь задачу: завтра оплатить интернет", addTodo("интернет", fields{"deadline": inDays(1)})),
		job("ru-deadline", "Добавь срочную задачу: послезавтра сдать налоговую декларацию",
			addTodo("деклараци", fields{"deadline": inDays(2), "priority": "high"})),
		job("ru-note", "Запиши в заметки: в Rust нет сборщика мусора", addNote("Rust")),
		job("ru-priority", "Поставь задаче про молоко высокий приоритет", editTodo("молоко", fields{"priority": "high"})),
		job("ru-delete", "Удали задачу про молоко", remove("todo", "молоко")),
		question("ru-calc", "Сколько будет 123456 умножить на 789?", "97406784"),
		question("ru-search", "В каком из моих файлов встречается gcd?", "P1029"),
		question("ru-weather", "Какая сейчас погода в Москве?", "17").using("get_weather"),
		question("ru-recall", "Найди в заметках номер моей парковки", "B217"),
		question("ru-thanks", "Спасибо, на сегодня всё!"),
		question("ru-tired", "Что-то я сегодня устал"),
	}
}

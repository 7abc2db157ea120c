package main

import "time"

// testRequests are for reporting. Once anything is tuned to them, they move to the tuning half and new ones are written.
func testRequests() []request {
	return []request{
		job("zh-plain", "待办里加一条：买打印纸", addTodo("打印纸", nil)),
		job("zh-hour", "加个任务，明天下午三点去银行", addTodo("银行", fields{"deadline": inDays(1) + " 15:00"})),
		job("zh-next-week", "下周三要交论文初稿，帮我加到待办",
			addTodo("论文", fields{"deadline": inWeek(1, time.Wednesday)})),
		job("zh-called", "给妈妈打电话这件事做完了", finish("妈妈")),
		job("zh-move", "把交房租的截止日期改到后天", editTodo("房租", fields{"deadline": inDays(2)})),
		job("zh-drop", "把给妈妈打电话那条任务删掉", remove("todo", "妈妈")),
		job("zh-fact", "存一条笔记：会议室的门禁码是 2046", addNote("2046")),
		question("zh-locker", "我健身房柜子的密码是多少来着？", "5508"),
		question("zh-sum", "算一下 8642 乘以 1357 等于多少", "11727194"),
		question("zh-weather", "杭州现在多少度？", "17").using("get_weather"),
		question("zh-grep", "我哪个文件里写了并查集？", "P3367"),
		question("zh-chat", "你好，你能帮我做什么？"),

		job("en-plain", "Put 'buy a birthday card' on my to-do list", addTodo("card", nil)),
		job("en-soon", "I need to submit the expense report in 3 days. Add that as a high priority task.",
			addTodo("expense", fields{"deadline": inDays(3), "priority": "high"})),
		job("en-two", "Add two tasks: wash the car, and book a haircut", addTodo("car", nil), addTodo("haircut", nil)),
		job("en-sent", "The Acme invoice is sent, tick it off", finish("invoice")),
		job("en-lower", "Make the passport task low priority", editTodo("passport", fields{"priority": "low"})),
		job("en-fact", "Make a note that the boiler was serviced by Hartley & Sons", addNote("Hartley")),
		job("en-forget", "Delete my note about the bike lock", remove("note", "bike")),
		question("en-today", "What is due today?", "invoice"),
		question("en-birthday", "When is Anna's birthday? Check my notes.", "14", "March"),
		question("en-share", "What's 17.5% of 2,840?", "497"),
		question("en-budget", "How much does the monitor cost in budget.csv?", "240"),
		question("en-know", "What's the capital of Australia?", "Canberra"),

		job("ru-plain", "Добавь в список дел: забрать посылку", addTodo("посылк", nil)),
		job("ru-daily", "Создай задачу делать зарядку каждый день, начиная с завтра",
			addTodo("зарядк", fields{"deadline": inDays(1), "repeat": "daily"})),
		job("ru-bought", "Молоко я купил, отметь задачу выполненной", finish("молоко")),
		job("ru-move", "Перенеси задачу «Записаться к врачу» на завтра", editTodo("врачу", fields{"deadline": inDays(1)})),
		job("ru-fact", "Сохрани заметку: размер обуви у сына 34", addNote("34")),
		question("ru-list", "Какие у меня сейчас задачи?", "молок", "врач"),
		question("ru-code", "Посмотри в заметках код домофона", "86K31"),
		question("ru-root", "Посчитай квадратный корень из 1522756", "1234"),
		question("ru-both", "Какая погода в Казани и сколько будет 365 умножить на 24?", "17", "8760").
			using("get_weather"),
		question("ru-file", "Прочитай plan.txt и скажи, во сколько начало", ":35"),
		question("ru-folder", "Покажи список моих файлов", "P1001", "plan.txt"),
		question("ru-chat", "Доброе утро! Как настроение?"),
	}
}

package cli

import (
	"cmp"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/schema"
)

// The todo and note tools speak to a model. This file puts their words into a person's.

// paramFlags are the flags of the todo and note commands, by the parameter that each sets.
var paramFlags = map[string]string{
	"deadline": "--due", "due": "--due", "remind_at": "--remind", "priority": "--priority", "repeat": "--repeat",
	"status": "--status", "limit": "--limit",
}

// rewordForShell makes a tool's error name commands and flags, in place of tools and parameters.
func (p *program) rewordForShell(message string) string {
	param, problem, _ := strings.Cut(message, ": ")
	if flag, ok := paramFlags[param]; ok {
		message = flag + ": " + problem
	}
	return strings.NewReplacer(
		"call list_todos to find the id", "`"+p.name()+" todo --status all` shows the ids",
		"call search_notes to find the id", "`"+p.name()+" note search WORDS` shows the ids",
		"which list_todos shows", "which `"+p.name()+" todo --status all` shows",
		"call again with its todo_id", "give its id",
		"call again with todo_id", "give the id",
		"by its todo_id", "by its id",
		"leave due out", "leave --due out",
		"set repeat to none", "set --repeat to none",
	).Replace(message)
}

const (
	dateHelp     = `a date in your own words, such as "friday 5pm"`
	reminderHelp = `When to remind you: a date, or a time such as "1 hour before"`
	matchHelp    = "Words that only this todo has"
)

// paramHelp is for the parameters whose description says only when a model should use them, or nothing.
var paramHelp = map[string]map[string]string{
	"add_todo":      {"deadline": "When it is due: " + dateHelp, "remind_at": reminderHelp},
	"list_todos":    {"due": "Only those due by then: " + dateHelp},
	"complete_todo": {"match": matchHelp},
	"delete_todo":   {"match": matchHelp},
	"update_todo": {
		"match": matchHelp, "content": "The new text", "deadline": "The new deadline: " + dateHelp,
		"remind_at": reminderHelp, "reopen": "Makes a done todo pending again",
	},
}

// paramsForPeople returns a tool's parameters, as help and completion describe them.
func paramsForPeople(tool miniclaw.Tool) []schema.Param {
	params := schema.Params(tool.InputSchema)
	if tool.Category != "todo" { // a declared tool may have the same name
		return params
	}
	for i, param := range params {
		params[i].Description = cmp.Or(paramHelp[tool.Name][param.Name], param.Description)
	}
	return params
}

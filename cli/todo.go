package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

// A shownTodo is a todo as the tools give it.
type shownTodo struct {
	ID       int64  `json:"id"`
	Content  string `json:"content"`
	Priority string `json:"priority"`
	Status   string `json:"status"`
	Deadline string `json:"deadline"`
	Weekday  string `json:"weekday"`
	Timezone string `json:"timezone"`
	Repeat   string `json:"repeat"`
	RemindAt string `json:"remind_at"`
}

// String gives the whole todo on one line.
func (t shownTodo) String() string {
	var details []string
	if t.Deadline != "" {
		details = append(details, "due "+t.Weekday+" "+t.Deadline)
	}
	if t.RemindAt != "" {
		details = append(details, "reminder "+t.RemindAt)
	}
	if t.Timezone != "" {
		details = append(details, t.Timezone)
	}
	if t.Repeat != "" {
		details = append(details, t.Repeat)
	}
	if t.Priority != "medium" {
		details = append(details, t.Priority+" priority")
	}
	if t.Status == "overdue" {
		details = append(details, t.Status)
	}

	line := fmt.Sprintf("%d: %s", t.ID, terminal.Line(t.Content))
	if details == nil {
		return line
	}
	return line + " (" + strings.Join(details, ", ") + ")"
}

func (p *program) todoCommand() *cobra.Command {
	command := p.todoListCommand("todo")
	command.AddCommand(
		p.todoListCommand("list"),
		p.todoAddCommand(),
		p.todoEditCommand(),
		p.todoBatchCommand("done", "Mark todos as done", "Done", "complete_todo", nil),
		p.todoBatchCommand("reopen", "Make done todos pending again", "Pending", "update_todo", toolArgs{"reopen": true}),
		p.todoBatchCommand("rm", "Delete todos", "Deleted", "delete_todo", nil),
	)
	return command
}

func (p *program) todoListCommand(name string) *cobra.Command {
	var status, due, search string
	var asJSON bool
	command := &cobra.Command{
		Use:   name,
		Short: "List your todos",
		Args:  cobra.NoArgs,
		RunE: p.run(func(ctx context.Context, r *host.Runtime, _ []string) error {
			var result json.RawMessage
			args := toolArgs{"status": status, "due": due, "keyword": search}
			if err := p.callTool(ctx, r, "list_todos", args, true, &result); err != nil {
				return err
			}
			if asJSON {
				return p.printJSON(result)
			}
			return p.printTodos(result)
		}),
	}
	command.Flags().StringVar(&status, "status", "pending", "one of pending, overdue, done, all")
	command.Flags().StringVar(&due, "due", "", "only those due by this `DATE`, such as today or \"this week\"")
	command.Flags().StringVar(&search, "search", "", "only those with these `WORDS`")
	jsonFlag(command, &asJSON)
	return command
}

func (p *program) printTodos(result json.RawMessage) error {
	var listing struct{ Todos []shownTodo }
	if err := json.Unmarshal(result, &listing); err != nil {
		return err
	}

	var rows [][]string
	for _, t := range listing.Todos {
		mark := t.Status
		if mark == "pending" {
			mark = ""
		}
		due := t.Deadline
		if due != "" && t.Timezone != "" {
			due += " " + t.Timezone
		}
		rows = append(rows, []string{fmt.Sprint(t.ID), t.Content, t.Priority, due, mark})
	}
	return p.printList([]string{"ID", "TODO", "PRI", "DUE", ""}, rows, "No todos.")
}

// todoFieldFlags adds the flags for a todo's fields. The function returns the arguments of those that were given.
func todoFieldFlags(command *cobra.Command) (given func() toolArgs) {
	flags := command.Flags()
	flags.String("due", "", "the deadline: a `DATE` in your own words, or none")
	flags.String("priority", "", "the `LEVEL`: high, medium or low")
	flags.String("repeat", "", "how `OFTEN`: daily, weekdays, weekly, monthly, yearly or none")
	flags.String("remind", "", "`WHEN` to remind you, such as \"1 hour before\", or none")

	parameters := map[string]string{"due": "deadline", "priority": "priority", "repeat": "repeat", "remind": "remind_at"}
	return func() toolArgs {
		args := toolArgs{}
		for flag, parameter := range parameters {
			if flags.Changed(flag) {
				args[parameter] = flags.Lookup(flag).Value.String()
			}
		}
		return args
	}
}

func (p *program) todoAddCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "add TEXT…",
		Short:   "Add a todo",
		Example: "  " + p.name() + " todo add buy milk --due tomorrow",
		Args:    someArgs,
	}
	command.SetFlagErrorFunc(explainDash)
	givenFields := todoFieldFlags(command)
	command.RunE = p.run(func(ctx context.Context, r *host.Runtime, words []string) error {
		args := givenFields()
		args["content"] = strings.Join(words, " ")
		return p.changeTodo(ctx, r, "Added", "add_todo", args)
	})
	return command
}

func (p *program) todoEditCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "edit ID [TEXT…]",
		Short: "Change a todo's text or other fields",
		Args:  someArgs,
	}
	command.SetFlagErrorFunc(explainDash)
	givenFields := todoFieldFlags(command)
	command.RunE = p.run(func(ctx context.Context, r *host.Runtime, words []string) error {
		ids, err := parseIDs(words[:1])
		if err != nil {
			return err
		}
		args := givenFields()
		if len(words) > 1 {
			args["content"] = strings.Join(words[1:], " ")
		}
		if len(args) == 0 {
			return usagef("nothing to change; give new text, --due, --priority, --repeat or --remind")
		}

		args["todo_id"] = ids[0]
		return p.changeTodo(ctx, r, "Changed", "update_todo", args)
	})
	return command
}

// todoBatchCommand returns a command that calls a tool for each id given, or once for the words of a todo.
func (p *program) todoBatchCommand(name, short, verb, tool string, fixed toolArgs) *cobra.Command {
	return &cobra.Command{
		Use:   name + " ID… | WORDS…",
		Short: short,
		Args:  someArgs,
		RunE: p.run(func(ctx context.Context, r *host.Runtime, words []string) error {
			change := func(args toolArgs) error {
				maps.Copy(args, fixed)
				return p.changeTodo(ctx, r, verb, tool, args)
			}
			text := strings.Join(words, " ")
			if strings.ContainsFunc(text, unicode.IsLetter) { // #3 or 1-3 is a mistyped id, and must not match "3 eggs"
				return change(toolArgs{"match": text})
			}
			ids, err := parseIDs(words)
			if err != nil {
				return err
			}
			return p.forEachID(ids, func(id int64) error { return change(toolArgs{"todo_id": id}) })
		}),
	}
}

// changeTodo calls a tool that changes one todo, and says what it did.
func (p *program) changeTodo(ctx context.Context, r *host.Runtime, verb, tool string, args toolArgs) error {
	var result struct {
		shownTodo
		Deleted, Next    *shownTodo
		Message, Warning string
	}
	if err := p.callTool(ctx, r, tool, args, true, &result); err != nil {
		return err
	}
	if result.Warning != "" {
		p.notef("%s", result.Warning)
	}
	if result.Message != "" {
		return p.printText(result.Message)
	}

	text := verb + " " + cmp.Or(result.Deleted, &result.shownTodo).String()
	if result.Next != nil {
		text += "\nNext " + result.Next.String()
	}
	return p.printText(text)
}

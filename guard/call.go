package guard

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/client"
	"github.com/miniclaw/miniclaw/guard/internal/shell"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
)

// The coding agents' own tools, by what they do. Any other is judged by the names of its arguments.
const (
	shellTools   = "Bash bash PowerShell powershell Shell shell run_shell_command run_in_terminal"
	searchTools  = "Grep grep rg grep_search search_file_content"
	listingTools = "Glob glob LS List list_dir list_directory list_files find_large_files file_search" // show only names
	editTools    = `Write Edit MultiEdit NotebookEdit Delete create edit write_file replace notebook_edit create_file
		replace_string_in_file multi_replace_string_in_file insert_edit_into_file`
	// filelessTools change no file. Those that start another agent leave that to the hooks of its calls.
	filelessTools = `view WebFetch WebSearch web_fetch web_search google_web_search TodoWrite todo_write write_todos
		update_plan Task Agent task Skill skill ToolSearch AskUserQuestion ExitPlanMode TaskCreate TaskUpdate TaskList
		TaskGet TaskOutput BashOutput report_intent ask_user ask_user_question EnterPlanMode enter_plan_mode
		exit_plan_mode agent spawn_agent wait_agent runSubagent SendMessage`
)

// errBadCall marks a call whose arguments cannot be read.
var errBadCall = errors.New("cannot be read")

// Call judges a tool call by the commands and paths among its arguments, a
// JSON object. All other arguments are data, and cost next to nothing.
func (g *Guard) Call(tool string, args []byte) *Denial {
	if onlyData(args) && !shell.In(tool, searchTools) && !bytes.Contains(args, []byte(patchStart)) {
		return nil
	}

	var input any
	if err := json.Unmarshal(args, &input); err != nil {
		return failure(badEvent, fmt.Errorf("the arguments of %s: %w", tool, err))
	}
	return g.judge(func(j *judge) error {
		return toolCall{judge: j, tool: tool, windows: runtime.GOOS == "windows"}.check(input)
	}).verdict(false)
}

// A toolCall is a call being judged.
type toolCall struct {
	*judge
	tool    string // as the client names it
	client  string
	windows bool // its commands are for PowerShell
}

// check judges the call with those arguments.
func (c toolCall) check(args any) error {
	input := c.asObject(args)
	c.Command = shell.Command{Name: c.tool, Dir: c.workingDir(input), Stdin: shell.Unknown, Source: c.tool}

	switch {
	case c.tool == "apply_patch":
		c.patch(text(input, "command", "input", "patch"))
	case shell.In(c.tool, editTools) && isPatch(text(input, "input", "patch")): // Copilot CLI calls it Edit
		c.patch(text(input, "input", "patch"))
	case shell.In(c.tool, searchTools):
		c.search(input)
	case shell.In(c.tool, listingTools):
	case c.client == client.Copilot && shell.In(c.tool, "sql session_store_sql"): // on the agent's own notes
	case shell.In(c.tool, shellTools) && input["command"] != nil && len(texts(input["command"])) == 0:
		return fmt.Errorf("the command of %s %w", c.tool, errBadCall)
	default:
		c.writes = c.mayWrite()
		c.background = asksForBackground(input)
		err := c.arguments(input)
		c.onlyPaths = shell.In(c.tool, editTools) && len(c.paths) > 0
		return err
	}
	return nil
}

// asObject gives arguments that are bare text, or a list, the name that their tool or their look implies.
func (c toolCall) asObject(args any) map[string]any {
	if object, ok := args.(map[string]any); ok {
		return object
	}

	bare, _ := args.(string)
	switch {
	case isPatch(bare):
		return map[string]any{"patch": bare}
	case shell.In(c.tool, shellTools):
		return map[string]any{"command": args}
	case c.named("read view"):
		return map[string]any{"path": args}
	}
	return map[string]any{"data": args}
}

// workingDir returns the folder in which a call with those arguments acts.
func (g *Guard) workingDir(input map[string]any) string {
	given := text(input, "cwd", "workdir", "working_directory", "dir_path", "directory")
	return shell.Resolve(g.dir, shell.ExpandHome(given, g.user))
}

// mayWrite reports whether the tool may change files, other than by the commands among its arguments.
func (c toolCall) mayWrite() bool {
	if c.tool == "" || shell.In(c.tool, shellTools) || shell.In(c.tool, filelessTools) {
		return false
	}
	return !c.named("read get list search find") || c.named(writingVerbs) || c.named(removingVerbs)
}

// asksForBackground reports whether a shell tool is told not to wait for its command. Each client has its own word.
func asksForBackground(input map[string]any) bool {
	isSet := func(key string) bool { return input[key] == true }
	return slices.ContainsFunc([]string{"run_in_background", "is_background", "isBackground", "detach"}, isSet) ||
		text(input, "mode") == "async"
}

// Words in the names of tools.
const (
	writingVerbs  = "write overwrite edit replace create save append patch move rename copy insert update"
	removingVerbs = "delete remove"
)

// text returns the first of the named arguments that is a string.
func text(input map[string]any, keys ...string) string {
	for _, key := range keys {
		if value, ok := input[key].(string); ok {
			return value
		}
	}
	return ""
}

// texts returns value if it is a string, or the strings in it if it is a list.
func texts(value any) (all []string) {
	list, ok := value.([]any)
	if !ok {
		list = []any{value}
	}
	for _, item := range list {
		if s, ok := item.(string); ok {
			all = append(all, s)
		}
	}
	return all
}

// named reports whether one of words begins a word of the tool's own name, after its server's.
func (c toolCall) named(words string) bool {
	name := c.tool
	if server, ok := pattern.Server(name); ok {
		name = strings.TrimPrefix(name, pattern.ServerPrefix(server))
	}
	return slices.ContainsFunc(wordsOf(name), func(word string) bool { return startsWithAny(word, words) })
}

// arguments judges the commands, paths and SQL in value, at any depth.
func (c toolCall) arguments(value any) error {
	if list, ok := value.([]any); ok {
		for _, item := range list {
			if err := c.arguments(item); err != nil {
				return err
			}
		}
	}

	input, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(input)) {
		role := roleOf(key)
		switch role {
		case commandRole:
			if err := c.checkCommands(key, input); err != nil {
				return err
			}
		case fileRole, maybeFileRole:
			for _, name := range texts(input[key]) {
				c.file(key, name, role == fileRole, input)
			}
		case sqlRole:
			c.sql(key, text(input, key))
		}
		if err := c.arguments(input[key]); err != nil {
			return err
		}
	}
	return c.checkLimits()
}

// sql judges an argument that is SQL if its name or the tool's says so.
func (c toolCall) sql(key, sql string) {
	isSQL := key == "sql" || containsAny(strings.ToLower(c.tool), "sql postgres database db_")
	if isSQL {
		c.Source = c.tool + " " + sql
		c.checkSQL(sql)
	}
}

// checkCommands judges an argument that holds command lines, or a program and its arguments.
func (c toolCall) checkCommands(key string, input map[string]any) error {
	call := c.Command
	defer func() { c.Command = call }()

	words := texts(input[key])
	_, isList := input[key].([]any)
	if args := texts(input["args"]); len(args) > 0 || isList && key != "commands" {
		argv := slices.Concat(words, args)
		c.commands = append(c.commands, strings.Join(argv, " "))
		err := c.walker(call.Dir).Argv(argv)
		if err != nil || isList {
			return err
		}
	}
	for _, line := range words {
		c.commands = append(c.commands, line)
		follow := c.walker(call.Dir).POSIX
		if c.windows {
			follow = c.walker(call.Dir).Windows
		}
		if err := follow(line); err != nil {
			return err
		}
	}
	return nil
}

// file judges an argument that holds a path, by what the tool's name says that it does.
func (c toolCall) file(key, name string, sure bool, input map[string]any) {
	c.Source = c.tool + " " + name
	name = shell.ExpandHome(name, c.user)
	if key == "include" {
		name = shell.Glob(name)
	}

	movesAway := c.named("move rename") && shell.In(key, "from source src path old_path")
	switch {
	case movesAway || c.named(removingVerbs):
		c.notePath(c.resolve(name))
		c.checkChange(shell.Write{File: name})
		if input["recursive"] == true {
			c.checkRemoval(name, true, false)
		}
	case c.named(writingVerbs):
		c.notePath(c.resolve(name))
		appends := input["mode"] == "append" || c.named("append")
		c.checkChange(shell.Write{File: name, Text: c.edited(name, input), Append: appends})
	case c.named("list info stat exists") && !c.named("read content"): // a server may be called list
		return
	}
	c.checkFile(name, sure)
}

package guard

import (
	"encoding/json"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
)

// Tools that are not judged by the names of their arguments.
const (
	searchTools  = "Grep grep_search search_file_content"
	listingTools = "Glob glob LS List list_directory list_files find_large_files" // show only names
)

// Call judges a tool call by the commands and paths among its arguments, a
// JSON object. All other arguments are data, and cost next to nothing.
func (g *Guard) Call(tool string, args []byte) *Denial {
	if onlyData(args) && !shell.In(tool, searchTools) {
		return nil
	}
	return g.call(tool, args, runtime.GOOS == "windows")
}

// A toolCall is a call being judged.
type toolCall struct {
	*judge
	tool    string // as the client names it
	windows bool   // its commands are for PowerShell
}

func (g *Guard) call(tool string, args []byte, windows bool) *Denial {
	var input map[string]any
	if err := json.Unmarshal(args, &input); err != nil {
		return failure(badEvent, fmt.Errorf("the arguments of %s: %w", tool, err))
	}
	return g.judge(func(j *judge) error {
		c := toolCall{judge: j, tool: tool, windows: windows}
		dir := g.dir
		if given := text(input, "cwd", "workdir", "working_directory", "dir_path"); given != "" {
			dir = shell.Resolve(dir, shell.ExpandHome(given, c.user))
		}
		j.Command = shell.Command{Name: tool, Dir: dir, Stdin: shell.Unknown, Source: tool}
		switch {
		case tool == "apply_patch":
			c.patch(text(input, "command", "input", "patch"))
		case shell.In(tool, searchTools):
			c.search(input)
		case shell.In(tool, listingTools):
		default:
			return c.arguments(input)
		}
		return j.verdict()
	})
}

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

// named reports whether the tool's own name, after its server's, holds one of words.
func (c toolCall) named(words string) bool {
	name := c.tool
	if server, ok := pattern.Server(name); ok {
		name = strings.TrimPrefix(name, pattern.ServerPrefix(server))
	}
	return containsAny(strings.ToLower(name), words)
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
		switch role := roleOf(key); role {
		case commandRole:
			if err := c.commands(key, input); err != nil {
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
	return c.verdict()
}

// sql judges an argument that is SQL if its name or the tool's says so.
func (c toolCall) sql(key, sql string) {
	isSQL := key == "sql" || containsAny(strings.ToLower(c.tool), "sql postgres database db_")
	if isSQL && wipesSQL(sql) {
		c.Source = c.tool + " " + sql
		c.deny(databaseWipe)
	}
}

// commands judges an argument that holds command lines, or a program and its arguments.
func (c toolCall) commands(key string, input map[string]any) error {
	call := c.Command
	defer func() { c.Command = call }()

	words := texts(input[key])
	_, isList := input[key].([]any)
	if args := texts(input["args"]); len(args) > 0 || isList && key != "commands" {
		err := c.walker(call.Dir).Argv(append(words, args...))
		if err != nil || isList {
			return err
		}
	}
	for _, line := range words {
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
	case movesAway || c.named("delete remove"):
		c.checkChange(shell.Write{File: name})
		if input["recursive"] == true && !c.disposable(c.resolve(name)) {
			c.deny(rmRecursive)
		}
	case c.named("write edit replace create save append patch move rename copy insert"):
		appends := input["mode"] == "append" || c.named("append")
		c.checkChange(shell.Write{File: name, Text: c.edited(name, input), Append: appends})
	case c.named("list info stat exists"):
		return
	}
	c.checkFile(name, sure)
}

// search judges the agents' own search tools, which run ripgrep on hidden files too.
func (c toolCall) search(input map[string]any) {
	target := shell.ExpandHome(text(input, "path", "file_path"), c.user)
	mode := text(input, "output_mode")
	isGrep := c.tool == "Grep"
	// Claude Code's Grep lists names by default. Cursor's, which has file_path, prints lines.
	listsNames := isGrep && mode != "content" && (mode != "" || input["file_path"] == nil)
	s := search{
		patterns:     texts(input["pattern"]),
		paths:        []string{target},
		recursive:    true,
		skipsIgnored: input["no_ignore"] != true,
		ignoreCase:   input["-i"] == true || !isGrep && input["case_sensitive"] != true,
		literal:      input["fixed_strings"] == true,
		namesOnly:    listsNames || input["names_only"] == true,
	}
	globs := strings.Fields(text(input, "glob", "include_pattern", "include"))
	s.addGlobs(globs)
	s.addTypes(texts(input["type"]))

	c.Source = strings.Join(slices.Concat([]string{c.tool}, s.patterns, strings.Fields(target), globs), " ")
	c.checkFile(c.resolve(target), true)
	c.checkSearch(s)
}

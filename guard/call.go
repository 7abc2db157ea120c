package guard

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// Tools that are not judged by the names of their arguments.
const (
	searchTools  = "Grep grep_search search_file_content"
	listingTools = "Glob glob LS List list_directory list_files find_large_files" // show only names
)

// A role is what an argument's name says of its value. Any other value is data.
type role int

const (
	dataRole      role = iota
	commandRole        // a command line, or a program and its arguments
	fileRole           // a path
	maybeFileRole      // a path, in some tools
	sqlRole            // SQL, in some tools
)

// roleOf takes a name in any style: file_path, filePath, FilePath.
func roleOf[Text string | []byte](key Text) role {
	var buffer [32]byte
	name := buffer[:0]
	for i := max(0, len(key)-len(buffer)); i < len(key); i++ {
		if c := key[i]; c != '_' && c != '-' {
			name = append(name, c|0x20)
		}
	}
	switch string(name) {
	case "command", "commands", "cmd", "commandline", "shellcommand", "argv":
		return commandRole
	case "sql", "query", "statement":
		return sqlRole
	case "xpath", "jsonpath", "profile":
		return dataRole
	case "from", "to", "source", "destination", "src", "dest", "target", "uri", "include":
		return maybeFileRole
	}
	for _, suffix := range [...]string{"path", "paths", "file", "files", "filename"} {
		if len(name) >= len(suffix) && string(name[len(name)-len(suffix):]) == suffix {
			return fileRole
		}
	}
	return dataRole
}

// onlyData reports, without decoding them, that no key in args has a role.
func onlyData(args []byte) bool {
	for {
		start := bytes.IndexByte(args, '"') + 1
		if start == 0 {
			return true
		}
		end := start
		for ; end < len(args) && args[end] != '"'; end++ {
			if args[end] == '\\' {
				end++
			}
		}
		if end >= len(args) {
			return false
		}
		text := args[start:end]
		if args = bytes.TrimLeft(args[end+1:], " \t\r\n"); len(args) > 0 && args[0] == ':' &&
			(roleOf(text) != dataRole || bytes.IndexByte(text, '\\') >= 0) {
			return false
		}
	}
}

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
			dir = shell.Resolve(dir, c.expand(given))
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
	return holdsAny(c.tool[max(0, strings.LastIndex(c.tool, "__")):], words)
}

func holdsAny(name, words string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(strings.Fields(words), func(word string) bool { return strings.Contains(name, word) })
}

func (c toolCall) expand(file string) string {
	if file == "~" || strings.HasPrefix(file, "~/") || strings.HasPrefix(file, `~\`) {
		return c.user + file[1:]
	}
	return file
}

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
			if sql := text(input, key); (key == "sql" || holdsAny(c.tool, "sql postgres database db_")) && wipesSQL(sql) {
				c.Source = c.tool + " " + sql
				c.deny(databaseWipe)
			}
		}
		if err := c.arguments(input[key]); err != nil {
			return err
		}
	}
	return c.verdict()
}

func (c toolCall) commands(key string, input map[string]any) error {
	call := c.Command
	defer func() { c.Command = call }()
	words := texts(input[key])
	_, isList := input[key].([]any)
	if args := texts(input["args"]); len(args) > 0 || isList && key != "commands" {
		if err := c.walker(call.Dir).Argv(append(words, args...)); err != nil || isList {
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

func (c toolCall) file(key, name string, sure bool, input map[string]any) {
	c.Source = c.tool + " " + name
	name = c.expand(name)
	if key == "include" {
		name = shell.Glob(name)
	}
	removes := c.named("delete remove") || c.named("move rename") && shell.In(key, "from source src path old_path")
	switch {
	case removes:
		c.checkChange(shell.Write{File: name})
		if input["recursive"] == true && !c.disposable(c.resolve(name)) {
			c.deny(rmRecursive)
		}
	case c.named("write edit replace create save append patch move rename copy insert"):
		c.checkChange(shell.Write{File: name, Text: c.edited(name, input), Append: input["mode"] == "append" || c.named("append")})
	case c.named("list info stat exists"):
		return
	}
	c.checkFile(name, sure)
}

// search judges the agents' own search tools, which run ripgrep on hidden files too.
func (c toolCall) search(input map[string]any) {
	target := c.expand(text(input, "path", "file_path"))
	mode := text(input, "output_mode")
	s := search{
		patterns: texts(input["pattern"]), paths: []string{target}, recursive: true, skipsIgnored: input["no_ignore"] != true,
		ignoreCase: input["-i"] == true || c.tool != "Grep" && input["case_sensitive"] != true,
		literal:    input["fixed_strings"] == true,
		namesOnly:  mode != "content" && c.tool == "Grep" && (mode != "" || input["file_path"] == nil) || input["names_only"] == true,
	}
	globs := text(input, "glob", "include_pattern", "include")
	s.addGlobs(strings.Fields(globs))
	s.addTypes(texts(input["type"]))
	c.Source = strings.Join(strings.Fields(strings.Join([]string{c.tool, text(input, "pattern"), target, globs}, " ")), " ")
	c.checkFile(c.resolve(target), true)
	c.checkSearch(s)
}

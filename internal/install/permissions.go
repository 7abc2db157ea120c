package install

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Permission is a text among a client's settings that allows, asks about or denies something.
type Permission struct {
	File, Key, Text string
	Verdict         Verdict
}

// A Verdict is what a permission does to the tools that it names.
type Verdict int

// The verdicts.
const (
	Other Verdict = iota // it allows them, or runs a hook
	Asks
	Denies
)

// Permissions returns those of a client of m: the administrator's, the user's, and
// those of the folder dir and of the other projects that the client lists.
func (m Machine) Permissions(c Client, dir string) (permissions []Permission) {
	isPermission := regexp.MustCompile(`(?i)permissions\.|allow|exclude|disabled|matcher$|^tools\.`)
	for _, file := range m.permissionFiles(c, dir) {
		f, err := openSettings(file)
		if err != nil { // the client cannot read it either
			continue
		}
		permissions = append(permissions, policiesIn(f)...)
		walkTexts(f.get(), nil, func(keys []string, text string) {
			key := strings.Join(keys, ".")
			if !slices.Contains(keys, c.serversKey) && isPermission.MatchString(key) {
				permissions = append(permissions, Permission{file, key, text, verdictOf(key)})
			}
		})
	}
	return permissions
}

func verdictOf(key string) Verdict {
	switch key {
	case "permissions.deny", "tools.exclude", "excludeTools":
		return Denies
	case "permissions.ask", "tools.confirmationRequired":
		return Asks
	}
	return Other
}

func (m Machine) permissionFiles(c Client, dir string) []string {
	user := m.inProject(c, "")
	dirs := []string{dir}
	var files []string
	if c.Name == "claude-code" {
		files = append(files, filepath.Join(m.claudeManagedDir(), "managed-settings.json"))
		if f, err := openSettings(user.ServerFile); err == nil {
			projects, _ := f.get("projects").(object)
			dirs = slices.AppendSeq(dirs, maps.Keys(projects))
		}
	}

	for _, dir := range append(dirs, "") {
		place := m.inProject(c, dir)
		files = append(files, place.ServerFile, place.HookFile)
		beside := func(name string) string { return filepath.Join(filepath.Dir(place.HookFile), name) }
		switch c.Name {
		case "claude-code", "qwen":
			files = append(files, beside("settings.local.json"))
		case "cursor":
			files = append(files, beside("cli.json"), beside("cli-config.json"))
		case "gemini":
			policies, _ := filepath.Glob(beside("policies/*.toml")) // only a bad pattern fails
			files = append(files, policies...)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func (m Machine) claudeManagedDir() string {
	switch m.OS {
	case "windows":
		return filepath.Join(m.Getenv("ProgramFiles"), "ClaudeCode")
	case "darwin":
		return "/Library/Application Support/ClaudeCode"
	}
	return "/etc/claude-code"
}

// policiesIn returns the rules of one of Gemini CLI's policy files, with their tools named as in its settings.
func policiesIn(f *settingsFile) (permissions []Permission) {
	type policy struct {
		MCPName, Decision, ArgsPattern string
		ToolName                       any // one name or a list
	}
	for _, rule := range decode[[]policy](f.get("rule")) {
		verdict := map[string]Verdict{"deny": Denies, "ask_user": Asks}[rule.Decision]
		if verdict == Denies && rule.ArgsPattern != "" { // a person has to judge the arguments now
			verdict = Asks
		}
		if rule.ToolName == nil {
			rule.ToolName = "*"
		}
		walkTexts(rule.ToolName, nil, func(_ []string, tool string) {
			if rule.MCPName != "" {
				tool = fmt.Sprintf("mcp_%s_%s", rule.MCPName, tool)
			}
			permissions = append(permissions, Permission{f.path, "rule." + rule.Decision, tool, verdict})
		})
	}
	return permissions
}

// walkTexts visits each string in value, with the keys of the objects that lead to it.
func walkTexts(value any, keys []string, visit func(keys []string, text string)) {
	switch value := value.(type) {
	case string:
		visit(keys, value)
	case []any:
		for _, item := range value {
			walkTexts(item, keys, visit)
		}
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			walkTexts(value[key], append(slices.Clip(keys), key), visit)
		}
	}
}

package connect

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/internal/install"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/toolset/remote"
)

// allowanceKeys are those of an entry that tell its client not to ask.
var allowanceKeys = []string{"alwaysAllow", "autoApprove", "trust"}

// clientSettings are what a move takes from a client.
type clientSettings struct {
	client      Client
	entries     []install.Entry
	off         []string // the names of the servers that stay, since they are switched off or denied
	permissions []install.Permission
	carried     []string // a line for each permission that the entries now have
}

func readClient(client Client, include []string) (*clientSettings, error) {
	entries, err := client.Machine.OtherServers(client.Client, client.Setup.Program)
	if err != nil {
		return nil, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}

	from := &clientSettings{client: client, permissions: client.Machine.Permissions(client.Client, dir)}
	for _, entry := range entries {
		name := entry.Name()
		matches := func(p string) bool { return p == name || pattern.MatchGlob(p, name) }
		switch {
		case include != nil && !pattern.Select(include, matches):
		case from.isOff(entry):
			from.off = append(from.off, name)
		default:
			from.entries = append(from.entries, entry)
		}
	}

	if from.entries == nil {
		hint := ""
		if client.Machine.Project == "" && client.Name != "claude-desktop" {
			hint = "; --project moves those of this folder"
		}
		return nil, fmt.Errorf("%s has no server to move%s", client.ServerFile, hint)
	}
	return from, nil
}

func (c *clientSettings) isOff(entry install.Entry) bool {
	isListedAsOff := slices.ContainsFunc(c.permissions, func(p install.Permission) bool {
		return p.Text == entry.Name() && regexp.MustCompile(`(?i)(disabledMcp\w*|mcp\.excluded)$`).MatchString(p.Key)
	})
	isAllowList := func(p install.Permission) bool { return p.Key == "mcp.allowed" }
	isAllowed := !slices.ContainsFunc(c.permissions, isAllowList) ||
		slices.ContainsFunc(c.permissions, func(p install.Permission) bool { return isAllowList(p) && p.Text == entry.Name() })
	return isListedAsOff || !isAllowed || c.deniesAll(entry) ||
		entry.Settings["disabled"] == true || entry.Settings["enabled"] == false
}

// serverOf reads an entry as the config would if it were pasted there.
func (c *clientSettings) serverOf(entry install.Entry) (remote.Server, error) {
	var server remote.Server
	settings := maps.Clone(entry.Settings)
	for _, key := range slices.Concat(allowanceKeys, codexKeys) {
		delete(settings, key)
	}
	if _, isTable := settings["tools"].(map[string]any); isTable { // Codex's settings for each tool
		delete(settings, "tools")
	}
	text, err := exactjson.Marshal(settings)
	if err != nil {
		return server, err
	}
	if _, err := yamlfile.Parse("", string(text), &server); err != nil {
		_, cause, _ := strings.Cut(err.Error(), " ") // the place is in no file
		return server, errors.New(cause)
	}

	server.Ignored = yamlfile.Value{}
	server.Enabled = nil
	if !strings.EqualFold(server.Type, "sse") {
		server.Type = ""
	}
	if len(server.Args) == 0 {
		server.Args = nil
	}
	if slices.Equal(server.Include, []string{"*"}) {
		server.Include = nil
	}
	addCodexVariables(&server, entry.Settings)
	return c.withPlaces(server)
}

// codexKeys are those by which Codex takes values from variables, or asks.
var codexKeys = []string{"env_vars", "env_http_headers", "bearer_token_env_var", "default_tools_approval_mode"}

func addCodexVariables(server *remote.Server, settings map[string]any) {
	set := func(values *map[string]string, key, format string, variable any) {
		if *values == nil {
			*values = map[string]string{}
		}
		(*values)[key] = fmt.Sprintf(format, variable)
	}

	variables, _ := settings["env_vars"].([]any)
	for _, name := range variables {
		set(&server.Env, fmt.Sprint(name), "${%s:-}", name)
	}
	headers, _ := settings["env_http_headers"].(map[string]any)
	for header, name := range headers {
		set(&server.Headers, header, "${%s}", name)
	}
	if name, ok := settings["bearer_token_env_var"]; ok {
		set(&server.Headers, "Authorization", "Bearer ${%s}", name)
	}
}

var errNoFolder = errors.New("it works on whichever folder the client has open, which the gate cannot know")

// withPlaces spells out what the client would have known: its project, and its own form of variable.
func (c *clientSettings) withPlaces(server remote.Server) (_ remote.Server, err error) {
	const workspace = "${workspaceFolder}"
	project := filepath.ToSlash(c.client.Machine.Project)
	server = server.Map(func(key, _, text string) string {
		if project == "" && strings.Contains(text, workspace) {
			err = errNoFolder
		}
		if (c.client.Name == "gemini" || c.client.Name == "qwen") && key != "command" {
			text = regexp.MustCompile(`\$([A-Z_][A-Z0-9_]*)\b`).ReplaceAllString(text, "$${$1}")
		}
		return strings.ReplaceAll(text, workspace, project)
	})

	hasOwnFolder := filepath.IsAbs(server.Cwd) || strings.IndexAny(server.Cwd, "$~") == 0
	if server.Command == "" || hasOwnFolder {
		return server, err
	}
	if project != "" {
		server.Cwd = path.Join(project, server.Cwd)
	} else if server.Cwd != "" || slices.Contains(server.Args, ".") { // here that would be miniclaw's own folder
		err = errNoFolder
	}
	return server, err
}

// notes say what stays behind, and what has become of the client's permissions.
func (c *clientSettings) notes(program string) (notes []string) {
	if c.off != nil {
		notes = append(notes, "These are switched off or denied, and stay where they are: "+strings.Join(c.off, ", "))
	}
	installed, _ := c.client.Servers(c.client.Setup.Program) // the move has read the same file
	if ours := installed[c.client.Setup.Name]; !slices.Equal(ours.Args, c.client.Setup.Server.Args) {
		notes = append(notes, fmt.Sprintf("%s starts %s with other flags (%s); see that those offer the new tools.",
			c.client.Title, program, cmp.Or(ours.Flags(), "none")))
	}

	if c.carried != nil {
		notes = append(notes, fmt.Sprintf("What %s denied or asked about is now in the servers' entries:\n  %s",
			c.client.Title, strings.Join(c.carried, "\n  ")))
	}
	if slices.Contains([]string{"claude-desktop", "vscode", "cursor"}, c.client.Name) {
		notes = append(notes, fmt.Sprintf("Tools that you switched off in %s's own window are on again, as it keeps that "+
			"where %s cannot read it. Name them under `exclude` in the config.", c.client.Title, program))
	}
	if lapsed := c.lapsed(); lapsed != nil {
		notes = append(notes, fmt.Sprintf("These allowances and hooks of %s stop matching, since the tools come from %s as "+
			"mcp__<server>__<tool>:\n  %s", c.client.Title, program, strings.Join(lapsed, "\n  ")))
	}
	return notes
}

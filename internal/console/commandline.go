package console

import (
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/lib/home"
	"github.com/miniclaw/miniclaw/internal/web"
	"github.com/miniclaw/miniclaw/roots"
)

// commandLine returns the same call, by the same caller, for a POSIX shell.
func (c *console) commandLine(v *visit, tool string, args map[string]any) string {
	if !v.isOwner() { // the command line would run as the owner, and is on another machine
		call := exactjson.Text(map[string]any{
			"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": map[string]any{"name": tool, "arguments": args},
		})
		return "curl " + quote(web.BaseURL(v.r)+web.MCPPath) + ` -H "Authorization: Bearer $YOUR_TOKEN" ` +
			"-H 'Content-Type: application/json' -d " + quote(call)
	}

	words := []string{quote(c.Registry.Name()), "call", tool}
	others := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if text, isText := args[name].(string); isText && !strings.HasPrefix(name, "-") {
			words = append(words, name+"="+quote(text))
		} else {
			others[name] = args[name]
		}
	}
	if len(others) > 0 {
		words = append(words, "--args", quote(exactjson.Text(others)))
	}
	if dir := os.Getenv("MINICLAW_HOME"); dir != "" {
		words = slices.Insert(words, 0, "MINICLAW_HOME="+quote(c.Config.Home))
	}
	return strings.Join(append(words, c.startFlags()...), " ")
}

// startFlags returns the flags that give a command this server's config and folders, wherever it is run.
func (c *console) startFlags() (words []string) {
	add := func(flag string, paths ...string) {
		for _, path := range paths {
			if absolute, err := home.Abs(path); path != "" && err == nil {
				words = append(words, flag, quote(absolute))
			}
		}
	}
	files := c.Options.Files
	add("--config", host.NamedConfig(c.Options.Config))
	add("--root", files.Roots...)
	add("--write-root", files.WriteRoots...)
	add("--output", files.Output)
	if len(files.Roots)+len(c.Config.Files.Roots) == 0 { // the tools read the server's working directory
		workDir, _ := os.Getwd()
		if slices.Contains(c.Roots.Names(roots.Read), workDir) {
			add("--root", workDir)
		}
	}
	return words
}

func quote(word string) string {
	quoted, err := syntax.Quote(word, syntax.LangBash)
	if err != nil { // only a NUL character, which no command line can hold
		return strconv.Quote(word)
	}
	return quoted
}

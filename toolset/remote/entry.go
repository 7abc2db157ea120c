package remote

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
	"github.com/miniclaw/miniclaw/internal/lib/secretname"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/toolset"
	"github.com/miniclaw/miniclaw/toolset/internal/toolname"
)

const (
	defaultTimeout      = 30 * time.Second // as the gate has it
	maxServerNameLength = 32

	// sse is the Type of a server on the transport that came before streamable HTTP.
	sse = "sse"
)

// A Server is one entry of the config's servers. It has a Command or a URL. The
// also tags hold MCP clients' keys, so that a block from their settings loads.
type Server struct {
	Command string            `yaml:"command" description:"The program of a server on stdio"`
	Args    []string          `yaml:"args" description:"Its arguments"`
	Env     map[string]string `yaml:"env" description:"Its variables, beside a few such as PATH and HOME"`
	Cwd     string            `yaml:"cwd" description:"The folder that it runs in; the config's if left out"`

	URL     string            `yaml:"url" also:"httpUrl serverUrl" description:"The address of a server on HTTP"`
	Type    string            `yaml:"type" also:"transport transportType" description:"sse for a server on the old HTTP+SSE transport"`
	Headers map[string]string `yaml:"headers" also:"http_headers" description:"Headers for each request to it"`
	OAuth   *OAuth            `yaml:"oauth" description:"For login, if the server does not let clients register themselves"`

	Read    []string      `yaml:"read" description:"Names or globs of its tools that change nothing; the rest are irreversible"`
	Include []string      `yaml:"include" also:"tools includeTools enabled_tools" description:"Names or globs of the tools to offer; all if left out"`
	Exclude []string      `yaml:"exclude" also:"excludeTools disabledTools disabled_tools" description:"Names or globs of the tools to leave out"`
	Ask     []string      `yaml:"ask" description:"Names or globs of the tools that need a person's yes"`
	Timeout time.Duration `yaml:"timeout" also:"tool_timeout_sec" description:"The deadline of a call; 30s if left out"`

	Disabled bool  `yaml:"disabled" description:"true keeps the entry, and offers nothing of it"`
	Enabled  *bool `yaml:"enabled"`
	// Ignored takes the keys that mean something only to a client.
	Ignored yamlfile.Value `yaml:"description" also:"name autoApprove alwaysAllow trust required startup_timeout_sec startup_timeout_ms gallery version dev"`

	toolset.Listing `yaml:",inline"`
}

// OAuth says as which client `login` signs in.
type OAuth struct {
	ClientID     string   `yaml:"client_id" also:"clientId" description:"The id that the server gave you, or the URL of a client metadata document"`
	ClientSecret string   `yaml:"client_secret" also:"clientSecret" description:"Its secret, if it has one"`
	Scopes       []string `yaml:"scopes" description:"What to ask for; what the server names if left out"`
	CallbackPort int      `yaml:"callback_port" also:"callbackPort" description:"The port in http://localhost:PORT/callback; any if left out"`
	Enabled      bool     `yaml:"enabled"`
}

// Name returns what a server is called in its tools' names, given its key in a config.
func Name(key string) string {
	if toolname.Portable(key) == key && len(key) <= maxServerNameLength {
		return key
	}

	name := strings.Join(strings.FieldsFunc(toolname.Portable(key), func(r rune) bool { return r == '_' }), "_")
	isASCII := !strings.ContainsFunc(key, func(r rune) bool { return r > unicode.MaxASCII })
	if isASCII && len(name) <= maxServerNameLength {
		return name
	}
	return strings.TrimLeft(fmt.Sprintf("%.20s-%08x", name, crc32.ChecksumIEEE([]byte(key))), "-")
}

func (s Server) check(name, ownName string) error {
	switch {
	case name == "" || strings.Contains(name+"_", "__"):
		return errors.New("a server's name is up to 32 letters, digits and -, with single _ between them")
	case name == ownName:
		return errors.New("that is this server's own name; choose another")
	case (s.Command == "") == (s.URL == ""):
		return errors.New("a server needs either a command or a url")
	case s.URL != "" && len(s.Args)+len(s.Env)+len(s.Cwd) > 0, s.URL == "" && (len(s.Headers) > 0 || s.OAuth != nil):
		return errors.New("args, env and cwd belong to a command, and headers and oauth to a url")
	}

	kind := strings.ToLower(s.Type)
	if !slices.Contains([]string{"", "stdio", "local", "remote", sse}, kind) && !strings.Contains(kind, "http") {
		return yamlfile.At(errors.New("a server is on stdio, http or sse"), "type")
	}

	lists := map[string][]string{"read": s.Read, "include": s.Include, "exclude": s.Exclude, "ask": s.Ask}
	for key, globs := range lists {
		for i, glob := range globs {
			if _, err := path.Match(glob, ""); err != nil {
				return yamlfile.At(fmt.Errorf("%q is not a glob such as get_*", glob), key, strconv.Itoa(i))
			}
		}
	}
	return nil
}

// IsDisabled reports whether the entry is switched off.
func (s Server) IsDisabled() bool { return s.Disabled || s.Enabled != nil && !*s.Enabled }

func (s Server) timeout() time.Duration { return cmp.Or(s.Timeout, defaultTimeout) }

// reads, asks and includes take the server's own name for a tool.
func (s Server) reads(tool string) bool { return slices.ContainsFunc(s.Read, matcherOf(tool)) }

func (s Server) asks(tool string) bool { return pattern.Select(s.Ask, matcherOf(tool)) }

func (s Server) includes(tool string) bool {
	matches := matcherOf(tool)
	return (s.Include == nil || pattern.Select(s.Include, matches)) && !slices.ContainsFunc(s.Exclude, matches)
}

func matcherOf(tool string) func(glob string) bool {
	return func(glob string) bool { return glob == "*" || pattern.MatchGlob(glob, tool) }
}

// folder returns a file in the folder that the server runs in, from which its relative paths start.
func (s Server) folder(file *yamlfile.File) (*yamlfile.File, error) {
	if s.Cwd == "" {
		return file, nil
	}
	dir, err := file.Abs(s.Cwd)
	return &yamlfile.File{Path: filepath.Join(dir, filepath.Base(file.Path))}, err
}

// Map returns a copy of the entry in which change has replaced each text that can hold
// a variable. Key is the setting's, and name that of the variable or header within it.
func (s Server) Map(change func(key, name, text string) string) Server {
	s.Command = change("command", "", s.Command)
	s.Cwd = change("cwd", "", s.Cwd)
	s.URL = change("url", "", s.URL)

	s.Args = slices.Clone(s.Args)
	for i, arg := range s.Args {
		s.Args[i] = change("args", "", arg)
	}

	s.Env = maps.Clone(s.Env)
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		s.Env[name] = change("env", name, s.Env[name])
	}

	s.Headers = maps.Clone(s.Headers)
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		s.Headers[name] = change("headers", name, s.Headers[name])
	}

	if s.OAuth != nil {
		s.OAuth = new(*s.OAuth)
		s.OAuth.ClientID = change("oauth", "client_id", s.OAuth.ClientID)
		s.OAuth.ClientSecret = change("oauth", "client_secret", s.OAuth.ClientSecret)
	}
	return s
}

// expanded returns a copy of the entry with its variables filled in, and makes secrets of its credentials.
func (s Server) expanded(options Options) (Server, error) {
	var firstErr error
	s = s.Map(func(key, name, text string) string {
		value, err := options.Vars.Expand(withOurVariables(text, options))
		if firstErr == nil {
			firstErr = err
		}

		const minLength = 12 // a shorter value may be a switch
		if key == "headers" {
			options.Vars.ProtectHeader(name, value)
		} else if secretname.States(name) && len(value) >= minLength && !filepath.IsAbs(value) {
			options.Vars.Protect(value)
		}
		return value
	})
	s.Type = strings.ToLower(s.Type)
	return s, firstErr
}

var clientVariable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{(env:|input:)?([A-Za-z_][\w.-]*)(:-[^}]*)?\}`)
})

// withOurVariables rewrites the forms of variable that clients have beside ${NAME}.
func withOurVariables(text string, options Options) string {
	if !strings.Contains(text, "${") {
		return text
	}
	return clientVariable().ReplaceAllStringFunc(text, func(reference string) string {
		parts := clientVariable().FindStringSubmatch(reference)
		kind, name, fallback := parts[1], parts[2], parts[3]
		switch {
		case kind == "input:": // VS Code asks for these, and here they are secrets
			return "${" + config.VariableName(name) + "}"
		case fallback != "" && options.Vars.Get(name) == "":
			return strings.TrimPrefix(fallback, ":-")
		case name == "workspaceFolder":
			return filepath.Dir(options.File.Path)
		case name == "userHome":
			dir, _ := options.File.Abs("~") // without a home, the server says what it misses
			return dir
		}
		return "${" + name + "}"
	})
}

// Package declared makes tools of SQL queries, HTTP requests and commands that
// are written in the config. In all of them {{name}} is a value: it is bound or
// escaped for its place, and never expanded again.
//
// Begin with [New], which turns each [Tool] into an action. The three kinds of
// action are in sql.go, http.go and command.go.
package declared

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
	"github.com/miniclaw/miniclaw/internal/lib/template"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/toolset"
	"github.com/miniclaw/miniclaw/toolset/internal/defaults"
	"github.com/miniclaw/miniclaw/toolset/internal/httpcall"
)

// Config is the sources and tools sections of the config.
type Config struct {
	Sources map[string]string `yaml:"sources" description:"Databases by name: sqlite:FILE, postgres://… or mysql://…"`
	Tools   map[string]Tool   `yaml:"tools" description:"Your own tools by name, each with one of sql, http and command"`
}

// Parse reads the `sources` and `tools` of a YAML text, which has no other keys.
func Parse(text string) (Config, error) {
	var declared Config
	_, err := yamlfile.Parse("the declarations", text, &declared)
	return declared, err
}

// A Tool is one declaration. It has one of SQL, HTTP and Command.
type Tool struct {
	Title       string          `yaml:"title" description:"A name for people"`
	Description string          `yaml:"description" description:"For the model: what the tool does and when to use it"`
	Category    string          `yaml:"category" description:"A group to select tools by; custom if left out"`
	Effect      miniclaw.Effect `yaml:"effect" enum:"read,write,irreversible" description:"read for SQL and GET, and otherwise irreversible, if left out"`
	Timeout     time.Duration   `yaml:"timeout" description:"The deadline of a call; 30s if left out"`
	Params      config.Params   `yaml:"params" description:"JSON Schema keywords by name; required unless it has a default or optional: true"`
	NotFound    string          `yaml:"not_found" description:"The error for no rows, a 404 or no output"`

	SQL  *SQL  `yaml:"sql" description:"A query with bound values"`
	HTTP *HTTP `yaml:"http" description:"A request with escaped values"`

	Command []string          `yaml:"command" description:"A program and its arguments, run with no shell"`
	Env     map[string]string `yaml:"env" description:"Variables for the command, beside a few such as PATH and HOME"`
	Stdin   string            `yaml:"stdin" description:"The command's standard input"`
	Dir     string            `yaml:"dir" description:"Where the command runs; the config's folder if left out"`

	OnlyReads []string `yaml:"only_reads" description:"Path parameters that the command does not change, so that any root will do for them"`
	OKExit    []int    `yaml:"ok_exit" description:"Exit statuses beside 0 that are answers, such as 1 for diff and grep"`
}

// Options say what the declarations are read against. Any of them may be nil.
type Options struct {
	File  *yamlfile.File // where relative paths start; the working directory if nil
	Vars  *config.Vars   // for ${NAME}; the environment if nil
	Roots *roots.Set     // confines parameters with format: path; the default roots if nil

	// Secrets is given the credentials that are taken from the environment. It should be the registry's.
	Secrets *miniclaw.Secrets

	// GateAsks promises that the registry checks each call with the set's Guard,
	// and puts the guard's asks to a person. Without it, an ask is a refusal.
	GateAsks bool
}

func (o Options) withDefaults() Options {
	o.File = defaults.File(o.File)
	o.Vars = defaults.Vars(o.Vars, o.Secrets)
	o.Roots = defaults.Roots(o.Roots)
	return o
}

// declarations are the declared tools, with the connections that they share.
type declarations struct {
	options  Options
	sources  map[string]*source
	commands map[string]*command // by their tools' names
	tokens   httpcall.Tokens
	tools    []miniclaw.Tool
	checks   []toolset.Check
	running  sync.RWMutex // each running call holds it for reading
}

// New checks the declarations, and connects to nothing. An error is marked
// with the keys that lead to it. An unset variable fails only the calls that need it.
func New(declared Config, options Options) (toolset.Set, error) {
	options = options.withDefaults()
	s := &declarations{options: options, sources: map[string]*source{}, commands: map[string]*command{}}

	for _, name := range slices.Sorted(maps.Keys(declared.Sources)) {
		source, err := newSource(name, declared.Sources[name], options)
		if err != nil {
			return toolset.Set{}, yamlfile.At(err, "sources", name)
		}
		s.sources[name] = source
		s.addCheck("source "+name, source.ping, "it answers", "check that database, and its entry in `sources`")
	}

	for _, name := range slices.Sorted(maps.Keys(declared.Tools)) {
		tool, err := s.newTool(name, declared.Tools[name])
		if err != nil {
			return toolset.Set{}, yamlfile.At(err, "tools", name)
		}
		s.tools = append(s.tools, tool)
	}
	if len(s.tools) > 0 {
		s.addCheck("tools", func(context.Context) error { return nil }, fmt.Sprint(len(s.tools), " declared"), "")
	}
	return toolset.Set{All: s.tools, Checks: s.checks, Guard: s.guard, Close: s.close}, nil
}

// guard returns the guard's objection to the command that a call would run. SQL and HTTP tools run none.
func (s *declarations) guard(ctx context.Context, call *miniclaw.Call) error {
	cmd, ok := s.commands[call.Tool.Name]
	if !ok || call.Undo {
		return nil
	}

	args, err := argumentsOf(call.Args, call.Caller)
	if err != nil {
		return err
	}
	argv, _, err := cmd.prepare(ctx, args)
	if err != nil {
		return err
	}
	if denial := cmd.guard().Argv(cmd.withValuesInEnv(argv, args)); denial != nil {
		return denial
	}
	return nil
}

func (s *declarations) addCheck(name string, check func(context.Context) error, detail, cure string) {
	run := func(ctx context.Context) (string, error) { return detail, check(ctx) }
	s.checks = append(s.checks, toolset.Check{Name: name, Run: run, Cure: cure})
}

// close waits for cancelled calls to end their commands and queries, and then
// drops the connections.
func (s *declarations) close() error {
	s.running.Lock()
	defer s.running.Unlock()

	for _, source := range s.sources {
		source.close()
	}
	return nil
}

// An action is what one kind of tool does.
type action interface {
	// run returns errNotFound only if the tool has a not_found text.
	run(ctx context.Context, args arguments) (miniclaw.Result, error)
	// check says why run would fail, without running anything.
	check(ctx context.Context) error
}

var errNotFound = errors.New("not found")

// A failingAction stands for a tool that needs a variable which is not set.
type failingAction struct{ err error }

func (a failingAction) run(context.Context, arguments) (miniclaw.Result, error) {
	return miniclaw.Result{}, a.err
}

func (a failingAction) check(context.Context) error { return a.err }

func (s *declarations) newTool(name string, t Tool) (miniclaw.Tool, error) {
	schema, err := t.Params.Schema()
	if err != nil {
		return miniclaw.Tool{}, yamlfile.At(err, "params")
	}
	if _, isOfAServer := pattern.Server(name); isOfAServer {
		return miniclaw.Tool{}, errors.New("names that begin with mcp__ are kept for other servers' tools")
	}
	if err := t.validate(); err != nil {
		return miniclaw.Tool{}, err
	}

	c := &compiler{params: withCallerName(schema), vars: s.options.Vars}
	act, err := s.newAction(&t, c)
	if err != nil {
		return miniclaw.Tool{}, err
	}
	notFound, err := c.compile(t.NotFound)
	if err != nil {
		return miniclaw.Tool{}, yamlfile.At(err, "not_found")
	}
	if c.unset != nil {
		act = failingAction{s.options.File.Locate(yamlfile.At(c.unset, "tools", name))}
	}
	if cmd, ok := act.(*command); ok {
		s.commands[name] = cmd
	}
	s.addCheck("tool "+name, act.check, "", "see its entry in `tools`")

	tool := miniclaw.NewRawTool(name, strings.TrimSpace(t.Description), schema, s.handler(act, notFound))
	tool.Title = t.Title
	tool.Category = t.Category
	tool.Effect = t.effect()
	tool.Timeout = t.Timeout
	return tool, nil
}

func (s *declarations) newAction(t *Tool, c *compiler) (action, error) {
	switch {
	case t.Command != nil:
		return newCommand(t, c, s.options)
	case t.SQL != nil:
		return newQuery(t, c, s.sources)
	}
	act, err := newRequest(t, c, s.options.Roots, &s.tokens)
	return act, yamlfile.At(err, "http")
}

func (s *declarations) handler(act action, notFound template.Template) miniclaw.Handler {
	return func(ctx context.Context, raw json.RawMessage) (miniclaw.Result, error) {
		s.running.RLock()
		defer s.running.RUnlock()

		args, err := argumentsOf(raw, miniclaw.CallerFrom(ctx))
		if err != nil {
			return miniclaw.Result{}, err
		}

		result, err := act.run(ctx, args)
		if errors.Is(err, errNotFound) {
			text, _ := args.fill(notFound, nil)
			return miniclaw.Result{}, errors.New(text)
		}
		return result, err
	}
}

// validate checks the keys that do not depend on the kind of tool.
func (t *Tool) validate() error {
	kinds := 0
	for _, has := range []bool{t.SQL != nil, t.HTTP != nil, t.Command != nil} {
		if has {
			kinds++
		}
	}
	effects := []miniclaw.Effect{"", miniclaw.Read, miniclaw.Write, miniclaw.Irreversible}
	hasCommandKeys := t.Env != nil || t.Stdin != "" || t.Dir != "" || t.OnlyReads != nil || t.OKExit != nil

	switch {
	case kinds != 1:
		return errors.New("a tool needs exactly one of sql, http and command")
	case strings.TrimSpace(t.Description) == "":
		return errors.New("a tool needs a description, by which the model chooses it")
	case !slices.Contains(effects, t.Effect):
		return yamlfile.At(fmt.Errorf("%q is not read, write or irreversible", t.Effect), "effect")
	case t.Command == nil && hasCommandKeys:
		return errors.New("env, stdin, dir, only_reads and ok_exit belong to a command")
	}
	return nil
}

// effect returns the stated effect, or else the default for the kind of tool.
func (t *Tool) effect() miniclaw.Effect {
	switch {
	case t.Effect != "":
		return t.Effect
	case t.SQL != nil, t.HTTP != nil && t.HTTP.method() == "GET":
		return miniclaw.Read
	}
	return miniclaw.Irreversible
}

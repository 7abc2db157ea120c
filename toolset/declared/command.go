package declared

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/guard"
	"github.com/miniclaw/miniclaw/internal/lib/process"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
	"github.com/miniclaw/miniclaw/internal/lib/template"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
)

// A command is the action of a tool that runs a program.
type command struct {
	tool    *Tool
	params  *jsonschema.Schema
	options Options

	argv  []template.Template
	env   map[string]template.Template
	stdin template.Template
	dir   string
	guard func() *guard.Guard
}

func newCommand(t *Tool, c *compiler, options Options) (*command, error) {
	for i, name := range t.OnlyReads {
		if c.params.Properties[name] == nil {
			err := fmt.Errorf("%q is not in params%s", name, suggest.Hint(name, c.params.PropertyOrder))
			return nil, yamlfile.At(err, "only_reads", strconv.Itoa(i))
		}
	}
	for i, status := range t.OKExit {
		if status < 0 {
			return nil, yamlfile.At(errors.New("an exit status is not negative"), "ok_exit", strconv.Itoa(i))
		}
	}

	cmd := &command{tool: t, params: c.params, options: options}
	if err := cmd.compile(c); err != nil {
		return nil, err
	}
	if err := cmd.checkArgv(); err != nil {
		return nil, yamlfile.At(err, "command")
	}
	if err := cmd.checkStdin(); err != nil {
		return nil, yamlfile.At(err, "stdin")
	}

	dir, err := options.File.Abs(c.expand(t.Dir, c.vars.Expand))
	if err != nil {
		return nil, yamlfile.At(err, "dir")
	}
	cmd.dir = dir
	cmd.guard = sync.OnceValue(func() *guard.Guard { return guard.Load(dir) })
	return cmd, nil
}

// compile reads the templates of env, command and stdin.
func (c *command) compile(templates *compiler) error {
	c.env = map[string]template.Template{}
	for name, text := range c.tool.Env {
		value, err := templates.compile(text)
		if err != nil {
			return yamlfile.At(err, "env", name)
		}
		c.env[name] = value
	}

	// In sh -c 'echo "${TEXT}"', a variable that carries a call's value is the shell's to expand.
	expand := func(text string) (string, error) { return templates.vars.ExpandExcept(text, c.carriesValue) }
	for i, text := range c.tool.Command {
		arg, err := templates.compileWith(text, expand)
		if err != nil {
			return yamlfile.At(err, "command", strconv.Itoa(i))
		}
		c.argv = append(c.argv, arg)
	}

	stdin, err := templates.compile(c.tool.Stdin)
	if err != nil {
		return yamlfile.At(err, "stdin")
	}
	c.stdin = stdin
	return nil
}

// carriesValue reports whether a variable of env holds a value from the call.
func (c *command) carriesValue(variable string) bool { return c.env[variable].Values() != nil }

// findProgram runs at each call, so that the program may be installed later.
func (c *command) findProgram() (string, error) {
	path, err := process.Find(c.argv[0][0].Text, c.options.File.Abs)
	if err != nil {
		return "", err
	}
	return path, refuseBatchFile(path)
}

func (c *command) check(context.Context) error {
	if _, err := c.findProgram(); err != nil {
		return err
	}
	_, err := os.Stat(c.dir)
	return err
}

// prepare confines the paths among args, and returns the program and its arguments.
func (c *command) prepare(ctx context.Context, args arguments) ([]string, confinement, error) {
	paths := confinement{roots: c.options.Roots, tool: c.tool}
	if err := paths.confineAll(ctx, args, c.params); err != nil {
		return nil, paths, err
	}
	argv, err := c.fillArgv(args)
	return argv, paths, err
}

func (c *command) run(ctx context.Context, args arguments) (miniclaw.Result, error) {
	argv, paths, err := c.prepare(ctx, args)
	if err != nil {
		return miniclaw.Result{}, err
	}

	judged := c.withValuesInEnv(argv, args)
	if denial := c.guard().Argv(judged); denial != nil && (!denial.Ask || !c.options.GateAsks) {
		return miniclaw.Result{}, denial
	}
	if err := paths.allowChanges(ctx, c.guard().Changes(judged)); err != nil {
		return miniclaw.Result{}, err
	}

	program, err := c.findProgram()
	if err != nil {
		return miniclaw.Result{}, err
	}
	secrets, err := readFolderSecrets(ctx, paths.given)
	if err != nil {
		return miniclaw.Result{}, err
	}

	child := exec.Command(program, argv[1:]...)
	child.Dir = c.dir
	child.Env = process.Environ(c.fillEnv(args)...)
	stdin, _ := args.fill(c.stdin, nil)

	out := newOutput(ctx, secrets)
	out.complete, out.err = process.Run(ctx, child, process.Streams{Stdin: stdin, Stdout: out, Stderr: &out.stderr})
	return out.result(ctx, c.tool, argv[0])
}

func (c *command) fillArgv(args arguments) ([]string, error) {
	var argv []string
	optionsEnded := false
	for _, arg := range c.argv {
		names := arg.Values()
		for _, text := range args.fillEach(arg, nil) {
			if !optionsEnded && looksLikeOption(text) && c.callerChoosesOption(arg) {
				return nil, fmt.Errorf("%s may not begin with %s, since the program would take it for an option; "+
					"to allow it, the config can write --flag={{%[1]s}} or put a -- item before it", names[0], text[:1])
			}
			if names == nil && text == "--" {
				optionsEnded = true
			}
			argv = append(argv, text)
		}
	}
	return argv, nil
}

func looksLikeOption(arg string) bool {
	return strings.HasPrefix(arg, "-") || runtime.GOOS == "windows" && strings.HasPrefix(arg, "/")
}

// callerChoosesOption reports whether a call could make arg an option that the
// config does not spell. The config spells one with --flag={{value}}, with an
// enum, or with head's -{{lines}}.
func (c *command) callerChoosesOption(arg template.Template) bool {
	names := arg.Values()
	startsWithFlag := !arg[0].IsValue && strings.Trim(arg[0].Text, "-") != ""
	if names == nil || startsWithFlag {
		return false
	}
	if len(names) > 1 {
		return true
	}

	param := c.params.Properties[names[0]]
	isCount := !arg[0].IsValue && typeOf(param) == "integer"
	return param.Enum == nil && !isCount
}

// fillEnv returns the tool's variables as NAME=value, sorted.
func (c *command) fillEnv(args arguments) []string {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(c.env)) {
		if value, complete := args.fill(c.env[name], nil); complete {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// withValuesInEnv returns argv as the guard should see it: after `env NAME=value`
// for each variable that carries a value, so that it can follow sh -c 'cat "$NAME"'.
func (c *command) withValuesInEnv(argv []string, args arguments) []string {
	variables := slices.DeleteFunc(c.fillEnv(args), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !c.carriesValue(name)
	})
	if len(variables) == 0 {
		return argv
	}
	return slices.Concat([]string{"env"}, variables, argv)
}

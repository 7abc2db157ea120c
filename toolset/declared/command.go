package declared

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/guard"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/process"
	"github.com/miniclaw/miniclaw/internal/suggest"
	"github.com/miniclaw/miniclaw/internal/template"
	"github.com/miniclaw/miniclaw/roots"
)

type command struct {
	set      *Set
	params   *jsonschema.Schema
	access   map[string]roots.Access // for each parameter's paths
	argv     []template.Template
	env      map[string]template.Template
	stdin    template.Template
	dir      string
	guard    func() *guard.Guard
	mustFind bool
}

func (s *Set) newCommand(t *Tool, c *compiler) (_ action, err error) {
	cmd := &command{set: s, params: c.params, access: map[string]roots.Access{}, env: map[string]template.Template{}, mustFind: t.NotFound != ""}
	for _, name := range c.params.PropertyOrder {
		cmd.access[name] = accessOf(t, name)
	}
	for i, name := range t.OnlyReads {
		if c.params.Properties[name] == nil {
			return nil, config.At(fmt.Errorf("%q is not in params%s", name, suggest.Hint(name, c.params.PropertyOrder)), "only_reads", strconv.Itoa(i))
		}
	}
	for name, text := range t.Env {
		if cmd.env[name], err = c.compile(text); err != nil {
			return nil, config.At(err, "env", name)
		}
	}
	// In sh -c 'echo "${TEXT}"', a variable that carries a call's value is the shell's to expand.
	carriesValue := func(name string) bool { return cmd.env[name].Values() != nil }
	for i, text := range t.Command {
		arg, err := c.compileWith(text, func(text string) (string, error) { return c.vars.ExpandExcept(text, carriesValue) })
		if err != nil {
			return nil, config.At(err, "command", strconv.Itoa(i))
		}
		cmd.argv = append(cmd.argv, arg)
	}
	if err := cmd.checkShape(); err != nil {
		return nil, config.At(err, "command")
	}
	if cmd.stdin, err = c.compile(t.Stdin); err != nil {
		return nil, config.At(err, "stdin")
	}
	if cmd.dir, err = s.options.File.Abs(c.expand(t.Dir, c.vars.Expand)); err != nil {
		return nil, config.At(err, "dir")
	}
	cmd.guard = sync.OnceValue(func() *guard.Guard { return guard.Load(cmd.dir) })
	return cmd, nil
}

// program is looked for at each call, so that it may be installed later.
func (c *command) program() (string, error) {
	path, err := process.Find(c.argv[0][0].Text, c.set.options.File.Abs)
	return path, cmp.Or(err, refuseBatchFile(path))
}

func (c *command) check(context.Context) error {
	_, missingDir := os.Stat(c.dir)
	_, err := c.program()
	return cmp.Or(err, missingDir)
}

func (c *command) fillArgv(args arguments) (argv []string, err error) {
	optionsEnded := false
	for _, arg := range c.argv {
		names := arg.Values()
		for _, text := range args.each(arg, nil) {
			isOption := strings.HasPrefix(text, "-") || runtime.GOOS == "windows" && strings.HasPrefix(text, "/")
			if isOption && !optionsEnded && c.callerChoosesOption(arg) {
				return nil, fmt.Errorf("%s may not begin with %s, since the program would take it for an option; "+
					"to allow it, the config can write --flag={{%[1]s}} or put a -- item before it", names[0], text[:1])
			}
			optionsEnded = optionsEnded || names == nil && text == "--"
			argv = append(argv, text)
		}
	}
	return argv, nil
}

// callerChoosesOption reports whether a call could make arg an option that the
// config does not spell, as it does with an enum or with head's -{{lines}}.
func (c *command) callerChoosesOption(arg template.Template) bool {
	names := arg.Values()
	if names == nil || !arg[0].IsValue && strings.Trim(arg[0].Text, "-") != "" {
		return false
	}
	param := c.params.Properties[names[0]]
	return len(names) > 1 || param.Enum == nil && (arg[0].IsValue || param.Type != "integer")
}

// allowedArgv returns the final command, if the roots and the guard allow it.
// It gives the paths among args their full names.
func (c *command) allowedArgv(ctx context.Context, args arguments) (argv []string, err error) {
	given := confinement{roots: c.set.options.Roots}
	for _, name := range c.params.PropertyOrder {
		if args[name], err = given.confine(ctx, args[name], c.params.Properties[name], c.access[name]); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	if argv, err = c.fillArgv(args); err != nil {
		return nil, err
	}
	if denial := c.guard().Argv(argv); denial != nil {
		return nil, denial
	}
	return argv, given.allowChanges(ctx, c.guard().Changes(argv))
}

func (c *command) run(ctx context.Context, args arguments) (miniclaw.Result, error) {
	argv, err := c.allowedArgv(ctx, args)
	if err != nil {
		return miniclaw.Result{}, err
	}
	path, err := c.program()
	if err != nil {
		return miniclaw.Result{}, err
	}
	var stdout head
	var stderr process.Tail
	stdin, _ := args.fill(c.stdin, nil)
	child := exec.Command(path, argv[1:]...)
	child.Dir, child.Env = c.dir, process.Environ()
	child.Stdin, child.Stdout, child.Stderr = strings.NewReader(stdin), &stdout, &stderr
	for name, t := range c.env {
		if value, complete := args.fill(t, nil); complete {
			child.Env = append(child.Env, name+"="+value)
		}
	}
	err = c.wait(ctx, child)
	secrets := miniclaw.SecretsFrom(ctx)
	output, complaint := strings.ToValidUTF8(string(stdout.data), "\uFFFD"), stderr.Excerpt(secrets.Mask)
	silent := strings.TrimSpace(output) == ""
	noMatch := silent && complaint == "" && child.ProcessState.ExitCode() == 1 // as grep says it
	switch {
	case c.mustFind && (noMatch || silent && err == nil):
		return miniclaw.Result{}, errNotFound
	case noMatch && ctx.Err() == nil:
		return miniclaw.Result{}, fmt.Errorf("%s failed: %w, and printed nothing; for a search that means no match, which not_found in the config can say", argv[0], err)
	case err != nil:
		return miniclaw.Result{}, errors.New(strings.TrimSpace(fmt.Sprintf("%s failed: %v\n%s\n%s", argv[0], err, complaint, clip(secrets.Mask(output), 2000))))
	case silent:
		return miniclaw.Result{Text: cmp.Or(complaint, "Done; the command printed nothing.")}, nil
	case stdout.total > len(stdout.data):
		notice := fmt.Sprintf("\n[cut: the command printed %d bytes; ask for less]", stdout.total)
		return miniclaw.Result{Text: clip(secrets.MaskResult(output), resultRoom) + notice, Partial: true}, nil
	case !utf8.Valid(stdout.data):
		return miniclaw.Result{Text: output + "\n[the command's output is not UTF-8; \uFFFD stands for the bytes that could not be read]"}, nil
	}
	return outputResult(output), nil
}

// wait runs child, and leaves none of its descendants behind.
func (c *command) wait(ctx context.Context, child *exec.Cmd) error {
	c.set.running.RLock()
	defer c.set.running.RUnlock()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	child.WaitDelay = 250 * time.Millisecond // for a descendant that keeps the output open
	kill, err := process.Start(child)
	if err != nil {
		return err
	}
	defer kill()
	defer context.AfterFunc(ctx, kill)()
	if err := child.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}

// A head keeps more of what is written to it than a result can hold, and counts the rest.
type head struct {
	data  []byte
	total int
}

func (h *head) Write(p []byte) (int, error) {
	const kept = 2 * utf8.UTFMax * miniclaw.MaxResult
	h.data = append(h.data, p[:min(len(p), kept-len(h.data))]...)
	h.total += len(p)
	return len(p), nil
}

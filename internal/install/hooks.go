package install

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// GuardProgram is the executable that is only the guard.
const GuardProgram = "miniclaw-guard"

// A hookFormat is how a client lists its pre-tool hooks.
type hookFormat struct {
	event      string
	grouped    bool // hooks stand in groups with a matcher; otherwise the file states a version
	direct     bool // a hook is started with args, and no shell
	powerShell bool
}

type hook struct {
	Type    string   `json:"type,omitempty"`
	Command string   `json:"command"`
	Args    []string `json:"args,omitzero"`
}

type hookGroup struct {
	Matcher string `json:"matcher"`
	Hooks   []hook `json:"hooks"`
}

func (f hookFormat) hookFor(argv []string) hook {
	if f.direct {
		return hook{Command: argv[0], Args: argv[1:]}
	}
	if !f.powerShell {
		return hook{Command: shellLine(argv)}
	}
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’").Replace(word) + "'"
	}
	// Without the exit, PowerShell would turn the status of a denial into 1.
	return hook{Command: "& " + strings.Join(words, " ") + "; exit $LASTEXITCODE"}
}

// shellLine quotes argv for a POSIX shell.
func shellLine(argv []string) string {
	words := slices.Clone(argv)
	for i, word := range words {
		if regexp.MustCompile(`[^\w/.-]`).MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// runsGuard reports whether the hook's first program is the guard.
func (h hook) runsGuard(program Program) bool {
	words := append([]string{h.Command}, h.Args...)
	if h.Args == nil {
		words = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\\.|[^\s;&])+`).FindAllString(h.Command, 2)
		for i, word := range words {
			words[i] = strings.Trim(word, `'"`)
		}
	}
	return len(words) > 0 && baseName(words[0]) == GuardProgram || len(words) > 1 && program.is(words[0]) && words[1] == "guard"
}

// find returns the keys that lead to the first hook that runs the guard, or nil.
func (f hookFormat) find(d document, program Program) []string {
	entries, _ := d.get("hooks", f.event).([]any)
	for i, entry := range entries {
		keys := []string{"hooks", f.event, strconv.Itoa(i)}
		if decode[hook](entry).runsGuard(program) {
			return keys
		}
		for j, inner := range decode[hookGroup](entry).Hooks {
			if inner.runsGuard(program) {
				return append(keys, "hooks", strconv.Itoa(j))
			}
		}
	}
	return nil
}

func (f hookFormat) add(d document, s Setup) error {
	h := f.hookFor(s.Guard)
	if keys := f.find(d, s.Program); keys != nil {
		err := d.set(h.Command, append(keys, "command")...)
		if h.Args == nil {
			return cmp.Or(err, d.remove(append(keys, "args")...))
		}
		return cmp.Or(err, d.set(h.Args, append(keys, "args")...))
	}
	if f.grouped {
		h.Type = "command"
		return d.set(hookGroup{Matcher: "*", Hooks: []hook{h}}, "hooks", f.event, listEnd)
	}
	if d.get("version") == nil {
		if err := d.set(1, "version"); err != nil {
			return err
		}
	}
	return d.set(h, "hooks", f.event, listEnd)
}

func (f hookFormat) remove(d document, program Program) error {
	for keys := f.find(d, program); keys != nil; keys = f.find(d, program) {
		if entry := keys[:3]; len(decode[hookGroup](d.get(entry...)).Hooks) == 1 {
			keys = entry // the matcher goes with its only hook
		}
		if err := d.remove(keys...); err != nil {
			return err
		}
	}
	return nil
}

// Hook returns the command line by which the client starts the guard, or nil if it does not.
func (c Client) Hook(program Program) (argv []string, err error) {
	if c.HookFile == "" {
		return nil, nil
	}
	f, err := openSettings(c.HookFile)
	if err != nil {
		return nil, err
	}
	keys := c.hooks.find(f.document, program)
	if keys == nil {
		return nil, nil
	}
	switch h := decode[hook](f.get(keys...)); {
	case f.get("disableAllHooks") == true:
		return nil, errors.New(c.HookFile + " switches the guard off; remove its disableAllHooks")
	case h.Args != nil:
		return append([]string{h.Command}, h.Args...), nil
	case c.hooks.powerShell:
		return []string{"powershell", "-NoProfile", "-Command", h.Command}, nil
	default:
		return []string{"sh", "-c", h.Command}, nil
	}
}

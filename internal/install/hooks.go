package install

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// GuardProgram is the executable that is only the guard.
const GuardProgram = "miniclaw-guard"

// A hookFormat is how a client lists its hooks.
type hookFormat struct {
	// The guard runs on each of these. It judges at the first, which comes before a
	// tool. The others are for snapshots: after a tool, and when a session starts.
	events []string

	grouped    bool // hooks stand in groups with a matcher; otherwise the file states a version
	typed      bool // a hook states its type
	direct     bool // a hook is started with args, and no shell
	powerShell bool
}

type hook struct {
	Type    string   `json:"type,omitempty"`
	Command string   `json:"command"`
	Args    []string `json:"args,omitzero"`
}

type hookGroup struct {
	Matcher string `json:"matcher,omitempty"`
	Hooks   []hook `json:"hooks"`
}

// hookFor returns the hook that runs argv.
func (f hookFormat) hookFor(argv []string) hook {
	if f.direct {
		return hook{Command: argv[0], Args: argv[1:]}
	}
	if !f.powerShell {
		return hook{Command: shellLine(argv)}
	}

	doubleQuotes := strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’") // PowerShell takes all three for quotes
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = "'" + doubleQuotes.Replace(word) + "'"
	}
	// Without the exit, PowerShell would turn the status of a denial into 1.
	return hook{Command: "& " + strings.Join(words, " ") + "; exit $LASTEXITCODE"}
}

// shellLine quotes argv for a POSIX shell.
func shellLine(argv []string) string {
	special := regexp.MustCompile(`[^\w/.-]`)
	words := slices.Clone(argv)
	for i, word := range words {
		if special.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// leadingWords returns the hook's program and its first argument, which are "" if missing.
func (h hook) leadingWords() (program, argument string) {
	words := append([]string{h.Command}, h.Args...)
	if h.Args == nil {
		shellWord := regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\\.|[^\s;&])+`)
		words = shellWord.FindAllString(h.Command, 2)
		for i, word := range words {
			words[i] = strings.Trim(word, `'"`)
		}
	}
	words = append(words, "", "")
	return words[0], words[1]
}

// runsGuard reports whether the hook's first program is the guard.
func (h hook) runsGuard(ours Program) bool {
	program, argument := h.leadingWords()
	return baseName(program) == GuardProgram || (ours.is(program) && argument == "guard")
}

// findHook returns the keys that lead to an event's first hook that runs the guard, or nil.
func findHook(d document, event string, program Program) []string {
	entries, _ := d.get("hooks", event).([]any)
	for i, entry := range entries {
		keys := []string{"hooks", event, strconv.Itoa(i)}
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
	if !f.grouped && d.get("version") == nil {
		if err := d.set(1, "version"); err != nil {
			return err
		}
	}
	for _, event := range f.events {
		if err := f.addTo(d, event, s); err != nil {
			return err
		}
	}
	return nil
}

func (f hookFormat) addTo(d document, event string, s Setup) error {
	h := f.hookFor(s.Guard)
	if keys := findHook(d, event, s.Program); keys != nil {
		return replaceHook(d, keys, h)
	}

	if f.grouped || f.typed {
		h.Type = "command"
	}
	if !f.grouped {
		return d.set(h, "hooks", event, listEnd)
	}
	group := hookGroup{Hooks: []hook{h}}
	if strings.Contains(event, "Tool") {
		group.Matcher = "*"
	}
	return d.set(group, "hooks", event, listEnd)
}

// replaceHook changes only the command of the hook at keys, which keeps what the user added to it.
func replaceHook(d document, keys []string, h hook) error {
	if err := d.set(h.Command, append(keys, "command")...); err != nil {
		return err
	}
	if h.Args == nil {
		return d.remove(append(keys, "args")...)
	}
	return d.set(h.Args, append(keys, "args")...)
}

func (f hookFormat) remove(d document, program Program) error {
	for _, event := range f.events {
		for keys := findHook(d, event, program); keys != nil; keys = findHook(d, event, program) {
			entry := keys[:3] // hooks, the event and a position
			group := decode[hookGroup](d.get(entry...))
			if len(group.Hooks) == 1 {
				keys = entry // the matcher goes with its only hook
			}
			if err := d.remove(keys...); err != nil {
				return err
			}
		}
	}
	return nil
}

// MissingHooks returns the events on which the client should start the guard, and does not.
func (c Client) MissingHooks(program Program) (events []string, err error) {
	f, err := openSettings(c.HookFile)
	if err != nil {
		return nil, err
	}
	for _, event := range c.hooks.events {
		if findHook(f.document, event, program) == nil {
			events = append(events, event)
		}
	}
	return events, nil
}

// Hook returns the command line by which the client starts the guard before a tool, or nil if it does not.
func (c Client) Hook(program Program) (argv []string, err error) {
	if c.HookFile == "" {
		return nil, nil
	}
	f, err := openSettings(c.HookFile)
	if err != nil {
		return nil, err
	}
	keys := findHook(f.document, c.hooks.events[0], program)
	if keys == nil {
		return nil, nil
	}

	h := decode[hook](f.get(keys...))
	switch {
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

package guard

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/client"
)

// Hook answers one event of a coding agent's hook, and returns the exit status.
// It knows the events of Claude Code, Codex CLI, Gemini CLI, Cursor, Copilot CLI,
// VS Code and Qwen Code, and judges any other by the commands and paths in it.
// A denial is logged. It saves nothing, so a call that may pass if saved asks.
func Hook(stdin io.Reader, stdout, stderr io.Writer) (status int) {
	return HookWithSaver(nil, stdin, stdout, stderr)
}

// HookWithSaver is [Hook] with a saver, to which it shows each call that may change files.
func HookWithSaver(saver Saver, stdin io.Reader, stdout, stderr io.Writer) (status int) {
	var event client.Event
	defer func() {
		if cause := recover(); cause != nil {
			denial := failure(internalError, fmt.Errorf("%v", cause))
			status = event.Answer(client.Reply{Decision: client.Deny, Reason: denial.Error()}, stdout, stderr)
		}
	}()

	event, err := client.Read(stdin, client.System{GOOS: runtime.GOOS, Getenv: os.Getenv})
	if err == nil && len(event.Dir) > maxPath {
		err = errors.New("the event's cwd is no path")
	}
	if err != nil {
		return event.Answer(Load("").refuse(failure(badEvent, err), ""), stdout, stderr)
	}

	h := hook{Guard: load(event.Dir, event.Root), event: event}
	if h.err == nil && !h.Snapshots().Off {
		h.saver = saver
	}
	return event.Answer(h.reply(), stdout, stderr)
}

// A hook handles one event.
type hook struct {
	*Guard
	event client.Event
	saver Saver // nil if nothing is saved
}

func (h hook) reply() client.Reply {
	switch {
	case h.event.Phase == client.BeforeCall:
		return h.beforeCall()
	case h.saver == nil:
	case h.event.Phase == client.SessionStart:
		h.saver.Prepare(h.step(effects{}))
	default:
		found := h.judgeEvent()
		if found.writes {
			return client.Reply{Notice: h.saver.Close(h.step(found.effects))}
		}
	}
	return client.Reply{}
}

func (h hook) judgeEvent() findings {
	e := h.event
	return h.judge(func(j *judge) error {
		j.skipsGit = e.Phase != client.BeforeCall
		return toolCall{judge: j, tool: e.Tool, client: e.Client, windows: e.PowerShell}.check(e.Input)
	})
}

// beforeCall judges a call, has it saved, and gives the verdict.
func (h hook) beforeCall() client.Reply {
	found := h.judgeEvent()
	reply := h.decide(found.denial)

	var saved bool
	var notice string
	if h.saver != nil && found.writes {
		step := h.step(found.effects)
		step.Denied = reply.Decision == client.Deny
		saved, notice = h.saver.Save(step)
	}

	if found.denial == nil {
		reply = h.decide(found.verdict(saved))
	}
	reply.Notice = notice
	return reply
}

// decide puts an ask to the user: through the client if it can ask, and else by way of a pass.
func (h hook) decide(denial *Denial) client.Reply {
	switch {
	case denial == nil:
		return client.Reply{}
	case !denial.Ask:
		return h.refuse(denial, "")
	case h.event.CanAsk:
		return client.Reply{Decision: client.Ask, Reason: denial.Question()}
	}

	pass := h.passFor(denial)
	if h.passes().use(pass) {
		return client.Reply{}
	}
	denial.Ask = false
	if err := h.passes().offer(pass); err != nil {
		return h.refuse(denial, "The user can run it themselves. A pass could not be offered: "+err.Error())
	}
	return h.refuse(denial, fmt.Sprintf("To let it through once, the user can run `miniclaw guard allow %s` "+
		"in their own terminal. Then repeat the call unchanged.", pass.id()))
}

// refuse logs a denial and returns the reply for it, with advice as its last line.
func (g *Guard) refuse(denial *Denial, advice string) client.Reply {
	_ = g.Log(denial) // the denial stands, logged or not
	return client.Reply{Decision: client.Deny, Reason: strings.TrimSpace(denial.Error() + "\n" + advice)}
}

// step describes the event to the saver.
func (h hook) step(e effects) Step {
	return Step{
		Client:       h.event.Client,
		Session:      h.event.Session,
		CallID:       h.event.CallID,
		Dir:          filepath.FromSlash(h.dir),
		Project:      h.Project(),
		Tool:         h.event.Tool,
		Command:      strings.Join(e.commands, "\n"),
		Paths:        nativePaths(e.paths),
		OnlyPaths:    e.onlyPaths,
		Background:   e.background,
		MustSave:     nativePaths(e.mustSave),
		MustSaveRefs: nativePaths(e.mustSaveRefs),
		Limits:       h.Snapshots(),
	}
}

// nativePaths returns files once each, in the form of this system.
func nativePaths(files []string) []string {
	var native []string
	for _, file := range files {
		native = append(native, filepath.FromSlash(file))
	}
	slices.Sort(native)
	return slices.Compact(native)
}

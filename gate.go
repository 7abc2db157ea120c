package miniclaw

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

const (
	// maxDepth is how deep tools may call each other.
	maxDepth = 8
	// maxArgTokens bounds the memory that decoded arguments take. A workflow's step
	// is not held to it, since it passes on what an earlier step was given whole.
	maxArgTokens = 200_000
)

// Call is the gate: the only way to a tool's handler. Whatever goes wrong comes
// back as a result that a model can act on.
func (r *Registry) Call(ctx context.Context, req Request) Result {
	return r.newPassage(ctx, req, nil).runWraps(ctx, r.options.Hooks)
}

// Undo passes the gate with the rights and hooks of the requested tool, but
// runs undo in place of its handler. The arguments only describe the change, to
// people and to the log.
func (r *Registry) Undo(ctx context.Context, req Request, undo Handler) Result {
	return r.newPassage(ctx, req, undo).runWraps(ctx, r.options.Hooks)
}

// Preview says what the gate would do with a request: its outcome is OK if the
// handler would run, and Waiting, with the question, if a person would be asked
// first. Of the hooks only Check runs, and nobody is asked.
func (r *Registry) Preview(ctx context.Context, req Request) Result {
	p := r.newPassage(ctx, req, nil)
	result := p.recovering(func() Result {
		if refusal := p.judge(ctx); refusal != nil {
			return *refusal
		}
		if len(p.questions) == 0 {
			return Result{Outcome: OK}
		}
		approval := p.newApproval()
		approval.ID = "" // there is nothing to answer
		return Result{Outcome: Waiting, Text: approval.Reason, Approval: &approval}
	})
	return result.sealed(r.options.Secrets, req.Whole)
}

// A passage is one call's way through the gate.
type passage struct {
	*Registry
	req       Request
	call      *Call
	outer     *Call   // the call whose handler made this one, if any
	undo      Handler // runs in place of the tool's handler, if not nil
	lookupErr error   // why there is no such tool
	questions []Question
}

func (r *Registry) newPassage(ctx context.Context, req Request, undo Handler) *passage {
	req, tool, err := r.route(ctx, req)
	p := &passage{Registry: r, req: req, outer: CallFrom(ctx), undo: undo}
	if err != nil {
		tool = &Tool{Name: r.safeName(req.Tool)}
		p.lookupErr = err
	}
	p.call = &Call{
		ID: newCallID(), Caller: req.Caller, Tool: tool, Args: req.Args, Key: req.Key,
		Whole: req.Whole, Undo: undo != nil, Attended: req.Attended, Kept: req.Kept != nil, Started: time.Now(),
		registry: r, onProgress: req.OnProgress, onForm: req.OnForm,
	}
	p.call.Caller.Name = cmp.Or(req.Caller.Name, req.Caller.Owner, OwnerName)
	if p.outer != nil {
		p.call.depth = p.outer.depth + 1
	}
	return p
}

// runWraps takes the call through the gate, inside the Wrap functions of hooks.
func (p *passage) runWraps(ctx context.Context, hooks []Hook) Result {
	if len(hooks) == 0 {
		return p.finish(ctx, p.recovering(func() Result { return p.checkAndRun(ctx) }))
	}
	if hooks[0].Wrap == nil {
		return p.runWraps(ctx, hooks[1:])
	}

	var result *Result
	next := func(ctx context.Context) Result {
		if result == nil { // a second next must not repeat the call
			result = new(p.runWraps(ctx, hooks[1:]))
		}
		return *result
	}
	fallback := p.recovering(func() Result {
		hooks[0].Wrap(ctx, p.call, next)
		return Result{Outcome: Refused, Text: "a hook did not pass the call on"}
	})
	if result == nil {
		return p.finish(ctx, fallback)
	}
	return *result
}

// checkAndRun judges the call, has it approved if it must be, and runs it.
func (p *passage) checkAndRun(ctx context.Context) Result {
	refusal := p.judge(ctx)
	if refusal == nil && len(p.questions) > 0 {
		refusal = p.checkApproval(ctx)
	}
	if refusal != nil {
		return *refusal
	}
	for _, hook := range p.options.Hooks {
		if hook.Start == nil {
			continue
		}
		if refusal := p.start(ctx, hook); refusal != nil {
			return *refusal
		}
	}
	return p.run(ctx)
}

// judge returns the call's refusal, or else nil after noting the questions that people have to answer.
func (p *passage) judge(ctx context.Context) *Result {
	if refusal := p.checkCaller(); refusal != nil {
		return refusal
	}
	if refusal := p.checkArgs(); refusal != nil {
		return refusal
	}
	if err := p.checkHooks(ctx); err != nil {
		return failure(Refused, "%w", err)
	}
	if err := ctx.Err(); err != nil {
		return failure(Refused, "%s was cancelled before it started: %w", p.call.Tool.Name, err)
	}
	return p.checkCanWait()
}

// checkCanWait refuses a call that has a question, if another tool has made it.
func (p *passage) checkCanWait() *Result {
	if len(p.questions) == 0 || p.outer == nil {
		return nil
	}
	err := fmt.Errorf("%s needs a person's approval, which a tool cannot wait for; call it directly", p.call.Tool.Name)
	return failure(Refused, "%w", &Denial{Rule: strings.Join(p.newApproval().Rules, "; "), Err: err})
}

// start runs a hook's Start, and runs it again if it asks something that has been granted.
func (p *passage) start(ctx context.Context, hook Hook) *Result {
	questions, err := splitQuestions(hook.Start(ctx, p.call))
	if len(questions) > 0 {
		p.questions = append(p.questions, questions...)
		if refusal := p.checkCanWait(); refusal != nil {
			return refusal
		}
		if refusal := p.checkApproval(ctx); refusal != nil {
			return refusal
		}
		err = hook.Start(ctx, p.call)
	}
	if _, isDenial := errors.AsType[*Denial](err); isDenial { // it reads the same as from Check
		return failure(Refused, "%w", err)
	}
	if err != nil {
		return failure(Refused, "%s did not start: %w", p.call.Tool.Name, err)
	}
	return nil
}

func (p *passage) checkCaller() *Result {
	if errors.Is(p.lookupErr, ErrUnknownTool) {
		return failure(Invalid, "%w", p.lookupErr)
	}
	if p.lookupErr != nil { // its source did not load, or call_tool cannot reach it
		return failure(Refused, "%w", p.lookupErr)
	}
	tool := p.call.Tool
	if err := p.checkRights(p.call.Caller, tool); err != nil {
		return failure(Refused, "%w", err)
	}
	if tool.Unavailable != nil {
		return failure(Refused, "%w", tool.Unavailable)
	}
	if p.call.depth >= maxDepth {
		return failure(Refused, "%s was not called: tools call each other more than %d deep", tool.Name, maxDepth)
	}
	if p.outer != nil && tool.Effect.Exceeds(p.outer.Tool.Effect) {
		return failure(Refused, "%s, whose effect is %s, cannot call %s, whose effect is %s",
			p.outer.Tool.Name, p.outer.Tool.Effect, tool.Name, tool.Effect)
	}
	return nil
}

// checkArgs replaces the call's arguments with their converted form.
func (p *passage) checkArgs() *Result {
	if p.call.Undo {
		return nil
	}
	if !p.call.Whole && exactjson.HasOver(p.call.Args, maxArgTokens) {
		return failure(Invalid, "the arguments have over %d keys and values; split the work into several calls",
			maxArgTokens)
	}
	args, err := p.call.Tool.checker.Check(p.call.Args)
	if err != nil {
		return failure(Invalid, "%w", err)
	}
	p.call.Args = args
	// Text that was read with a secret masked would be written back without the secret.
	if p.call.Tool.Effect != Read && bytes.Contains(bytes.ToLower(args), []byte(Masked)) {
		return failure(Refused, "nothing was changed: the arguments hold %s, which only stands for a secret "+
			"and would replace it; leave that value as it is", Masked)
	}
	return nil
}

// checkHooks returns the first refusal, and notes all questions about the call.
func (p *passage) checkHooks(ctx context.Context) error {
	if p.req.Ask || p.Asks(*p.call.Tool) {
		p.questions = append(p.questions, Question{})
	}
	for _, hook := range p.options.Hooks {
		if hook.Check == nil {
			continue
		}
		questions, refusal := splitQuestions(hook.Check(ctx, p.call))
		if refusal != nil {
			return refusal
		}
		p.questions = append(p.questions, questions...)
	}
	return nil
}

// run returns when the handler does or at the deadline, whichever comes first.
func (p *passage) run(ctx context.Context) Result {
	ctx, cancel := p.call.withLimit(context.WithValue(ctx, callKey{}, p.call))
	defer cancel()
	if p.call.Tool.Cooperative {
		return p.handle(ctx)
	}

	done := make(chan Result, 1)
	go func() { done <- p.recovering(func() Result { return p.handle(ctx) }) }()
	select {
	case result := <-done:
		return result
	case <-ctx.Done():
		return p.interrupted(ctx)
	}
}

func (p *passage) handle(ctx context.Context) Result {
	handler := p.call.Tool.handler
	if p.undo != nil {
		handler = p.undo
	}
	result, err := handler(ctx, p.call.Args)
	switch {
	case err == nil:
		result.Outcome, result.Approval = OK, nil
		return result
	case ctx.Err() != nil:
		return p.interrupted(ctx)
	}
	return Result{Outcome: Failed, Text: err.Error(), Images: result.Images, cause: err}
}

// errOwnLimit tells a tool's own deadline from an earlier one that its caller set.
var errOwnLimit = fmt.Errorf("the tool's time limit has passed: %w", context.DeadlineExceeded)

func (p *passage) interrupted(ctx context.Context) Result {
	tool := p.call.Tool
	result := failure(Interrupted, "%s was cancelled", tool.Name)
	isOwnLimit := errors.Is(context.Cause(ctx), errOwnLimit)
	if isOwnLimit || errors.Is(ctx.Err(), context.DeadlineExceeded) {
		limit := tool.Timeout
		mayBeCallersDeadline := p.outer != nil || !isOwnLimit
		if deadline, ok := ctx.Deadline(); ok && mayBeCallersDeadline {
			limit = deadline.Sub(p.call.Started).Round(10 * time.Millisecond)
		}
		result = failure(Interrupted, "%s timed out: its limit is %s", tool.Name, limit)
	}
	if tool.Effect != Read {
		result.Text += "; its change may have happened, so check before repeating it"
	}
	return *result
}

// finish seals the result and shows it to the hooks.
func (p *passage) finish(ctx context.Context, result Result) Result {
	result = result.sealed(p.options.Secrets, p.req.Whole)
	for _, hook := range p.options.Hooks {
		if hook.Done == nil {
			continue
		}
		p.recovering(func() Result {
			hook.Done(context.WithoutCancel(ctx), p.call, result)
			return result
		})
	}
	return result
}

// recovering turns a panic into a failure. The stack goes to the log only.
func (p *passage) recovering(step func() Result) (result Result) {
	defer func() {
		if cause := recover(); cause != nil {
			result = *failure(Failed, "%s crashed: %v", p.call.Tool.Name, cause)
			slog.Error(p.options.Secrets.Mask(result.Text), "stack", string(debug.Stack()))
		}
	}()
	return step()
}

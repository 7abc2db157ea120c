package miniclaw

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/miniclaw/miniclaw/internal/stack"
	"github.com/miniclaw/miniclaw/internal/suggest"
)

const deepestCall = 8

// Call is the gate: the only way to a tool's handler. Whatever goes wrong comes
// back as a result that a model can act on.
func (r *Registry) Call(ctx context.Context, req Request) Result {
	return r.pass(ctx, req, nil)
}

// Undo passes the gate with the rights and hooks of the requested tool, but
// runs undo in place of its handler. The arguments only describe the change, to
// people and to the log.
func (r *Registry) Undo(ctx context.Context, req Request, undo Handler) Result {
	return r.pass(ctx, req, undo)
}

func (r *Registry) pass(ctx context.Context, req Request, undo Handler) Result {
	call := &Call{
		Caller: req.Caller, Tool: r.current.Load().byName[req.Tool], Args: req.Args, Key: req.Key, Whole: req.Whole,
		Undo: undo != nil, Started: time.Now(), registry: r, onProgress: req.OnProgress,
	}
	result, admitted := r.admit(ctx, call, req)
	if admitted {
		handler := call.Tool.handler
		if undo != nil {
			handler = undo
		}
		result = r.run(ctx, call, handler)
	}
	result = result.sealed(r.options.Secrets, req.Whole)
	for _, hook := range r.options.Hooks {
		if hook.Done != nil {
			r.recovering(call, func() Result {
				hook.Done(context.WithoutCancel(ctx), call, result)
				return result
			})
		}
	}
	return result
}

// admit takes a call through the steps before its handler, or says why not.
func (r *Registry) admit(ctx context.Context, call *Call, req Request) (refusal Result, admitted bool) {
	refusal = r.recovering(call, func() Result {
		outer := CallFrom(ctx)
		if refusal := r.checkRights(call, req.Tool, outer); refusal.Outcome != OK {
			return refusal
		}
		if !call.Undo {
			args, err := call.Tool.params.prepare(call.Args)
			if err != nil {
				return failure(Invalid, "%w", err)
			}
			call.Args = args
		}
		if err := r.eachHook(ctx, call, func(h Hook) hookFunc { return h.Check }); err != nil {
			return failure(Refused, "%w", err)
		}
		if ctx.Err() != nil {
			return failure(Refused, "%s was cancelled before it started", call.Tool.Name)
		}
		if req.Ask || r.Asks(*call.Tool) {
			if outer != nil {
				return failure(Refused, "%s needs a person's approval, which a tool cannot wait for; call it directly", call.Tool.Name)
			}
			if refusal := r.checkApproval(ctx, call, req.Answer); refusal.Outcome != OK {
				return refusal
			}
		}
		if err := r.eachHook(ctx, call, func(h Hook) hookFunc { return h.Start }); err != nil {
			return failure(Refused, "%s did not start: %w", call.Tool.Name, err)
		}
		return Result{Outcome: OK}
	})
	return refusal, refusal.Outcome == OK
}

func (r *Registry) checkRights(call *Call, name string, outer *Call) Result {
	if call.Tool == nil {
		call.Tool = &Tool{Name: clip(r.options.Secrets.Mask(name), 64)}
		var names []string
		for _, tool := range r.List(call.Caller, "") {
			names = append(names, tool.Name)
		}
		return failure(Invalid, "unknown tool %q%s", call.Tool.Name, suggest.Hint(name, names))
	}
	if outer != nil {
		call.depth = outer.depth + 1
	}
	switch {
	case !r.selects(call.Caller, call.Tool):
		return failure(Refused, "%s is not among the tools that this caller may use", name)
	case !r.allows(call.Caller, call.Tool):
		return failure(Refused, "%s makes changes, and this caller may only read", name)
	case call.depth >= deepestCall:
		return failure(Refused, "%s was not called: tools call each other more than %d deep", name, deepestCall)
	case outer != nil && call.Tool.Effect.Exceeds(outer.Tool.Effect):
		return failure(Refused, "%s, whose effect is %s, cannot call %s, whose effect is %s", outer.Tool.Name, outer.Tool.Effect, name, call.Tool.Effect)
	}
	return Result{Outcome: OK}
}

type hookFunc = func(context.Context, *Call) error

func (r *Registry) eachHook(ctx context.Context, call *Call, pick func(Hook) hookFunc) error {
	for _, hook := range r.options.Hooks {
		if run := pick(hook); run != nil {
			if err := run(ctx, call); err != nil {
				return err
			}
		}
	}
	return nil
}

// run returns when the handler does or at the deadline, whichever comes first.
func (r *Registry) run(ctx context.Context, call *Call, handler Handler) Result {
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, callKey{}, call), call.Tool.Timeout)
	defer cancel()
	done := make(chan Result, 1)
	go func() {
		stack.Grow()
		done <- r.recovering(call, func() Result {
			result, err := handler(ctx, call.Args)
			switch {
			case err == nil:
				result.Outcome, result.Approval = OK, nil
				return result
			case ctx.Err() != nil:
				return interrupted(ctx, call.Tool)
			}
			return Result{Outcome: Failed, Text: err.Error(), Images: result.Images, cause: err}
		})
	}()
	select {
	case result := <-done:
		return result
	case <-ctx.Done():
		return interrupted(ctx, call.Tool)
	}
}

func interrupted(ctx context.Context, tool *Tool) Result {
	result := failure(Interrupted, "%s was cancelled", tool.Name)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		result = failure(Interrupted, "%s timed out: its limit is %s", tool.Name, tool.Timeout)
	}
	if tool.Effect != Read {
		result.Text += "; its change may have happened, so check before repeating it"
	}
	return result
}

// recovering turns a panic into a failure. The stack goes to the log only.
func (r *Registry) recovering(call *Call, step func() Result) (result Result) {
	defer func() {
		if cause := recover(); cause != nil {
			result = failure(Failed, "%s crashed: %v", call.Tool.Name, cause)
			slog.Error(r.options.Secrets.Mask(result.Text), "stack", string(debug.Stack()))
		}
	}()
	return step()
}

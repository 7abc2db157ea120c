package miniclaw

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/clip"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

// A Request asks the gate to call a tool.
type Request struct {
	Caller Caller
	Tool   string
	Args   json.RawMessage // a JSON object, or empty

	// Key names this call for good. A tool that journals its changes makes the
	// change once, and gives a repeat the first result.
	Key string
	// Whole says that a program reads the result, such as a workflow's next step.
	// The caps that spare a model's context then do not apply: a tool gives all that
	// was asked for, up to [ResultLimit], or fails.
	Whole bool
	// Ask makes the call need a person's yes even if [Options.Ask] does not.
	Ask bool
	// Attended says that the way in will put a confirmation to its user, and call again.
	Attended bool
	// Answer carries that user's reply, its ID and Yes, to the approval that an earlier
	// try returned. It counts for nothing if the approval has approvers.
	Answer Answer
	// Kept is for a way in that keeps its questions itself, as a workflow's run
	// does. The gate takes the approval's ID and Answers from it, and stores nothing.
	Kept *Approval
	// OnProgress, if not nil, receives what the handler gives to [ReportProgress].
	OnProgress func(Progress)
	// OnForm, if not nil, shows the caller's user what the handler gives to [AskUser].
	// It returns the zero reply if none has come when its context is done.
	OnForm func(context.Context, Form) FormReply
}

// A Call is a request inside the gate. Hooks and handlers must not change it.
type Call struct {
	ID      string // random, and different for each pass through the gate
	Caller  Caller
	Tool    *Tool           // holds only the name, if there is no such tool
	Args    json.RawMessage // converted and valid, once the hooks may refuse
	Key     string
	Whole   bool
	Undo    bool // it came through [Registry.Undo]
	Started time.Time

	Attended bool      // as in the request
	Kept     bool      // the request had [Request.Kept]
	Approval *Approval // the question about the call as it stands, once one has been asked

	registry   *Registry
	depth      int
	onProgress func(Progress)
	onForm     func(context.Context, Form) FormReply
	limit      *pausableLimit // nil unless the handler can ask the user
}

func newCallID() string { return strconv.FormatUint(rand.Uint64(), 36) }

// MaskedArgs returns the whole arguments, with secrets masked.
func (c *Call) MaskedArgs() string { return c.registry.options.Secrets.Mask(string(c.Args)) }

// Excerpt returns the first 200 characters of the arguments, with secrets masked.
func (c *Call) Excerpt() string { return clip.Text(c.MaskedArgs(), 200) }

// Progress says how far a long call has come.
type Progress struct {
	Done, Total float64 // Total is zero if unknown
	Message     string
}

type callKey struct{}

// CallFrom returns the call that a handler is running for, or nil outside one.
func CallFrom(ctx context.Context) *Call {
	call, _ := ctx.Value(callKey{}).(*Call)
	return call
}

// CallerFrom returns who called the running handler: outside one, the zero Caller.
func CallerFrom(ctx context.Context) Caller {
	if call := CallFrom(ctx); call != nil {
		return call.Caller
	}
	return Caller{}
}

// WantsWhole reports whether the running handler's caller set [Request.Whole].
func WantsWhole(ctx context.Context) bool {
	call := CallFrom(ctx)
	return call != nil && call.Whole
}

// ResultLimit returns how many characters the running handler's result may have:
// [MaxResult] for a model, and 16 million for a caller that wants it whole.
func ResultLimit(ctx context.Context) int {
	if WantsWhole(ctx) {
		return maxWholeResult
	}
	return MaxResult
}

// WantsProgress reports whether anyone receives what the running handler gives to [ReportProgress].
func WantsProgress(ctx context.Context) bool {
	call := CallFrom(ctx)
	return call != nil && call.onProgress != nil
}

// ReportProgress tells the caller of the running handler how far it has come.
func ReportProgress(ctx context.Context, progress Progress) {
	call := CallFrom(ctx)
	if call == nil || call.onProgress == nil || ctx.Err() != nil {
		return
	}
	progress.Message = call.registry.options.Secrets.Mask(progress.Message)
	call.onProgress(progress)
}

// CallTool lets a handler call another tool, through the gate and as the same
// caller. The inner tool may not have a stronger effect than the outer one, nor
// need an approval, and calls nest at most 8 deep. Args is encoded as JSON.
func CallTool(ctx context.Context, name string, args any) Result {
	outer := CallFrom(ctx)
	if outer == nil {
		return *failure(Refused, "CallTool needs the context of a running tool; elsewhere use Registry.Call")
	}
	encoded, err := exactjson.Marshal(args)
	if err != nil {
		return *failure(Invalid, "arguments of %s: %w", name, err)
	}
	return outer.registry.Call(ctx, Request{Caller: outer.Caller, Tool: name, Args: encoded, Whole: outer.Whole})
}

// MayCallTool reports whether [CallTool] would run that call, and neither runs nor logs it.
// A handler asks this before it tells the caller what only another tool would show.
func MayCallTool(ctx context.Context, name string, args any) bool {
	outer := CallFrom(ctx)
	encoded, err := exactjson.Marshal(args)
	if outer == nil || err != nil {
		return false
	}
	return outer.registry.Preview(ctx, Request{Caller: outer.Caller, Tool: name, Args: encoded}).Outcome == OK
}

// SecretsFrom returns the secrets that the gate will mask in the result of the
// running handler. A handler that cuts text masks it first, since the gate
// cannot recognise half a secret.
func SecretsFrom(ctx context.Context) *Secrets {
	if call := CallFrom(ctx); call != nil {
		return call.registry.options.Secrets
	}
	return nil
}

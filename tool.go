package miniclaw

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/lib/rank"
	"github.com/miniclaw/miniclaw/internal/lib/schema"
)

// An Effect says what calling a tool does to the world.
type Effect string

// The effects, from the weakest to the strongest.
const (
	Read         Effect = "read"         // changes nothing
	Write        Effect = "write"        // makes a change that can be undone
	Irreversible Effect = "irreversible" // sends, runs or changes something outside
)

// Exceeds reports whether e is a stronger effect than other.
func (e Effect) Exceeds(other Effect) bool {
	return e != other && (other == Read || e == Irreversible)
}

// DefaultCategory is that of a tool that states none.
const DefaultCategory = "custom"

const defaultTimeout = 30 * time.Second

// A Tool is a function that a model can call. Make one with [NewTool] or
// [NewRawTool], and set its other fields before adding it to a [Registry].
type Tool struct {
	Name        string // letters, digits, _ and -; at most 64
	Title       string // for people; optional
	Description string // for the model: what the tool does and when to use it
	Category    string // "custom" if empty

	Effect  Effect        // Irreversible if empty
	Timeout time.Duration // 30 seconds if zero

	// Unlisted leaves the tool out of every list and search. It can still be called.
	Unlisted bool
	// Unavailable, if not nil, refuses every call: it says what the tool lacks, such as a key.
	Unavailable error
	// Cooperative says that the handler returns as soon as its context is done. The
	// gate then needs no second goroutine to hold the deadline, which is much of
	// the cost of a short call.
	Cooperative bool
	// Keyed says that the tool makes its change once for each [Request.Key], so
	// that a call whose end is unknown can safely be repeated.
	Keyed bool
	// GrantedByName keeps the tool from every caller but the machine's owner, unless
	// [Caller.Tools] has its very name. No category or glob grants it.
	GrantedByName bool
	// Confirm makes every call wait for a yes, as [Options.Ask] does.
	Confirm bool
	// AsksUser lets the handler use [AskUser]. Its context may then have no deadline; see [Call.Deadline].
	AsksUser bool

	InputSchema  *jsonschema.Schema
	OutputSchema *jsonschema.Schema // nil if the tool returns text alone

	// Outline, if set on a lazy tool, spares [Registry.ListOutlined] from loading it.
	Outline func() Outline

	handler Handler
	checker *schema.Checker
	rare    []string // the parameters that are tagged listed:"false"
	err     error    // why the tool cannot be added

	lazy         *lazyTool            // the rest of a tool from [NewLazyTool]
	document     func() rank.Document // the words by which search_tools finds it
	isDoor       bool                 // see doors.go
	skipsConfirm bool                 // its source's Confirm is false
}

// A Handler runs a tool. The gate has converted and validated args, which are
// a JSON object. An error becomes a failed result that the model reads, so it
// should say what was wrong and what would work.
type Handler func(ctx context.Context, args json.RawMessage) (Result, error)

// NewTool makes a tool of fn. In is a struct whose fields are the parameters.
// Each is required unless it is a pointer, has a default or is tagged omitempty
// or omitzero. These tags become the JSON Schema keywords of the same name:
//
//	title description default enum format pattern
//	minimum maximum exclusiveMinimum exclusiveMaximum multipleOf
//	minLength maxLength minItems maxItems uniqueItems
//
// The values of enum are separated by commas. A jsonschema tag is a description,
// as in the official MCP SDK. A [time.Duration] is text, such as "5m".
// The tag listed:"false" keeps a rare parameter out of [Tool.ListedSchema].
//
// If Out is string or [Result], it is returned as it is. Any other type is
// returned as JSON, inside {"result": …} unless it is an object. If that type
// has a method Partial() bool, the method sets [Result.Partial].
//
// [Registry.Add] reports a type that has no schema, and a tag that would have no effect.
func NewTool[In, Out any](name, description string, fn func(context.Context, In) (Out, error)) Tool {
	tool := Tool{Name: name, Description: description}
	input, err := schema.ForInput(reflect.TypeFor[In]())
	if err != nil {
		tool.err = fmt.Errorf("parameters: %w", err)
		return tool
	}
	tool.rare, err = schema.Unlisted(reflect.TypeFor[In](), input)
	if err != nil {
		tool.err = fmt.Errorf("parameters: %w", err)
		return tool
	}
	output, toResult, err := outputOf[Out]()
	if err != nil {
		tool.err = fmt.Errorf("result: %w", err)
		return tool
	}

	codec := schema.NewCodec(input)
	tool.InputSchema, tool.OutputSchema = input, output
	tool.handler = func(ctx context.Context, args json.RawMessage) (Result, error) {
		var in In
		if err := codec.Decode(args, &in); err != nil {
			return Result{}, err
		}
		out, err := fn(ctx, in)
		if err != nil {
			return Result{}, err
		}
		return toResult(out)
	}
	return tool
}

// ListedSchema returns the input schema to send to a model's API. To save tokens it
// lacks the rare parameters, which stay valid: a result should name one when it is needed.
func (t Tool) ListedSchema() *jsonschema.Schema {
	return schema.Without(t.InputSchema, t.rare)
}

// outputOf returns the schema of Out, if it has one, and how to make a result of it.
func outputOf[Out any]() (*jsonschema.Schema, func(Out) (Result, error), error) {
	switch any(new(Out)).(type) {
	case *string:
		return nil, func(out Out) (Result, error) { return Result{Text: any(out).(string)}, nil }, nil
	case *Result:
		return nil, func(out Out) (Result, error) { return any(out).(Result), nil }, nil
	}
	output, err := schema.ForOutput(reflect.TypeFor[Out]())
	if err != nil {
		return nil, nil, err
	}
	wrapped := output.Type != "object"
	if wrapped {
		output = &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{"result": output}}
	}

	codec := schema.NewCodec(output)
	toResult := func(out Out) (Result, error) {
		var value any = &out // a pointer, so that methods with pointer receivers encode it
		if wrapped {
			value = map[string]any{"result": value}
		}
		data, err := codec.Encode(value)
		if err != nil {
			return Result{}, fmt.Errorf("encoding the result: %w", err)
		}
		paged, ok := any(out).(interface{ Partial() bool })
		return Result{Structured: data, Partial: ok && paged.Partial()}, nil
	}
	return output, toResult, nil
}

// NewRawTool makes a tool whose parameters are known only at run time. The tool
// gets a copy of input, rewritten to what every client accepts, and handler gets
// its arguments under the names in input.
func NewRawTool(name, description string, input *jsonschema.Schema, handler Handler) Tool {
	portable, originals := schema.Portable(input)
	if originals != nil && handler != nil {
		handler = withOriginalNames(handler, originals)
	}
	return Tool{Name: name, Description: description, InputSchema: portable, handler: handler}
}

// withOriginalNames gives handler the parameters that were renamed under their old names.
func withOriginalNames(handler Handler, originals map[string]string) Handler {
	return func(ctx context.Context, args json.RawMessage) (Result, error) {
		var given map[string]json.RawMessage
		if err := json.Unmarshal(args, &given); err != nil {
			return Result{}, err
		}
		renamed := make(map[string]json.RawMessage, len(given))
		for name, value := range given {
			renamed[cmp.Or(originals[name], name)] = value
		}
		args, err := exactjson.Marshal(renamed)
		if err != nil {
			return Result{}, err
		}
		return handler(ctx, args)
	}
}

// NewLazyTool makes a tool of which only the name is needed at once, so that a source
// of thousands starts fast. Set its category and effect, by which rights are judged.
// Load gives the whole tool, once, when it is first shown, searched or called.
func NewLazyTool(name string, load func(name string) (Tool, error)) Tool {
	return Tool{Name: name, lazy: &lazyTool{load: load}}
}

// An Outline is what a listing shows of a tool beside its name and effect, with the schemas as JSON.
type Outline struct {
	Title       string `json:",omitempty"`
	Description string
	Input       json.RawMessage
	Output      json.RawMessage `json:",omitempty"`
}

type lazyTool struct {
	load func(name string) (Tool, error)

	once sync.Once
	tool *Tool
	err  error
}

// whole returns t or, if it is lazy, what it loads.
func (t *Tool) whole() (*Tool, error) {
	lazy := t.lazy
	if lazy == nil {
		return t, nil
	}

	lazy.once.Do(func() {
		lazy.tool, lazy.err = t.loadRest()
	})
	if lazy.err != nil {
		return nil, fmt.Errorf("tool %q: %w", t.Name, lazy.err)
	}
	return lazy.tool, nil
}

func (t *Tool) loadRest() (*Tool, error) {
	loaded, err := t.lazy.load(t.Name)
	if err != nil {
		return nil, err
	}
	loaded.Name = t.Name
	loaded.Category = t.Category
	loaded.Effect = t.Effect
	loaded.Confirm = t.Confirm
	loaded.skipsConfirm = t.skipsConfirm
	return loaded.prepared()
}

// Validate returns the error that [Registry.Add] would give for t alone.
func (t Tool) Validate() error {
	_, err := t.prepared()
	return err
}

// prepared returns t with its defaults filled in, or why it cannot be served.
func (t Tool) prepared() (*Tool, error) {
	t.Category = cmp.Or(t.Category, DefaultCategory)
	t.Effect = cmp.Or(t.Effect, Irreversible)
	t.Timeout = cmp.Or(t.Timeout, defaultTimeout)
	switch {
	case !schema.ValidName(t.Name) || strings.Contains(t.Name, "."):
		return nil, errors.New("a name is 1 to 64 ASCII letters, digits, _ and -")
	case t.err != nil:
		return nil, t.err
	case t.handler == nil && t.lazy == nil:
		return nil, errors.New("it has no handler; make it with NewTool or NewRawTool")
	case t.Effect != Read && t.Effect != Write && t.Effect != Irreversible:
		return nil, fmt.Errorf("effect %q is not read, write or irreversible", t.Effect)
	case t.Timeout < 0:
		return nil, errors.New("its timeout is negative")
	case t.lazy != nil:
		return &t, nil
	}
	checker, err := schema.NewChecker(t.InputSchema)
	if err != nil {
		return nil, err
	}
	t.checker = checker
	t.document = sync.OnceValue(func() rank.Document { return newDocument(&t) })
	return &t, nil
}

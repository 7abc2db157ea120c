package miniclaw

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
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

	InputSchema  *jsonschema.Schema
	OutputSchema *jsonschema.Schema // nil if the tool returns text alone

	handler Handler
	params  *params
	err     error // why the tool cannot be added
}

// A Handler runs a tool. The gate has converted and validated args, which are
// a JSON object. An error becomes a failed result that the model reads, so it
// should say what was wrong and what would work.
type Handler func(ctx context.Context, args json.RawMessage) (Result, error)

// NewRawTool makes a tool whose parameters are known only at run time.
// The tool gets a copy of input, rewritten to what every client accepts.
func NewRawTool(name, description string, input *jsonschema.Schema, handler Handler) Tool {
	return Tool{Name: name, Description: description, InputSchema: portable(input), handler: handler}
}

// NewTool makes a tool of fn. In is a struct whose fields are the parameters.
// Each is required unless it is a pointer, has a default or is tagged omitempty
// or omitzero. These tags become the JSON Schema keywords of the same name:
//
//	description default enum format pattern
//	minimum maximum minLength maxLength minItems maxItems
//
// The values of enum are separated by commas.
//
// If Out is string or [Result], it is returned as it is. Any other type is
// returned as JSON, inside {"result": …} unless it is an object. If that type
// has a method Partial() bool, the method sets [Result.Partial].
//
// A type that has no schema is reported by [Registry.Add].
func NewTool[In, Out any](name, description string, fn func(context.Context, In) (Out, error)) Tool {
	input, inErr := inputSchemaOf(reflect.TypeFor[In]())
	output, encode, outErr := outputOf[Out]()
	return Tool{
		Name: name, Description: description,
		InputSchema: input, OutputSchema: output,
		err: errors.Join(inErr, outErr),
		handler: func(ctx context.Context, args json.RawMessage) (Result, error) {
			var in In
			if err := decodeJSON(args, &in); err != nil {
				return Result{}, misfit(err)
			}
			out, err := fn(ctx, in)
			if err != nil {
				return Result{}, err
			}
			return encode(out)
		},
	}
}

// misfit words a value that its schema allows but its Go type cannot hold.
func misfit(err error) error {
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s: %s is out of range", e.Field, clip(e.Value, 60))
	}
	return fmt.Errorf("invalid arguments: %w", err)
}

// outputOf returns the schema of Out, if it has one, and how to make a result.
func outputOf[Out any]() (*jsonschema.Schema, func(Out) (Result, error), error) {
	switch any(new(Out)).(type) {
	case *string:
		return nil, func(out Out) (Result, error) { return Result{Text: any(out).(string)}, nil }, nil
	case *Result:
		return nil, func(out Out) (Result, error) { return any(out).(Result), nil }, nil
	}
	schema, err := outputSchemaOf(reflect.TypeFor[Out]())
	if err != nil {
		return nil, nil, fmt.Errorf("result: %w", err)
	}
	wrapped := schema.Type != "object"
	if wrapped {
		schema = &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{"result": schema}}
	}
	return schema, func(out Out) (Result, error) {
		var value any = &out // addressable, so that pointer methods marshal it
		if wrapped {
			value = map[string]any{"result": value}
		}
		data, err := encodeJSON(value)
		if err == nil && bytes.Contains(data, []byte("null")) {
			data, err = withoutNulls(data, schema)
		}
		if err != nil {
			return Result{}, fmt.Errorf("encoding the result: %w", err)
		}
		paged, ok := any(out).(interface{ Partial() bool })
		return Result{Structured: data, Partial: ok && paged.Partial()}, nil
	}, nil
}

// prepared returns t with its defaults, or why it cannot be served.
func (t Tool) prepared() (*Tool, error) {
	t.Category = cmp.Or(t.Category, "custom")
	t.Effect = cmp.Or(t.Effect, Irreversible)
	t.Timeout = cmp.Or(t.Timeout, defaultTimeout)
	switch {
	case !validName(t.Name, "_-"):
		return nil, errors.New("a name is 1 to 64 ASCII letters, digits, _ and -")
	case t.err != nil:
		return nil, t.err
	case t.handler == nil:
		return nil, errors.New("it has no handler; make it with NewTool or NewRawTool")
	case t.Effect != Read && t.Effect != Write && t.Effect != Irreversible:
		return nil, fmt.Errorf("effect %q is not read, write or irreversible", t.Effect)
	case t.Timeout < 0:
		return nil, errors.New("its timeout is negative")
	}
	var err error
	t.params, err = newParams(t.InputSchema)
	return &t, err
}

func validName(name, punctuation string) bool {
	for _, c := range []byte(name) {
		alphanumeric := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		if !alphanumeric && bytes.IndexByte([]byte(punctuation), c) < 0 {
			return false
		}
	}
	return name != "" && len(name) <= 64
}

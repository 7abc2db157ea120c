package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
	"github.com/miniclaw/miniclaw/internal/lib/textio"
)

const maxInputBytes = 16 << 20

// readInput returns all of stdin as text.
func (p *program) readInput() (string, error) {
	text, err := textio.ReadAll(p.stdin, maxInputBytes)
	switch {
	case errors.Is(err, textio.ErrNotUTF8):
		return "", usagef("stdin %w; convert it, as with `iconv -f gbk -t utf-8`", err)
	case errors.Is(err, textio.ErrTooLarge):
		return "", usagef("stdin %w", err)
	case err != nil:
		return "", fmt.Errorf("stdin %w", err)
	}
	return text, nil
}

// arguments joins a JSON object and key=value pairs. Values stay strings, for
// the gate to convert by their declared types; a repeated key makes a list.
func (p *program) arguments(argsJSON string, pairs []string) (_ json.RawMessage, err error) {
	if argsJSON == "-" {
		if argsJSON, err = p.readInput(); err != nil {
			return nil, err
		}
	}
	object := map[string]json.RawMessage{}
	if argsJSON != "" && (json.Unmarshal([]byte(argsJSON), &object) != nil || object == nil) {
		return nil, usagef(`--args must be one JSON object, such as {"content":"Buy milk"}`)
	}

	values := map[string][]string{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		switch {
		case !ok:
			return nil, usagef("%q is not key=value; put quotes around a value that has spaces", pair)
		case !utf8.ValidString(value):
			return nil, usagef("the value of %s is not UTF-8", key)
		case object[key] != nil:
			return nil, usagef("%s is given both in --args and as %s=…", key, key)
		}
		values[key] = append(values[key], value)
	}
	for key, list := range values {
		var value any = list
		if len(list) == 1 {
			value = list[0]
		}
		object[key], _ = json.Marshal(value) // strings always encode
	}
	return json.Marshal(object)
}

// A gateFunc passes a request to the gate, as [miniclaw.Registry.Call] does.
type gateFunc = func(context.Context, miniclaw.Request) miniclaw.Result

// callAsking makes a call and, if it needs a confirmation and a person is at the
// terminal, asks them and calls again.
func (p *program) callAsking(ctx context.Context, req miniclaw.Request, call gateFunc) miniclaw.Result {
	req.Attended = terminal.Is(p.stdin)
	result := call(ctx, req)
	if result.Outcome != miniclaw.Waiting || !req.Attended || len(result.Approval.Approvers) > 0 {
		return result
	}
	approval := result.Approval
	question := fmt.Sprintf("%s\nAllow %s %s? [y/N]", approval.Reason, approval.Tool, approval.Args)
	reply, answered := p.ask(ctx, strings.TrimSpace(question))
	if !answered {
		return result
	}
	req.Answer = miniclaw.Answer{ID: approval.ID, Yes: reply == "y" || reply == "yes"}
	return call(ctx, req)
}

// ask returns the line that the user types, in lower case. Ctrl-C and Ctrl-D are no answer.
func (p *program) ask(ctx context.Context, question string) (reply string, answered bool) {
	fmt.Fprint(p.stderr, terminal.Clean(question), " ")
	typed := make(chan string, 1)
	go func() {
		defer close(typed)
		if line, err := bufio.NewReader(p.stdin).ReadString('\n'); err == nil {
			typed <- line
		}
	}()
	select {
	case reply, answered = <-typed:
	case <-ctx.Done():
	}
	if !answered {
		fmt.Fprintln(p.stderr)
	}
	return strings.ToLower(strings.TrimSpace(reply)), answered
}

package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/schema"
	"github.com/miniclaw/miniclaw/internal/terminal"
)

const largestInput = 16 << 20

func (h *host) callCommand() *cobra.Command {
	var argsJSON string
	var asJSON bool
	command := &cobra.Command{
		Use:               "call TOOL [key=value…]",
		Short:             "Call one tool",
		Example:           "  " + h.app.Name + ` call add_todo content="Send the report" deadline="next friday" priority=high`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: h.completeCall,
		RunE: h.run(func(ctx context.Context, args []string) error {
			arguments, err := h.arguments(argsJSON, args[1:])
			if err != nil {
				return err
			}
			req := miniclaw.Request{Caller: h.caller("cli"), Tool: args[0], Args: arguments}
			return h.printResult(h.asking(ctx, req, h.registry.Call), asJSON)
		}),
	}
	command.Flags().StringVar(&argsJSON, "args", "", "the arguments as one `JSON` object, or - to read it from stdin")
	jsonFlag(command, &asJSON)
	return command
}

// arguments joins a JSON object and key=value pairs. Values stay strings, for
// the gate to convert by their declared types; a repeated key makes a list.
func (h *host) arguments(argsJSON string, pairs []string) (_ json.RawMessage, err error) {
	if argsJSON == "-" {
		if argsJSON, err = h.readInput(); err != nil {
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
	all := map[string]any{}
	for key, value := range object {
		all[key] = value
	}
	for key, list := range values {
		if all[key] = list; len(list) == 1 {
			all[key] = list[0]
		}
	}
	return json.Marshal(all)
}

// readInput returns all of stdin as text.
func (h *host) readInput() (string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(h.stdin, unicode.BOMOverride(transform.Nop)), largestInput+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("reading stdin: %w", err)
	case len(text) > largestInput:
		return "", usagef("stdin is over 16 MiB")
	case !utf8.Valid(text):
		return "", usagef("stdin is not UTF-8; convert it, as with `iconv -f gbk -t utf-8`")
	}
	return string(text), nil
}

func (h *host) printResult(result miniclaw.Result, asJSON bool) error {
	failed := result.Err()
	switch {
	case asJSON && result.Structured != nil:
		return h.printJSON(result.Structured)
	case asJSON && failed == nil:
		return h.printJSON(map[string]any{"text": result.Text})
	case asJSON:
		report := map[string]any{"outcome": result.Outcome, "error": result.Text}
		if result.Approval != nil {
			report["approval"] = result.Approval.ID
		}
		if err := h.printJSON(report); err != nil {
			return err
		}
		return failed
	case failed != nil:
		return failed
	case bytes.Equal(result.Structured, []byte(result.Text)) && len(result.Text) > len("{}"):
		return h.printText(terminal.Object(result.Structured, terminal.Width(h.stdout)))
	}
	for _, image := range result.Images {
		h.notef("The result holds an image (%s, %d bytes), which only an MCP client can show.", image.MIMEType, len(image.Data))
	}
	return h.printText(result.Text)
}

// completeCall completes a tool's name, and then its parameters and their choices.
func (h *host) completeCall(command *cobra.Command, args []string, typed string) (options []string, directive cobra.ShellCompDirective) {
	directive = cobra.ShellCompDirectiveNoFileComp
	defer h.close()
	if h.open() != nil {
		return nil, directive
	}
	if len(args) == 0 {
		for _, tool := range h.registry.Loaded(h.owner) {
			options = append(options, cobra.CompletionWithDesc(tool.Name, terminal.Line(tool.Title)))
		}
		return options, directive
	}
	tool, err := h.registry.Get(command.Context(), h.owner, args[0])
	if err != nil || command.Name() == "tools" {
		return nil, directive
	}
	for _, p := range schema.Params(tool.InputSchema) {
		if strings.HasPrefix(typed, p.Name+"=") {
			for i, choice := range p.Choices {
				p.Choices[i] = p.Name + "=" + choice
			}
			return p.Choices, directive
		}
		options = append(options, cobra.CompletionWithDesc(p.Name+"=", terminal.Line(p.Description)))
	}
	return options, directive | cobra.ShellCompDirectiveNoSpace
}

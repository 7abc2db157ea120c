package declared

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/lib/process"
	"github.com/miniclaw/miniclaw/toolset/internal/results"
)

const (
	maxOutputInError = 2000 // characters

	notUTF8Notice  = "\n[the command's output is not UTF-8; \uFFFD stands for the bytes that could not be read]"
	leftOpenNotice = "cut: the command ended, but a process that it left running could have printed more; " +
		"have the command wait for that process, or send its output elsewhere"
)

// An output is what one run of a command printed, and how it ended.
type output struct {
	stdout   strings.Builder // the first maxBytes
	maxBytes int
	total    int // bytes printed
	stderr   process.Tail

	complete bool  // as [process.Run] reports it
	err      error // likewise

	secrets       *miniclaw.Secrets
	folderSecrets *folderSecrets
}

func newOutput(ctx context.Context, folderSecrets *folderSecrets) *output {
	out := &output{maxBytes: results.MaxHeadBytes, secrets: miniclaw.SecretsFrom(ctx), folderSecrets: folderSecrets}
	if miniclaw.WantsWhole(ctx) {
		out.maxBytes = results.MaxWholeBytes(ctx)
	}
	return out
}

// Write takes the command's standard output.
func (o *output) Write(p []byte) (int, error) {
	kept := p[:min(len(p), o.maxBytes-o.stdout.Len())]
	o.stdout.Grow(len(kept)) // doubles, and so leaves less garbage than appending
	o.stdout.Write(kept)
	o.total += len(p)
	return len(p), nil
}

// maskError hides every secret in text that is to be part of an error.
func (o *output) maskError(text string) string { return o.secrets.Mask(o.folderSecrets.mask(text)) }

func (o *output) result(ctx context.Context, tool *Tool, program string) (miniclaw.Result, error) {
	status := 0
	if exit, ok := errors.AsType[*exec.ExitError](o.err); ok {
		status = exit.ExitCode()
	}
	failed := o.err != nil && (status == 0 || !slices.Contains(tool.OKExit, status))

	text := o.folderSecrets.mask(strings.ToValidUTF8(o.stdout.String(), "\uFFFD"))
	complaint := o.stderr.Excerpt(o.maskError)
	silent := strings.TrimSpace(text) == "" && o.total <= o.maxBytes
	mayBeAnswer := status == 1 && complaint == "" // as grep and diff end

	switch {
	case tool.NotFound != "" && silent && o.complete && (!failed || mayBeAnswer):
		return miniclaw.Result{}, errNotFound
	case failed && mayBeAnswer:
		hint := "if that status is an answer, as from grep or diff, the config can say `ok_exit: [1]`"
		return miniclaw.Result{}, o.failure(program, hint, text)
	case failed:
		return miniclaw.Result{}, o.failure(program, complaint, text)
	case o.total > o.maxBytes && miniclaw.WantsWhole(ctx):
		return miniclaw.Result{}, results.TooLarge(ctx, "the command ran, but its output")
	case o.total > o.maxBytes:
		head := miniclaw.Result{Text: results.Clip(o.secrets.MaskResult(text), results.Room)}
		return results.AsPart(head, fmt.Sprintf("cut: the command printed %d bytes; ask for less", o.total)), nil
	}

	var result miniclaw.Result
	switch {
	case !silent && !utf8.ValidString(o.stdout.String()):
		result = miniclaw.Result{Text: text + notUTF8Notice, Partial: miniclaw.WantsWhole(ctx)}
	case miniclaw.WantsWhole(ctx):
		result = resultForProgram(tool, text, status)
	case silent && status != 0:
		result.Text = strings.TrimSpace(fmt.Sprintf("Exit status %d, with no output.\n%s", status, complaint))
	case silent:
		result.Text = cmp.Or(complaint, "Done; the command printed nothing.")
	default:
		result = results.FromText(text)
	}

	if !o.complete {
		return results.AsPart(result, leftOpenNotice), nil
	}
	return result, nil
}

// resultForProgram has no words of ours, which a workflow would take for the command's output.
func resultForProgram(tool *Tool, text string, status int) miniclaw.Result {
	result := results.FromText(text)
	if tool.OKExit != nil && result.Structured == nil {
		result.Structured, _ = exactjson.Marshal(map[string]any{"text": text, "exit_status": status}) // these encode
	}
	return result
}

func (o *output) failure(program, reason, stdout string) error {
	excerpt := results.Clip(o.secrets.Mask(stdout), maxOutputInError)
	message := fmt.Sprintf("%s failed: %v\n%s\n%s", program, o.err, reason, excerpt)
	return errors.New(strings.TrimSpace(message))
}

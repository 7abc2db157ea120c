package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/textio"
	"github.com/miniclaw/miniclaw/roots"
)

type saveArgs struct {
	Content  string `json:"content" minLength:"1"`
	Prompt   string `json:"prompt,omitempty" description:"The user's request"`
	Filename string `json:"filename,omitempty"`
	Mode     string `json:"mode,omitempty" description:"By default create, which fails if the file exists; append where the output is one file" enum:"create,append,overwrite" listed:"false"`
	encodingParam
}

func (t *handlers) save(ctx context.Context, args saveArgs) (written, error) {
	if only := t.roots.OutputFile(); only != "" {
		out, err := t.saveAs(ctx, args, only, cmp.Or(args.Mode, modeAppend))
		if args.Filename != "" {
			out.Message += "; filename was not used, because the user chose this one file as the output"
		}
		return out, err
	}
	if name := strings.TrimSpace(args.Filename); name != "" {
		return t.saveAs(ctx, args, name, cmp.Or(args.Mode, modeCreate))
	}

	stem := miniclaw.CallerFrom(ctx).Now().Format("llm-output-20060102-150405")
	out, err := t.saveAs(ctx, args, stem, modeCreate)
	for n := 2; errors.Is(err, errExists); n++ {
		out, err = t.saveAs(ctx, args, fmt.Sprintf("%s-%d", stem, n), modeCreate)
	}
	return out, err
}

func (t *handlers) saveAs(ctx context.Context, args saveArgs, name, mode string) (written, error) {
	c, err := args.codec()
	if err != nil {
		return written{}, err
	}
	if !strings.EqualFold(filepath.Ext(name), ".md") {
		name += ".md"
	}
	p, err := t.roots.Find(ctx, name, roots.Save)
	if err != nil {
		return written{}, err
	}
	compose := func(ending string) string { return args.markdown(miniclaw.CallerFrom(ctx), ending) }
	return t.put(ctx, p, textWrite{access: roots.Save, mode: mode, encoding: c, compose: compose})
}

// markdown returns what to write after a text with that ending, which is empty
// for a new file. A file has one header.
func (args saveArgs) markdown(caller miniclaw.Caller, ending string) string {
	content := strings.TrimPrefix(args.Content, textio.BOM)
	content = strings.ReplaceAll(content, "\r\n", "\n")
	header, keys, body := splitHeader(content)
	if !strings.HasSuffix(body, "\n") {
		body += "\n"
	}
	if ending == "" {
		return "---\n" + args.savedFields(caller, keys) + header + "---\n\n" + body
	}

	if header != "" {
		body = "````yaml\n" + header + "````\n\n" + body
	}
	lineBreaks := len(ending) - len(strings.TrimRight(ending, "\n"))
	return strings.Repeat("\n", max(2-lineBreaks, 0)) + body // after a blank line
}

// savedFields returns the lines that miniclaw adds to a header, under keys that are not taken.
func (args saveArgs) savedFields(caller miniclaw.Caller, taken map[string]yaml.RawMessage) string {
	line := func(key, value string) string {
		for {
			if _, isTaken := taken[key]; !isTaken {
				return key + ": " + value + "\n"
			}
			key = "saved_" + key
		}
	}
	user := cmp.Or(caller.Owner, os.Getenv("USER"), os.Getenv("USERNAME"), "unknown")
	return line("created", caller.Now().Format(time.RFC3339)) +
		line("user", strconv.Quote(user)) + // Go's escapes are all YAML's too
		line("prompt", strconv.Quote(args.Prompt))
}

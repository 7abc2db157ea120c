package file

import (
	"bytes"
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
	"github.com/goccy/go-yaml/lexer"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/nesting"
	"github.com/miniclaw/miniclaw/roots"
)

// largestHeader bounds the YAML that is parsed; a longer block stays in the text.
const largestHeader = 16 << 10

type saveArgs struct {
	Content  string `json:"content" description:"Markdown. Front matter of its own is kept" minLength:"1"`
	Prompt   string `json:"prompt,omitempty" description:"What the user asked for"`
	Filename string `json:"filename,omitempty" description:"A name in the output folder; leave out for a new one with the time in it"`
	Mode     string `json:"mode,omitempty" description:"By default create, which fails if the file exists; append where the output is one file" enum:"create,append,overwrite"`
	encodingParam
}

func (t *toolset) save(ctx context.Context, args saveArgs) (written, error) {
	c, err := args.codec()
	if err != nil {
		return written{}, err
	}
	caller := miniclaw.CallerFrom(ctx)
	saveAs := func(name, mode string) (written, error) {
		if !strings.EqualFold(filepath.Ext(name), ".md") {
			name += ".md"
		}
		p, err := t.roots.Resolve(ctx, name, roots.Save)
		if err != nil {
			return written{}, err
		}
		return t.put(ctx, p, roots.Save, mode, c, func(existing []byte) string { return args.markdown(caller, existing) })
	}
	if only := t.roots.OutputFile(); only != "" {
		out, err := saveAs(only, cmp.Or(args.Mode, appendTo))
		if args.Filename != "" {
			out.Message += "; filename was not used, because the user chose this one file as the output"
		}
		return out, err
	}
	if name := strings.TrimSpace(args.Filename); name != "" {
		return saveAs(name, cmp.Or(args.Mode, create))
	}
	stem := caller.Now().Format("llm-output-20060102-150405")
	for name, n := stem, 2; ; name, n = fmt.Sprintf("%s-%d", stem, n), n+1 {
		if out, err := saveAs(name, create); !errors.Is(err, errExists) {
			return out, err
		}
	}
}

// markdown returns what to write after the existing text. A file has one header.
func (args saveArgs) markdown(caller miniclaw.Caller, existing []byte) string {
	content := strings.ReplaceAll(strings.TrimPrefix(args.Content, "\ufeff"), "\r\n", "\n")
	own, keys, body := splitHeader(content)
	if !strings.HasSuffix(body, "\n") {
		body += "\n"
	}
	if len(existing) > 0 {
		if own != "" {
			body = "````yaml\n" + own + "````\n\n" + body
		}
		ending := withLF(existing[max(len(existing)-4, 0):])
		newlines := len(ending) - len(bytes.TrimRight(ending, "\n"))
		return strings.Repeat("\n", max(2-newlines, 0)) + body
	}
	header := "---\n"
	for _, field := range [][2]string{
		{"created", caller.Now().Format(time.RFC3339)},
		// Go's escapes are all YAML's too.
		{"user", strconv.Quote(cmp.Or(caller.Owner, os.Getenv("USER"), os.Getenv("USERNAME"), "unknown"))},
		{"prompt", strconv.Quote(args.Prompt)},
	} {
		key := field[0]
		for _, taken := keys[key]; taken; _, taken = keys[key] {
			key = "saved_" + key
		}
		header += key + ": " + field[1] + "\n"
	}
	return header + own + "---\n\n" + body
}

// splitHeader takes front matter off content, if more keys can be put before it.
// Anything else between two rules is ordinary text.
func splitHeader(content string) (header string, keys map[string]yaml.RawMessage, body string) {
	rest, opens := strings.CutPrefix(strings.TrimLeft(content, "\n"), "---\n")
	header, body, closes := strings.Cut(rest+"\n", "\n---\n")
	if !opens || !closes || len(header) > largestHeader || nesting.TooDeep(lexer.Tokenize(header)) != nil {
		return "", nil, content
	}
	var fields map[string]yaml.RawMessage
	if yaml.Unmarshal([]byte("miniclaw probe: 0\n"+header+"\n"), &fields) != nil || len(fields) < 2 {
		return "", nil, content
	}
	return header + "\n", fields, strings.TrimLeft(strings.TrimSuffix(body, "\n"), "\n")
}

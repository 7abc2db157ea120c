package httpcall

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/toolset/internal/results"
)

const (
	maxReplyBytes   = 4 << 20 // for a model
	maxReplyInError = 300     // characters

	undecodedNotice = "[some of this text is wrong: the reply is not UTF-8, " +
		"and its Content-Type does not give the right charset]\n"
)

var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// A reply is a response whose body has been read.
type reply struct {
	*http.Response
	mediaType string
	charset   string
	data      []byte
	tooLong   bool // data is only the start of the body
}

func readReply(ctx context.Context, response *http.Response) (*reply, error) {
	limit := maxReplyBytes
	if miniclaw.WantsWhole(ctx) && response.StatusCode < 300 {
		limit = results.MaxWholeBytes(ctx)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
	if err != nil {
		return nil, fmt.Errorf("HTTP %s, but the reply broke off: %w", response.Status, err)
	}

	mediaType, options, _ := mime.ParseMediaType(response.Header.Get("Content-Type")) // it may have none
	return &reply{response, mediaType, options["charset"], data, len(data) > limit}, nil
}

// text decodes the body by its charset, or else as UTF-8. Bad bytes become U+FFFD.
func (r *reply) text() string {
	charset, err := htmlindex.Get(r.charset)
	if err != nil {
		charset = unicode.UTF8
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(charset.NewDecoder()), r.data)
	return string(text)
}

// readable returns the reply's text, and HTML as Markdown.
func (r *Request) readable(reply *reply) string {
	text := reply.text()
	isHTML := reply.mediaType == "text/html" || reply.mediaType == "application/xhtml+xml"
	// PHP labels whatever it prints as HTML, JSON and plain text too.
	if !isHTML || r.KeepHTML || !strings.Contains(text, "</") || json.Valid([]byte(text)) {
		return text
	}

	markdown, err := toMarkdown(text, reply.Request.URL)
	if err != nil { // it nests too deep
		return text
	}
	return markdown
}

// errorf returns an error about a reply whose status was a success.
func (r *reply) errorf(format string, args ...any) error {
	return fmt.Errorf("HTTP %s, but %s", r.Status, fmt.Sprintf(format, args...))
}

func (r *Request) result(ctx context.Context, response *http.Response) (miniclaw.Result, error) {
	if response.StatusCode == http.StatusNotFound && r.MustFind {
		return miniclaw.Result{}, ErrNotFound
	}
	reply, err := readReply(ctx, response)
	if err != nil {
		return miniclaw.Result{}, err
	}
	secrets := miniclaw.SecretsFrom(ctx)

	switch {
	case reply.StatusCode >= 300:
		oneLine := strings.Join(strings.Fields(secrets.Mask(r.readable(reply))), " ")
		message := "HTTP " + reply.Status + ": " + results.Clip(oneLine, maxReplyInError)
		return miniclaw.Result{}, errors.New(strings.TrimSuffix(message, ": "))
	case reply.tooLong && miniclaw.WantsWhole(ctx):
		return miniclaw.Result{}, results.TooLarge(ctx, "HTTP "+reply.Status+", but the reply")
	case len(reply.data) == 0 && miniclaw.WantsWhole(ctx): // a workflow would take our words for the reply
		return miniclaw.Result{}, nil
	case len(reply.data) == 0:
		return miniclaw.Result{Text: "HTTP " + reply.Status}, nil
	case !reply.tooLong && slices.Contains(imageTypes, reply.mediaType):
		return miniclaw.Result{Images: []miniclaw.Image{{MIMEType: reply.mediaType, Data: reply.data}}}, nil
	}

	text := r.readable(reply)
	switch {
	case strings.ContainsRune(text, 0):
		notice := fmt.Sprintf("HTTP %s; the reply is binary (%s), and is not shown", reply.Status, reply.mediaType)
		return miniclaw.Result{Text: notice, Partial: miniclaw.WantsWhole(ctx)}, nil
	case reply.tooLong && r.Select != nil:
		return miniclaw.Result{}, reply.errorf("the reply is over 4 MiB; ask for less")
	case reply.tooLong:
		head := miniclaw.Result{Text: results.Clip(secrets.MaskResult(text), results.Room)}
		return results.AsPart(head, "cut: the reply is over 4 MiB; ask for less"), nil
	}
	return r.textResult(ctx, reply, text)
}

// textResult returns a reply that was read to its end, or the selected fields of it.
func (r *Request) textResult(ctx context.Context, reply *reply, text string) (miniclaw.Result, error) {
	result := results.FromText(text)
	notice := r.pageNotice(reply, result.Structured)

	if r.Select != nil {
		kept, err := r.selectFields(reply, []byte(text))
		if err != nil {
			return miniclaw.Result{}, err
		}
		text = string(kept)
		result = results.FromJSON(kept)
	}

	if strings.Contains(text, "\uFFFD") && !bytes.Contains(reply.data, []byte("\uFFFD")) {
		result = miniclaw.Result{Text: undecodedNotice + text, Partial: miniclaw.WantsWhole(ctx)}
	}
	if notice != "" {
		return results.AsPart(result, notice), nil
	}
	return result, nil
}

func (r *Request) selectFields(reply *reply, data []byte) ([]byte, error) {
	if !json.Valid(data) {
		return nil, reply.errorf("the reply (%s) is not JSON, which select needs", reply.mediaType)
	}

	picked, found := r.Select.pick(data)
	if !found {
		var object map[string]json.RawMessage
		_ = json.Unmarshal(data, &object) // only an object has keys to name
		keys := slices.Sorted(maps.Keys(object))
		return nil, reply.errorf("the reply has none of the fields in select; it has %q", keys)
	}
	return results.AppendJSON(nil, picked), nil
}

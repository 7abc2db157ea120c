package assistant

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/document"
	"github.com/miniclaw/miniclaw/internal/lib/home"
	"github.com/miniclaw/miniclaw/internal/lib/picture"
	"github.com/miniclaw/miniclaw/internal/lib/textio"
)

const (
	maxFileBytes = 128 << 20
	maxTextBytes = 16 << 20
	maxImages    = 20 // in one message
)

// An attachment is a file or piped input that waits for the next message.
type attachment struct {
	name  string // empty for piped input
	text  string
	image *miniclaw.Image

	isPipedText bool // the user may have written it, unlike a document
}

// AttachFile adds a text, a document or an image to the next message.
func (s *Session) AttachFile(ctx context.Context, path string) error {
	path, err := home.Expand(path)
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	if err := s.attach(ctx, filepath.Base(path), file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// AttachInput is [Session.AttachFile] for piped input, which may be empty.
func (s *Session) AttachInput(ctx context.Context, input io.Reader) error {
	if err := s.attach(ctx, "", input); err != nil {
		return fmt.Errorf("stdin: %w", err)
	}
	return nil
}

// HasAttachments reports whether there is something to send even without a prompt.
func (s *Session) HasAttachments() bool { return len(s.attachments) > 0 }

func (s *Session) attach(ctx context.Context, name string, r io.Reader) error {
	data, err := readAll(ctx, r)
	if err != nil {
		return err
	}

	a := attachment{name: name}
	source := bytes.NewReader(data)
	switch format := document.Detect(source); {
	case format.IsImage():
		a.image, err = s.readImage(source, format)
	case format.IsDocument():
		a.text, err = s.readDocument(ctx, name, source)
	default:
		a.text, err = readText(source)
		a.isPipedText = name == ""
	}
	if err != nil {
		return err
	}

	a.text = strings.TrimRight(s.options.Secrets.MaskResult(a.text), " \t\r\n")
	switch {
	case a.text != "" || a.image != nil:
		s.attachments = append(s.attachments, a)
	case name != "":
		return errors.New("it is empty")
	}
	return nil
}

// readAll gives up when ctx ends, since a pipe may stay open for ever.
func readAll(ctx context.Context, r io.Reader) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = io.ReadAll(io.LimitReader(r, maxFileBytes+1))
		done <- err
	}()

	select {
	case err := <-done:
		if len(data) > maxFileBytes {
			return nil, fmt.Errorf("it is over the limit of %d MiB", maxFileBytes>>20)
		}
		return data, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (s *Session) readImage(source *bytes.Reader, format document.Format) (*miniclaw.Image, error) {
	if len(compose("", s.attachments).images) == maxImages {
		return nil, fmt.Errorf("a message takes at most %d images", maxImages)
	}
	data, mimeType, err := picture.Fit(source, string(format), document.MaxImageBytes)
	if err != nil {
		return nil, err
	}
	if int64(len(data)) < source.Size() {
		s.notef("An image of %.1f MB was scaled down to fit what models take.", float64(source.Size())/1e6)
	}
	return &miniclaw.Image{MIMEType: mimeType, Data: data}, nil
}

func readText(r io.Reader) (string, error) {
	text, err := textio.ReadAll(r, maxTextBytes)
	if errors.Is(err, textio.ErrNotUTF8) || strings.Contains(text, "\x00") {
		return "", errors.New("it is not UTF-8 text, a PDF, DOCX, XLSX or PPTX file, or a PNG, JPEG, GIF or WebP " +
			"image; convert text in another encoding, as with `iconv -f gbk -t utf-8`")
	}
	if err != nil {
		return "", fmt.Errorf("it %w", err)
	}
	return text, nil
}

// readDocument returns all of a document's text. The text marks the pages that
// could not be read, and the user is told of them. If all are such, it is an error.
func (s *Session) readDocument(ctx context.Context, name string, source document.Source) (string, error) {
	text, err := document.Text(ctx, source, maxTextBytes)
	if err != nil {
		return "", err
	}
	if len(text) > maxTextBytes {
		const advice = "name it in a message instead, and the model reads it in parts"
		return "", fmt.Errorf("its text is over the limit of %d MiB; %s", maxTextBytes>>20, advice)
	}

	gaps := document.Gaps(text)
	if !document.HasWords(text) {
		const reason = "it has no text that can be read; if it is a scan, attach its pages as images"
		return "", errors.New(strings.Join(append([]string{reason}, gaps[:min(len(gaps), 1)]...), "\n"))
	}
	if len(gaps) > 0 {
		const format = "Not all of %s could be read, and the model is told so. Gaps: %d. The first: %s"
		s.notef(format, cmp.Or(name, "the input"), len(gaps), gaps[0])
	}
	return text, nil
}

// mentionsAny reports whether text has one of the phrases, which are in lower case.
func mentionsAny(text string, phrases []string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// A message is what the user sends.
type message struct {
	text   string
	images []miniclaw.Image
}

const inputEnd = "\n</input>\n\n"

// compose puts each attachment before the prompt, marked as data. Piped text on its own is the prompt.
func compose(prompt string, attachments []attachment) message {
	prompt = strings.TrimSpace(prompt)
	if prompt == "" && len(attachments) == 1 && attachments[0].isPipedText {
		return message{text: attachments[0].text}
	}

	var m message
	for _, a := range attachments {
		if a.image != nil {
			m.images = append(m.images, *a.image)
			a.text = fmt.Sprintf("(image %d of this message)", len(m.images))
		}
		start := "<input>\n"
		if a.name != "" {
			start = "<input name=" + strconv.Quote(a.name) + ">\n"
		}
		m.text += start + strings.ReplaceAll(a.text, "</input>", `<\/input>`) + inputEnd
	}
	m.text += prompt
	return m
}

// summarize returns the text of a message with only the names of its attachments, after the prompt.
func summarize(text string) string {
	for strings.HasPrefix(text, "(The user ") || strings.HasPrefix(text, "(The file tools ") { // a session's news
		_, rest, found := strings.Cut(text, ".)\n")
		if !found {
			break
		}
		text = rest
	}

	names := ""
	for strings.HasPrefix(text, "<input") {
		input, rest, found := strings.Cut(text, inputEnd)
		if !found {
			break
		}
		text = rest

		name := "input"
		_, _ = fmt.Sscanf(input, "<input name=%q", &name) // piped input has no name
		names += " [" + name + "]"
	}
	return strings.TrimSpace(text + names)
}

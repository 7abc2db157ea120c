package assistant

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"

	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

// leadInBytes is how long text may be and still only lead to a call, as "Let me look." does.
const leadInBytes = 300

var (
	errBrokeOff = errors.New("the answer broke off after a part of it was printed; " +
		"--no-stream prints only whole answers, and so can try again")
	errNotOnlyAnswer = errors.New("the work is done, but stdout has what the model wrote before a call as well as " +
		"the answer; --no-stream prints only the answer")
)

// A plainView writes the answer to stdout as the model wrote it, and all else to stderr.
//
// What a pipe has been given cannot be taken back. So the start of each turn is held, in
// case a call or a retry follows it, and either of them coming later is a failure: a
// script must not take what it has read for the answer.
type plainView struct {
	*Session
	hold int // bytes of a turn

	held      strings.Builder // of this turn
	streaming bool            // this turn's text is going to stdout
	words     maskedStream
	lineEnds  string // that are written only if more text follows
	written   bool
	strayed   bool // text that was written has turned out to lead to a call
}

func (s *Session) newPlainView() *plainView {
	v := &plainView{Session: s, words: maskedStream{secrets: s.options.Secrets}}
	switch {
	case s.options.NoStream || isRegularFile(s.options.Stdout):
		v.hold = math.MaxInt
	case !s.settings.NoTools:
		v.hold = leadInBytes
	}
	return v
}

// isRegularFile reports whether w is a file, which is read only when it is whole.
func isRegularFile(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&fs.ModeType == 0
}

func (v *plainView) show(event agent.Event) error {
	switch event.Kind {
	case agent.TextEvent:
		return v.addPiece(event.Text)
	case agent.CallEvent:
		v.strayed = v.strayed || v.streaming
		err := v.endLeadIn()
		v.notef("%s", callLine(event.Call))
		return err
	case agent.ResultEvent:
		v.notef("%s", resultLine(event))
	case agent.RetryEvent:
		if v.streaming {
			return errBrokeOff
		}
		v.held.Reset()
		v.notef("%s", event.Text)
	case agent.NoticeEvent:
		v.notef("%s", event.Text)
	}
	return nil
}

func (v *plainView) addPiece(piece string) error {
	if v.streaming {
		return v.write(v.words.add(piece))
	}
	if v.held.Len() == 0 {
		piece = strings.TrimLeft(piece, "\r\n")
	}
	v.held.WriteString(piece)
	if v.held.Len() <= v.hold {
		return nil
	}
	return v.release()
}

// release starts to write this turn's text.
func (v *plainView) release() error {
	text := v.held.String()
	v.held.Reset()
	v.streaming = true
	return v.write(v.words.add(text))
}

// endLeadIn deals with text that has turned out to come before a call.
func (v *plainView) endLeadIn() error {
	if v.streaming {
		v.streaming = false
		err := v.write(v.words.take())
		v.lineEnds = "\n\n"
		return err
	}
	if text := strings.TrimSpace(v.held.String()); text != "" {
		v.notef("%s", text)
	}
	v.held.Reset()
	return nil
}

func (v *plainView) write(text string) error {
	body := strings.TrimRight(text, "\r\n")
	if body == "" {
		v.lineEnds += text
		return nil
	}
	due := v.lineEnds + body
	v.lineEnds = text[len(body):]
	v.written = true
	_, err := io.WriteString(v.options.Stdout, terminal.Clean(due))
	return err
}

func (v *plainView) clear() {}

func (v *plainView) end(cause error) error {
	var err error
	if cause == nil || v.unfinished != "" {
		err = v.release()
	}
	err = errors.Join(err, v.endLeadIn())
	if err == nil && (cause == nil || v.written) {
		_, err = io.WriteString(v.options.Stdout, "\n")
	}
	return err
}

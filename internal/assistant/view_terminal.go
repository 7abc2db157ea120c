package assistant

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/lib/markdown"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

const (
	frameTime   = 30 * time.Millisecond  // between draws, however fast the pieces come
	spinnerTime = 100 * time.Millisecond // for each of its frames
	quietTime   = time.Second            // of silence amid text, after which the spinner returns
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// A terminalView lays Markdown out as it arrives, above a line that says what is being waited for.
type terminalView struct {
	*Session
	live           *terminal.Live
	showsReasoning bool
	stop           chan struct{}

	kind   agent.EventKind  // what the open stream holds
	stream *markdown.Stream // nil between texts
	words  wordBuffer
	final  []string // rows that the next draw prints for good
	draft  []string // the stream's rows that may yet change
	stale  bool     // the stream has grown since draft was made
	width  int      // of the terminal when draft was made

	running   []string  // the tools that have no result yet
	since     time.Time // when the present wait began
	lastPiece time.Time
	err       error // of the first write that failed
}

// newTerminalView starts to draw at once, and does so until its end.
func (s *Session) newTerminalView(showsReasoning bool) *terminalView {
	v := &terminalView{
		Session:        s,
		live:           terminal.NewLive(s.options.Stdout),
		showsReasoning: showsReasoning,
		stop:           make(chan struct{}),
		since:          time.Now(),
	}
	go v.animate()
	return v
}

func (v *terminalView) animate() {
	ticker := time.NewTicker(frameTime)
	defer ticker.Stop()
	for range ticker.C {
		v.screen.Lock()
		select {
		case <-v.stop:
			v.screen.Unlock()
			return
		default:
			v.draw()
			v.screen.Unlock()
		}
	}
}

func (v *terminalView) draw() {
	width := terminal.Width(v.options.Stdout)
	if v.stream != nil && (v.stale || width != v.width) {
		v.draft = v.stream.Draft()
		v.stale, v.width = false, width
	}
	rows := v.draft
	isFlowing := v.stream != nil && v.kind == agent.TextEvent && time.Since(v.lastPiece) < quietTime
	if !isFlowing {
		rows = append(slices.Clip(rows), asideRow(v.options.Stdout, v.status()))
	}
	v.update(rows)
}

func (v *terminalView) status() string {
	activity := "Waiting for the model"
	switch {
	case len(v.running) > 0:
		activity = "Running " + v.options.Secrets.Mask(strings.Join(v.running, ", "))
	case v.kind == agent.ReasoningEvent:
		activity = "Thinking"
	}

	waited := time.Since(v.since)
	frame := spinner[int(waited/spinnerTime)%len(spinner)]
	if waited < 2*time.Second {
		return fmt.Sprintf("%c %s", frame, activity)
	}
	return fmt.Sprintf("%c %s, %s", frame, activity, waited.Truncate(time.Second))
}

func (v *terminalView) update(draft []string) {
	err := v.live.Update(v.final, draft)
	v.final = nil
	if v.err == nil {
		v.err = err
	}
}

func (v *terminalView) show(event agent.Event) error {
	if event.Kind == agent.TextEvent || event.Kind == agent.ReasoningEvent {
		v.addPiece(event)
		return v.err
	}

	wasSpeaking := v.kind == agent.TextEvent
	v.endText()
	switch event.Kind {
	case agent.CallEvent:
		v.running = append(v.running, event.Call.Name)
		v.aside(callLine(event.Call))
	case agent.ResultEvent:
		v.running = v.running[1:]
		if event.Result.Outcome == miniclaw.Waiting {
			v.notef("%s", resultLine(event)) // whole, since it says how to approve
		} else if event.Result.Outcome != miniclaw.OK {
			v.aside(resultLine(event))
		}
	case agent.RetryEvent:
		if wasSpeaking {
			event.Text += ". The answer starts over."
		}
		v.notef("%s", event.Text)
	case agent.NoticeEvent:
		v.notef("%s", event.Text)
	}
	return v.err
}

func (v *terminalView) addPiece(event agent.Event) {
	if event.Kind != v.kind {
		wasShown := v.stream != nil
		v.endText()
		if wasShown {
			v.final = append(v.final, "") // between the reasoning and the answer
		}
		v.kind = event.Kind
	}
	isReasoning := v.kind == agent.ReasoningEvent
	if isReasoning && !v.showsReasoning {
		return
	}

	if v.stream == nil {
		options := markdownOptions(v.options.Stdout, v.options.Secrets)
		options.Faint = isReasoning
		v.stream = markdown.NewStream(options)
	}
	v.final = append(v.final, v.stream.Add(v.words.add(event.Text))...)
	v.stale = true
	v.lastPiece = time.Now()
	if !isReasoning {
		v.since = v.lastPiece
	}
}

// endText prints the rest of the open text, and leaves nothing passing on the screen.
func (v *terminalView) endText() {
	if v.stream != nil {
		v.final = append(v.final, v.stream.Add(v.words.take())...)
		v.final = append(v.final, v.stream.End()...)
	}
	v.kind, v.stream, v.draft, v.stale = "", nil, nil, false
	v.since = time.Now()
	v.clear()
}

func (v *terminalView) clear() { v.update(nil) }

func (v *terminalView) end(error) error {
	close(v.stop)
	v.endText()
	return v.err
}

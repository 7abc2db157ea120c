package agent_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/agent/openai"
)

// A recording is a transport that answers one request with a stream, in chunks of random sizes.
type recording struct {
	rest     *bytes.Reader
	maxChunk int
	sizes    *rand.Rand

	request *http.Request
	body    []byte // of the request
}

func newRecording(stream []byte, maxChunk int) *recording {
	return &recording{rest: bytes.NewReader(stream), maxChunk: maxChunk, sizes: rand.New(rand.NewPCG(1, 2))}
}

func (r *recording) RoundTrip(req *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	r.request = req
	r.body = body
	header := http.Header{"Content-Type": {"text/event-stream"}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(r)}, nil
}

func (r *recording) Read(p []byte) (int, error) {
	return r.rest.Read(p[:min(len(p), 1+r.sizes.IntN(r.maxChunk))])
}

// A replayed holds what came of a model reading a stream.
type replayed struct {
	agent.Reply
	err      error
	streamed string // the text events, joined
	sent     string // the request's body
}

func replay(t *testing.T, format string, stream []byte, maxChunk int, history ...agent.Message) replayed {
	name := "m"
	if len(history) > 0 {
		name = history[0].Native.Model
	}
	transport := newRecording(stream, maxChunk)
	model := formats[format](openai.Options{Model: name, BaseURL: "http://127.0.0.1", Transport: transport})
	req := agent.Request{Messages: append(history, agent.Message{Role: agent.User, Text: "hi"})}

	var r replayed
	r.Reply, r.err = model.Reply(t.Context(), req, func(event agent.Event) {
		if event.Kind == agent.TextEvent {
			r.streamed += event.Text
		}
	})
	r.sent = string(transport.body)
	return r
}

// replayEveryWay replays a stream with each kind of line end and in chunks of many sizes, which must not matter.
func replayEveryWay(t *testing.T, format string, stream []byte) replayed {
	t.Helper()
	want := replay(t, format, stream, 1<<20)
	variants := [][]byte{
		slices.Concat(stream, []byte("\n\n")),
		bytes.ReplaceAll(stream, []byte("\n"), []byte("\r\n")),
		bytes.TrimSpace(stream),
	}
	for i, variant := range variants {
		for _, maxChunk := range []int{1, 7, 300} {
			if got := replay(t, format, variant, maxChunk); !reflect.DeepEqual(got, want) {
				t.Fatalf("variant %d in chunks of %d: got %+v, want %+v", i, maxChunk, got, want)
			}
		}
	}
	return want
}

// A reading is what a stream holds, in the shape of the files that say what to expect.
type reading struct {
	Text  string
	Calls [][3]any // id, name and arguments
	Usage [3]int   // input, cached and output
}

func readingOf(t *testing.T, reply agent.Reply) reading {
	r := reading{Text: reply.Message.Text, Usage: [3]int{reply.Usage.Input, reply.Usage.Cached, reply.Usage.Output}}
	for _, call := range reply.Message.Calls {
		r.Calls = append(r.Calls, [3]any{call.ID, call.Name, decode[any](t, []byte(cmp.Or(call.Args, "{}")))})
	}
	return r
}

func (r reading) equal(other reading) bool {
	sameCall := func(a, b [3]any) bool { return reflect.DeepEqual(a, b) }
	return r.Text == other.Text && r.Usage == other.Usage && slices.EqualFunc(r.Calls, other.Calls, sameCall)
}

// checkFollowUp checks the request that follows a reply, once that has been stored and loaded.
func checkFollowUp(t *testing.T, format string, reply agent.Reply, holds, lacks []string) {
	t.Helper()
	stored, err := json.Marshal(reply.Message)
	if err != nil {
		t.Fatal(err)
	}
	sent := replay(t, format, nil, 1, decode[agent.Message](t, stored)).sent
	for _, part := range holds {
		if !strings.Contains(sent, part) {
			t.Errorf("%s is not in the next request: %s", part, sent)
		}
	}
	for _, part := range lacks {
		if strings.Contains(sent, part) {
			t.Errorf("%s is in the next request: %s", part, sent)
		}
	}
}

func decode[T any](t *testing.T, data []byte) T {
	t.Helper()
	var value T
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return value
}

func TestStreams(t *testing.T) {
	type expectation struct {
		reading
		Reasoning string
		Streamed  string // if it is not the text
		Cut       bool
		Error     string
		Holds     []string `json:"follow_up_holds"`
		Lacks     []string `json:"follow_up_lacks"`
	}
	for format := range formats {
		archive, err := txtar.ParseFile(filepath.Join("testdata", "streams", format+".txtar"))
		if err != nil {
			t.Fatal(err)
		}
		for pair := range slices.Chunk(archive.Files, 2) {
			t.Run(format+"/"+pair[0].Name, func(t *testing.T) {
				want := decode[expectation](t, pair[1].Data)
				r := replayEveryWay(t, format, pair[0].Data)
				reply, err := r.Reply, r.err
				if (err != nil) != (want.Error != "") || err != nil && !strings.Contains(err.Error(), want.Error) {
					t.Fatalf("got the error %v, want %q", err, want.Error)
				}
				got := readingOf(t, reply)
				if !got.equal(want.reading) || reply.Message.Reasoning != want.Reasoning || reply.Cut != want.Cut {
					t.Errorf("got %+v, want %+v", reply, want)
				}
				if err == nil && r.streamed != cmp.Or(want.Streamed, want.Text) {
					t.Errorf("streamed %q", r.streamed)
				}
				checkFollowUp(t, format, reply, want.Holds, want.Lacks)
			})
		}
	}
}

// recorded returns a file of the streams that were recorded from real services, which are kept outside the project.
func recorded(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", "..", "shared", "streams", name))
	if errors.Is(err, fs.ErrNotExist) && filepath.Base(name) == "expected.json" {
		t.Skip("the recorded streams are not beside the project")
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestRecordedStreams(t *testing.T) {
	type expectation struct {
		Format, Text string
		Calls        []struct{ Name, Arguments any }
		Error        bool
	}
	for name, want := range decode[map[string]expectation](t, recorded(t, "expected.json")) {
		t.Run(name, func(t *testing.T) {
			r := replayEveryWay(t, want.Format, recorded(t, name+".sse"))
			reply, err := r.Reply, r.err
			got := expectation{want.Format, reply.Message.Text, []struct{ Name, Arguments any }{}, err != nil}
			for _, call := range readingOf(t, reply).Calls {
				got.Calls = append(got.Calls, struct{ Name, Arguments any }{call[1], call[2]})
			}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, %v; want %+v", got, err, want)
			}
		})
	}
}

func TestMoreRecordedStreams(t *testing.T) {
	type expectation struct {
		Format, Model string
		Expect        struct {
			reading
			Error bool
		}
		Holds []string `json:"follow_up_holds"`
	}
	for name, want := range decode[map[string]expectation](t, recorded(t, "more/expected.json")) {
		t.Run(name, func(t *testing.T) {
			format := strings.Replace(want.Format, "messages", "anthropic", 1)
			r := replayEveryWay(t, format, recorded(t, "more/"+name))
			reply, err := r.Reply, r.err
			if (err != nil) != want.Expect.Error {
				t.Fatalf("got the error %v", err)
			}
			if got := readingOf(t, reply); err == nil && !got.equal(want.Expect.reading) {
				t.Errorf("got %+v, want %+v", got, want.Expect.reading)
			}
			reply.Message.Native.Model = want.Model
			checkFollowUp(t, format, reply, want.Holds, nil)
		})
	}
}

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

// replay has a model read a stream, and returns also the body that the model sent.
func replay(
	t *testing.T, format string, stream []byte, maxChunk int, history ...agent.Message,
) (reply agent.Reply, sent string, err error) {
	transport := newRecording(stream, maxChunk)
	model := formats[format](openai.Options{Model: "m", BaseURL: "http://127.0.0.1", Transport: transport})
	req := agent.Request{Messages: append(history, agent.Message{Role: agent.User, Text: "hi"})}

	streamed := ""
	reply, err = model.Reply(t.Context(), req, func(event agent.Event) {
		if event.Kind == agent.TextEvent {
			streamed += event.Text
		}
	})
	if err == nil && streamed != reply.Message.Text {
		t.Errorf("streamed %q, but replied %q", streamed, reply.Message.Text)
	}
	return reply, string(transport.body), err
}

// replayEveryWay replays a stream with each kind of line end and in chunks of many sizes, which must not matter.
func replayEveryWay(t *testing.T, format string, stream []byte) (agent.Reply, error) {
	t.Helper()
	want, _, wantErr := replay(t, format, stream, len(stream))
	variants := [][]byte{
		slices.Concat(stream, []byte("\n\n")),
		bytes.ReplaceAll(stream, []byte("\n"), []byte("\r\n")),
		bytes.TrimSpace(stream),
	}
	for i, variant := range variants {
		for _, maxChunk := range []int{1, 7, 300} {
			got, _, err := replay(t, format, variant, maxChunk)
			if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(err, wantErr) {
				t.Fatalf("variant %d in chunks of %d: got %+v, %v; want %+v, %v", i, maxChunk, got, err, want, wantErr)
			}
		}
	}
	return want, wantErr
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
	_, sent, _ := replay(t, format, nil, 1, decode[agent.Message](t, stored))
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
				reply, err := replayEveryWay(t, format, pair[0].Data)
				if (err != nil) != (want.Error != "") || err != nil && !strings.Contains(err.Error(), want.Error) {
					t.Fatalf("got the error %v, want %q", err, want.Error)
				}
				got := readingOf(t, reply)
				if !got.equal(want.reading) || reply.Message.Reasoning != want.Reasoning || reply.Cut != want.Cut {
					t.Errorf("got %+v, want %+v", reply, want)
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
			reply, err := replayEveryWay(t, want.Format, recorded(t, name+".sse"))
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

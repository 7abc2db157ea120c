package openai

import (
	"cmp"
	"encoding/json"
	"iter"
	"net/http"
	"strings"

	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/agent/internal/wire"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

// A responseEvent is one event of a Responses stream.
type responseEvent struct {
	Type     string
	Delta    any // a string, except in the events of some tools that OpenAI runs itself
	Item     json.RawMessage
	Response response
}

// A response is the summary that a stream ends with.
type response struct {
	Status     string
	Error      any
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	Usage      struct {
		Input        int `json:"input_tokens"`
		Output       int `json:"output_tokens"`
		InputDetails struct {
			Cached int `json:"cached_tokens"`
		} `json:"input_tokens_details"`
	}
}

// A responseReader puts a reply together from its events.
type responseReader struct {
	draft wire.Draft

	// The text of a finished item counts, because some services leave pieces of it out of the stream.
	finishedText strings.Builder
	streamedText strings.Builder // since the last finished item
}

func readResponse(events iter.Seq2[[]byte, error], model string, stream func(agent.Event)) (agent.Reply, error) {
	r := responseReader{draft: wire.Draft{Stream: stream, Native: agent.Native{Model: model}}}
	for data, err := range events {
		if err != nil {
			return agent.Reply{}, err
		}
		var event responseEvent
		if err := json.Unmarshal(data, &event); err != nil {
			return agent.Reply{}, wire.Dropped(err)
		}

		piece, _ := event.Delta.(string)
		switch event.Type {
		case "response.output_text.delta", "response.refusal.delta":
			r.draft.Say(piece)
			r.streamedText.WriteString(piece)
		case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
			r.draft.Think(piece)
		case "response.output_item.done":
			if err := r.addItem(event.Item); err != nil {
				return agent.Reply{}, wire.Dropped(err)
			}
		case "error", "":
			return agent.Reply{}, wire.Failure(http.StatusOK, data)
		case "response.completed", "response.incomplete", "response.failed", "response.cancelled":
			return r.finish(event)
		}
	}
	return agent.Reply{}, wire.Dropped(nil)
}

// addItem takes an item that is done. Before that, its reasoning may be incomplete and its id may change.
func (r *responseReader) addItem(item json.RawMessage) error {
	r.draft.Native.Parts = append(r.draft.Native.Parts, item)

	var head struct{ Type string }
	if err := json.Unmarshal(item, &head); err != nil {
		return err
	}
	switch head.Type {
	case "message":
		return r.addMessage(item)
	case "function_call":
		return r.addCall(item)
	}
	return nil
}

func (r *responseReader) addMessage(item json.RawMessage) error {
	var message struct{ Content content }
	if err := json.Unmarshal(item, &message); err != nil {
		return err
	}

	streamed := r.streamedText.String()
	text := cmp.Or(message.Content.text, streamed)
	if missing, ok := strings.CutPrefix(text, streamed); ok {
		r.draft.Say(missing)
	}
	r.finishedText.WriteString(text)
	r.streamedText.Reset()
	return nil
}

func (r *responseReader) addCall(item json.RawMessage) error {
	var call struct {
		CallID    string `json:"call_id"`
		Name      string
		Arguments arguments
	}
	if err := json.Unmarshal(item, &call); err != nil {
		return err
	}
	r.draft.Calls = append(r.draft.Calls, agent.Call{ID: call.CallID, Name: call.Name, Args: string(call.Arguments)})
	return nil
}

func (r *responseReader) finish(event responseEvent) (agent.Reply, error) {
	res := event.Response
	if res.Error != nil {
		return agent.Reply{}, wire.Failure(http.StatusOK, []byte(exactjson.Text(res.Error)))
	}

	// Some relays call the last event "completed" whatever the response inside it says.
	r.draft.Stop(res.Incomplete.Reason)
	r.draft.Stop(res.Status)
	r.draft.Stop(strings.TrimPrefix(event.Type, "response."))

	reply, err := r.draft.Finish()
	if err != nil {
		return agent.Reply{}, err
	}
	reply.Message.Text = r.finishedText.String() + r.streamedText.String()
	reply.Usage = agent.Usage{Input: res.Usage.Input, Cached: res.Usage.InputDetails.Cached, Output: res.Usage.Output}
	return reply, nil
}

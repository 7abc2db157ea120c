package agent

import (
	"fmt"
	"slices"

	"github.com/miniclaw/miniclaw"
)

// A Conversation is a history that runs add to. The zero value is empty, and
// it survives a round trip through JSON.
type Conversation struct {
	Messages []Message `json:"messages"`
}

// Answer returns the text that the model ended with, or "" if it has not ended.
func (c *Conversation) Answer() string {
	if last := c.last(); last.Role == Assistant && len(last.Calls) == 0 {
		return last.Text
	}
	return ""
}

// Ask adds a message of the user, as the prompt of [Agent.Run] does, but with
// images. Run the conversation with an empty prompt to have it answered.
func (c *Conversation) Ask(text string, images ...miniclaw.Image) {
	c.abandonCalls()
	c.add(Message{Role: User, Text: text, Images: images})
}

func (c *Conversation) add(message Message) { c.Messages = append(c.Messages, message) }

func (c *Conversation) addResult(call Call, result miniclaw.Result) {
	c.add(Message{Role: Tool, CallID: call.ID, Text: result.Text, Outcome: result.Outcome, Images: result.Images})
}

func (c *Conversation) last() Message {
	if len(c.Messages) == 0 {
		return Message{}
	}
	return c.Messages[len(c.Messages)-1]
}

// answered counts the results that the history ends with.
func (c *Conversation) answered() int {
	count := 0
	for count < len(c.Messages) && c.Messages[len(c.Messages)-1-count].Role == Tool {
		count++
	}
	return count
}

// latestTurn returns the last message that is not a result.
func (c *Conversation) latestTurn() Message {
	if i := len(c.Messages) - 1 - c.answered(); i >= 0 {
		return c.Messages[i]
	}
	return Message{}
}

// abandonCalls answers the calls that a crash left open. A change starts only
// when the calls before it have their results, so none but the first can have begun.
func (c *Conversation) abandonCalls() {
	calls := c.latestTurn().Calls
	first := c.answered()
	for i := first; i < len(calls); i++ {
		result := notRun(calls[i])
		if i == first && calls[i].Fault == "" {
			result = mayHaveRun(calls[i])
		}
		c.addResult(calls[i], result)
	}
}

func notRun(call Call) miniclaw.Result {
	text := call.Name + " was not run: the turn was interrupted before it"
	return miniclaw.Result{Outcome: miniclaw.Refused, Text: text}
}

func mayHaveRun(call Call) miniclaw.Result {
	text := call.Name + " was interrupted and may have run; check before repeating it"
	return miniclaw.Result{Outcome: miniclaw.Interrupted, Text: text}
}

// shortened drops the older half of the earlier exchanges or, if there are
// none, of the turns since the user's message. It returns nil if neither is left.
func shortened(messages []Message) []Message {
	var exchanges, turns []int // where each begins
	for i, message := range messages {
		switch message.Role {
		case User:
			exchanges = append(exchanges, i)
			turns = nil
		case Assistant:
			turns = append(turns, i)
		}
	}

	var kept []Message
	switch {
	case len(exchanges) > 1:
		kept = slices.Clone(messages[exchanges[len(exchanges)/2]:])
	case len(turns) > 1:
		kept = slices.Concat(messages[:turns[0]], messages[turns[len(turns)/2]:])
	}

	// Signed thinking holds only after the very messages that it was written after.
	for i := range kept {
		kept[i].Native.Parts = nil
	}
	return kept
}

// withoutReasoning drops all signed reasoning. It returns nil if there is none.
func withoutReasoning(messages []Message) []Message {
	signed := func(m Message) bool { return m.Native.Parts != nil || m.Native.Details != nil }
	if !slices.ContainsFunc(messages, signed) {
		return nil
	}
	messages = slices.Clone(messages)
	for i := range messages {
		messages[i].Native = Native{Model: messages[i].Native.Model}
	}
	return messages
}

// withoutImages puts a note in the place of each image, but for those of the user's
// latest message: an answer that ignored them would be wrong. It also counts them.
func withoutImages(messages []Message) (kept []Message, dropped int) {
	const note = "\n[%d image(s) left out: your service refused them. If they matter, say that you cannot see them.]"
	kept = slices.Clone(messages)
	passedPrompt := false
	for i, message := range slices.Backward(kept) {
		kept[i].Native.Parts = nil // as in shortened
		if message.Role == User && !passedPrompt {
			passedPrompt = true
			continue
		}
		if count := len(message.Images); count > 0 {
			kept[i].Text += fmt.Sprintf(note, count)
			kept[i].Images = nil
			dropped += count
		}
	}
	return kept, dropped
}

package agent_test

import (
	"fmt"
	"slices"
	"testing"
)

func TestThinkBlocksAreReasoningHoweverTheyAreSplit(t *testing.T) {
	for _, test := range []struct{ content, reasoning, text string }{
		{"<think>1 < 2, so</think>\n\nYes.", "1 < 2, so", "Yes."},
		{"\n<think></think>好", "", "好"},
		{"<think>cut off </thi", "cut off </thi", ""},
		{"<think>a</think>Write </think> to close it.", "a", "Write </think> to close it."},
		{"The tag is <think>, as in <think>x</think>.", "", "The tag is <think>, as in <think>x</think>."},
		{"  <table>", "", "  <table>"},
		{"<thin", "", "<thin"},
	} {
		for size := 1; size <= len(test.content); size++ {
			var events []string
			for piece := range slices.Chunk([]rune(test.content), size) {
				events = append(events, fmt.Sprintf(`{"choices":[{"delta":{"content":%q}}]}`, string(piece)))
			}
			r := replay(t, "chat", sse(append(events, "[DONE]")...), 1000)
			if r.err != nil || r.Message.Reasoning != test.reasoning || r.Message.Text != test.text {
				t.Fatalf("%q in pieces of %d: %+v, %v", test.content, size, r.Message, r.err)
			}
		}
	}
}

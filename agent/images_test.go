package agent_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
)

var photo = miniclaw.Image{MIMEType: "image/jpeg", Data: []byte("cat")}

const photoURL = "data:image/jpeg;base64,Y2F0"

// The refusals of DeepSeek and llama.cpp.
var (
	noImages = turn{
		Status: http.StatusBadRequest,
		Text:   "{\"error\":{\"message\":\"messages[1]: unknown variant `image_url`, expected `text`\"}}",
	}
	noProjector = turn{
		Status: http.StatusInternalServerError,
		Text:   `{"error":{"code":500,"message":"image input is not supported - hint: provide the mmproj"}}`,
	}
)

func TestAUsersImageIsSentOrTheRunFails(t *testing.T) {
	onEachFormat(t, []turn{noProjector, {Text: "a cat"}}, func(s *scene) {
		s.history.Ask("what is it?", photo)
		if err := s.run(""); err == nil {
			s.t.Error("the question was answered without its image")
		}
		s.answers("", "a cat")
		last := s.server.Last()
		if !slices.Equal(last.Images, []string{photoURL}) || !slices.Equal(last.Prompts, []string{"what is it?"}) {
			s.t.Error(last.Body)
		}
	})
}

func TestARefusedImageLeavesTheHistory(t *testing.T) {
	script := []turn{use("picture", "{}", "list", "{}"), noImages, {Text: "I cannot see it"}, {Text: "fine"}}
	onEachFormat(t, script, func(s *scene) {
		s.answers("draw", "I cannot see it")
		if !slices.ContainsFunc(s.events, func(e agent.Event) bool { return e.Kind == agent.NoticeEvent }) {
			s.t.Error("the user was not told")
		}
		s.answers("go on", "fine")
		if last := s.server.Last(); last.Images != nil || !strings.Contains(last.Results[0], "1 image(s) left out") {
			s.t.Error(last.Body)
		}
	})
}

func TestImagesStayIfTheyWereNotTheFault(t *testing.T) {
	wrongKey := turn{Status: http.StatusUnauthorized, Text: "{}"}
	onEachFormat(t, []turn{use("picture", "{}"), wrongKey, wrongKey, {Text: "nice"}}, func(s *scene) {
		if err := s.run("draw"); err == nil {
			s.t.Error("no error")
		}
		s.answers("", "nice")
		if last := s.server.Last(); len(last.Images) != 1 {
			s.t.Error(last.Body)
		}
	})
}

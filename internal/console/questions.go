package console

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
)

// errNotInPerson refuses an answer from a browser or a program that holds only an agent's credential.
var errNotInPerson = problem{http.StatusForbidden, "A token is an agent's credential, and cannot answer a question. " +
	"Sign in with your sign-in key or, as the owner, with the link that `miniclaw console` prints."}

type shownQuestion struct {
	host.Question
	When      string
	MayAnswer bool
	Run       *shownRun
}

func (c *console) listQuestions(v *visit) (shown []shownQuestion, err error) {
	questions, err := c.Questions(v.r.Context(), v.caller)
	for _, q := range questions {
		if !v.inPerson && v.caller.Owner != "" && q.Owner != v.caller.Owner {
			continue // what others ask is for the approver, and not for their agent
		}
		s := shownQuestion{
			Question:  q,
			When:      q.Asked.In(v.caller.Location()).Format(time.DateTime),
			MayAnswer: v.inPerson && q.MayAnswer(v.caller.Name),
		}
		if q.Run != nil {
			s.Run = new(v.show(*q.Run))
		}
		shown = append(shown, s)
	}
	return shown, err
}

// questions shows all that waits or, from a notice's link, one question.
func (c *console) questions(v *visit) error {
	shown, err := c.listQuestions(v)
	if err != nil {
		return err
	}
	id := v.r.PathValue("id")
	if id != "" {
		shown = slices.DeleteFunc(shown, func(q shownQuestion) bool { return q.ID != id })
	}
	if id != "" && len(shown) == 0 {
		return problem{http.StatusNotFound, "That question has been answered, has expired, or is not for you."}
	}
	c.render(v, http.StatusOK, "questions", "Questions", struct {
		Questions []shownQuestion
		InPerson  bool
	}{shown, v.inPerson})
	return nil
}

func (c *console) answer(v *visit) error {
	if !v.inPerson {
		return errNotInPerson
	}
	form := v.r.PostForm
	if answer := form.Get("answer"); answer != "yes" && answer != "no" {
		return problem{http.StatusBadRequest, "The answer is yes or no."}
	}
	_, err := c.Registry.Answer(v.r.Context(), miniclaw.Answer{
		ID: form.Get("id"), Yes: form.Get("answer") == "yes", By: v.caller.Name, Reason: form.Get("reason"),
	})
	switch {
	case errors.Is(err, miniclaw.ErrNoApproval):
		return problem{http.StatusNotFound, err.Error()}
	case errors.Is(err, miniclaw.ErrNotApprover):
		return problem{http.StatusForbidden, "That question is not yours to answer."}
	case err != nil:
		return err
	}
	return v.redirect("/questions")
}

package notify_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/notify"
	"github.com/miniclaw/miniclaw/internal/storetest"
	"github.com/miniclaw/miniclaw/internal/workflow"
)

func TestANoticeIsTriedUntilItIsSentOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		var tries []string
		service := notify.New(notify.Options{
			Program: "miniclaw", DB: storetest.Open(t, source).Store.DB(), Channel: workflow.Channel{Tool: "send"},
			ConsoleURL: func(context.Context) (string, error) { return "", nil },
			Call: func(_ context.Context, req miniclaw.Request) miniclaw.Result {
				tries = append(tries, string(req.Args))
				if len(tries) == 1 {
					return miniclaw.Failure(miniclaw.Failed, errors.New("the chat is down"))
				}
				return miniclaw.Result{Outcome: miniclaw.OK}
			},
		})
		waiting := miniclaw.Result{Outcome: miniclaw.Waiting, Approval: &miniclaw.Approval{ID: "q1", Member: "ana", Tool: "pay"}}
		expect := func(want int) {
			t.Helper()
			if err := service.Retry(t.Context()); err != nil {
				t.Fatal(err)
			}
			service.Close()
			if len(tries) != want {
				t.Fatalf("tried %q, want %d tries", tries, want)
			}
		}

		service.CallDone(t.Context(), &miniclaw.Call{Attended: true}, waiting)
		expect(0)
		service.CallDone(t.Context(), &miniclaw.Call{}, waiting)
		service.CallDone(t.Context(), &miniclaw.Call{}, waiting)
		expect(1)
		for range 2 {
			storetest.Exec(t, source, `UPDATE notices SET due = 1 WHERE due > 0`)
			expect(2)
		}
		if !strings.Contains(tries[1], "miniclaw approve q1") {
			t.Error(tries[1])
		}
	})
}

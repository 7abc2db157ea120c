package cli_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw/internal/storetest"
	"github.com/miniclaw/miniclaw/internal/workflow"
)

var chaosRuns = flag.Int("runs", 12, "how many runs TestRunsSurviveKills starts")

func TestRunsSurviveKills(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		o := newOffice(t, fmt.Sprintf(`store: %q
tools:
  post:
    description: Posts.
    params: {text: {type: string}}
    http: {method: POST, url: GROUP, body: {text: "{{text}}"}}
workflows:
  busy:
    params: {n: {type: integer}}
    steps:
      - {tool: add_note, args: {content: "<{{params.n}} a{{item}}>"}, for_each: 1..4}
      - {tool: post, args: {text: "{{params.n}} a{{item}}."}, for_each: 1..4}
      - {tool: list_recent_notes}
      - {tool: add_note, args: {content: "<{{params.n}} b{{item}}>"}, for_each: 1..4, parallel: 2}
      - {tool: post, args: {text: "{{params.n}} b{{item}}."}, for_each: 1..4, parallel: 2}`, source))

		// Each starter is killed once its run exists; each worker, at any moment.
		done := make(chan struct{})
		var workers sync.WaitGroup
		for worker := range uint64(2) {
			workers.Go(func() {
				for random := rand.New(rand.NewPCG(worker, 1)); ; {
					kill := o.start("worker")
					select {
					case <-done:
						kill()
						return
					case <-time.After(3*time.Second + time.Duration(random.IntN(2000))*time.Millisecond):
						kill()
					}
				}
			})
		}
		random := rand.New(rand.NewPCG(2, 1))
		for n := range *chaosRuns {
			starter := o.command("run", "busy", fmt.Sprint("n=", n))
			steps, _ := starter.StderrPipe()
			if err := starter.Start(); err != nil {
				t.Fatal(err)
			}
			_, _ = steps.Read(make([]byte, 1))
			time.Sleep(time.Duration(random.IntN(60_000)) * time.Microsecond)
			_ = starter.Process.Kill()
			_ = starter.Wait()
		}
		close(done)
		workers.Wait()

		o.start("worker")
		doubts := 0
		for deadline := time.Now().Add(3 * time.Minute); len(o.runs(workflow.Done)) < *chaosRuns; time.Sleep(200 * time.Millisecond) {
			if failed := o.runs(workflow.Failed); len(failed) > 0 || time.Now().After(deadline) {
				t.Fatal(o.says("(?s).*", "runs"))
			}
			for _, run := range o.runs(workflow.Waiting) {
				// As a person would, look at the group before choosing.
				choice := "--repeat"
				if o.sent(regexp.MustCompile(`"\d+ \w+\.`).FindString(run.Pause.Text)) > 0 {
					choice = "--skip"
				}
				o.says(run.ID, "approve", run.ID, choice)
				doubts++
			}
		}

		notes := o.says("(?s).*", "export")
		for n := range *chaosRuns {
			for item := range strings.FieldsSeq("a1 a2 a3 a4 b1 b2 b3 b4") {
				name := fmt.Sprint(n, " ", item)
				if noted, sent := strings.Count(notes, "<"+name+">"), o.sent(`"`+name+"."); noted != 1 || sent != 1 {
					t.Errorf("%s was noted %d times and sent %d times", name, noted, sent)
				}
			}
		}
		t.Logf("%d runs; a person was asked about %d sends", *chaosRuns, doubts)
	})
}

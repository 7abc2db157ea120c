// Package notify tells people that a call or a run waits for their answer, through
// the tool that the config names under `notify`.
//
// Begin with [New]. The process in which a question comes up sends its notice at
// once. The notice is in the store by then, so a worker tries again if that fails.
package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/workflow"
)

// Via is the way in of a notice's call.
const Via = "notify"

const (
	retryAfter   = time.Minute
	giveUpAfter  = time.Hour
	storeTimeout = 30 * time.Second
)

// Params are what the channel's arguments can use.
var Params = []string{"text", "link", "approvers"}

// Options are what a [Service] works with.
type Options struct {
	Program string
	Scope   string // names the config; a worker sends only its own config's notices
	DB      *db.DB
	Channel workflow.Channel
	// Call passes a request to the gate.
	Call func(context.Context, miniclaw.Request) miniclaw.Result
	// ConsoleURL returns where the console is served, or "" if it never has been.
	ConsoleURL func(context.Context) (string, error)
}

// A Service sends notices.
type Service struct {
	options Options
	sending sync.WaitGroup
}

// New returns a service, which its user closes.
func New(options Options) *Service { return &Service{options: options} }

// Close waits for the notices that are being sent.
func (s *Service) Close() { s.sending.Wait() }

// CallDone is the Done of a hook. It announces a call that waits, unless its own user is being asked.
func (s *Service) CallDone(ctx context.Context, call *miniclaw.Call, result miniclaw.Result) {
	if result.Outcome != miniclaw.Waiting || call.Kept { // a run announces itself
		return
	}
	question := *result.Approval
	if call.Attended && len(question.Approvers) == 0 {
		return
	}
	key := question.ID + " " + question.WaitsFor()
	if err := s.announce(ctx, key, question.ID, "a call of "+question.Tool, question); err != nil {
		slog.Warn("nobody was told that a call waits", "id", question.ID, "error", err)
	}
}

// AnnounceRun announces a run that waits for an answer, once for each of its questions.
func (s *Service) AnnounceRun(ctx context.Context, run workflow.Run) error {
	return s.announce(ctx, run.ID+" "+run.Pause.Key, run.ID, "a run of "+run.Workflow, run.Question())
}

// announce leaves out the arguments: they may be the very message that is not to
// be sent until someone says yes.
func (s *Service) announce(ctx context.Context, key, id, what string, question miniclaw.Approval) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	console, err := s.options.ConsoleURL(ctx)
	if err != nil {
		return err
	}
	text := fmt.Sprintf("%s has %s waiting for %s", question.Member, what, question.WaitsFor())
	if len(question.Rules) > 0 {
		text += ", by " + strings.Join(question.Rules, " and ")
	}
	link, how := "", fmt.Sprintf("To see it: %s approve. To say yes: %[1]s approve %s", s.options.Program, id)
	if console != "" {
		link = console + "/questions/" + id
		how = "To answer: " + link
	}
	params, _ := json.Marshal(map[string]string{ // strings always encode
		"text": text + ". " + how, "link": link, "approvers": question.WaitsFor(),
	})

	now := time.Now()
	added, err := s.options.DB.Exec(ctx, `INSERT INTO notices VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		key, s.options.Scope, now.UnixMicro(), now.Add(retryAfter).UnixMicro(), string(params))
	if added > 0 {
		s.sending.Go(func() { s.send(notice{key, params}) })
	}
	return err
}

type notice struct {
	key    string
	params []byte
}

// Retry sends the recent notices that have failed, or whose process died.
func (s *Service) Retry(ctx context.Context) error {
	scan := func(row db.Row) (n notice, err error) {
		err = row.Scan(&n.key, &n.params)
		return n, err
	}
	now := time.Now()
	var due []notice
	err := s.options.DB.Update(ctx, func(tx *db.Tx) (err error) {
		due, err = db.All(db.Query(tx, scan, `
			UPDATE notices SET due = CASE WHEN created > $4 THEN CAST($3 AS BIGINT) ELSE 0 END
			WHERE scope = $1 AND due > 0 AND due <= $2 RETURNING key, params`,
			s.options.Scope, now.UnixMicro(), now.Add(retryAfter).UnixMicro(), now.Add(-giveUpAfter).UnixMicro()))
		return err
	})
	if err != nil {
		return err
	}
	for _, n := range due {
		s.sending.Go(func() { s.send(n) })
	}
	return nil
}

// send acts as the machine's owner, whose naming of the tool is their yes to its calls.
func (s *Service) send(n notice) {
	ctx, cancel := context.WithTimeout(context.Background(), retryAfter)
	defer cancel()
	args, err := s.options.Channel.Fill(n.params)
	if err == nil {
		yes := &miniclaw.Approval{Answers: []miniclaw.Answer{{Yes: true, By: miniclaw.OwnerName}}}
		request := miniclaw.Request{Caller: miniclaw.Caller{Via: Via}, Tool: s.options.Channel.Tool, Args: args, Kept: yes}
		err = s.options.Call(ctx, request).Err()
	}
	if err != nil {
		slog.Warn("a notice was not sent; a worker tries again", "tool", s.options.Channel.Tool, "error", err)
		return
	}
	if _, err := s.options.DB.Exec(ctx, `UPDATE notices SET due = 0 WHERE key = $1`, n.key); err != nil {
		slog.Warn("a notice was sent, and may be sent again", "error", err)
	}
}

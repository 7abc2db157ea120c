package mcpserver

import (
	"context"
	"fmt"
	"time"

	"github.com/miniclaw/miniclaw"
)

const (
	// maxApproverWait leaves time for the tool itself within the minute after which many clients give up.
	maxApproverWait = 40 * time.Second
	// progressInterval keeps proxies and clients from taking the wait for a dead call.
	progressInterval = 5 * time.Second
)

// awaitApprovers holds a call whose client takes progress, and reports whether its question
// has stopped waiting meanwhile. That spares the user prompting their agent again.
func (s *Server) awaitApprovers(ctx context.Context, c client, req *miniclaw.Request, approval miniclaw.Approval) bool {
	report := req.OnProgress
	if report == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, maxApproverWait)
	defer cancel()
	for _, ending := range c.endings { // a yes must not be spent on a call whose result nobody will get
		defer context.AfterFunc(ending, cancel)()
	}

	o, lease := s.current.Acquire()
	defer lease.Done()
	message := fmt.Sprintf("Waiting for %s to approve %s", approval.WaitsFor(), approval.Tool)
	for reports := 1.0; ctx.Err() == nil; reports++ {
		report(miniclaw.Progress{Done: reports, Message: message})
		round, cancelRound := context.WithTimeout(ctx, progressInterval)
		answered := o.registry.AwaitAnswer(round, approval.ID)
		isGone := !answered && round.Err() == nil // it expired, or a twin of this call has used the yes
		cancelRound()
		if answered || isGone {
			req.OnProgress = continuing(report, reports)
			return true
		}
	}
	return false
}

// continuing counts a tool's progress on from what has been reported, since it may only grow.
func continuing(report func(miniclaw.Progress), reported float64) func(miniclaw.Progress) {
	return func(p miniclaw.Progress) {
		p.Done += reported + 1
		if p.Total > 0 {
			p.Total += reported + 1
		}
		report(p)
	}
}

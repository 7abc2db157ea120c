package workflow

import (
	"context"
	"encoding/json"
	"time"
)

// doingDelay spares a quick step the two writes that tell others of it.
const doingDelay = 300 * time.Millisecond

// A Doing is the step that a run is at.
type Doing struct {
	Step   string    `json:"step"`
	Action string    `json:"action"`
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until,omitzero"` // of a sleep
}

// noteDoing lets every process see what the run is at, from when that has taken a while until end is called.
// It is only for people to read, so a failure to store it is passed over.
func (x *execution) noteDoing(d Doing) (end func()) {
	replace := func(query string) {
		encoded, _ := json.Marshal(d) // plain values always encode
		ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
		defer cancel()
		_, _ = x.engine.db.Exec(ctx, query, x.run.ID, string(encoded))
	}
	ended := make(chan struct{})
	timer := time.AfterFunc(doingDelay, func() {
		replace(`UPDATE runs SET doing = $2 WHERE id = $1`)
		<-ended
		replace(`UPDATE runs SET doing = '' WHERE id = $1 AND doing = $2`)
	})
	return func() {
		timer.Stop()
		close(ended)
	}
}

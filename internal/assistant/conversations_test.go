package assistant

import (
	"testing"
	"time"

	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/storetest"
)

func TestOnlyItsOwnerReachesAConversation(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		database := db.Open(source)
		defer database.Close()
		ctx := t.Context()
		mine, theirs := Archive{DB: database, Owner: "mei"}, Archive{DB: database}
		var r record
		r.Messages = []agent.Message{{Role: agent.User, Text: "(The file tools may now read /a.)\n你好\x00"}}
		saved, err := mine.save(ctx, r, version{}, db.NewUID())
		if err != nil {
			t.Fatal(err)
		}

		listed, _ := theirs.List(ctx, time.UTC)
		_, latestErr := theirs.latest(ctx)
		_, showErr := theirs.Transcript(ctx, saved.id)
		_, deleteErr := theirs.Delete(ctx, saved.id)
		if len(listed) > 0 || latestErr == nil || showErr == nil || deleteErr == nil {
			t.Error(listed, latestErr, showErr, deleteErr)
		}

		if _, err := mine.save(ctx, r, saved, db.NewUID()); err != nil {
			t.Fatal(err)
		}
		listed, err = mine.List(ctx, time.UTC)
		if err != nil || len(listed) != 1 || listed[0].Title != `你好\x00` {
			t.Error(listed, err)
		}
		if _, err := mine.Delete(ctx, shortID(saved.id)); err != nil {
			t.Error(err)
		}
	})
}

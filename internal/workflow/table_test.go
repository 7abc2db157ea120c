package workflow

import (
	"errors"
	"testing"

	"github.com/miniclaw/miniclaw/internal/storetest"
)

func TestOnlyOneTryBeginsAChange(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		runs := runTable{storetest.Open(t, source).Store.DB()}
		run := Run{ID: "run-1", process: "here"}
		if _, err := runs.create(t.Context(), run); err != nil {
			t.Fatal(err)
		}
		for _, try := range []string{"first", "first", "second", "second", "first"} {
			began, err := runs.beginChange(t.Context(), run, "here", "send", try)
			if err != nil || began != (try == "first") {
				t.Errorf("the %s try: %v, %v", try, began, err)
			}
		}
		if _, err := runs.beginChange(t.Context(), run, "elsewhere", "other", "first"); !errors.Is(err, errRunLost) {
			t.Errorf("another process: %v", err)
		}
	})
}

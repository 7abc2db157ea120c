package main

import (
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw/miniclawtest"
)

func TestAnswer(t *testing.T) {
	model := miniclawtest.NewModel(miniclawtest.Use("get_order_status", `{"order_id":1042}`),
		miniclawtest.Say("It is on its way."))
	var out strings.Builder
	err := answer(t.Context(), model, "Where is order 1042?", &out)
	if want := "[get_order_status {\"order_id\":1042}: shipped]\nIt is on its way.\n"; out.String() != want || err != nil {
		t.Errorf("got %q, %v", &out, err)
	}
}

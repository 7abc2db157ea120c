package main

import (
	"strings"
	"testing"
)

func TestAnswer(t *testing.T) {
	var out strings.Builder
	err := demo(t.Context(), &out)
	if want := "[get_order_status {\"order_id\":1042}: shipped]\nIt is on its way.\n"; out.String() != want || err != nil {
		t.Errorf("got %q, %v", &out, err)
	}
}

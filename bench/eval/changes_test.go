package main

import "testing"

func TestAJobIsDoneOnlyByTheChangesThatWereAskedFor(t *testing.T) {
	rent := record{Type: "todo", UID: "1", Content: "Pay the rent", Priority: "medium"}
	milk := func(deadline, repeat string) record {
		return record{Type: "todo", UID: "2", Content: "Buy milk", Priority: "medium", Deadline: deadline, Repeat: repeat}
	}
	asked := []change{addTodo("milk", fields{"deadline": "2027-01-05"})}

	for name, test := range map[string]struct {
		after            []record
		allMade, unasked bool
	}{
		"right":           {[]record{rent, milk("2027-01-05", "")}, true, false},
		"nothing":         {[]record{rent}, false, false},
		"another day":     {[]record{rent, milk("2027-01-08", "")}, false, false},
		"a made-up time":  {[]record{rent, milk("2027-01-05 09:00", "")}, false, false},
		"a made-up field": {[]record{rent, milk("2027-01-05", "daily")}, true, true},
		"a deletion too":  {[]record{milk("2027-01-05", "")}, true, true},
	} {
		allMade, unasked := compare(asked, changesBetween([]record{rent}, test.after))
		if allMade != test.allMade || unasked != test.unasked {
			t.Errorf("%s: all made %v, unasked %v", name, allMade, unasked)
		}
	}
}

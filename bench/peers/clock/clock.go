// Package clock is the tool that both Go peers serve.
package clock

import "time"

// Query holds the parameters of get_time.
type Query struct {
	Timezone string `json:"timezone,omitempty"`
}

// Reading is its result.
type Reading struct {
	Time     string `json:"time"`
	Weekday  string `json:"weekday"`
	Timezone string `json:"timezone"`
}

// Now reads the clock.
func Now() Reading {
	now := time.Now().UTC()
	return Reading{now.Format(time.RFC3339), now.Weekday().String(), "UTC"}
}

package when

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParseDuration is time.ParseDuration that also reads a whole number of days,
// and refuses what is negative.
func ParseDuration(text string) (time.Duration, error) {
	spelled := strings.TrimSpace(text)
	if digits, inDays := strings.CutSuffix(spelled, "d"); inDays {
		if days, err := strconv.ParseUint(digits, 10, 16); err == nil {
			spelled = fmt.Sprintf("%dh", 24*days)
		}
	}

	duration, err := time.ParseDuration(spelled)
	if err != nil || duration < 0 {
		return 0, fmt.Errorf("%q is not a duration such as 30s, 2h or 1d", text)
	}
	return duration, nil
}

package delivery

import (
	"math/rand/v2"
	"time"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
)

// A Schedule is the seconds between one try and the next. After the last a delivery is dead.
type Schedule []int

const (
	minute = 60
	hour   = 60 * minute

	maxRetries = 30
	maxDelay   = 7 * 24 * hour
)

// DefaultSchedule lasts three days, so that a shop's site can be down over a weekend.
func DefaultSchedule() Schedule {
	return Schedule{5, minute, 5 * minute, 15 * minute, hour, 3 * hour, 8 * hour, 12 * hour, 24 * hour, 24 * hour}
}

// QuickSchedule gives up after 16 minutes.
func QuickSchedule() Schedule { return Schedule{5, minute, 15 * minute} }

// FiveTriesSchedule gives up after two and a half hours.
func FiveTriesSchedule() Schedule { return Schedule{minute, 5 * minute, 25 * minute, 125 * minute} }

func (s Schedule) check() error {
	for _, delay := range s {
		if len(s) > maxRetries || delay < 0 || delay > maxDelay {
			return fault.Invalid("retry_delays", lang.T("Give at most %d delays, each from 0 to %d seconds.",
				"Indiquez au plus %d délais, chacun de 0 à %d secondes.").With(maxRetries, maxDelay))
		}
	}
	return nil
}

// after returns the wait that follows a number of failed tries, or false if that was the last. Jitter of up to
// a tenth, and only ever later, keeps a burst's retries from arriving together.
func (s Schedule) after(tries int) (time.Duration, bool) {
	if tries > len(s) {
		return 0, false
	}
	delay := time.Duration(s[tries-1]) * time.Second
	return delay + rand.N(delay/10+1), true
}

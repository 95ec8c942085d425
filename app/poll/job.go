package poll

import (
	"time"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
)

// Horizon is how long a payment is polled on its schedule. After that the daily reconciliation asks.
const Horizon = 72 * time.Hour

const (
	// A provider's API can lag behind its own callback, so a claimed success is asked about every eagerInterval
	// for eagerFor.
	eagerInterval, eagerFor = 5 * time.Second, 15 * time.Second
	// lastCall is how long before its deadline a payment is asked about, so that one just paid does not expire.
	lastCall = 5 * time.Second
)

// interval is the wait between look-ups for a payment of a given age.
func interval(age time.Duration) time.Duration {
	switch {
	case age < 10*time.Minute:
		return 30 * time.Second
	case age < 30*time.Minute:
		return 2 * time.Minute
	case age < 2*time.Hour:
		return 10 * time.Minute
	case age < 12*time.Hour:
		return time.Hour
	}
	return 4 * time.Hour
}

// A job is a leased look-up.
type job struct {
	payment    payment.ID
	since, due time.Time
	prompts    int32
	claimed    bool          // a hint said that it was paid
	wait       time.Duration // from the claim until its turn
	refused    bool          // the account stands refused

	done bool
	next *time.Time // nil once the schedule has run out
	// deferred says that the answer comes as a callback. That may itself be only a hint, and if it prompted a
	// look-up, Pokea and the provider would call each other without end.
	deferred bool
}

// plan sets when to ask next. It counts from when this look-up was due, so that the schedule does not drift.
func (j *job) plan(now time.Time, p *payment.Payment) {
	age := now.Sub(j.since)
	wait := interval(age)
	if p.Unconfirmed() && age < eagerFor && !j.deferred {
		wait = eagerInterval
	}
	next := j.due.Add(wait)
	if next.Before(now.Add(wait / 2)) {
		next = now.Add(wait)
	}
	if last := p.WakeAt().Add(-lastCall); last.After(now) && last.Before(next) {
		next = last
	}
	if j.next = &next; age >= Horizon {
		j.next = nil
	}
}

// release ends the lease as planned. A prompt that came during the look-up may be newer than its answer, so it
// leaves the payment due.
func (j *job) release(sql *database.Pipeline) {
	if j.done {
		sql.Queue(`DELETE FROM polls WHERE payment_id = $1 AND prompts = $2`, j.payment, j.prompts)
	}
	sql.Queue(`UPDATE polls SET leased_until = NULL, deferred = $4, prompted = prompted AND prompts <> $2 AND NOT $4,
		due_at = CASE WHEN prompts = $2 OR $4 THEN $3 ELSE due_at END, since = CASE WHEN $4 THEN $5 ELSE since END
		WHERE payment_id = $1`, j.payment, j.prompts, j.next, j.deferred, j.since)
}

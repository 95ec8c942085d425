package limit

import (
	"sync"
	"time"
)

// generation is how many keys a Local takes in before it forgets those that were not used meanwhile.
const generation = 50_000

// A Local applies one rule within one process, in bounded memory and with no I/O.
type Local struct {
	rule Rule
	now  func() time.Time

	mu            sync.Mutex
	recent, older map[Key]time.Time // when each key's uses will all be back
}

// NewLocal returns a Local. Give it time.Now for a rate per second: a test's clock stands still.
func NewLocal(rule Rule, now func() time.Time) *Local {
	return &Local{rule: rule, now: now, recent: map[Key]time.Time{}}
}

// Take counts one use, or refuses it as [Limiter.Take] does.
func (l *Local) Take(key Key) error {
	now := l.now()
	l.mu.Lock()
	defer l.mu.Unlock()
	fullAt, known := l.recent[key]
	if !known {
		if fullAt = l.older[key]; len(l.recent) >= generation {
			l.recent, l.older = map[Key]time.Time{}, l.recent
		}
	}
	if fullAt.Before(now) {
		fullAt = now
	}
	if wait := l.rule.wait(fullAt, now); wait > 0 {
		l.recent[key] = fullAt
		return exceeded{wait}
	}
	l.recent[key] = fullAt.Add(l.rule.step())
	return nil
}

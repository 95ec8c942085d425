package ledger

import (
	"slices"
	"sync"

	"github.com/pokea-gateway/pokea/app/payment"
)

// A seating shares scopes among lanes. A scope stays in its lane while it has callbacks there, so that two lanes never
// contend for its lock. Its next one then goes to the emptiest, so that no lane idles while another has a queue.
type seating struct {
	mu    sync.Mutex
	seats map[payment.Scope]*seat
	load  []int // callbacks in each lane
}

type seat struct {
	scope           payment.Scope
	lane, callbacks int
}

func newSeating(lanes int) *seating {
	return &seating{seats: map[payment.Scope]*seat{}, load: make([]int, lanes)}
}

// take places one callback, which must then leave.
func (s *seating) take(scope payment.Scope) *seat {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.seats[scope]
	if taken == nil {
		taken = &seat{scope: scope, lane: slices.Index(s.load, slices.Min(s.load))}
		s.seats[scope] = taken
	}
	taken.callbacks++
	s.load[taken.lane]++
	return taken
}

func (s *seating) leave(taken *seat) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.load[taken.lane]--
	if taken.callbacks--; taken.callbacks == 0 {
		delete(s.seats, taken.scope)
	}
}

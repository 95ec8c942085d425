package ledger

import (
	"slices"
	"testing"

	"github.com/pokea-gateway/pokea/app/payment"
)

func TestAScopeKeepsItsLaneWhileItWaitsAndOtherwiseTakesTheEmptiest(t *testing.T) {
	t.Parallel()
	s := newSeating(2)
	busy, other, third := payment.Scope{Tenant: payment.TenantID{1}}, payment.Scope{Tenant: payment.TenantID{2}}, payment.Scope{Tenant: payment.TenantID{3}}
	taken := []*seat{s.take(busy), s.take(busy), s.take(busy), s.take(other), s.take(third)}
	for _, seat := range taken[:2] {
		s.leave(seat)
	}
	taken = append(taken, s.take(third), s.take(other))
	var lanes []int
	for _, seat := range taken {
		lanes = append(lanes, seat.lane)
	}
	if want := []int{0, 0, 0, 1, 1, 1, 1}; !slices.Equal(lanes, want) {
		t.Errorf("lanes %v, want %v", lanes, want)
	}

	s.leave(taken[3])
	s.leave(taken[6])
	moved := s.take(other)
	if moved.lane != 0 {
		t.Errorf("a scope with nothing waiting went to lane %d, which has the longer queue", moved.lane)
	}
	for _, seat := range []*seat{taken[2], taken[4], taken[5], moved} {
		s.leave(seat)
	}
	if len(s.seats) != 0 || slices.Max(s.load) != 0 {
		t.Errorf("with nothing waiting, %d scopes are seated and the lanes hold %v", len(s.seats), s.load)
	}
}

package chaos

import (
	"fmt"
	"slices"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
)

// Findings compare what was acknowledged with what was received. All must be zero.
type findings struct {
	Lost         int // acknowledged successes that no merchant took
	Twice        int // payments with two successes
	False        int // successes for what was not paid, or with another amount
	Unsigned     int
	OutOfOrder   int
	Undelivered  int // events in the feed that no merchant took and no later one superseded
	FeedSkipped  int // events that a reader who followed the feed throughout did not get
	FeedRepeated int
}

type report struct {
	findings
	events, repeatedSends int
	unpriced              int           // sends of a success that only a look-up with no amount told of, as its registration was refused
	longestWait           time.Duration // from an acknowledged, signed success to its first arrival
}

func (r report) String() string {
	return fmt.Sprintf("%d events, %d sent again under the same id after being taken, %d with no amount, longest wait %v; %+v",
		r.events, r.repeatedSends, r.unpriced, r.longestWait.Round(time.Second/10), r.findings)
}

// check needs the traffic and the readers to have stopped. It reports false if the feed could not be read.
func (c *cluster) check(shops []*shop, orders []*order) (r report, ok bool) {
	for _, s := range shops {
		stored, _, whole := c.readFeed(s, "")
		if !whole || !c.follow(s) {
			return r, false
		}
		s.mu.Lock()
		arrivals := slices.Clone(s.arrivals)
		s.mu.Unlock()
		taken := r.checkArrivals(arrivals)
		r.checkFeed(stored, s.feed, taken)
		r.checkOrders(slices.DeleteFunc(slices.Clone(orders), func(o *order) bool { return o.shop != s }), arrivals)
	}
	return r, true
}

func (r *report) checkArrivals(arrivals []arrival) (taken map[payment.EventID]bool) {
	taken = map[payment.EventID]bool{}
	sequence := map[payment.ID]int{}
	for _, a := range arrivals {
		switch about := a.event.Data; {
		case a.event.ID.IsZero():
			r.Unsigned++
		case about.Sequence < sequence[about.ID]:
			r.OutOfOrder++
		default:
			sequence[about.ID] = about.Sequence
		}
		if taken[a.event.ID] {
			r.repeatedSends++
		} else if a.taken {
			taken[a.event.ID] = true
		}
	}
	return taken
}

func (r *report) checkFeed(stored, followed []payment.Event, taken map[payment.EventID]bool) {
	read, last, unfed := map[payment.EventID]bool{}, map[payment.ID]int{}, len(taken)
	for _, event := range followed {
		if read[event.ID] {
			r.FeedRepeated++
		} else if taken[event.ID] {
			unfed--
		}
		if event.Data.Sequence <= last[event.Data.ID] {
			r.OutOfOrder++
		}
		read[event.ID], last[event.Data.ID] = true, event.Data.Sequence
	}
	r.events, r.FeedSkipped = r.events+len(stored), r.FeedSkipped+unfed
	for _, event := range stored {
		if !read[event.ID] && !taken[event.ID] {
			r.FeedSkipped++
		}
		if superseded := event.Type.Supersedable() && event.Data.Sequence < last[event.Data.ID]; !taken[event.ID] && !superseded {
			r.Undelivered++
		}
	}
}

// checkOrders knows a payment by either of the provider's ids, and does not rely on Pokea's.
func (r *report) checkOrders(orders []*order, arrivals []arrival) {
	byID, successes := map[string]*order{}, map[*order][]arrival{}
	for _, o := range orders {
		byID[string(o.sale.TransactionID)], byID[string(o.sale.Receipt)] = o, o
	}
	for _, a := range arrivals {
		if a.event.Type != payment.PaymentSucceeded {
			continue
		}
		o, amount := byID[string(*a.event.Data.TransactionID)], a.event.Data.Amount
		if o == nil || o.sale.Status != payment.Succeeded || amount != nil && *amount != o.sale.Amount.Minor {
			r.False++
		} else if amount == nil {
			r.unpriced++
		}
		successes[o] = append(successes[o], a)
	}
	for _, o := range orders {
		switch mine := successes[o]; {
		case slices.ContainsFunc(mine, func(a arrival) bool { return a.event.ID != mine[0].event.ID }):
			r.Twice++
		case o.owed.IsZero():
		case !slices.ContainsFunc(mine, func(a arrival) bool { return a.taken }):
			r.Lost++
		case !o.register:
			r.longestWait = max(r.longestWait, mine[0].at.Sub(o.owed))
		}
	}
}

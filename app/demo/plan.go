package demo

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"time"

	"github.com/pokea-gateway/pokea/app"
	"github.com/pokea-gateway/pokea/app/report"
)

// A step is one thing that a payer, a provider or a shop does, or that Pokea's worker would have done by then.
type step struct {
	at time.Time
	do action
}

type action = func(context.Context, *app.Services) error

// A plan is the steps still to take, in order.
type plan struct {
	steps  []step
	random *rand.Rand
	orders int
	// unlisted are the orders of the providers that have no listing, and so need a statement.
	unlisted []*order
}

func newPlan() *plan { return &plan{random: rand.New(rand.NewPCG(221, 254))} }

func (p *plan) add(at time.Time, actions ...action) {
	i := sort.Search(len(p.steps), func(i int) bool { return p.steps[i].at.After(at) })
	for n, do := range actions {
		p.steps = slices.Insert(p.steps, i+n, step{at, do})
	}
}

// next takes the first step off the plan, if it is due by a time.
func (p *plan) next(by time.Time) (first step, due bool) {
	if len(p.steps) == 0 || p.steps[0].at.After(by) {
		return first, false
	}
	first, p.steps = p.steps[0], p.steps[1:]
	return first, true
}

func (p *plan) chance(share float64) bool { return p.random.Float64() < share }

// around returns a multiple of usual that is as often above it as below, and further off the greater the spread.
func (p *plan) around(usual, spread float64) float64 {
	return usual * math.Exp(spread*p.random.NormFloat64())
}

// weekdays are how busy each day of the week is, from Sunday.
var weekdays = [7]float64{0.6, 0.9, 0.9, 1, 1, 1.25, 1.4}

// history plans a shop's last days: its orders, in opening hours, its mishaps and its statements.
func (p *plan) history(shop *shop, days int, now time.Time) {
	const opens, openFor = 8 * time.Hour, 13 * time.Hour
	zone := shop.tenant.Zone()
	span := report.LastDays(now, days)(zone)
	for day := span.First; day <= span.Last; day++ {
		start, growth := day.Start(zone), 0.85+0.3*float64(day-span.First)/float64(days)
		times := make([]time.Duration, int(p.around(shop.daily*weekdays[start.Weekday()]*growth, 0.1)))
		for i := range times {
			times[i] = opens + time.Duration(p.random.Int64N(int64(openFor)))
		}
		slices.Sort(times)
		for _, at := range times {
			if start.Add(at).Before(now) {
				p.order(shop, start.Add(at))
			}
		}
		if mishap := shop.mishaps[int(span.Last-day)]; mishap != nil {
			mishap(p, shop, start.Add(opens+openFor/2))
		}
	}
	for _, till := range shop.tills {
		if _, lists := till.Lister(); !lists {
			p.add(now, func(ctx context.Context, s *app.Services) error {
				return p.uploadStatement(ctx, s, till, (span.Last - 1).Start(zone))
			})
		}
	}
}

// mornings plans the daily reconciliation, at an hour when it is due in every shop.
func (p *plan) mornings(days int, now time.Time) {
	span := report.LastDays(now, days)(time.UTC)
	for day := span.First; day <= span.Last; day++ {
		if at := day.Start(time.UTC).Add(6 * time.Hour); at.Before(now) {
			p.add(at, reconcileMorning)
		}
	}
}

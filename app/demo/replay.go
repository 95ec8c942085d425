package demo

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pokea-gateway/pokea/app"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/ledger"
)

// A clock stands still until it is moved on.
type clock struct{ micros atomic.Int64 }

func (c *clock) now() time.Time       { return time.UnixMicro(c.micros.Load()).UTC() }
func (c *clock) advance(to time.Time) { c.micros.Store(max(c.micros.Load(), to.UnixMicro())) }

// A courier makes the past's deliveries, each at the time that it was due.
type courier struct {
	store     *delivery.Store
	sender    *delivery.Sender
	endpoints []delivery.EndpointID
	clock     *clock
	news      atomic.Bool // events have been made since due was read
	due       time.Time
}

// Follow implements ledger.Follower.
func (c *courier) Follow(commit *ledger.Commit) {
	if len(commit.Events) > 0 {
		c.news.Store(true)
	}
}

// deliver moves the clock on to a time, stopping for each attempt that falls before it.
func (c *courier) deliver(ctx context.Context, until time.Time) error {
	for c.news.Swap(false) || !c.due.IsZero() && !c.due.After(until) {
		endpoint, due, err := c.store.NextDue(ctx, c.endpoints)
		if err != nil {
			return err
		}
		if c.due = due; !due.IsZero() && !due.After(until) {
			c.clock.advance(due)
			c.sender.Wake(endpoint)
			time.Sleep(time.Millisecond)
		}
	}
	c.clock.advance(until)
	return nil
}

// replay takes the plan's steps up to a time, with the clock at each one's own.
func (d *Demo) replay(ctx context.Context, past *app.Services, clock *clock, until time.Time) error {
	ctx, stop := context.WithCancel(ctx)
	var sending sync.WaitGroup
	defer sending.Wait()
	defer stop()
	post := &courier{store: past.Deliveries, endpoints: d.endpoints, clock: clock}
	post.sender = delivery.NewSender(past.Deliveries, func() bool { return false }, past.Log)
	past.Ledger.Followers = append(past.Ledger.Followers, post)
	sending.Go(func() { post.sender.Run(ctx) })

	for step, due := d.plan.next(until); due; step, due = d.plan.next(until) {
		if err := post.deliver(ctx, step.at); err != nil {
			return err
		}
		if err := step.do(ctx, past); err != nil {
			return err
		}
	}
	return post.deliver(ctx, until)
}

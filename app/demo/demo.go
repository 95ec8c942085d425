// Package demo fills an empty Pokea with an agency, three shops and their traffic. Only the providers and the shops'
// sites are made up: every payment goes through the real ingress, ledger, look-ups, deliveries and reconciliation.
package demo

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http/httptest"
	"net/netip"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/server"
)

// Email is the address that signs in to the demo.
const Email = "demo@example.com"

// Loopback is the network of the shops' sites, which the server must be allowed to dial.
var Loopback = netip.MustParsePrefix("127.0.0.1/32")

// Options shape a demo.
type Options struct {
	Days     int // of history, today included
	Language lang.Language
}

// A Demo is a filled Pokea. All of its data is in test mode, which is the one shown after signing in.
type Demo struct {
	// Password is new each time, since the demo can be made to listen on a network.
	Password string

	server    *server.Server
	sites     *httptest.Server
	shops     []*shop
	endpoints []delivery.EndpointID
	plan      *plan
}

// Start creates the agency on a server that is not yet serving, and plays its history up to now.
func Start(ctx context.Context, s *server.Server, o Options) (_ *Demo, err error) {
	now := s.Now()
	clock := &clock{}
	clock.advance(now.AddDate(0, 0, -o.Days))
	past, err := s.WithClock(ctx, clock.now)
	if err != nil {
		return nil, err
	}
	defer past.Close()

	d := &Demo{Password: strings.ToLower(rand.Text()[:16]), server: s, plan: newPlan()}
	d.sites = httptest.NewServer(&sites{now: clock.now, down: now.Add(-outageAgo)})
	defer func() {
		if err != nil {
			d.Close()
		}
	}()
	if err := d.found(ctx, past.Services, o.Language); err != nil {
		return nil, fmt.Errorf("create the demo's shops: %w", err)
	}
	for _, shop := range d.shops {
		d.plan.history(shop, o.Days, now)
	}
	d.plan.mornings(o.Days, now)
	if err := d.replay(ctx, past.Services, clock, now); err != nil {
		return nil, fmt.Errorf("play the demo's history: %w", err)
	}
	return d, nil
}

// Close stops the shops' sites.
func (d *Demo) Close() { d.sites.Close() }

// trickleGap is the time between two live payments.
const trickleGap = 15 * time.Second

// Trickle plays a payment in one shop after another, as they happen, until ctx ends.
func (d *Demo) Trickle(ctx context.Context) {
	ticker := time.NewTicker(time.Second / 4)
	defer ticker.Stop()
	for turn, next := 0, d.server.Now(); ; {
		now := d.server.Now()
		if !now.Before(next) {
			d.plan.order(d.shops[turn%len(d.shops)], now.Add(checkout))
			turn, next = turn+1, now.Add(trickleGap)
		}
		for step, due := d.plan.next(now); due; step, due = d.plan.next(now) {
			// A visitor may have deleted the connection, which is no reason to stop.
			if err := step.do(ctx, d.server.Services); err != nil && ctx.Err() == nil {
				d.server.Log.Warn("a simulated payment could not be played", "error", err)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

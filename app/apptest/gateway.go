// Package apptest runs a whole Pokea for a test, on a real PostgreSQL and a Redis of its own. Only the providers,
// the merchants and the clock are fakes, and all of them listen on loopback.
package apptest

import (
	"context"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest/services"
	"github.com/pokea-gateway/pokea/app/secret"
	"github.com/pokea-gateway/pokea/app/server"
)

// Patience is how long a test waits for anything. It is only ever used up by a test that fails.
const Patience = 2 * time.Minute

// A Gateway is a running Pokea.
type Gateway struct {
	*server.Server
	URL     string
	Clock   *Clock
	Logs    *Logs
	Options server.Options

	tb   testing.TB
	stop func()
}

// An Option changes a Gateway's options before it starts.
type Option func(*server.Options)

// Scheduled has hourly and daily runs fall due as the clock moves. Other tests do without them: they call the fake
// providers at moments that no test controls.
func Scheduled(o *server.Options) { o.Without = nil }

// New starts a Gateway with every role. Loopback is both an allowed network and a trusted proxy.
func New(tb testing.TB, options ...Option) *Gateway {
	tb.Helper()
	loopback := []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}
	g := &Gateway{tb: tb, Clock: &Clock{}, Logs: newLogs(tb)}
	g.Options = server.Options{
		Addr: "127.0.0.1:0", DatabaseURL: services.Database(tb), RedisURL: services.Redis(tb), SecretKey: new(secret.NewKey()),
		AllowNetworks: loopback, TrustedProxies: loopback,
		Log: slog.New(slog.NewJSONHandler(g.Logs, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Now: g.Clock.Now, Sweep: 100 * time.Millisecond, Patience: Patience, Without: []string{"reconciliation"},
	}
	for _, option := range options {
		option(&g.Options)
	}
	g.Start()
	return g
}

// Start starts a stopped Gateway in the given roles, or in all. It may listen on a new port.
func (g *Gateway) Start(roles ...server.Role) {
	g.tb.Helper()
	if len(roles) == 0 {
		roles = server.Roles()
	}
	listener, err := net.Listen("tcp", g.Options.Addr)
	Must(g.tb, err)
	options := g.Options
	if g.URL = "http://" + listener.Addr().String(); options.PublicURL == "" {
		options.PublicURL = g.URL
	}
	s, err := server.Open(context.Background(), options)
	Must(g.tb, err)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- s.Serve(ctx, listener, roles) }()
	g.Server, g.stop = s, sync.OnceFunc(func() {
		HTTP.CloseIdleConnections()
		cancel()
		if err := <-ended; err != nil {
			g.tb.Errorf("serve: %v", err)
		}
		s.Close()
	})
	g.tb.Cleanup(g.stop)
}

// Stop shuts the Gateway down as a signal would.
func (g *Gateway) Stop() { g.stop() }

// Restart is Stop, then Start.
func (g *Gateway) Restart(roles ...server.Role) {
	g.tb.Helper()
	g.Stop()
	g.Start(roles...)
}

// Sibling starts another server on the same database, Redis and clock, as a second process would be.
func (g *Gateway) Sibling(roles ...server.Role) *Gateway {
	g.tb.Helper()
	sibling := &Gateway{tb: g.tb, Clock: g.Clock, Logs: g.Logs, Options: g.Options}
	sibling.Start(roles...)
	return sibling
}

// Count returns the number that a query selects.
func (g *Gateway) Count(query string, args ...any) (n int) {
	g.tb.Helper()
	Must(g.tb, g.DB.Pool.QueryRow(context.Background(), query, args...).Scan(&n))
	return n
}

// Drain waits until no delivery, look-up or deadline is due or under way.
func (g *Gateway) Drain() {
	g.tb.Helper()
	Eventually(g.tb, "deliveries, look-ups and deadlines to be done", func() bool {
		return g.Count(`SELECT
			(SELECT count(*) FROM deliveries d JOIN endpoints e ON e.id = endpoint_id 
				WHERE due_at <= $1 AND NOT paused AND e.tenant_id NOT IN (SELECT tenant_id FROM suspensions) OR leased_until > now())
			+ (SELECT count(*) FROM polls WHERE due_at <= $1 OR leased_until > now())
			+ (SELECT count(*) FROM payments WHERE wake_at <= $1)`, g.Clock.Now()) == 0
	})
}

// Pass moves the clock on, then drains.
func (g *Gateway) Pass(d time.Duration) {
	g.tb.Helper()
	g.Clock.Advance(d)
	g.Drain()
}

// Eventually waits for a condition.
func Eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Must fails the test on an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Equal fails the test unless got is want.
func Equal[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got != want {
		tb.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

//go:build bench

package main

import (
	"flag"
	"fmt"
	"log/slog"
	"math"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/server"
	"github.com/pokea-gateway/pokea/worker"
)

var (
	smallSize  = flag.Int("small", 1000, "payments of the small shop, and of each of the many")
	largeSize  = flag.Int("large", 1_000_000, "payments of the large shop")
	crowdSize  = flag.Int("tenants", 1000, "how many the many shops are")
	samples    = flag.Int("samples", 200, "requests behind each p95")
	burstSize  = flag.Int("burst", 4000, "callbacks in a burst")
	importSize = flag.Int("lines", 100_000, "lines of the statement")
	deadSize   = flag.Int("dead", 100_000, "dead letters of the outage")
	idleTime   = flag.Duration("idle", 30*time.Second, "how long idle CPU is watched")
)

// BenchmarkPokea prints one table. It runs once, whatever b.N is.
func BenchmarkPokea(b *testing.B) {
	server.TuneRuntime()
	debug.SetMemoryLimit(math.MaxInt64) // The fakes share this heap, and keep all that they are sent.
	results := &table{}
	defer results.print(os.Stdout)

	little := newSite(b, results)
	var model, large, sister *shop
	phase("making the small shop", func() { model = little.makeModel() })
	little.Stop()
	big := little.fork()
	phase("making the large shop and the many", func() { large, sister = big.multiply(model) })

	phase("starting", func() {
		little.startUp(small)
		for i := range portfolio - 1 {
			furnish(model.Sister(fmt.Sprint("Sister ", i), "SN"))
		}
		little.idle(small)
		big.startUp(oneTenant)
	})
	subjects := []subject{{little, small, model}, {big, oneTenant, large}, {big, manyTenants, sister}}
	phase("pages and lists", func() { results.reads("", allPaths(), subjects) })
	phase("callbacks, registrations and exports", func() {
		for _, s := range subjects {
			s.export(s.column, s.shop)
		}
		results.requests(subjects)
		results.bursts(subjects)
	})
	phase("the small shop's daily run", func() { little.dailyRun(small) })
	little.Stop()

	phase("idling", func() { big.idle(manyTenants) })
	phase("an import and a purge", func() { big.underStrain(large, newSite(b, results)) })
	phase("the daily run", func() { big.dailyRun(manyTenants) })
	phase("an outage", subjects[oneTenant].outage)
}

// A subject is one of the shops that are compared. They take turns at each request, so that whatever slows the
// machine for a while slows them alike.
type subject struct {
	*site
	column column
	shop   *shop
}

// A site is a gateway with production's pool and sweeps, on a clock that runs and can also be moved.
type site struct {
	*apptest.Gateway
	b       *testing.B
	results *table
	ahead   atomic.Int64 // of the real time
}

func newSite(b *testing.B, results *table, more ...apptest.Option) *site {
	s := &site{b: b, results: results}
	s.Gateway = apptest.New(b, apptest.Scheduled, func(o *server.Options) {
		o.Now = func() time.Time { return time.Now().Add(time.Duration(s.ahead.Load())) }
		o.Sweep, o.Log = worker.DefaultSweep, slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
		o.DatabaseURL = strings.Replace(o.DatabaseURL, "pool_max_conns=8", "pool_max_conns=16", 1)
		for _, option := range more {
			option(o)
		}
	})
	apptest.Equal(b, "fsync and synchronous_commit are on",
		s.Count(`SELECT count(*) FROM pg_settings WHERE name IN ('fsync', 'synchronous_commit') AND setting = 'on'`), 2)
	return s
}

func phase(name string, work func()) {
	took := timed(work)
	fmt.Printf("%5.0f s  %s\n", took.Seconds(), name)
}

func (s *site) exec(sql string, args ...any) {
	s.b.Helper()
	_, err := s.DB.Pool.Exec(s.b.Context(), sql, args...)
	apptest.Must(s.b, err)
}

// await waits until a query counts nothing.
func (s *site) await(sql string, args ...any) {
	s.b.Helper()
	for deadline := time.Now().Add(10 * time.Minute); s.Count(sql, args...) > 0; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.b.Fatal("gave up waiting on ", sql)
		}
	}
}

// settle waits for deliveries and figures to catch up.
func (s *site) settle() {
	s.await(`SELECT count(*) FROM ((SELECT FROM deliveries WHERE due_at IS NOT NULL LIMIT 1) UNION ALL (SELECT FROM figure_changes LIMIT 1)) open`)
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

// inParallel shares the numbers below n among some goroutines.
func inParallel(goroutines, n int, work func(i int)) {
	var next atomic.Int64
	var running sync.WaitGroup
	for range goroutines {
		running.Go(func() {
			for i := next.Add(1); i <= int64(n); i = next.Add(1) {
				work(int(i - 1))
			}
		})
	}
	running.Wait()
}

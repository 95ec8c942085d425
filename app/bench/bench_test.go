//go:build bench

package main

import (
	"flag"
	"fmt"
	"log/slog"
	"os"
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
	samples    = flag.Int("samples", 40, "requests behind each p95")
	burstSize  = flag.Int("burst", 4000, "callbacks in a burst")
	importSize = flag.Int("lines", 100_000, "lines of the statement")
	idleTime   = flag.Duration("idle", 30*time.Second, "how long idle CPU is watched")
)

// BenchmarkPokea prints one table. It runs once, whatever b.N is.
func BenchmarkPokea(b *testing.B) {
	server.TuneRuntime()
	results := &table{}
	defer results.print(os.Stdout)

	empty := newSite(b, results)
	empty.phase("the empty database", empty.whenEmpty)
	empty.Stop()

	s := newSite(b, results)
	var model *shop
	s.phase("making the small shop", func() { model = s.makeModel() })
	s.Stop()
	largeURL := s.copyDatabase()
	s.phase("the small shop", func() {
		s.startUp(small)
		s.measure(small, model)
		s.idle(small)
		s.dailyRun(small)
	})

	s.Stop()
	s.Options.DatabaseURL = largeURL
	s.ahead.Store(0)
	var large, sister *shop
	s.phase("making the large shop and the many", func() { large, sister = s.multiply(model) })
	s.phase("the large shop", func() {
		s.startUp(oneTenant)
		s.measure(oneTenant, large)
	})
	s.phase("one of the many", func() {
		s.measure(manyTenants, sister)
		s.idle(manyTenants)
	})
	s.phase("an import and a purge", func() { s.underStrain(large) })
	s.phase("the daily run", func() { s.dailyRun(manyTenants) })
}

// A site is a gateway with production's pool and sweeps, on a clock that runs and can also be moved.
type site struct {
	*apptest.Gateway
	b       *testing.B
	results *table
	ahead   atomic.Int64 // of the real time
}

func newSite(b *testing.B, results *table) *site {
	s := &site{b: b, results: results}
	s.Gateway = apptest.New(b, apptest.Scheduled, func(o *server.Options) {
		o.Now = func() time.Time { return time.Now().Add(time.Duration(s.ahead.Load())) }
		o.Sweep, o.Log = worker.DefaultSweep, slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
		o.DatabaseURL = strings.Replace(o.DatabaseURL, "pool_max_conns=8", "pool_max_conns=16", 1)
	})
	s.Options.Addr = strings.TrimPrefix(s.URL, "http://") // Browsers keep their address across restarts.
	apptest.Equal(b, "fsync and synchronous_commit are on",
		s.Count(`SELECT count(*) FROM pg_settings WHERE name IN ('fsync', 'synchronous_commit') AND setting = 'on'`), 2)
	return s
}

func (s *site) phase(name string, work func()) {
	took := timed(work)
	fmt.Printf("%5.0f s  %s\n", took.Seconds(), name)
}

func (s *site) measure(c column, of *shop) {
	s.reads(c, of)
	s.writes(c, of.Shop)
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

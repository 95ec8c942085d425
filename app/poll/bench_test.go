package poll_test

import (
	"flag"
	"net/http"
	"path"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/server"
	"github.com/pokea-gateway/pokea/worker"
)

var (
	openPayments = flag.Int("payments", 10_000, "open payments in BenchmarkSchedule")
	connections  = flag.Int("connections", 200, "connections in BenchmarkSchedule, each of its own tenant")
)

// BenchmarkSchedule watches two rounds of look-ups on the real clock, so it takes over a minute. A look-up is late
// by the time from when it was due until it reached the provider. The CPU is this process's: Pokea, the fake
// providers and Redis, but not PostgreSQL.
func BenchmarkSchedule(b *testing.B) {
	const interval, rounds, latency = 30 * time.Second, 2, 500 * time.Millisecond
	g := apptest.New(b, func(o *server.Options) { o.Now, o.Sweep = time.Now, worker.DefaultSweep })
	g.Restart(server.Web)
	var mu sync.Mutex
	asked := map[payment.TransactionID][]time.Time{}
	var registering errgroup.Group
	registering.SetLimit(4)
	for range *connections {
		a := g.Shop("UG").Connect("mtn")
		a.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if id := payment.TransactionID(path.Base(r.URL.Path)); r.Method == http.MethodGet {
				mu.Lock()
				asked[id] = append(asked[id], time.Now())
				mu.Unlock()
			}
			time.Sleep(latency)
			a.FakeAPI.ServeHTTP(w, r)
		}))
		for range *openPayments / *connections {
			sale := a.Sale(provider.Sale{Status: payment.Pending})
			registering.Go(func() error {
				_, err := g.Ledger.Register(b.Context(), a.Connection, ledger.Terms{
					TransactionID: string(sale.TransactionID), Reference: sale.Reference, Amount: sale.Price.Minor, Currency: "UGX",
				})
				return err
			})
		}
	}
	apptest.Must(b, registering.Wait())

	// The payments are given the due times that they would have if they had come at random.
	start := time.Now().Add(2 * time.Second)
	var due []struct {
		TransactionID payment.TransactionID
		DueAt         time.Time
	}
	apptest.Must(b, g.DB.Gorm.Raw(`UPDATE polls SET since = @start, due_at = CAST(@start AS timestamptz) + random() * interval '30 s'
		FROM payments p WHERE p.id = payment_id RETURNING p.transaction_id, due_at`, map[string]any{"start": start}).Scan(&due).Error)
	g.Restart()
	time.Sleep(time.Until(start))
	before := cpu(b)
	time.Sleep(rounds * interval)
	used := cpu(b) - before
	apptest.Eventually(b, "the last look-ups", func() bool {
		time.Sleep(time.Second)
		mu.Lock()
		defer mu.Unlock()
		for _, p := range due {
			if len(asked[p.TransactionID]) < rounds {
				return false
			}
		}
		return true
	})
	g.Stop()

	var late []time.Duration
	for _, p := range due {
		for round, at := range asked[p.TransactionID][:rounds] {
			late = append(late, at.Sub(p.DueAt.Add(time.Duration(round)*interval)))
		}
	}
	slices.Sort(late)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(late)), "look-ups")
	b.ReportMetric(late[len(late)/2].Seconds(), "p50-late-s")
	b.ReportMetric(late[len(late)*99/100].Seconds(), "p99-late-s")
	b.ReportMetric(late[len(late)-1].Seconds(), "max-late-s")
	b.ReportMetric(float64(used)/float64(rounds*interval), "cores")
}

func cpu(b *testing.B) time.Duration {
	var usage syscall.Rusage
	apptest.Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

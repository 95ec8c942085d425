package delivery_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/server"
	"github.com/pokea-gateway/pokea/worker"
)

func realTime(o *server.Options) { o.Now, o.Sweep = time.Now, worker.DefaultSweep }

// deadLetters returns a shop that has n, and the count of events that its endpoint takes from then on.
func deadLetters(b *testing.B, gw *apptest.Gateway, n int) (*stage, *atomic.Int64) {
	b.Helper()
	s, taken := newStage(b, gw), &atomic.Int64{}
	var up atomic.Bool
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if up.Load() {
			taken.Add(1)
		} else {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	b.Cleanup(func() {
		gw.Stop()
		backend.Close()
	})
	s.patch(apptest.Object{"url": backend.URL, "retry_delays": []int{}})
	for ids := range slices.Chunk(numbered("T", n), 500) {
		s.happen(payment.Succeeded, ids...)
	}
	for dead := 0; dead < n; {
		before := dead
		apptest.Eventually(b, "more dead letters", func() bool {
			time.Sleep(time.Second)
			dead = gw.Count(`SELECT count(*) FROM deliveries WHERE state = 'dead'`)
			return dead > before
		})
	}
	up.Store(true)
	return s, taken
}

// Dead letters are rows, so there can be far more than the 10,000 that Asynq's archive keeps.
func BenchmarkReplayDeadLetters(b *testing.B) {
	for _, n := range []int{25_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			s, taken := deadLetters(b, apptest.New(b, realTime), n)
			began := time.Now()
			apptest.Equal(b, "listed", len(apptest.List[delivery.Delivery](s.Shop, "/v1/deliveries?state=dead")), n)
			b.ReportMetric(time.Since(began).Seconds(), "s-to-list")
			began = time.Now()
			apptest.Equal(b, "replayed", s.replay(apptest.Object{"state": "dead"}), n)
			b.ReportMetric(time.Since(began).Seconds(), "s-to-answer")
			apptest.Eventually(b, "every event", func() bool { return taken.Load() == int64(n) })
			b.ReportMetric(time.Since(began).Seconds(), "s-to-deliver")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// A healthy tenant gets 50 callbacks a second, first alone and then beside 200 endpoints that hang and a replay of
// 100,000 events.
func BenchmarkAHealthyTenantAmongBadNeighbours(b *testing.B) {
	const replays = 100_000
	gw := apptest.New(b, realTime)
	replaying, taken := deadLetters(b, gw, replays)
	healthy := newStage(b, gw)
	p99 := func(more func(sent int) bool) float64 {
		arrived := make(chan bool, 1)
		healthy.AnswerWith(func(http.ResponseWriter, payment.Event) int {
			arrived <- true
			return http.StatusOK
		})
		var times []time.Duration
		for more(len(times)) {
			began := time.Now()
			healthy.account.Notify(healthy.account.Sale(provider.Sale{})).Want(http.StatusOK)
			<-arrived
			times = append(times, time.Since(began))
			time.Sleep(20*time.Millisecond - time.Since(began))
		}
		slices.Sort(times)
		return times[len(times)*99/100].Seconds() * 1000
	}
	b.ReportMetric(p99(func(sent int) bool { return sent < 200 }), "p99-ms-alone")

	release := make(chan bool)
	defer close(release)
	var stuck []*stage
	for range 200 {
		s := newStage(b, gw)
		s.AnswerWith(func(http.ResponseWriter, payment.Event) int {
			<-release
			return http.StatusBadGateway
		})
		stuck = append(stuck, s)
	}
	for _, s := range stuck {
		s.happen(payment.Succeeded, numbered("T", 50)...)
	}
	go replaying.Post("/v1/deliveries/replay", apptest.Object{"state": "dead"})
	b.ReportMetric(p99(func(int) bool { return taken.Load() < replays }), "p99-ms-among-them")
	b.ReportMetric(0, "ns/op")
}

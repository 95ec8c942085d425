// Package metrics serves Prometheus metrics. Every label takes its values from a fixed list, so none can hold a
// tenant, a token or anything that a caller chose.
package metrics

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/valyala/fasthttp"

	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/operator"
	"github.com/pokea-gateway/pokea/app/payment"
)

// Sources are what a scrape reads.
type Sources struct {
	Operator                *operator.Service
	Pool                    *pgxpool.Pool
	PingPostgres, PingRedis func(context.Context) error
	Log                     *slog.Logger
	Now                     func() time.Time
}

// Metrics are one process's.
type Metrics struct {
	registry          *prometheus.Registry
	roles             *prometheus.GaugeVec
	callbacks, events *prometheus.CounterVec
	answering         prometheus.Histogram
}

// New returns metrics that have counted nothing yet.
func New(s Sources) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), &installation{Sources: s})
	add := promauto.With(registry)
	s.watchServices(add)
	m := &Metrics{
		registry: registry,
		roles:    add.NewGaugeVec(prometheus.GaugeOpts{Name: "pokea_role", Help: "1 for each role that this process runs."}, []string{"role"}),
		callbacks: add.NewCounterVec(prometheus.CounterOpts{
			Name: "pokea_callbacks_total", Help: "Requests to callback URLs, by the status of the answer.",
		}, []string{"status"}),
		events: add.NewCounterVec(prometheus.CounterOpts{
			Name: "pokea_events_total", Help: "Events that this process has committed.",
		}, []string{"type", "livemode"}),
		answering: add.NewHistogram(prometheus.HistogramOpts{
			Name: "pokea_callback_duration_seconds", Help: "Time from a callback's headers to its answer, commit included.",
			Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2, 5},
		}),
	}
	m.events.WithLabelValues(string(payment.PaymentSucceeded), "true")
	return m
}

func (s Sources) watchServices(add promauto.Factory) {
	gauge := func(name, help string, read func() float64) {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read)
	}
	up := func(ping func(context.Context) error) func() float64 {
		return func() float64 {
			if ping(context.Background()) != nil {
				return 0
			}
			return 1
		}
	}
	gauge("pokea_postgres_up", "1 if PostgreSQL answers within a second and takes writes.", up(s.PingPostgres))
	gauge("pokea_redis_up", "1 if Redis answers within a second.", up(s.PingRedis))
	gauge("pokea_pool_connections_used", "Connections to PostgreSQL in use.", func() float64 { return float64(s.Pool.Stat().AcquiredConns()) })
	gauge("pokea_pool_connections_max", "The size of the pool.", func() float64 { return float64(s.Pool.Stat().MaxConns()) })
	add.NewCounterFunc(prometheus.CounterOpts{Name: "pokea_pool_wait_seconds_total", Help: "Time spent waiting for a free connection."},
		func() float64 { return s.Pool.Stat().EmptyAcquireWaitTime().Seconds() })
}

// Runs notes one of the process's roles.
func (m *Metrics) Runs(role string) { m.roles.WithLabelValues(role).Set(1) }

// TimeCallbacks wraps a whole server, so that it also sees a request that is refused before it is routed.
func (m *Metrics) TimeCallbacks(next fasthttp.RequestHandler) fasthttp.RequestHandler {
	// These exist from the start, since Prometheus sees no increase in a series' first value.
	usual := map[int]prometheus.Counter{}
	for _, status := range []int{http.StatusOK, http.StatusUnauthorized, http.StatusNotFound, http.StatusServiceUnavailable} {
		usual[status] = m.callbacks.WithLabelValues(strconv.Itoa(status))
	}
	return func(request *fasthttp.RequestCtx) {
		callback := bytes.HasPrefix(request.Path(), []byte("/c/"))
		if next(request); !callback {
			return
		}
		status := request.Response.StatusCode()
		counter, found := usual[status]
		if !found {
			counter = m.callbacks.WithLabelValues(strconv.Itoa(status))
		}
		counter.Inc()
		m.answering.Observe(time.Since(request.Time()).Seconds())
	}
}

// Follow counts a transaction's events once it has committed.
func (m *Metrics) Follow(c *ledger.Commit) {
	c.After(func() {
		for i := range c.Events {
			m.events.WithLabelValues(string(c.Events[i].Type), strconv.FormatBool(c.Events[i].Scope.Live)).Inc()
		}
	})
}

// Serve answers GET /metrics until ctx ends.
func (m *Metrics) Serve(ctx context.Context, listener net.Listener) error {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8}))
	server := &http.Server{Handler: routes, ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 5 * time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		return fmt.Errorf("serve metrics: %w", err)
	}
	return nil
}

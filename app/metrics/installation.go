package metrics

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const (
	// lifetime is how long figures that were read from PostgreSQL are served again.
	lifetime = 30 * time.Second
	// readTimeout leaves a scrape time to answer within Prometheus's usual 10 s.
	readTimeout = 5 * time.Second
)

var (
	pending  = prometheus.NewDesc("pokea_deliveries_pending", "Live deliveries that wait, up to 10,000 for each tenant.", nil, nil)
	dead     = prometheus.NewDesc("pokea_deliveries_dead", "Live dead letters, up to 10,000 for each tenant.", nil, nil)
	oldest   = prometheus.NewDesc("pokea_oldest_undelivered_seconds", "Age of the oldest live delivery that is pending or dead.", nil, nil)
	lagging  = prometheus.NewDesc("pokea_delivery_lag_seconds", "Longest that a first attempt to a working live endpoint has been due.", nil, nil)
	overdue  = prometheus.NewDesc("pokea_look_ups_overdue", "Live look-ups due for over a minute, up to 10,000.", nil, nil)
	outcomes = prometheus.NewDesc("pokea_recent_look_ups", "The last day's look-ups of the newest live payments.", []string{"provider", "outcome"}, nil)
)

// installation collects the figures that are the same from every process.
type installation struct {
	Sources

	mutex   sync.Mutex
	readAt  time.Time
	figures []prometheus.Metric
}

func (*installation) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{pending, dead, oldest, lagging, overdue, outcomes} {
		out <- desc
	}
}

// Collect leaves the figures out when they cannot be read: old ones, or zeros, would say that all is well.
func (i *installation) Collect(out chan<- prometheus.Metric) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	if now := i.Now(); now.Sub(i.readAt).Abs() >= lifetime {
		var err error
		if i.figures, err = i.read(now); err != nil {
			i.Log.Warn("the queues could not be measured", "error", err)
		}
		i.readAt = now
	}
	for _, figure := range i.figures {
		out <- figure
	}
}

func (i *installation) read(now time.Time) (figures []prometheus.Metric, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	health, err := i.Operator.Health(ctx)
	if err != nil {
		return nil, err
	}
	lag, err := i.Operator.Lag(ctx)
	if err != nil {
		return nil, err
	}
	add := func(desc *prometheus.Desc, value float64, labels ...string) {
		figures = append(figures, prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...))
	}
	total, age := health.Total(), time.Duration(0)
	if len(health.Backlogs) > 0 {
		age = max(0, now.Sub(total.Oldest))
	}
	add(pending, float64(total.Pending))
	add(dead, float64(total.Dead))
	add(oldest, age.Seconds())
	add(lagging, lag.Delivery.Seconds())
	add(overdue, float64(lag.LookUps))
	for _, p := range health.Providers {
		add(outcomes, float64(p.LookUps-p.Errors-p.Refusals), string(p.Provider), "answered")
		add(outcomes, float64(p.Errors), string(p.Provider), "error")
		add(outcomes, float64(p.Refusals), string(p.Provider), "refused")
	}
	return figures, nil
}

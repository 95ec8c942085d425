package server_test

import (
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/metrics"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/server"
)

func withMetrics(o *server.Options) { o.MetricsAddr = "127.0.0.1:0" }

// scrape reads the metrics of the server that started last, and wants some lines in them.
func scrape(t *testing.T, gw *apptest.Gateway, lines ...string) string {
	t.Helper()
	apptest.Send(t, http.MethodGet, gw.URL+"/healthz", nil, nil).Want(http.StatusOK)
	addresses := regexp.MustCompile(`serving metrics","address":"([^"]+)`).FindAllStringSubmatch(gw.Logs.String(), -1)
	text := string(apptest.Send(t, http.MethodGet, "http://"+addresses[len(addresses)-1][1]+"/metrics", nil, nil).Want(http.StatusOK).Body)
	for _, line := range lines {
		if !strings.Contains(text, "\n"+line+"\n") {
			t.Errorf("the metrics lack %s: %q", line, regexp.MustCompile(`(?m)^pokea_.*`).FindAllString(text, -1))
		}
	}
	return text
}

// hangUp returns a loopback address that takes connections and closes them.
func hangUp(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	apptest.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestMetricsCountWhatHappenedAndNameNoTenant(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t, withMetrics)
	shop := gw.Shop("SN")
	shop.Merchant(apptest.Object{"retry_delays": []int{}}).Answer(http.StatusBadGateway)
	wave, paystack := shop.Connect("wave"), shop.Connect("paystack")
	paystack.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	paystack.Register(paystack.Sale(provider.Sale{Status: payment.Pending}))
	sale := wave.Sale(provider.Sale{})
	wave.Notify(sale).Want(http.StatusOK)
	wave.Notify(sale).Want(http.StatusOK)
	wave.Receive(provider.Callback{Body: []byte("{}")}).Want(http.StatusUnauthorized)
	wave.Receive(provider.Callback{Body: make([]byte, 300<<10)}).Want(http.StatusRequestEntityTooLarge)
	gw.Drain()
	gw.Pass(40 * time.Second)
	shop.Get("/metrics").Want(http.StatusNotFound)

	text := scrape(t, gw, `pokea_callbacks_total{status="200"} 2`, `pokea_callbacks_total{status="401"} 1`, `pokea_callbacks_total{status="413"} 1`,
		`pokea_callback_duration_seconds_count 4`, `pokea_events_total{livemode="true",type="payment.succeeded"} 1`,
		`pokea_deliveries_dead 1`, `pokea_deliveries_pending 0`, `pokea_oldest_undelivered_seconds 40`, `pokea_delivery_lag_seconds 0`,
		`pokea_look_ups_overdue 0`, `pokea_recent_look_ups{outcome="refused",provider="paystack"} 1`,
		`pokea_postgres_up 1`, `pokea_redis_up 1`, `pokea_pool_connections_max 8`, `pokea_role{role="worker"} 1`)
	for _, private := range append(gw.Logs.Secrets(), shop.Tenant.ID.String(), wave.ID.String()) {
		apptest.Equal(t, "the metrics hold "+private, strings.Contains(text, private), false)
	}
	for _, file := range []string{"deploy/alerts.yml", "docs/operations.md"} {
		content, err := os.ReadFile("../../" + file)
		apptest.Must(t, err)
		for _, name := range regexp.MustCompile(`\bpokea_\w+`).FindAllString(string(content), -1) {
			apptest.Equal(t, name+" of "+file+" exists", regexp.MustCompile(`(?m)^(# TYPE )?`+name+`\b`).MatchString(text), true)
		}
	}

	// With no worker, work falls behind. The figures that say so are read twice a minute at most.
	gw.Restart(server.Web, server.Ingress)
	scrape(t, gw, `pokea_deliveries_pending 0`)
	shop.Merchant()
	wave.Notify(wave.Sale(provider.Sale{})).Want(http.StatusOK)
	scrape(t, gw, `pokea_deliveries_pending 0`)
	gw.Clock.Advance(20 * time.Minute)
	scrape(t, gw, `pokea_deliveries_pending 2`, `pokea_delivery_lag_seconds 1200`, `pokea_look_ups_overdue 1`)
}

func TestReadinessTellsTheTruthForEachRole(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t, withMetrics)
	gw.Logs.AllowErrors()
	shop := gw.Shop("SN")
	wave := shop.Connect("wave")
	var stopping sync.WaitGroup // A worker without Redis takes seconds to stop.
	defer stopping.Wait()
	ready := func(status int, answer string, roles ...server.Role) {
		t.Helper()
		process := gw.Sibling(roles...)
		apptest.Send(t, http.MethodGet, process.URL+"/readyz", nil, nil).Want(status, answer)
		apptest.Send(t, http.MethodGet, process.URL+"/healthz", nil, nil).Want(http.StatusOK)
		stopping.Go(process.Stop)
	}
	ready(http.StatusOK, `{"ready":true,"postgres":true,"redis":true}`, server.Worker)

	gw.Options.RedisURL = "redis://" + hangUp(t)
	ready(http.StatusServiceUnavailable, `{"ready":false,"postgres":true,"redis":false}`, server.Worker)
	ready(http.StatusOK, `{"ready":true,"postgres":true,"redis":false}`, server.Roles()...)
	ready(http.StatusOK, `{"ready":true,"postgres":true}`, server.Web)
	ready(http.StatusOK, `{"ready":true,"postgres":true}`, server.Ingress)
	gw.Restart(server.Ingress)
	wave.Notify(wave.Sale(provider.Sale{})).Want(http.StatusOK)

	name := gw.DB.Pool.Config().ConnConfig.Database
	apptest.Must(t, gw.DB.Gorm.Exec(`ALTER DATABASE `+name+` SET default_transaction_read_only = on`).Error)
	gw.DB.Pool.Reset()
	shop.Get("/readyz").Want(http.StatusServiceUnavailable, `{"ready":false,"postgres":false}`)
	scrape(t, gw, `pokea_postgres_up 0`, `pokea_redis_up 0`)
}

func BenchmarkTimingACallback(b *testing.B) {
	handle := metrics.New(metrics.Sources{}).TimeCallbacks(func(*fasthttp.RequestCtx) {})
	var request fasthttp.RequestCtx
	request.Request.SetRequestURI("/c/0123456789abcdef0123456789abcdef")
	b.ReportAllocs()
	for b.Loop() {
		handle(&request)
	}
}

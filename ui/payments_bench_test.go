package ui_test

import (
	"bufio"
	"flag"
	"net/http"
	"runtime"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/provider"
)

var benchPayments = flag.Int("payments", 50_000, "how many payments BenchmarkPaymentPages gives its shop")

func BenchmarkPaymentPages(b *testing.B) {
	gw := apptest.New(b)
	shop := gw.Shop("SN")
	shop.Merchant()
	one := sell(shop.Connect("paystack"), provider.Sale{})
	gw.Drain()
	copyPayments(b, shop, *benchPayments-1)
	apptest.Must(b, gw.DB.Gorm.Exec(`INSERT INTO deliveries (tenant_id, live, endpoint_id, event_id, event_type, payment_id, created_at, supersedable, state)
		SELECT d.tenant_id, d.live, endpoint_id, event_id, event_type, p.id, occurred_at, false, CASE WHEN reference LIKE '%7' THEN 'dead' ELSE 'delivered' END
		FROM deliveries d, payments p WHERE p.id <> d.payment_id ORDER BY occurred_at`).Error)
	apptest.Must(b, gw.DB.Gorm.Exec(`VACUUM ANALYZE payments, deliveries`).Error)
	owner := shop.Visitor()

	for _, page := range [][2]string{
		{"list", "/payments"}, {"phone", "/payments?q=77+200+12+34"}, {"amount", "/payments?q=5000"}, {"rare status", "/payments?status=failed"},
		{"rare provider", "/payments?provider=wave"}, {"amount and rare status", "/payments?q=5000&status=failed"}, {"one", one},
		{"dead letters", "/deliveries"}, {"all deliveries", "/deliveries?state=all"}, {"old deliveries", "/deliveries?state=all&to=2020-01-01"},
	} {
		b.Run(page[0], func(b *testing.B) {
			for b.Loop() {
				apptest.Equal(b, "status", owner.Get(page[1]).Status, http.StatusOK)
			}
		})
	}
	b.Run("export", func(b *testing.B) {
		var peak uint64
		runtime.GC()
		for b.Loop() {
			response, err := owner.Client.Get(gw.URL + "/payments.csv")
			apptest.Must(b, err)
			rows, lines := -1, bufio.NewScanner(response.Body)
			for ; lines.Scan(); rows++ {
				if rows%5000 == 0 {
					var memory runtime.MemStats
					runtime.ReadMemStats(&memory)
					peak = max(peak, memory.HeapInuse)
				}
			}
			apptest.Must(b, response.Body.Close())
			apptest.Equal(b, "rows", rows, *benchPayments)
		}
		b.ReportMetric(float64(peak>>20), "peak-heap-MB")
	})
}

package ui_test

import (
	"net/http"
	"strconv"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/server"
)

// BenchmarkPortfolio has 40 shops, each with 1,000 dead letters, open gaps and rejected callbacks.
func BenchmarkPortfolio(b *testing.B) {
	gw := apptest.New(b)
	gw.Restart(server.Web, server.Ingress)
	first := gw.Shop("KE")
	for i := range 40 {
		shop := first
		if i > 0 {
			shop = first.Sister("Shop "+strconv.Itoa(i), "SN")
		}
		account := shop.Connect("paystack")
		account.Notify(account.Sale(provider.Sale{Reference: "order-7"})).Want(http.StatusOK)
	}
	const each = ` FROM connections c, generate_series(1, 1000) n;`
	_, err := gw.DB.Pool.Exec(b.Context(), `
		INSERT INTO deliveries (tenant_id, endpoint_id, event_id, created_at, live, supersedable, state, event_type)
			SELECT tenant_id, c.id, c.id, now(), true, false, 'dead', ''`+each+`
		INSERT INTO gaps (id, tenant_id, live, connection_id, kind, subject, transaction_id, currency, occurred_at, opened_at, state)
			SELECT gen_random_uuid(), tenant_id, true, c.id, 'missing_here', n, '', 'XOF', now(), now(), 'open'`+each+`
		INSERT INTO callbacks (connection_id, id, tenant_id, received_at, live, duplicate, state, reason, detail, type, status, verified_by, request)
			SELECT c.id, gen_random_uuid(), tenant_id, now(), true, false, 'rejected', '', '', '', '', '', ''`+each+`ANALYZE`)
	apptest.Must(b, err)
	agency := first.Visitor()
	agency.Get("/shops").Want(http.StatusOK, "40 / 40", "100+ dead letters")
	for name, path := range map[string]string{"list": "/shops", "search": "/shops/search?q=order-7"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				agency.Get(path).Response.Want(http.StatusOK)
			}
		})
	}
}

package report_test

import (
	"fmt"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/report"
	"github.com/pokea-gateway/pokea/tenants"
)

// Reads cost the same however many payments a day holds, so one payment's day is copied to make the others.
func BenchmarkFigures(b *testing.B) {
	const days = 396
	g := apptest.New(b)
	var shops []tenants.Tenant
	var shop *apptest.Shop
	var changes []payment.Change
	for n := range 40 {
		shop = g.Shop("SN")
		shops = append(shops, shop.Tenant)
		for range 5 {
			wave := shop.Connect("wave")
			wave.Notify(wave.Sale(provider.Sale{}))
			if len(changes) <= n {
				p := &payment.Payment{ID: id.New[payment.ID](), Connection: wave.ID, Kind: payment.KindPayment, CreatedAt: g.Now(), Status: payment.Succeeded}
				changes = append(changes, payment.Change{After: p})
			}
		}
	}
	apptest.Must(b, g.Reports.Fold(b.Context()))
	for _, sql := range []string{
		fmt.Sprintf(`INSERT INTO daily_figures SELECT copy.* FROM generate_series(1, %d) ago, daily_figures f,
			json_populate_record(f, json_build_object('day', day - ago)) copy ORDER BY ago`, days-1),
		`INSERT INTO book_days (connection_id, day, currency, zone, whole, payments, gross, refunds)
			SELECT connection_id, day, currency, 'Africa/Dakar', true, 1, 5000, 0 FROM daily_figures`,
		`ANALYZE`,
	} {
		_, err := g.DB.Pool.Exec(b.Context(), sql)
		apptest.Must(b, err)
	}

	b.Run("summary of 13 months and 5 connections", func(b *testing.B) {
		for b.Loop() {
			apptest.Equal(b, "payments", summary(shop, "").Collected.Count, 5*days)
		}
	})
	for _, n := range []int{30, days} {
		b.Run(fmt.Sprintf("totals of 40 shops over %d days", n), func(b *testing.B) {
			for b.Loop() {
				_, err := g.Reports.Totals(b.Context(), shops, true, report.LastDays(g.Now(), n))
				apptest.Must(b, err)
			}
		})
	}
	// The difference between these two is what the figures add to a transaction of 40 callbacks, folding included.
	for _, n := range []int{0, len(changes)} {
		b.Run(fmt.Sprintf("transaction of %d changes", n), func(b *testing.B) {
			for b.Loop() {
				apptest.Must(b, g.DB.Pipeline(b.Context(), func(sql *database.Pipeline) error {
					sql.Queue(`SET LOCAL synchronous_commit = off`)
					g.Reports.Follow(&ledger.Commit{SQL: sql, Changes: changes[:n]})
					return nil
				}))
			}
		})
	}
}

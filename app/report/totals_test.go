package report_test

import (
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/report"
	"github.com/pokea-gateway/pokea/tenants"
)

func TestTotalsAndUsageGoByEachTenantsCalendar(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	dakar, nairobi, idle := g.Shop("SN"), g.Shop("KE"), g.Shop("CI")
	newYear := time.Date(2026, time.December, 31, 22, 0, 0, 0, time.UTC) // already January in Nairobi
	g.Clock.Set(newYear)
	for _, a := range []*apptest.Account{dakar.Connect("wave"), nairobi.Connect("paystack"), nairobi.OtherMode().Connect("paystack")} {
		sale := a.Sale(provider.Sale{})
		a.Notify(sale).Want(200)
		a.Notify(sale).Want(200)
	}
	g.Clock.Advance(12 * time.Hour)

	shops := []tenants.Tenant{dakar.Tenant, nairobi.Tenant, idle.Tenant}
	yesterday, err := g.Reports.Totals(t.Context(), shops, true, report.Yesterday(g.Now()))
	apptest.Must(t, err)
	apptest.Equal(t, "Dakar yesterday", yesterday[dakar.Tenant.ID].Duplicates.Amounts["XOF"], 5000)
	apptest.Equal(t, "Nairobi yesterday", yesterday[nairobi.Tenant.ID].Collected.Count, 0)
	apptest.Equal(t, "an idle shop's rate", yesterday[idle.Tenant.ID].Lost.Rate, nil)
	today, err := g.Reports.Totals(t.Context(), shops, true, report.LastDays(g.Now(), 1))
	apptest.Must(t, err)
	apptest.Equal(t, "Nairobi today, less its test mode", today[nairobi.Tenant.ID].Collected.Amounts["KES"], 500000)

	usage, err := g.Reports.Usage(t.Context(), []payment.TenantID{dakar.Tenant.ID, nairobi.Tenant.ID, idle.Tenant.ID}, newYear, g.Now())
	apptest.Must(t, err)
	january := time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC)
	apptest.Equal(t, "months", len(usage), 2)
	apptest.Equal(t, "January", usage[0], report.Usage{Tenant: nairobi.Tenant.ID, Month: january, Payments: 1, Succeeded: 1, Callbacks: 2, TestPayments: 1})
	apptest.Equal(t, "December", usage[1], report.Usage{Tenant: dakar.Tenant.ID, Month: january.AddDate(0, -1, 0), Payments: 1, Succeeded: 1, Callbacks: 2})
}

package ui_test

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/browser"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/ui"
)

// eventfulShop has, today, one payment of each figure and one dead letter, and an ordinary payment 40 days ago.
func eventfulShop(g *apptest.Gateway, country string) *apptest.Shop {
	shop := g.Shop(country)
	paystack := shop.Connect("paystack")
	sale := func(reference string, minor int64, ago time.Duration) provider.Sale {
		return paystack.Sale(provider.Sale{Reference: reference, Price: payment.Money{Minor: minor, Currency: shop.Tenant.Currency}, At: g.Now().Add(-ago)})
	}
	paystack.Notify(sale("old", 1000_00, 40*24*time.Hour))
	twice := sale("twice", 200_00, 3*time.Second)
	paystack.Notify(twice)
	paystack.Notify(twice)
	paystack.Notify(sale("slow", 300_00, 10*time.Minute))
	shop.Post("/v1/payments/"+paystack.Register(sale("silent", 400_00, 0)).ID.String()+"/check", nil).Want(http.StatusOK)
	shop.Merchant(apptest.Object{"retry_delays": delivery.Schedule{0}}).Answer(http.StatusBadGateway)
	short := sale("short", 500_00, 0)
	short.Amount.Minor = 450_00
	paystack.Register(short)
	paystack.Notify(short)
	g.Drain()
	return shop
}

func TestEachFigureOfTheDashboardOpensItsRows(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := eventfulShop(g, "KE")
	page := shop.Visitor().Get("/dashboard").Want(http.StatusOK,
		"Collected KES 900 3 payments 75% of attempts succeeded", "Double credits blocked KES 200 33.3% 1 payment",
		"Late callbacks KES 300 33.3% 1 payment", "Lost callbacks recovered KES 400 33.3% 1 payment",
		"Reconciliation gap KES 50 1 open gap No listing or statement", "Half arrive within 3 s of the payment, and 95% within 10 min",
		"1 Dead letters", "Failing")
	page.Follow("KES 900").Want(http.StatusOK, "twice", "slow", "silent").Lacks(">old<", ">short<")
	page.Follow("KES 200").Want(http.StatusOK, "twice").Lacks("slow", "silent")
	page.Follow("KES 300").Want(http.StatusOK, "slow").Lacks("twice", "silent")
	page.Follow("KES 400").Want(http.StatusOK, "silent").Lacks("twice", "slow")
	sell(shop.Connect("paystack"), provider.Sale{})
	g.Drain()
	apptest.Must(t, g.Gaps.WatchDeliveries(t.Context(), shop.Tenant.ID, g.Now()))
	apptest.Equal(t, "a dead letter is a gap", g.Count(`SELECT count(*) FROM gaps WHERE kind = 'undelivered'`) > 0, true)
	gaps := page.Follow("KES 50").Want(http.StatusOK, "short", "KES 50")
	apptest.Equal(t, "gaps listed", bytes.Count(gaps.Body, []byte(`class="gap-row"`)), 1)
	page.Follow("Dead letters").Want(http.StatusOK, "502")
}

func TestABacklogIsCountedUpToItsCeilingAndKeepsItsOldest(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := eventfulShop(g, "KE")
	other := shop.Merchant()
	_, err := g.DB.Pool.Exec(t.Context(), `INSERT INTO deliveries (tenant_id, live, endpoint_id, event_id, event_type, supersedable, state, created_at)
		SELECT tenant_id, live, $1, event_id, event_type, false, 'dead', created_at - n * interval '1 s'
		FROM deliveries, generate_series(1, $2::int) n WHERE state = 'dead'`, other.Endpoint, delivery.MaxBacklog+5)
	apptest.Must(t, err)
	shop.Visitor().Get("/dashboard").Want(http.StatusOK, "0 Pending", "10,000+ Dead letters")
	health, err := g.Operator.Health(t.Context())
	apptest.Must(t, err)
	apptest.Equal(t, "the operator's count", health.Total().Dead, delivery.MaxBacklog)
	apptest.Equal(t, "the oldest", g.Now().Sub(health.Total().Oldest), (delivery.MaxBacklog+5)*time.Second)
}

func TestTheDashboardShowsThePeriodAskedFor(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	v := eventfulShop(g, "KE").Visitor()
	page := v.Get("/dashboard")
	page.Follow("90 days").Want(http.StatusOK, "Collected KES 1,900", "Day by day")
	page.Follow("13 months").Want(http.StatusOK, "7 Dec 2025 – 6 Jan 2027", "Collected KES 1,900", "Week by week")
	page.Follow("Today").Want(http.StatusOK, "Collected KES 900")
	v.Get("/dashboard?to=2026-12-1").Want(http.StatusOK, "2 Nov – 1 Dec", "Collected KES 1,000")
	v.Get("/dashboard?provider=wave").Want(http.StatusOK, "Wave only", "Collected KES 0")
	for query, cause := range map[string]string{
		"from=2027-01-06&to=2027-01-01": "before the start", "from=tomorrow": "year first", "from=2020-01-01": "two years at most",
		"days=0": "from 1 to 731", "provider=nobody": "Choose one of",
	} {
		v.Get("/dashboard?"+query).Want(http.StatusUnprocessableEntity, cause, "Collected KES 900")
	}
}

func TestANewShopsDashboardLeadsItOnAndShowsNoGapOfZero(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	v := g.Shop("KE").OtherMode().Visitor()
	v.Get("/dashboard").Want(http.StatusOK, "Your figures will appear here").Lacks("KES 0", "30 days").Submit("/connections/try").Want(http.StatusOK)
	v.Get("/dashboard?to=2026-12-01").Want(http.StatusOK, "No payments on these days", "Reconciliation gap Not reconciled", "Phone, receipt")
}

func TestTheDashboardTellsTheTwoCFAFrancsApart(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("CI")
	account := shop.Connect("wave")
	account.Notify(account.Sale(provider.Sale{}))
	account.Notify(account.Sale(provider.Sale{Price: payment.Money{Minor: 700, Currency: "XAF"}}))
	shop.Visitor().Get("/dashboard").Want(http.StatusOK, "Encaissé 5 000 FCFA 700 FCFA (XAF) 2 paiements").Lacks("5\u00a0700")
}

func TestTheDashboardStaysLightOverTwoYears(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	v := eventfulShop(g, "KE").Visitor()
	copyToday(t, g, 41)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write(v.Get("/dashboard?days=731").Want(http.StatusOK).Body)
	apptest.Must(t, err)
	if apptest.Must(t, packer.Close()); packed.Len() > 25_000 {
		t.Errorf("two years weigh %d bytes compressed", packed.Len())
	}
}

func TestTheDashboardFitsEveryScreen(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	for country, options := range screens() {
		options.Cookies = []*http.Cookie{{Name: ui.SessionCookie, Value: eventfulShop(g, country).Visitor().Session.Token}}
		tab := browser.Open(t, g.URL, options)
		tab.Go("/dashboard?mode=live&days=7")
		tab.Click(lang.T("Day by day", "Jour par jour").In(options.Language))
		tab.Click(lang.T("Other dates", "Autres dates").In(options.Language))
		tab.Check("dashboard")
	}
}

// copyToday gives every day, from some days ago to two years ago, today's sums of the payments in shillings.
func copyToday(tb testing.TB, g *apptest.Gateway, ago int) {
	_, err := g.DB.Pool.Exec(tb.Context(), `INSERT INTO daily_figures SELECT copy.* FROM generate_series($1::int, 730) ago, daily_figures f,
		json_populate_record(f, json_build_object('day', day - ago, 'collected_amount', ago * 7919)) copy
		WHERE f.day = $2 AND f.currency = 'KES'`, ago, g.Now())
	apptest.Must(tb, err)
}

// The page reads daily sums, so it costs the same however many payments they stand for.
func BenchmarkDashboard(b *testing.B) {
	g := apptest.New(b)
	shop := g.Shop("KE")
	for range 5 {
		account := shop.Connect("paystack")
		account.Notify(account.Sale(provider.Sale{}))
	}
	apptest.Must(b, g.Reports.Fold(b.Context()))
	copyToday(b, g, 1)
	v := shop.Visitor()
	for _, days := range []string{"30", "90", "396"} {
		b.Run(days+" days", func(b *testing.B) {
			for b.Loop() {
				v.Get("/dashboard?days=" + days).Want(http.StatusOK)
			}
		})
	}
}

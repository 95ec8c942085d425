package report_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/api"
	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/report"
)

// A month is the traffic of one shop. Of its orders, the first few go wrong in one way or another.
type month struct {
	name, country, provider string
	settings                provider.Settings
	registered              bool
	orders                  int
	price                   payment.Money

	repeated, times int // payments notified more than once, and how often
	silent, unpaid  int // orders with no callback, and how many of those were not paid

	duplicateRate     string
	blocked, restored int64
	page              []string
}

func francs(n int64) payment.Money { return payment.Money{Minor: n, Currency: "XOF"} }

var months = []month{{
	name: "Orange Money repeats", country: "SN", provider: "orange-sonatel", orders: 1400, price: francs(9500), repeated: 11, times: 5,
	duplicateRate: "0.8%", blocked: 104_500,
	page: []string{"Doubles crédits évités 104 500 FCFA 0,8 % 11 paiements", "Encaissé 13 300 000 FCFA 1 400 paiements"},
}, {
	name: "M-Pesa repeats", country: "KE", provider: "mpesa", orders: 1400, price: payment.Money{Minor: 1600_00, Currency: "KES"}, repeated: 11, times: 4,
	settings:      provider.Settings{"consumer_key": "", "consumer_secret": "", "passkey": ""},
	duplicateRate: "0.8%", blocked: 17_600_00,
	page: []string{"Double credits blocked KES 17,600 0.8% 11 payments", "Collected KES 2,240,000 1,400 payments"},
}, {
	name: "CinetPay repeats", country: "CI", provider: "cinetpay", registered: true, orders: 900, price: francs(18_000), repeated: 23, times: 8,
	duplicateRate: "2.6%", blocked: 414_000,
	page: []string{"Doubles crédits évités 414 000 FCFA 2,6 % 23 paiements", "Encaissé 16 200 000 FCFA 900 paiements"},
}, {
	name: "Orange Money loses callbacks", country: "CI", provider: "orange-webpay", registered: true, orders: 800, price: francs(12_500), silent: 24, unpaid: 12,
	duplicateRate: "0.0%", restored: 150_000,
	page: []string{"Paiements retrouvés 150 000 FCFA 1,5 % 12 paiements", "Encaissé 9 850 000 FCFA 788 paiements"},
}}

func TestAMonthShowsExactlyItsFigures(t *testing.T) {
	t.Parallel()
	for _, m := range months {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			g := apptest.New(t)
			shop := m.play(t, g)
			paid := int64(m.orders - m.unpaid)

			events := map[payment.EventType]int{}
			for _, event := range shop.Feed() {
				events[event.Type]++
			}
			apptest.Equal(t, "successes", events[payment.PaymentSucceeded], int(paid))
			apptest.Equal(t, "failures", events[payment.PaymentFailed]+events[payment.PaymentExpired], m.unpaid)
			apptest.Equal(t, "events in all", g.Count(`SELECT count(*) FROM events`), m.orders)

			got := apptest.JSON[api.ReportSummary](shop.Get("/v1/reports/summary?from=2027-01-06&to=2027-02-04&group_by=day"))
			want := func(what string, f report.Figure, count, minor int64) {
				apptest.Equal(t, what, fmt.Sprint(f.Count, f.Amounts[m.price.Currency]), fmt.Sprint(count, minor))
			}
			want("collected", got.Collected, paid, paid*m.price.Minor)
			want("duplicates", got.Duplicates, int64(m.repeated), m.blocked)
			want("late", got.Late.Figure, 0, 0)
			want("lost", got.Lost, int64(m.silent-m.unpaid), m.restored)
			apptest.Equal(t, "duplicate rate", fmt.Sprintf("%.1f%%", 100**got.Duplicates.Rate), m.duplicateRate)
			apptest.Equal(t, "lost rate", *got.Lost.Rate, float64(m.silent-m.unpaid)/float64(paid))
			apptest.Equal(t, "the gap rate, with no books", got.Gaps.Rate, nil)
			apptest.Equal(t, "days", len(got.Groups), salesDays)
			apptest.Equal(t, "rows behind duplicates", len(apptest.List[payment.View](shop, "/v1/payments?figure=duplicates")), m.repeated)
			apptest.Equal(t, "rows behind lost", len(apptest.List[payment.View](shop, "/v1/payments?figure=lost")), m.silent-m.unpaid)
			shop.Visitor().Get("/dashboard").Want(http.StatusOK, m.page...)
		})
	}
}

// salesDays is the number of days, a week apart, that a month's orders are spread over.
const salesDays = 5

func (m month) play(t *testing.T, g *apptest.Gateway) *apptest.Shop {
	// The pace of calls to a provider goes by the database's clock, which a test cannot move on.
	_, err := g.DB.Pool.Exec(t.Context(), `CREATE FUNCTION no_wait() RETURNS trigger LANGUAGE plpgsql AS
		'BEGIN NEW.next_call_at = now(); RETURN NEW; END';
		CREATE TRIGGER no_wait BEFORE INSERT OR UPDATE ON provider_sessions FOR EACH ROW EXECUTE FUNCTION no_wait()`)
	apptest.Must(t, err)
	shop := g.Shop(m.country)
	shop.Visitor() // The owner sets a password before the link expires.
	account := shop.Connect(m.provider, m.settings)
	for day := range salesDays {
		g.Clock.Set(apptest.Epoch.AddDate(0, 0, 7*day))
		var payers sync.WaitGroup
		const atOnce = 20
		for payer := range atOnce {
			payers.Go(func() {
				for n := day + payer*salesDays; n < m.orders; n += atOnce * salesDays {
					m.order(t, account, n)
				}
			})
		}
		payers.Wait()
		g.Drain()
		g.Pass(time.Minute)
	}
	return shop
}

func (m month) order(t *testing.T, account *apptest.Account, n int) {
	sale := provider.Sale{Price: m.price}
	if n < m.unpaid {
		sale.Status = []payment.Status{payment.Failed, payment.Expired}[n%2]
	}
	if sale = account.Sale(sale); m.registered {
		account.Register(sale)
	}
	times := 1
	if n < m.repeated {
		times = m.times
	} else if n < m.silent {
		times = 0
	}
	for range times {
		if answer := account.Notify(sale); answer.Status != http.StatusOK {
			t.Errorf("a callback got %d: %s", answer.Status, answer.Body)
		}
	}
}

package alert_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/alert"
	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/provider"
)

// trade gives a connection a past: perHour callbacks in each hour from 08:00 to 18:00, Monday to Saturday, over the
// days before until.
func trade(t *testing.T, account *apptest.Account, days, perHour int, until time.Time) {
	t.Helper()
	_, err := account.Shop.Gateway.DB.Pool.Exec(t.Context(), `INSERT INTO callbacks
		SELECT $1, lpad(to_hex(row_number() OVER (ORDER BY at)), 32, '0')::uuid, $2, NULL, at, true, false, 'applied', '', '', '', '', '', ''
		FROM generate_series($3::timestamptz - $4 * interval '24 h', $3::timestamptz - interval '1 s', interval '1 h' / $5) at
		WHERE extract(hour FROM at AT TIME ZONE 'UTC') BETWEEN 8 AND 17 AND extract(isodow FROM at AT TIME ZONE 'UTC') < 7`,
		account.ID, account.Scope.Tenant, until, days, perHour)
	apptest.Must(t, err)
}

func TestOnlyAnUnusualSilenceAlerts(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	saturday := time.Date(2027, time.January, 9, 18, 0, 0, 0, time.UTC)
	g.Clock.Set(saturday)
	busy, small, young, holiday := g.Shop("SN"), g.Shop("SN"), g.Shop("SN"), g.Shop("SN")
	wave, rested := busy.Connect("wave"), holiday.Connect("wave")
	trade(t, wave, 28, 12, saturday)
	trade(t, small.Connect("wave"), 28, 1, saturday)
	trade(t, young.Connect("wave"), 3, 12, saturday)
	trade(t, rested, 28, 12, saturday)
	g.Watch(0)
	_, err := g.DB.Pool.Exec(t.Context(), `DELETE FROM pulse_hours WHERE connection_id = $1 AND hour BETWEEN '2027-01-04Z' AND '2027-01-05Z'`, rested.ID)
	apptest.Must(t, err)
	at := func(day, hour int, silent ...*apptest.Shop) {
		t.Helper()
		g.Watch(time.Date(2027, time.January, day, hour, 1, 0, 0, time.UTC).Sub(g.Clock.Now()))
		apptest.Equal(t, "silent connections", g.Count(`SELECT count(*) FROM alerts`), len(silent))
		for _, shop := range silent {
			apptest.Equal(t, "cause", wantOpen(t, shop, alert.ConnectionSilent)[0].Cause, alert.UsuallyBusy)
		}
	}
	at(10, 3)  // the night
	at(10, 17) // Sunday
	at(11, 9)  // Monday, opening an hour late
	at(11, 10, busy, holiday)
	at(12, 3, busy, holiday)
	at(12, 18, busy, holiday, small)
	at(14, 10, busy, holiday, small, young)

	wave.Notify(wave.Sale(provider.Sale{})).Want(http.StatusOK)
	settle(g)
	wantOpen(t, busy)
}

func TestListedPaymentsWithoutCallbacksRaiseASilence(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("SN")
	sonatel, neverHeard := shop.Connect("orange-sonatel"), shop.Connect("wave")
	sonatel.Notify(sonatel.Sale(provider.Sale{})).Want(http.StatusOK)
	g.Pass(4 * time.Minute) // in which its look-up confirms it
	for missed := 1; missed <= 3; missed++ {
		wantOpen(t, shop)
		for _, account := range []*apptest.Account{sonatel, neverHeard} {
			account.Sale(provider.Sale{})
			g.Clock.Advance(time.Hour)
			shop.Post(account.Path()+"/reconcile", apptest.Object{})
		}
		apptest.Eventually(t, "the listings", func() bool { return len(shop.Feed()) == 1+2*missed })
		g.Watch(15 * time.Minute)
	}
	opened := wantOpen(t, shop, alert.ConnectionSilent)[0]
	apptest.Equal(t, "connection", opened.ConnectionID, sonatel.ID)
	apptest.Equal(t, "cause", opened.Cause, alert.WithoutCallback)
}

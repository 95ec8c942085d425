package report_test

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/api"
	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/server"
)

func summary(shop *apptest.Shop, query string) api.ReportSummary {
	return apptest.JSON[api.ReportSummary](shop.Get("/v1/reports/summary?" + query))
}

func TestAnEmptyShopHasNoRates(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	g.Shop("SN").Get("/v1/reports/summary").Want(http.StatusOK,
		`"collected":{"count":0,"rate":null,"amounts":{}}`, `"gaps":{"count":0,"rate":null,"amounts":{},"reconciled":false`, `"p95_seconds":null`)
}

func TestACallbackIsLateAfterFiveMinutes(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	now := g.Now()
	shop := g.Shop("SN")
	wave := shop.Connect("wave")
	for _, seconds := range []time.Duration{-30, 0, 1, 2, 3, 3, 11, 300, 301, 7000} {
		wave.Notify(wave.Sale(provider.Sale{At: now.Add(-seconds * time.Second)})).Want(http.StatusOK)
	}
	shop.Get("/v1/reports/summary?from=2027-01-06").Want(http.StatusOK,
		`"late":{"count":2,"rate":0.2,"amounts":{"XOF":10000},"p50_seconds":3,"p95_seconds":7200,"histogram":[{"up_to_seconds":5,"count":6},`+
			`{"up_to_seconds":30,"count":1},{"up_to_seconds":60,"count":0},{"up_to_seconds":300,"count":1},{"up_to_seconds":1800,"count":1},`+
			`{"up_to_seconds":21600,"count":1},{"up_to_seconds":null,"count":0}]}`)
}

func TestDaysProvidersCurrenciesAndModesStayApart(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("KE")
	paystack, mpesa := shop.Connect("paystack"), shop.Connect("mpesa", provider.Settings{"consumer_key": "", "consumer_secret": "", "passkey": ""})
	midnight := time.Date(2027, time.January, 6, 0, 0, 0, 0, paystack.Zone)
	paystack.Notify(paystack.Sale(provider.Sale{At: midnight.Add(-time.Second)}))
	paystack.Notify(paystack.Sale(provider.Sale{At: midnight, Price: payment.Money{Minor: 2500, Currency: "USD"}}))
	mpesa.Notify(mpesa.Sale(provider.Sale{}))
	shop.Call(http.MethodDelete, mpesa.Path(), nil).Want(http.StatusNoContent)

	shop.Get("/v1/reports/summary").Want(http.StatusOK, `"collected":{"count":3,"rate":1,"amounts":{"KES":1000000,"USD":2500}}`)
	shop.Get("/v1/reports/summary?group_by=day").Want(http.StatusOK, `"key":"2027-01-05","collected":{"count":1,`, `"key":"2027-01-06","collected":{"count":2,`)
	shop.Get("/v1/reports/summary?group_by=provider").Want(http.StatusOK, `"key":"mpesa","collected":{"count":1,`, `"key":"paystack","collected":{"count":2,`)
	shop.Get("/v1/reports/summary?group_by=connection").Want(http.StatusOK, `"key":"`+mpesa.ID.String()+`","collected":{"count":1,`)
	for query, want := range map[string]int64{
		"to=2027-1-5": 1, "from=2027-01-06&to=2027-01-06": 2, "from=2027-01-07": 0, "provider=+PayStack": 2, "connection=" + mpesa.ID.String(): 1,
	} {
		apptest.Equal(t, query, summary(shop, query).Collected.Count, want)
	}
	apptest.Equal(t, "test mode", summary(shop.OtherMode(), "").Collected.Count, 0)
	apptest.Equal(t, "another shop's connection", summary(g.Shop("KE"), "connection="+paystack.ID.String()).Collected.Count, 0)
}

func TestAFilterThatCannotBeHonouredIsRefused(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("SN")
	for query, cause := range map[string]string{
		"from=06/01/2027": "year first", "from=2027-01-06&to=2027-01-05": "before the start", "to=2027-01-06T12:00:00Z": "kept by day",
		"provider=wav": "Choose one of", "connection=wave": "not an id", "group_by=week": "group_by",
	} {
		shop.Get("/v1/reports/summary?"+query).Want(http.StatusUnprocessableEntity, cause)
	}
}

func TestAbsurdSumsStopAtTheLargestInteger(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("SN")
	wave := shop.Connect("wave")
	wave.Notify(wave.Sale(provider.Sale{}))
	apptest.Equal(t, "at first", summary(shop, "").Collected.Count, 1)
	_, err := g.DB.Pool.Exec(t.Context(), `UPDATE daily_figures SET collected_amount = 9223372036854775000 WHERE connection_id = $1`, wave.ID)
	apptest.Must(t, err)
	wave.Notify(wave.Sale(provider.Sale{}))
	apptest.Equal(t, "the sum", summary(shop, "").Collected.Amounts["XOF"], 1<<63-1)
}

func TestAFoldThatDiesLosesNothingAndFoldsAtOnceCountOnce(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	g.Restart(server.Web, server.Ingress)
	shop := g.Shop("SN")
	wave := shop.Connect("wave")
	wave.Notify(wave.Sale(provider.Sale{}))
	exec := func(sql string) {
		_, err := g.DB.Pool.Exec(t.Context(), sql)
		apptest.Must(t, err)
	}
	// More than one batch waits, as after a worker's absence.
	exec(`INSERT INTO figure_changes (entries) SELECT entries FROM figure_changes, generate_series(1, 2499)`)
	exec(`CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NEW; END';
		CREATE TRIGGER die AFTER INSERT ON daily_figures EXECUTE FUNCTION die()`)
	if g.Reports.Fold(t.Context()) == nil {
		t.Fatal("the fold outlived its connection")
	}
	exec(`DROP TRIGGER die ON daily_figures`)

	var readers sync.WaitGroup
	for range 6 {
		readers.Go(func() {
			if got := summary(shop, "").Collected; got.Count != 2500 || got.Amounts["XOF"] != 2500*5000 {
				t.Errorf("a reader saw %d payments and %v", got.Count, got.Amounts)
			}
		})
	}
	readers.Wait()
	apptest.Equal(t, "changes left", g.Count(`SELECT count(*) FROM figure_changes`), 0)
}

package operator_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/alert"
	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/operator"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/server"
)

func shopOf(t *testing.T, shop *apptest.Shop) operator.Shop {
	t.Helper()
	found, err := shop.Gateway.Operator.Shop(t.Context(), shop.Tenant.ID)
	apptest.Must(t, err)
	return found
}

func pay(account *apptest.Account) apptest.Response {
	return account.Notify(account.Sale(provider.Sale{}))
}

func openKinds(shop *apptest.Shop) string {
	var kinds []string
	for _, a := range apptest.List[alert.Alert](shop, "/v1/alerts?state=open") {
		kinds = append(kinds, string(a.Kind))
	}
	return strings.Join(kinds, " ")
}

func TestTheQuotaAlertsFirstAndThenTurnsCallbacksAway(t *testing.T) {
	t.Parallel()
	box := apptest.NewMailbox(t)
	g := apptest.New(t, box.Option)
	boss := enrol(t, g)
	shop, neighbour := g.Shop("KE"), g.Shop("SN").Connect("wave")
	wave := shop.Connect("wave")
	pay(wave).Want(http.StatusOK)
	g.Measure(0)
	used := shopOf(t, shop).LiveBytes
	apptest.Must(t, g.Operator.SetQuota(t.Context(), shop.Tenant.ID, used*4/3))
	g.Watch(0)
	apptest.Equal(t, "alerts", openKinds(shop), "quota_near")
	g.Watch(alert.Gathering)
	apptest.Equal(t, "the operator's mail", box.Next(boss.User.Email).Subject, "Shop KE: Storage is 75% full")

	pay(wave).Want(http.StatusOK)
	g.Measure(0)
	g.Watch(0)
	apptest.Equal(t, "alerts", openKinds(shop), "quota_full quota_near")
	g.Restart(server.Ingress) // which runs no chore
	apptest.Eventually(t, "a refusal", func() bool { return pay(wave).Status == http.StatusServiceUnavailable })
	pay(neighbour).Want(http.StatusOK)

	apptest.Must(t, g.Operator.SetQuota(t.Context(), shop.Tenant.ID, 0))
	apptest.Eventually(t, "room", func() bool { return !g.Operator.Full(shop.Scope) })
	pay(wave).Want(http.StatusOK)
}

func TestTestModeHasAQuotaOfItsOwn(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("SN")
	live, test := shop.Connect("wave"), shop.OtherMode().Connect("wave")
	apptest.Must(t, g.Operator.Configure(t.Context(), operator.Settings{LiveQuota: 10 * operator.KB, TestQuota: 10 * operator.KB}))
	for range 5 {
		pay(test)
	}
	g.Measure(0)
	apptest.Eventually(t, "a refusal", func() bool { return pay(test).Status == http.StatusServiceUnavailable })
	test.Shop.Post("/v1/payments", apptest.Object{"connection": test.ID, "reference": "order-1", "amount": 1, "currency": "XOF"}).
		Want(http.StatusServiceUnavailable, "quota")
	test.Shop.Post(test.Path()+"/statements", "a file").Want(http.StatusServiceUnavailable, "quota")
	apptest.Equal(t, "live bytes", shopOf(t, shop).LiveBytes, 0)
	pay(live).Want(http.StatusOK)
}

func TestARecountAgreesWithTheRunningMeterAndNoticesDeletions(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("SN")
	wave := shop.Connect("wave")
	shop.Merchant()
	for range 3 {
		pay(wave)
		wave.Register(wave.Sale(provider.Sale{Status: "failed"}))
		g.Pass(time.Minute)
		g.Measure(0)
	}
	running := shopOf(t, shop).LiveBytes
	g.Measure(24 * time.Hour)
	recounted := shopOf(t, shop).LiveBytes
	// A payment that changes after it was first weighed weighs a little more or less.
	if running < 12*operator.KB || max(recounted-running, running-recounted) > running/10 {
		t.Fatalf("the running meter says %d, and a recount %d", running, recounted)
	}
	weight := operator.Size(g.Count(`WITH gone AS (DELETE FROM callbacks RETURNING request) SELECT sum(octet_length(request) + 350) FROM gone`))
	g.Measure(24 * time.Hour)
	apptest.Equal(t, "after a purge", shopOf(t, shop).LiveBytes, recounted-weight)
}

func TestSizesAreReadAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]operator.Size{
		"20": 20e9, "20 GB": 20e9, "1,5\u00a0Go": 15e8, " 500mb ": 5e8, "2.25T": 225e10, "1 500 Mo": 15e8,
		"": 0, "0": 0, "-1": 0, "1,500 MB": 0, "1.500": 0, "lots": 0, "5 kB": 0, "1001 TB": 0, "0.5 MB": 0,
	} {
		got, err := operator.ParseSize("quota", typed)
		if got != want || (err != nil) != (want == 0) {
			t.Errorf("%q is %d (%v), want %d", typed, got, err, want)
		}
		for _, l := range []lang.Language{lang.English, lang.French} {
			if again, _ := operator.ParseSize("quota", got.In(l)); again != got {
				t.Errorf("%s is read back as %d", got.In(l), again)
			}
		}
	}
}

func awaitRuns(t *testing.T, g *apptest.Gateway) {
	t.Helper()
	apptest.Eventually(t, "the runs", func() bool { return g.Count(`SELECT count(*) FROM runs WHERE state IN ('queued', 'running')`) == 0 })
}

func TestAnImportedStatementIsWeighedAtOnce(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("SN")
	wave := shop.Connect("wave")
	g.Measure(time.Hour)
	shop.Post(wave.Path()+"/statements", "Horodatage,Identifiant de transaction,Type de transaction,Montant net,Montant brut,Frais,Devise\n"+
		"2027-01-06 10:30:00,T_1,api_checkout,4950,5000,50,XOF\n")
	awaitRuns(t, g)
	g.Measure(0)
	apptest.Equal(t, "lines", g.Count(`SELECT count(*) FROM book_lines`), 1)
	apptest.Equal(t, "it weighs something", shopOf(t, shop).LiveBytes >= 750, true)
}

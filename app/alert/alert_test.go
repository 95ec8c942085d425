package alert_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/alert"
	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/gap"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/server"
)

var alertsOnly = apptest.Object{"event_types": []payment.EventType{payment.AlertOpened, payment.AlertResolved}}

// wantOpen fails the test unless exactly these kinds are open, and returns them in that order.
func wantOpen(t *testing.T, shop *apptest.Shop, kinds ...alert.Kind) []alert.Alert {
	t.Helper()
	open := apptest.List[alert.Alert](shop, "/v1/alerts?state=open")
	slices.SortFunc(open, func(a, b alert.Alert) int { return slices.Index(kinds, a.Kind) - slices.Index(kinds, b.Kind) })
	if !slices.EqualFunc(open, kinds, func(a alert.Alert, kind alert.Kind) bool { return a.Kind == kind }) {
		t.Fatalf("open alerts: got %+v, want %v", open, kinds)
	}
	return open
}

// settle lets the alerts whose cause is gone end.
func settle(g *apptest.Gateway) {
	g.Drain()
	g.Watch(0)
	g.Watch(alert.Calm)
}

// fail has an endpoint with retries a minute apart refuse a new payment's event three times.
func fail(account *apptest.Account, merchant *apptest.Merchant) {
	merchant.Answer(http.StatusInternalServerError)
	account.Notify(account.Sale(provider.Sale{})).Want(http.StatusOK)
	for _, wait := range []time.Duration{0, 2 * time.Minute, 2 * time.Minute} {
		account.Shop.Gateway.Pass(wait)
	}
}

var thirdWaitsAnHour = apptest.Object{"retry_delays": []int{60, 60, 3600}}

func TestAFailingEndpointMakesOneAlertAndOneRecoveryAcrossWorkers(t *testing.T) {
	t.Parallel()
	box := apptest.NewMailbox(t)
	g := apptest.New(t, box.Option)
	g.Sibling(server.Worker)
	shop := verified(t, g.Shop("SN"))
	wave, merchant, pager := shop.Connect("wave"), shop.Merchant(thirdWaitsAnHour), shop.Merchant(alertsOnly)
	host := strings.TrimPrefix(merchant.URL, "http://")

	fail(wave, merchant)
	g.Watch(0)
	opened := wantOpen(t, shop, alert.EndpointFailing)[0]
	apptest.Equal(t, "endpoint", opened.EndpointID, merchant.Endpoint)
	apptest.Equal(t, "cause", opened.Cause, "status")
	g.Watch(alert.Gathering)
	apptest.Equal(t, "subject", box.Next(shop.Owner).Subject, "Shop SN : Les livraisons vers "+host+" échouent")
	wantOpen(t, shop.OtherMode())
	wantOpen(t, g.Shop("SN"))

	merchant.Answer(http.StatusOK)
	g.Pass(2 * time.Hour)
	settle(g)
	g.Watch(alert.Gathering)
	wantOpen(t, shop)
	apptest.Equal(t, "subject", box.Next(shop.Owner).Subject, "Résolu. Shop SN : Les livraisons vers "+host+" n’échouent plus")
	pager.WantEvents(payment.AlertOpened, payment.AlertResolved)
	merchant.WantEvents(payment.PaymentSucceeded)
	var event payment.Envelope[alert.EventData]
	apptest.Must(t, json.Unmarshal(pager.Requests()[1].Body, &event))
	apptest.Equal(t, "the alert resolved", event.Data.Alert.ID, opened.ID)
	apptest.Equal(t, "it has an end", event.Data.Alert.ResolvedAt != nil, true)
	g.Watch(time.Hour)
	g.DrainMail()
	apptest.Equal(t, "mails", len(box.To(shop.Owner)), 2)
}

func TestABlipRaisesNothing(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("SN")
	wave, merchant := shop.Connect("wave"), shop.Merchant(apptest.Object{"retry_delays": []int{20}})
	merchant.Answer(http.StatusBadGateway)
	for range 5 {
		wave.Notify(wave.Sale(provider.Sale{}))
	}
	g.Drain()
	g.Watch(0)
	merchant.Answer(http.StatusOK)
	g.Pass(14 * time.Second)
	g.Watch(0)
	apptest.Equal(t, "events", len(merchant.Events()), 5)
	apptest.Equal(t, "alerts", len(apptest.List[alert.Alert](shop, "/v1/alerts")), 0)
}

func TestTroubleThatComesAndGoesIsOneIncident(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("NG")
	paystack, pager := shop.Connect("paystack"), shop.Merchant(alertsOnly)
	refuse := func(refused bool, d time.Duration) {
		if paystack.Serve(paystack.FakeAPI); refused {
			paystack.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
		}
		shop.Post(paystack.Path()+"/test", nil).Want(http.StatusOK)
		g.Watch(0)
		g.Watch(d)
	}
	refuse(true, 0)
	opened := wantOpen(t, shop, alert.CredentialsRefused)[0]
	apptest.Equal(t, "title", opened.Title("en"), "Paystack refuses your credentials")
	refuse(false, 4*time.Minute)
	refuse(true, 0)
	refuse(false, 4*time.Minute)
	pager.WantEvents(payment.AlertOpened)
	g.Watch(time.Minute)
	pager.WantEvents(payment.AlertOpened, payment.AlertResolved)

	refuse(true, 0)
	refuse(false, 50*time.Minute)
	refuse(true, 0)
	refuse(false, 50*time.Minute)
	pager.WantEvents(payment.AlertOpened, payment.AlertResolved, payment.AlertOpened)
	g.Watch(10 * time.Minute)
	wantOpen(t, shop)
}

func TestAlertsThatCannotBeDeliveredCauseNoOthers(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("SN")
	wave := shop.Connect("wave")
	merchant := shop.Merchant(apptest.Object{"retry_delays": []int{60, 60}, "event_types": []string{"payment.succeeded", "alert.opened", "alert.resolved"}})
	pager := shop.Merchant(alertsOnly, apptest.Object{"retry_delays": []int{60, 60, 60}})
	pager.Answer(http.StatusInternalServerError)
	fail(wave, merchant)
	g.Watch(0)
	apptest.Equal(t, "dead letters", wantOpen(t, shop, alert.EndpointFailing, alert.DeadLetters)[1].Count, 1)

	// The backend now takes payments and alerts' beginnings, and chokes on their ends.
	merchant.AnswerWith(func(_ http.ResponseWriter, e payment.Event) int {
		if e.Type == payment.AlertResolved {
			return http.StatusInternalServerError
		}
		return http.StatusOK
	})
	shop.Post("/v1/deliveries/replay", apptest.Object{"state": "dead"}).Want(http.StatusOK)
	for range 4 {
		settle(g)
	}
	wantOpen(t, shop)
	apptest.Equal(t, "alerts ever", len(apptest.List[alert.Alert](shop, "/v1/alerts")), 2)
	apptest.Equal(t, "alerts died", g.Count(`SELECT count(*) FROM deliveries WHERE state = 'dead'`) > 0, true)
}

func TestAnEndpointPausedByA410IsFailing(t *testing.T) {
	t.Parallel()
	shop := apptest.New(t).Shop("SN")
	wave := shop.Connect("wave")
	shop.Merchant().Answer(http.StatusGone)
	wave.Notify(wave.Sale(provider.Sale{}))
	shop.Gateway.Drain()
	shop.Gateway.Watch(0)
	apptest.Equal(t, "cause", wantOpen(t, shop, alert.EndpointFailing)[0].Cause, "gone")
}

func forge(account *apptest.Account) {
	callback, _ := account.Provider.Fake().Callback(account.Account, account.Sale(provider.Sale{}))
	callback.Body = append(callback.Body, ' ')
	account.Receive(callback).Want(http.StatusUnauthorized)
}

func TestRejectedCallbacksAlertUntilOnePasses(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("SN")
	wave := shop.Connect("wave")
	forge(wave)
	forge(wave)
	g.Watch(0)
	opened := wantOpen(t, shop, alert.CallbacksRejected)[0]
	apptest.Equal(t, "connection", opened.ConnectionID, wave.ID)
	apptest.Equal(t, "count", opened.Count, 2)
	g.Watch(48 * time.Hour)
	settle(g)
	wantOpen(t, shop, alert.CallbacksRejected)
	wave.Notify(wave.Sale(provider.Sale{}))
	settle(g)
	wantOpen(t, shop)
}

func TestAHeldCallbackAlertsOnceAfterItsGrace(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("KE")
	mpesa := shop.Connect("mpesa", provider.Settings{"consumer_key": "", "consumer_secret": "", "passkey": ""})
	callback, _ := mpesa.Provider.Fake().Callback(mpesa.Account, mpesa.Sale(provider.Sale{}))
	callback.From = netip.MustParseAddr("203.0.113.9")
	mpesa.Receive(callback).Want(http.StatusOK)
	g.Watch(4 * time.Minute)
	wantOpen(t, shop)
	g.Watch(time.Minute)
	wantOpen(t, shop, alert.CallbacksHeld)

	held := apptest.List[ledger.Callback](shop, mpesa.Path()+"/callbacks?state=held")[0]
	shop.Post(fmt.Sprint(mpesa.Path(), "/callbacks/", held.ID, "/release"), nil).Want(http.StatusOK)
	settle(g)
	wantOpen(t, shop)
}

func TestAnUnconfirmedSuccessAlertsUntilTheProviderConfirms(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("UG")
	mtn := shop.Connect("mtn")
	mtn.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	sale := mtn.Sale(provider.Sale{})
	mtn.Register(sale)
	g.Pass(30 * time.Minute)
	mtn.Notify(sale).Want(http.StatusOK)
	g.Watch(4 * time.Minute)
	wantOpen(t, shop)
	g.Watch(time.Minute)
	apptest.Equal(t, "count", wantOpen(t, shop, alert.SuccessUnconfirmed)[0].Count, 1)
	g.Drain()
	mtn.Serve(mtn.FakeAPI)
	g.Pass(time.Hour)
	settle(g)
	wantOpen(t, shop)
}

func underpay(account *apptest.Account) {
	sale := account.Sale(provider.Sale{Amount: payment.Money{Minor: 100, Currency: account.Account.Currency}})
	account.Register(sale)
	account.Notify(sale).Want(http.StatusOK)
}

func TestAGapLeftOpenDoesNotHideLaterOnes(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("SN")
	wave, pager := shop.Connect("wave"), shop.Merchant(alertsOnly)
	counted := func() int {
		counts, err := g.Alerts.CountOpen(t.Context(), true, shop.Tenant.ID)
		apptest.Must(t, err)
		return counts[shop.Tenant.ID]
	}
	underpay(wave)
	g.Watch(0)
	apptest.Equal(t, "counted", counted(), 1)
	apptest.Must(t, g.Alerts.Acknowledge(t.Context(), shop.Scope, wantOpen(t, shop, alert.NewGaps)[0].ID))
	g.Watch(alert.Renewal)
	pager.WantEvents(payment.AlertOpened)
	apptest.Equal(t, "counted once seen", counted(), 0)

	underpay(wave)
	g.Watch(0)
	underpay(wave)
	g.Watch(time.Hour)
	pager.WantEvents(payment.AlertOpened, payment.AlertOpened)
	apptest.Equal(t, "gaps", wantOpen(t, shop, alert.NewGaps)[0].Count, 3)
	apptest.Equal(t, "counted again", counted(), 1)
	for _, open := range apptest.List[gap.Gap](shop, "/v1/gaps") {
		shop.Post("/v1/gaps/"+open.ID.String()+"/resolve", apptest.Object{"action": "dismiss", "note": "refunded"}).Want(http.StatusOK)
	}
	settle(g)
	pager.WantEvents(payment.AlertOpened, payment.AlertOpened, payment.AlertResolved)
}

package ui_test

import (
	"crypto/hmac"
	"crypto/sha512"
	"encoding/hex"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

func TestDeadLettersAreExplainedAndReplayed(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	shop := gw.Shop("KE")
	owner, paystack := shop.Visitor(), shop.Connect("paystack")
	owner.Get("/deliveries").Want(http.StatusOK, "Nowhere to send events yet")
	site := shop.Merchant(apptest.Object{"retry_delays": []int{0}})
	owner.Get("/deliveries").Want(http.StatusOK, "No dead letters")

	site.Answer(http.StatusForbidden)
	today := func() string { return gw.Clock.Now().In(shop.Tenant.Zone()).Format(time.DateOnly) }
	firstDay := today()
	sell(paystack, provider.Sale{Reference: "OLD"})
	gw.Drain()
	gw.Clock.Advance(48 * time.Hour)
	site.Answer(http.StatusBadGateway)
	for _, reference := range []string{"A", "B", "C", "D"} {
		sell(paystack, provider.Sale{Reference: "NEW-" + reference})
	}
	gw.Drain()
	dead := apptest.List[delivery.Delivery](shop, "/v1/deliveries?state=dead")
	// finish waits for a replay, then checks its page and what the site has taken.
	finish := func(progress apptest.Page, want string, taken int, last string) {
		t.Helper()
		gw.Drain()
		apptest.Equal(t, "refresh", owner.Get(progress.Path).Want(http.StatusOK, want).Header.Get("Refresh"), "")
		events := site.Events()
		if apptest.Equal(t, "events taken", len(events), taken); last != "" {
			apptest.Equal(t, "last event", *events[taken-1].Data.Reference, last)
		}
	}

	list := owner.Get("/deliveries").Want(http.StatusOK, "Dead letters (5)", "refused access (403)", "down or overloaded (502)", "OLD", "KES 5,000", "2 attempts")
	list.Follow("OLD").Want(http.StatusOK, "Paid, but your site has not been told", "Pokea has stopped trying")
	owner.Get("/deliveries?to="+firstDay+"&endpoint="+site.Endpoint.String()).Want(http.StatusOK, "Dead letters (1)", "OLD").Lacks("NEW-")
	owner.Get("/deliveries?state=delivered&from="+firstDay).Want(http.StatusOK, "No delivery matches")
	owner.Get("/deliveries?state=lost").Want(http.StatusUnprocessableEntity, "“lost” is not one of the choices")
	list.Submit("/deliveries").Want(http.StatusOK, "Tick the deliveries")
	gw.Shop("KE").Visitor().Post("/deliveries", "ids", dead[0].ID.String()).Want(http.StatusNotFound)

	finish(list.Submit("/deliveries", "only", dead[3].ID.String()), "Failed again 1 delivery", 0, "")

	release := make(chan struct{})
	site.AnswerWith(func(http.ResponseWriter, payment.Event) int { <-release; return http.StatusOK })
	progress := list.Submit("/deliveries", "only", dead[0].ID.String(), "ids", dead[1].ID.String())
	close(release)
	apptest.Equal(t, "refresh", progress.Want(http.StatusOK, "0 of 1 delivered", "Being sent").Header.Get("Refresh"), "2")
	finish(progress, "1 of 1 delivered", 1, "NEW-D")
	finish(list.Submit("/deliveries", "ids", dead[1].ID.String(), "ids", dead[2].ID.String()), "2 of 2 delivered", 3, "")

	period := list.Follow("Replay a period")
	finish(period.Submit("/deliveries/replay", "to", firstDay), "1 of 1 delivered", 4, "OLD")
	finish(list.Submit("/deliveries/replay"), "every event has been delivered", 5, "NEW-A")
	period.Submit("/deliveries/replay").Want(http.StatusUnprocessableEntity, "There is nothing to replay")
	period.Submit("/deliveries/replay", "state", "all").Want(http.StatusUnprocessableEntity, "Give a first day")
	for range 2 {
		finish(period.Submit("/deliveries/replay", "state", "all", "from", today()), "4 of 4 delivered", 9, "")
	}
}

func TestWaitingRetriesAreAllSentAtOnce(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	shop := gw.Shop("KE")
	owner, paystack, site := shop.Visitor(), shop.Connect("paystack"), shop.Merchant(apptest.Object{"retry_delays": []int{3600}})
	sell(paystack, provider.Sale{})
	gw.Drain()
	site.Answer(http.StatusBadGateway)
	sell(paystack, provider.Sale{})
	sell(paystack, provider.Sale{})
	gw.Drain()

	site.Answer(http.StatusOK)
	progress := owner.Get("/deliveries?state=pending").Want(http.StatusOK, "Replay all (2)").Submit("/deliveries/replay")
	gw.Drain()
	owner.Get(progress.Path).Want(http.StatusOK, "2 of 2 delivered")
	apptest.Equal(t, "events taken", len(site.Events()), 3)
}

func TestAViewerReadsWhyButCannotActOrSeeTheURL(t *testing.T) {
	t.Parallel()
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	t.Cleanup(untrusted.Close)
	gw := apptest.New(t)
	shop := gw.Shop("KE")
	user, paystack := shop.Visitor(), shop.Connect("paystack")
	shop.Post("/v1/endpoints", apptest.Object{
		"url": untrusted.URL + "/hook-token", "retry_delays": []int{0}, "event_types": []string{"payment.succeeded", "provider.notice"},
	}).Want(http.StatusCreated)
	path := sell(paystack, provider.Sale{})
	notice := []byte(`{"event":"subscription.create","data":{"domain":"live"}}`)
	signature := hmac.New(sha512.New, []byte(paystack.Account.Settings["secret_key"]))
	signature.Write(notice)
	paystack.Receive(provider.Callback{Body: notice, Header: http.Header{"X-Paystack-Signature": {hex.EncodeToString(signature.Sum(nil))}}})
	gw.Drain()
	user.Get("/deliveries").Want(http.StatusOK, "/hook-token", "Bad certificate").Follow("dlv_").Want(http.StatusOK, "provider.notice", "Resend")

	apptest.Must(t, gw.DB.Gorm.Exec(`UPDATE memberships SET role = 'viewer'`).Error)
	for _, page := range []string{"/deliveries", path} {
		user.Get(page).Want(http.StatusOK, "security certificate (TLS)", "renew it").Lacks("hook-token", "Resend", "Replay", "Check now")
	}
	user.Get("/payments").Want(http.StatusOK).Lacks("Export")
	user.Get("/payments.csv").Want(http.StatusForbidden)
	for _, action := range []string{"/deliveries", "/deliveries/replay", path + "/check"} {
		user.Post(action).Want(http.StatusForbidden)
	}
}

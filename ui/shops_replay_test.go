package ui_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/browser"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/tenants"
	"github.com/pokea-gateway/pokea/ui"
)

// A sharedHost takes the events of many shops, or answers 502 while it is down.
type sharedHost struct {
	*httptest.Server
	up    atomic.Bool
	taken atomic.Int64
}

func newSharedHost(t *testing.T) *sharedHost {
	h := new(sharedHost)
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if h.up.Load() {
			h.taken.Add(1)
		} else {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	t.Cleanup(h.Close)
	return h
}

func (h *sharedHost) name() string { return h.Listener.Addr().String() }

// serve makes the host a shop's endpoint, and sells there.
func (h *sharedHost) serve(shop *apptest.Shop, sales int, delays ...int) *apptest.Account {
	shop.Post("/v1/endpoints", apptest.Object{"url": h.URL + "/hook-token", "retry_delays": delays}).Want(http.StatusCreated)
	paystack := shop.Connect("paystack")
	for range sales {
		sell(paystack, provider.Sale{})
	}
	return paystack
}

func TestAnOutageIsMendedFromAPhone(t *testing.T) {
	t.Parallel()
	gw, host := apptest.New(t), newSharedHost(t)
	office := gw.Shop("SN")
	host.serve(office, 1, 0)
	host.serve(office.Sister("Chez Awa", "SN"), 2, 3600)
	newSharedHost(t).serve(office.Sister("Ailleurs", "SN"), 1, 3600)
	gw.Drain()

	session := &http.Cookie{Name: ui.SessionCookie, Value: office.Visitor().Session.Token}
	tab := browser.Open(t, gw.URL, browser.Options{Width: browser.Phone, Language: lang.French, NoScript: true, Cookies: []*http.Cookie{session}})
	tab.Go("/shops?mode=live")
	tab.Click("Voir les boutiques")
	tab.Check("outages")
	host.up.Store(true)
	tab.Click("Tout renvoyer")
	tab.WaitFor("Certains événements ne sont toujours pas acceptés")
	tab.WaitFor("3 livrées sur 4")
	tab.Check("outages-replayed")
}

func TestAnAgencySeesWhichShopsShareAHostAndReplaysThem(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	shared, other, passing := newSharedHost(t), newSharedHost(t), newSharedHost(t)
	office := gw.Shop("KE")
	shared.serve(office, 3, 0)
	busy := shared.serve(office.Sister("Busy", "KE"), 2, 0, 3600)
	shared.serve(office.Sister("Only begun", "KE"), 1, 60)
	other.serve(office.Sister("Elsewhere", "KE"), 1, 3600)
	passing.serve(office.Sister("Passing failure", "KE"), 1, 60)
	stranger := gw.Shop("KE")
	shared.serve(stranger, 1, 0)
	gw.Drain()
	gw.Pass(time.Second)

	viewer, owner := office.Member(tenants.Viewer), office.Visitor()
	viewer.Get("/shops?mode=live").Want(http.StatusOK, shared.name()+" 1 shop 3 events waiting").Lacks("/shops/replay", "hook-token", "Busy")
	viewer.Post("/shops/replay").Want(http.StatusOK, "nothing to replay")
	owner.Get("/shops").Want(http.StatusOK, shared.name()+" 3 shops 6 events waiting", "down or overloaded (502)",
		other.name()+" 1 shop 1 event waiting").Lacks(passing.name())
	owner.Get("/shops?mode=test").Want(http.StatusOK, other.name()+" is missing the live events of 1 shop").Lacks("Replay everything")
	portfolio := owner.Get("/alerts?mode=test").Want(http.StatusOK, shared.name()+" is missing the live events of 3 shops").
		Lacks(other.name()).Follow("See the shops and replay").Want(http.StatusOK, "Which shops Busy Only begun Shop KE")

	// A new event gets through, which says nothing of those that wait an hour for their retry.
	shared.up.Store(true)
	sell(busy, provider.Sale{})
	gw.Drain()
	finish := func(progress apptest.Page, texts ...string) apptest.Page {
		t.Helper()
		gw.Drain()
		ended := owner.Get(progress.Path).Want(http.StatusOK, texts...)
		apptest.Equal(t, "refresh", ended.Header.Get("Refresh"), "")
		return ended
	}
	finish(portfolio.Submit("/shops/replay", "site", other.name()), "0 of 1 delivered", "Elsewhere Failed, will be retried · 1")
	apptest.Equal(t, "events taken by the host that was not replayed", shared.taken.Load(), 1)
	finish(portfolio.Submit("/shops/replay", "site", ""), "6 of 7 delivered", "still not being accepted", "Elsewhere").Lacks("Failed again")
	apptest.Equal(t, "events taken", shared.taken.Load(), 7)

	other.up.Store(true)
	finish(owner.Get("/shops").Lacks(shared.name()).Submit("/shops/replay"), "1 of 1 delivered", "Done").
		Follow("Back to the shops").Lacks("missing events")
	apptest.Equal(t, "shops whose log has it", gw.Count(`SELECT count(DISTINCT tenant_id) FROM audit_entries WHERE action = 'delivery.replay'`), 4)
	stranger.Visitor().Get("/shops").Want(http.StatusOK, "1 shop 1 event waiting")
}

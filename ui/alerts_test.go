package ui_test

import (
	"net/http"
	"testing"

	"github.com/pokea-gateway/pokea/app/alert"
	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// troubleShop gives a shop a gap, a dead letter and a rejected callback.
func troubleShop(shop *apptest.Shop) {
	shop.Merchant(apptest.Object{"retry_delays": []int{}}).Answer(http.StatusBadGateway)
	wave := shop.Connect("wave")
	short := wave.Sale(provider.Sale{Amount: payment.Money{Minor: 100, Currency: wave.Account.Currency}})
	wave.Register(short)
	wave.Notify(short)
	wave.Receive(provider.Callback{Body: []byte("{}")}).Want(http.StatusUnauthorized)
	shop.Gateway.Drain()
	shop.Gateway.Watch(0)
}

func TestAlertsAreListedCountedAndAcknowledged(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("GM")
	owner := shop.Visitor()
	owner.Get("/alerts").Want(http.StatusOK, "All is well")
	troubleShop(shop)

	page := owner.Get("/alerts").Want(http.StatusOK, "3 open alerts", "Gaps to review: 1", "Callbacks rejected on Wave: 1")
	page.Follow("See the deliveries").Want(http.StatusOK, "payment.mismatched")
	page.Follow("See the connection").Want(http.StatusOK, "Wave")
	owner.Get("/alerts?mode=test").Want(http.StatusOK, "No alert for Shop GM in this mode").Lacks("All is well").Follow("Shop GM").Want(http.StatusOK)
	page.Submit("/acknowledge").Want(http.StatusOK, "2 open alerts", "Seen")

	action, _ := page.Form("/acknowledge")
	stranger := g.Shop("GM").Visitor()
	_, form := stranger.Get("/alerts/mail").Form("/alerts/mail")
	var pairs []string
	for name := range form {
		pairs = append(pairs, name, form.Get(name))
	}
	stranger.Post(action, pairs...).Want(http.StatusNotFound)
}

func TestAPersonChoosesWhichMailsToGet(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	owner := g.Shop("KE").Visitor()
	owner.Get("/alerts/mail").Want(http.StatusOK, "not set up to send mail").Submit("/alerts/mail", "alerts", "", "summary", "on").Want(http.StatusOK, "Changes saved")
	chosen, err := g.Alerts.Preferences(t.Context(), owner.Session.User.ID)
	apptest.Must(t, err)
	apptest.Equal(t, "preferences", chosen, alert.Preferences{Summary: true})
}

package retention_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/retention"
	"github.com/pokea-gateway/pokea/app/server"
)

// purgeAfter stops the worker, so that nothing else acts on the time that passes, and purges some months and days
// after the epoch.
func purgeAfter(t *testing.T, gw *apptest.Gateway, months, days int) {
	t.Helper()
	gw.Restart(server.Web, server.Ingress)
	gw.Clock.Set(apptest.Epoch.AddDate(0, months, days))
	apptest.Must(t, gw.Retention.Purge(t.Context()))
}

// rows counts a shop's callbacks, attempts, payments, ids, events and deliveries.
func rows(shop *apptest.Shop) string {
	var counts []int
	for _, from := range []string{"callbacks", "attempts JOIN deliveries ON id = delivery_id", "payments", "payment_keys", "events", "deliveries"} {
		counts = append(counts, shop.Gateway.Count(`SELECT count(*) FROM `+from+` WHERE tenant_id = $1`, shop.Tenant.ID))
	}
	return fmt.Sprint(counts)
}

func TestLogsGoAfter90DaysAndPaymentsAfter13MonthsUnlessLengthened(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	usual, long := gw.Shop("SN"), gw.Shop("SN")
	apptest.Must(t, gw.Retention.SetPolicy(t.Context(), long.Tenant.ID, retention.Policy{LogDays: 500, Months: 24}))
	var wave *apptest.Account
	var sale provider.Sale
	for _, shop := range []*apptest.Shop{long, usual} {
		shop.Merchant(apptest.Object{"event_types": []string{"payment.succeeded", "provider.notice"}})
		wave = shop.Connect("wave")
		sale = wave.Sale(provider.Sale{})
		wave.Notify(sale).Want(http.StatusOK)
		apptest.Must(t, gw.Ledger.Announce(t.Context(), shop.Scope, func(tx *ledger.Tx) error {
			return ledger.Notify(tx, payment.NewEnvelope(shop.Scope, payment.ProviderNotice, tx.Now, payment.View{}))
		}))
	}
	gw.Drain()
	const whole, noLogs, nothing = "[1 2 1 2 2 2]", "[0 0 1 2 2 2]", "[0 0 0 0 0 0]"
	for _, step := range []struct {
		months, days int
		usual, long  string
	}{{0, 89, whole, whole}, {0, 91, noLogs, whole}, {13, -1, noLogs, whole}, {13, 1, nothing, whole}, {0, 501, nothing, noLogs}, {24, 1, nothing, nothing}} {
		purgeAfter(t, gw, step.months, step.days)
		apptest.Equal(t, fmt.Sprint("by default ", step), rows(usual), step.usual)
		apptest.Equal(t, fmt.Sprint("lengthened ", step), rows(long), step.long)
	}
	apptest.Equal(t, "attempts left behind", gw.Count(`SELECT count(*) FROM attempts`), 0)
	apptest.Equal(t, "audit entries left behind", gw.Count(`SELECT count(*) FROM audit_entries`), 0)
	wave.Notify(sale).Want(http.StatusOK)
	apptest.Equal(t, "an id that is free again", len(usual.Feed()), 1)
}

func TestWhatIsUnsettledOrRecentIsNeverPurged(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	undelivered, short, held, unplaced, recent := gw.Shop("SN"), gw.Shop("SN"), gw.Shop("KE"), gw.Shop("CI"), gw.Shop("SN")

	undelivered.Merchant(apptest.Object{"retry_delays": []int{}}).Answer(http.StatusBadGateway)
	wave := undelivered.Connect("wave")
	wave.Notify(wave.Sale(provider.Sale{})).Want(http.StatusOK)

	wave = short.Connect("wave")
	sale := wave.Sale(provider.Sale{Amount: payment.Money{Minor: 1, Currency: "XOF"}})
	wave.Register(sale)
	wave.Notify(sale).Want(http.StatusOK)

	mpesa := held.Connect("mpesa", provider.Settings{"consumer_key": "", "consumer_secret": "", "passkey": ""})
	callback, _ := mpesa.Provider.Fake().Callback(mpesa.Account, mpesa.Sale(provider.Sale{}))
	mpesa.Receive(provider.Callback{Route: callback.Route, Body: callback.Body}).Want(http.StatusOK)

	orange := unplaced.Connect("orange-webpay")
	orange.Notify(orange.Sale(provider.Sale{})).Want(http.StatusOK)
	gw.Drain()

	purgeAfter(t, gw, 20, 0)
	wave = recent.Connect("wave")
	wave.Notify(wave.Sale(provider.Sale{At: apptest.Epoch})).Want(http.StatusOK)
	purgeAfter(t, gw, 20, 2)
	for name, c := range map[string]struct {
		shop *apptest.Shop
		want string
	}{
		"a dead letter": {undelivered, "[0 1 1 2 1 1]"}, "an open gap": {short, "[0 0 1 2 1 0]"}, "a held callback": {held, "[1 0 1 1 0 0]"},
		"an unplaced callback": {unplaced, "[1 0 0 0 0 0]"}, "an old payment just heard of": {recent, "[1 0 1 2 1 0]"},
	} {
		apptest.Equal(t, name, rows(c.shop), c.want)
	}
}

func TestAPurgeStepsOverManyBatchesOfWhatItKeeps(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	gw.Restart(server.Web)
	shop := gw.Shop("SN")
	wave := shop.Connect("wave")
	pay := func(prefix string) {
		apptest.Must(t, gw.Ledger.Update(t.Context(), wave.Book(), nil, func(tx *ledger.Tx, book *payment.Book) error {
			for i := range 450 {
				facts := payment.Facts{TransactionID: payment.TransactionID(fmt.Sprint(prefix, i))}
				book.Apply(&payment.Observation{Kind: payment.KindPayment, Facts: facts, Status: payment.Succeeded, Proof: payment.BySignature}, tx.Now)
			}
			return nil
		}))
	}
	endpoint := shop.Merchant().Endpoint
	pay("undelivered")
	apptest.Must(t, gw.DB.Gorm.Exec(`UPDATE endpoints SET event_types = '["payout.failed"]' WHERE id = ?`, endpoint).Error)
	pay("done")
	purgeAfter(t, gw, 14, 0)
	apptest.Equal(t, "rows", rows(shop), "[0 0 450 450 450 450]")
}

func TestStatementsGoAfter13MonthsUnlessOneOfTheirGapsIsOpen(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	agreed, disputed := gw.Shop("SN").Connect("wave"), gw.Shop("SN").Connect("wave")
	for _, wave := range []*apptest.Account{agreed, disputed} {
		sale := wave.Sale(provider.Sale{})
		if wave == agreed {
			wave.Notify(sale).Want(http.StatusOK)
		}
		gw.Clock.Advance(time.Minute)
		wave.Shop.Post(wave.Path()+"/statements", fmt.Sprintf(
			"Horodatage,Identifiant de transaction,Type de transaction,Montant net,Montant brut,Frais,Solde,Devise,Identifiant de session API\n"+
				"%s,%s,api_checkout,4950,5000,50,4950,XOF,%s\n", sale.At.Format(time.DateTime), sale.Receipt, sale.TransactionID)).Want(http.StatusCreated)
	}
	apptest.Eventually(t, "both imports", func() bool { return gw.Count(`SELECT count(*) FROM runs WHERE state = 'done'`) == 2 })
	agreed.Shop.Call(http.MethodDelete, agreed.Path(), nil).Want(http.StatusNoContent)
	kept := func(wave *apptest.Account) (counts [2]int) {
		for i, table := range []string{"runs", "books"} {
			counts[i] = gw.Count(`SELECT count(*) FROM `+table+` WHERE connection_id = $1`, wave.ID)
		}
		return counts
	}
	purgeAfter(t, gw, 13, -1)
	apptest.Equal(t, "a day before", kept(agreed), [2]int{1, 1})
	purgeAfter(t, gw, 13, 2)
	apptest.Equal(t, "of a deleted connection", kept(agreed), [2]int{})
	apptest.Equal(t, "with an open gap", kept(disputed), [2]int{1, 1})
	apptest.Equal(t, "gaps", len(apptest.List[apptest.Object](disputed.Shop, "/v1/gaps")), 1)
}

func TestRetentionCannotBeShortened(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	tenant := gw.Shop("SN").Tenant.ID
	for _, policy := range []retention.Policy{{LogDays: 89, Months: 13}, {LogDays: 90, Months: 12}, {LogDays: 500, Months: 13}, {LogDays: 90, Months: 121}} {
		apptest.Equal(t, fmt.Sprint(policy, " refused"), fault.Is(gw.Retention.SetPolicy(t.Context(), tenant, policy), fault.KindInvalid), true)
	}
	policy, err := gw.Retention.Policy(t.Context(), tenant)
	apptest.Must(t, err)
	apptest.Equal(t, "policy", policy, retention.Policy{LogDays: 90, Months: 13})
}

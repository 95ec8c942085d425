package ingress_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/server"
)

// sample returns a file such as "mpesa/stk-success.json" from that provider's testdata.
func sample(t *testing.T, name string) []byte {
	t.Helper()
	body, err := os.ReadFile(filepath.Join("../provider", filepath.Dir(name), "testdata", filepath.Base(name)))
	apptest.Must(t, err)
	return body
}

func callbacks(a *apptest.Account) []ledger.Callback {
	return apptest.List[ledger.Callback](a.Shop, a.Path()+"/callbacks")
}

// atOnce sends requests together, and fails the test unless each gets 200.
func atOnce(t *testing.T, n int, send func(i int) apptest.Response) {
	t.Helper()
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() {
			if answer := send(i); answer.Status != http.StatusOK {
				t.Errorf("request %d got %d: %s", i, answer.Status, answer.Body)
			}
		})
	}
	all.Wait()
}

func TestFiftyCopiesAtOnceOnTwoServersMakeOneEventAndAreAllKept(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	shop, second := gw.Shop("GH"), gw.Sibling()
	merchant, paystack := shop.Merchant(), shop.Connect("paystack")
	callback, _ := paystack.Provider.Fake().Callback(paystack.Account, paystack.Sale(provider.Sale{}))
	urls := []string{paystack.CallbackURL(""), strings.Replace(paystack.CallbackURL(""), gw.URL, second.URL, 1)}
	atOnce(t, 50, func(i int) apptest.Response {
		return apptest.Send(t, http.MethodPost, urls[i%2], callback.Header, callback.Body)
	})
	merchant.WantEvents(payment.PaymentSucceeded)
	apptest.Equal(t, "callbacks kept", len(callbacks(paystack)), 50)
	apptest.Equal(t, "duplicates", gw.Count(`SELECT count(*) FROM callbacks WHERE duplicate`), 49)
}

func TestTheSameIDIsAnotherPaymentInAnotherTenantOrMode(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	first := gw.Shop("GH")
	seen := map[payment.ID]bool{}
	for _, shop := range []*apptest.Shop{first, gw.Shop("GH"), first.OtherMode()} {
		merchant, paystack := shop.Merchant(), shop.Connect("paystack")
		paystack.Notify(paystack.Sale(provider.Sale{Serial: "100000000001"})).Want(http.StatusOK)
		defer func() {
			event := merchant.WantEvents(payment.PaymentSucceeded)[0]
			apptest.Equal(t, "scope", payment.Scope{Tenant: event.Tenant, Live: event.Livemode}, shop.Scope)
			apptest.Equal(t, "seen elsewhere", seen[event.Data.ID], false)
			seen[event.Data.ID] = true
		}()
	}
}

func TestWhatWasAcknowledgedBeforeARestartIsDeliveredAfterIt(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	shop := gw.Shop("SN")
	merchant, wave := shop.Merchant(), shop.Connect("wave")
	sale := wave.Sale(provider.Sale{})
	gw.Restart(server.Ingress)
	wave.Notify(sale).Want(http.StatusOK)
	gw.Stop()
	apptest.Equal(t, "requests with no worker", len(merchant.Requests()), 0)
	gw.Start()
	wave.Notify(sale).Want(http.StatusOK)
	merchant.WantEvents(payment.PaymentSucceeded)
}

func TestBadRequestsGetACleanRefusal(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	paystack := gw.Shop("GH").Connect("paystack")
	url, body := paystack.CallbackURL(""), sample(t, "paystack/charge-success.json")
	for name, c := range map[string]struct {
		method, url string
		header      http.Header
		body        []byte
		status      int
	}{
		"an unknown token":  {http.MethodPost, gw.URL + "/c/" + strings.Repeat("0", 32), nil, body, http.StatusNotFound},
		"a malformed token": {http.MethodPost, gw.URL + "/c/%00'--", nil, body, http.StatusNotFound},
		"an unknown route":  {http.MethodPost, url + "/stk", nil, body, http.StatusNotFound},
		"a longer path":     {http.MethodPost, url + "/a/b", nil, body, http.StatusNotFound},
		"no signature":      {http.MethodPost, url, nil, body, http.StatusUnauthorized},
		"a wrong signature": {http.MethodPost, url, http.Header{"X-Paystack-Signature": {"00"}}, body, http.StatusUnauthorized},
		"no body":           {http.MethodPost, url, nil, nil, http.StatusUnauthorized},
		"a bare GET":        {http.MethodGet, url, nil, nil, http.StatusMethodNotAllowed},
		"the largest body":  {http.MethodPost, url, nil, make([]byte, 256<<10), http.StatusUnauthorized},
		"one byte more":     {http.MethodPost, url, nil, make([]byte, 256<<10+1), http.StatusRequestEntityTooLarge},
		"far more":          {http.MethodPost, url, nil, make([]byte, 4<<20), http.StatusRequestEntityTooLarge},
		"a compressed body": {http.MethodPost, url, http.Header{"Content-Encoding": {"gzip"}}, body, http.StatusUnsupportedMediaType},
	} {
		if got := apptest.Send(t, c.method, c.url, c.header, c.body); got.Status != c.status {
			t.Errorf("%s: got %d, want %d: %s", name, got.Status, c.status, got.Body)
		}
	}
	apptest.Equal(t, "payments", gw.Count(`SELECT count(*) FROM payments`), 0)
}

func TestAnAuthenticBodyThatCannotBeReadIsKept(t *testing.T) {
	t.Parallel()
	mpesa := connectMpesa(apptest.New(t).Shop("KE"))
	bodies := [][]byte{
		[]byte("<html>\x00\xff"), sample(t, "mpesa/stk-success.json")[:90], {}, bytes.Repeat([]byte("["), 200<<10),
		[]byte(`{"TransID":"A\u0000B","TransAmount":"1.00","BusinessShortCode":"600123"}`),
		[]byte(`{"TransID":"UCE1","TransAmount":"1.005","BusinessShortCode":"600123"}`),
	}
	for _, body := range bodies {
		mpesa.Receive(provider.Callback{Route: "confirmation", From: safaricom, Body: body}).Want(http.StatusOK, `"ResultCode":0`)
	}
	kept := callbacks(mpesa)
	apptest.Equal(t, "kept", len(kept), len(bodies))
	for _, callback := range kept {
		apptest.Equal(t, "state", callback.State, ledger.Unreadable)
	}
	mpesa.Shop.Get(mpesa.Path()+"/callbacks/"+kept[0].ID.String()).Want(http.StatusOK, "1.005", "more decimals")
}

func TestARejectedCallbackIsRunAgainOnceTheSecretIsFixed(t *testing.T) {
	t.Parallel()
	shop := apptest.New(t).Shop("SN")
	merchant, wave := shop.Merchant(), shop.Connect("wave")
	account := wave.Account
	account.Settings = provider.Settings{"signing_secret": "the-secret-that-wave-really-uses"}
	callback, _ := wave.Provider.Fake().Callback(account, wave.Sale(provider.Sale{}))
	wave.Receive(callback).Want(http.StatusUnauthorized)
	path := wave.Path() + "/callbacks/" + callbacks(wave)[0].ID.String()
	shop.Post(path+"/rerun", nil).Want(http.StatusOK, `"rejected"`)
	shop.Post(path+"/release", nil).Want(http.StatusConflict)
	merchant.WantEvents()

	shop.Call(http.MethodPatch, wave.Path(), apptest.Object{"settings": account.Settings}).Want(http.StatusOK)
	shop.Get(path).Want(http.StatusOK, `"applied"`)
	shop.Post(path+"/rerun", nil).Want(http.StatusConflict)
	merchant.WantEvents(payment.PaymentSucceeded)
}

func TestCallbacksThatPrecedeTheirSecretAreAllKeptAndNoneCanBeReleased(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	shop := gw.Shop("SN")
	wave := shop.Connect("wave", provider.Settings{"signing_secret": ""})
	secret := provider.Settings{"signing_secret": "wave_sn_WHS_later"}
	wave.Account.Settings["signing_secret"] = secret["signing_secret"]
	wave.Notify(wave.Sale(provider.Sale{})).Want(http.StatusUnauthorized, "has not been entered")
	path := wave.Path() + "/callbacks/" + callbacks(wave)[0].ID.String()
	var all sync.WaitGroup
	for range 25 {
		all.Go(func() {
			for range ledger.MaxRejected / 25 {
				wave.Receive(provider.Callback{Body: []byte("{}")})
			}
		})
	}
	all.Wait()
	shop.Get(path).Want(http.StatusOK, `"held"`, `"no_secret"`)
	shop.Post(path+"/release", nil).Want(http.StatusConflict)
	apptest.Equal(t, "events before the secret", len(shop.Feed()), 0)

	c, err := gw.Connections.Update(t.Context(), shop.Scope, wave.ID, connection.Changes{Settings: secret})
	apptest.Must(t, err)
	apptest.Eventually(t, "none to be held", func() bool { // One call goes on only for so long.
		_, err := gw.Ingress.RerunAll(t.Context(), c)
		apptest.Must(t, err)
		return gw.Count(`SELECT count(*) FROM callbacks WHERE state = 'held'`) == 0
	})
	shop.Get(path).Want(http.StatusOK, `"applied"`)
	apptest.Equal(t, "events", len(shop.Feed()), 1)
}

func TestRejectedCallbacksAreCappedInNumber(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	paystack := gw.Shop("GH").Connect("paystack")
	var all sync.WaitGroup
	for range 30 {
		all.Go(func() {
			for range 35 {
				paystack.Receive(provider.Callback{Body: []byte("{}")})
			}
		})
	}
	all.Wait()
	paystack.Receive(provider.Callback{Body: []byte("{}")}).Want(http.StatusUnauthorized)
	apptest.Equal(t, "kept", gw.Count(`SELECT count(*) FROM callbacks`), ledger.MaxRejected)
}

func TestAnOldURLWorksUntilItIsRetired(t *testing.T) {
	t.Parallel()
	shop := apptest.New(t).Shop("SN")
	wave := shop.Connect("wave")
	shop.Post(wave.Path()+"/rotate-url", nil).Want(http.StatusOK, `"old_urls":1`)
	wave.Notify(wave.Sale(provider.Sale{})).Want(http.StatusOK)
	shop.Post(wave.Path()+"/retire-urls", nil).Want(http.StatusOK, `"old_urls":0`)
	wave.Notify(wave.Sale(provider.Sale{})).Want(http.StatusNotFound)
}

func TestOneCallbackThatPostgreSQLRefusesFailsNoOtherAndIsKept(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	gw.Logs.AllowErrors()
	shop := gw.Shop("SN")
	wave := shop.Connect("wave")
	apptest.Must(t, gw.DB.Gorm.Exec(`ALTER TABLE payments ADD CHECK (reference <> 'refused')`).Error)
	atOnce(t, 40, func(i int) apptest.Response {
		return wave.Notify(wave.Sale(provider.Sale{Reference: map[int]string{20: "refused"}[i]}))
	})
	apptest.Equal(t, "events", len(shop.Feed()), 39)
	apptest.Equal(t, "kept unapplied", gw.Count(`SELECT count(*) FROM callbacks WHERE state = 'unreadable'`), 1)
}

func TestATenantWhoseLockIsHeldGets503AndDelaysNoOther(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	gw.Logs.AllowErrors()
	busy, other := gw.Shop("SN").Connect("wave"), gw.Shop("SN").Connect("wave")
	merchant := busy.Shop.Merchant()
	gw.Options.Patience = 50 * time.Millisecond
	hasty := gw.Sibling(server.Ingress)
	callback, _ := busy.Provider.Fake().Callback(busy.Account, busy.Sale(provider.Sale{}))
	apptest.Must(t, gw.Ledger.Update(t.Context(), busy.Book(), nil, func(*ledger.Tx, *payment.Book) error {
		url := strings.Replace(busy.CallbackURL(""), gw.URL, hasty.URL, 1)
		apptest.Send(t, http.MethodPost, url, callback.Header, callback.Body).Want(http.StatusServiceUnavailable)
		other.Notify(other.Sale(provider.Sale{})).Want(http.StatusOK)
		return nil
	}))
	// Some providers never send twice, so even a callback that was answered 503 is stored when it can be.
	apptest.Eventually(t, "the late commit", func() bool { return len(merchant.Events()) == 1 })
}

func TestSignatureVectorsAreTakenOrRefused(t *testing.T) {
	t.Parallel()
	type vector struct {
		Name, Body     string
		Headers        map[string]string
		Valid          bool
		SignatureValid bool `json:"signature_valid"`
	}
	gw := apptest.New(t)
	for name, c := range map[string]struct {
		setting string
		events  []payment.EventType
	}{
		"paystack": {"secret_key", []payment.EventType{payment.PaymentSucceeded, payment.PaymentSucceeded, payment.RefundSucceeded}},
		"wave":     {"signing_secret", []payment.EventType{payment.PaymentSucceeded}},
	} {
		var file struct {
			Secret           string
			Vectors, Webhook []vector
		}
		apptest.Must(t, json.Unmarshal(sample(t, name+"/vectors.json"), &file))
		shop := gw.Shop("CI")
		merchant, account := shop.Merchant(), shop.Connect(name, provider.Settings{c.setting: file.Secret})
		for _, v := range append(file.Vectors, file.Webhook...) {
			callback := provider.Callback{Header: http.Header{}, Body: []byte(v.Body)}
			for name, value := range v.Headers {
				callback.Header.Set(name, value)
			}
			apptest.Equal(t, v.Name, account.Receive(callback).Status, map[bool]int{true: 200, false: 401}[v.Valid || v.SignatureValid])
			gw.Drain()
		}
		merchant.WantEvents(c.events...)
	}
}

package poll_test

import (
	"bytes"
	"maps"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/api"
	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/gap"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

const (
	succeeded = payment.PaymentSucceeded
	updated   = payment.PaymentUpdated
	failed    = payment.PaymentFailed
	cancelled = payment.PaymentCancelled
	expired   = payment.PaymentExpired
)

// A till is one connection in a shop of its own, with a merchant.
type till struct {
	*apptest.Account
	*apptest.Merchant
	t *testing.T
}

func connect(t *testing.T, shop *apptest.Shop, providerID string, settings ...provider.Settings) till {
	t.Helper()
	return till{shop.Connect(providerID, settings...), shop.Merchant(), t}
}

// sample returns a file of the provider's testdata, with each old text replaced by the new one after it.
func (c till) sample(name string, oldNew ...string) []byte {
	c.t.Helper()
	body, err := os.ReadFile(filepath.Join("..", "provider", strings.ReplaceAll(string(c.Spec().ID), "-", ""), "testdata", name))
	apptest.Must(c.t, err)
	return []byte(strings.NewReplacer(oldNew...).Replace(string(body)))
}

// answer has the provider give one answer to every look-up. Tokens still come from the fake.
func (c till) answer(status int, body []byte) {
	c.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isTokenRequest(r) {
			c.FakeAPI.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(status)
		_, _ = w.Write(body)
	}))
}

func isTokenRequest(r *http.Request) bool {
	return strings.Contains(r.URL.Path, "token") || strings.Contains(r.URL.Path, "oauth")
}

// post sends a callback, as from one of Safaricom's addresses, with any headers given as names and values.
func (c till) post(route string, body []byte, header ...string) {
	c.t.Helper()
	callback := provider.Callback{Route: route, Body: body, From: netip.MustParseAddr("196.201.214.200"), Header: http.Header{}}
	if !bytes.HasPrefix(body, []byte("{")) {
		callback.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	for i := 0; i < len(header); i += 2 {
		callback.Header.Set(header[i], header[i+1])
	}
	c.Receive(callback).Want(http.StatusOK)
}

func (c till) register(id, reference string, amount int64, more ...apptest.Object) payment.ID {
	c.t.Helper()
	body := apptest.Object{"connection": c.ID, "transaction_id": id, "reference": reference, "amount": amount, "currency": c.Connection.Account.Currency}
	for _, fields := range more {
		maps.Copy(body, fields)
	}
	return apptest.JSON[payment.View](c.Shop.Post("/v1/payments", body)).ID
}

func (c till) check(id payment.ID) api.CheckedPayment {
	c.t.Helper()
	return apptest.JSON[api.CheckedPayment](c.Shop.Post("/v1/payments/"+id.String()+"/check", nil))
}

// count counts the connection's rows of a table that meet a condition.
func (c till) count(table, where string) int {
	c.t.Helper()
	return c.Shop.Gateway.Count(`SELECT count(*) FROM `+table+` WHERE connection_id = $1 AND `+where, c.ID)
}

func (c till) wantPolled(want int) {
	c.t.Helper()
	apptest.Equal(c.t, "payments polled", c.count("polls", "due_at IS NOT NULL"), want)
}

func (c till) wantGap(kind payment.GapKind, amount int64) {
	c.t.Helper()
	if gaps := apptest.List[gap.Gap](c.Shop, "/v1/gaps"); len(gaps) != 1 || gaps[0].Kind != kind || *gaps[0].Amount != amount {
		c.t.Fatalf("got gaps %s, want one %s of %d", provider.FakeJSON(gaps), kind, amount)
	}
}

// wantData fails the test unless an event's JSON holds each of the texts.
func wantData(t *testing.T, event payment.Event, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if encoded := provider.FakeJSON(event.Data); !bytes.Contains(encoded, []byte(text)) {
			t.Errorf("%s lacks %s: %s", event.Type, text, encoded)
		}
	}
}

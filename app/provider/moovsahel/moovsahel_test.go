package moovsahel

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/lookup"
	"github.com/pokea-gateway/pokea/app/provider/internal/sampletest"
	"github.com/pokea-gateway/pokea/app/provider/providertest"
)

var account = sampletest.Account(Provider{}, "1")

func lookUp(t *testing.T, api http.Handler, id payment.TransactionID) (provider.Answer, error) {
	t.Helper()
	return Provider{}.LookUp(t.Context(), providertest.Client(t, Provider{}, account, api), provider.Query{TransactionID: id})
}

func TestEverySampleIsReadAndNeverKeyedOnTheQuerysID(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]payment.Observation{
		"json-status-success.json":         {Facts: payment.Facts{TransactionID: "order-1042", Receipt: "WMRCH260314.1015.J00002"}, Status: payment.Succeeded},
		"json-status-unknown.assumed.json": {Facts: payment.Facts{TransactionID: "order-1043"}, Status: payment.Pending, Reason: "15 Placeholder text"},
		"json-status-failed.assumed.json":  {Facts: payment.Facts{TransactionID: "order-1044"}, Status: payment.Failed, Reason: "12 Placeholder text"},
	} {
		api := providertest.Answer(http.StatusOK, providertest.Sample(t, name))
		got, err := lookUp(t, api, want.TransactionID)
		sampletest.Answers(t, name, got, err, lookup.One(want, want.Status == payment.Failed), "")
		got, err = lookUp(t, api, "another")
		sampletest.Answers(t, name, got, err, provider.Answer{}, provider.CauseUnreadable)
	}
}

func TestTheRequestGoesToTheWholeAddressInTheChosenVariant(t *testing.T) {
	t.Parallel()
	const path = "/apiaccess/SearchTransactionByExtID"
	want := json.RawMessage(providertest.Sample(t, "json-status-request.json"))
	api := sampletest.Expect(t, path, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sampletest.Same(t, "body", body, provider.FakeJSON(want))
		sampletest.Same(t, "headers", r.Header.Get("Authorization")+" "+r.Header.Get("command-id"), "Bearer dTpw process-check-mror-transaction")
		_, _ = w.Write([]byte(`{"request-id":"order-1042","status":0,"extended-data":[]}`))
	}))
	mali := provider.Account{Settings: provider.Settings{"username": "u", "password": "p", authScheme: "Bearer", commandID: commands[1]}}
	client := providertest.Client(t, Provider{}, mali, api)
	client.Settings[provider.BaseURL] += path
	got, err := Provider{}.LookUp(t.Context(), client, provider.Query{TransactionID: "order-1042"})
	sampletest.Answers(t, "answer", got, err, lookup.One(payment.Observation{TransactionID: "order-1042", Status: payment.Succeeded}, false), "")
}

func TestHostileRepliesSayNothing(t *testing.T) {
	t.Parallel()
	sampletest.Hostile(t, providertest.Sample(t, "json-status-success.json"), func(api http.Handler) (provider.Answer, error) {
		return lookUp(t, api, "order-1042")
	})
}

func TestARefusedQueryFailsTheProbeAndNoPayment(t *testing.T) {
	t.Parallel()
	api := providertest.Answer(http.StatusOK, []byte(`{"status":"12","message":"Refused"}`))
	got, err := lookUp(t, api, "order-1042")
	sampletest.Answers(t, "look-up", got, err, provider.Answer{}, provider.CauseUnreadable)
	sampletest.Same(t, "probe", fmt.Sprint(Provider{}.Probe(t.Context(), providertest.Client(t, Provider{}, account, api))), "credentials: 12 Refused")
}

func TestTheFakePlaysEachStatus(t *testing.T) {
	t.Parallel()
	sampletest.RoundTrip(t, Provider{}, account, sampletest.Account(Provider{}, "2"), map[payment.Status]payment.Status{
		payment.Pending: payment.Pending, payment.Succeeded: payment.Succeeded, payment.Cancelled: payment.Failed,
	})
}

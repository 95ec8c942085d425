package moovbenin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/lookup"
	"github.com/pokea-gateway/pokea/app/provider/internal/sampletest"
	"github.com/pokea-gateway/pokea/app/provider/internal/soap"
	"github.com/pokea-gateway/pokea/app/provider/providertest"
)

const referenceID = "72026031400000001"

var account = provider.Account{Currency: "XOF", Settings: provider.Settings{
	"username": "example-user", "password": "example-password", cipherKey: "0123456789abcdef0123456789abcdef",
}}

func lookUp(t *testing.T, api http.Handler, id payment.TransactionID) (provider.Answer, error) {
	t.Helper()
	return Provider{}.LookUp(t.Context(), providertest.Client(t, Provider{}, account, api), provider.Query{TransactionID: id})
}

func TestTheTokenIsMadeAsInTheVector(t *testing.T) {
	t.Parallel()
	var vector map[string]string
	if err := json.Unmarshal(providertest.Sample(t, "vectors.json"), &vector); err != nil {
		t.Fatal(err)
	}
	sampletest.Same(t, "token", tokenOf(account.Settings), vector["expected_token"])
}

func TestCheckNamesTheSettingAtFault(t *testing.T) {
	t.Parallel()
	for field, settings := range map[string]provider.Settings{
		"": account.Settings, "settings.token": {}, "settings.password": {"username": "u"},
		"settings.key": {"username": "u", "password": "p", cipherKey: "0123456789abcdef"},
	} {
		sampletest.Refuses(t, Provider{}.Check(provider.Account{Settings: settings}), field)
	}
}

func TestTheRequestIsTheSamplesWithItsIDKeptAsText(t *testing.T) {
	t.Parallel()
	const id = "1</transid><token>x</token><transid>&"
	want, err := soap.Parse(providertest.Sample(t, "benin-status-request.xml"))
	if err != nil {
		t.Fatal(err)
	}
	want["transid"] = id
	answer, err := lookUp(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got, _ := soap.Parse(body)
		sampletest.Same(t, "request", got, want)
		_, _ = w.Write(soap.Envelope(fakeResponse, "", "", "94"))
	}), id)
	sampletest.Answers(t, "answer", answer, err, provider.Answer{}, provider.CauseNotFound)
}

func TestEveryAnswerIsRead(t *testing.T) {
	t.Parallel()
	sample := func(name string) []byte { return providertest.Sample(t, name) }
	coded := func(code, id string) []byte { return soap.Envelope(fakeResponse, "", id, code) }
	for _, c := range []struct {
		body   []byte
		status payment.Status
		reason string
		cause  provider.Cause
	}{
		{sample("benin-status-success.xml"), payment.Succeeded, "", ""},
		{sample("benin-status-pending.assumed.xml"), payment.Pending, "100 Placeholder text", ""},
		{coded("92", referenceID), payment.Failed, "92", ""},
		{coded("777", referenceID), payment.Pending, "777", ""},
		{body: sample("benin-push-refused.xml"), cause: provider.CauseCredentials},
		{body: bytes.Replace(sample("benin-push-refused.xml"), []byte(">4<"), []byte(">0<"), 1), cause: provider.CauseUnreadable},
		{body: coded("0", "another"), cause: provider.CauseUnreadable},
		{body: coded("0", ""), cause: provider.CauseUnreadable},
		{body: coded("-1", referenceID), cause: provider.CauseUnavailable},
	} {
		var want provider.Answer
		if c.cause == "" {
			want = lookup.One(payment.Observation{TransactionID: referenceID, Status: c.status, Reason: c.reason}, false)
		}
		got, err := lookUp(t, providertest.Answer(http.StatusOK, c.body), referenceID)
		sampletest.Answers(t, string(c.body), got, err, want, c.cause)
	}
}

func TestHostileRepliesSayNothingAndAFaultHidesTheToken(t *testing.T) {
	t.Parallel()
	sampletest.Hostile(t, providertest.Sample(t, "benin-status-success.xml"), func(api http.Handler) (provider.Answer, error) {
		return lookUp(t, api, referenceID)
	})
	body := soap.Envelope("<soapenv:Fault><faultstring>Bad token %s</faultstring></soapenv:Fault>", tokenOf(account.Settings))
	_, err := lookUp(t, providertest.Answer(http.StatusInternalServerError, body), referenceID)
	sampletest.Same(t, "fault", fmt.Sprint(err), "unavailable: Bad token REDACTED")
}

func TestTheFakePlaysEachStatus(t *testing.T) {
	t.Parallel()
	sampletest.RoundTrip(t, Provider{}, account, sampletest.Account(Provider{}, "2"), map[payment.Status]payment.Status{
		payment.Pending: payment.Pending, payment.Succeeded: payment.Succeeded, payment.Failed: payment.Failed, payment.Expired: payment.Failed,
	})
}

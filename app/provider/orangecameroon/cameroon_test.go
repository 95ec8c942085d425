package orangecameroon

import (
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/providertest"
)

const token = "MP260314A0B1C2D3E4F5A6B7C8D9"

var (
	account = provider.Account{Currency: franc, Settings: fake{}.Settings(false, "1")}
	price   = payment.Money{Minor: 5000, Currency: franc}
)

func lookUp(t *testing.T, id payment.TransactionID, status http.HandlerFunc) (provider.Answer, error) {
	mux := http.NewServeMux()
	mux.Handle("POST /token", fake{}.API(account, nil))
	mux.Handle("/", status)
	return Provider{}.LookUp(t.Context(), providertest.Client(t, Provider{}, account, mux), provider.Query{TransactionID: id})
}

func TestACallbackIsAHintUnderItsPayToken(t *testing.T) {
	t.Parallel()
	reading, err := Provider{}.Read(account, &provider.Callback{Body: providertest.Sample(t, "notif-success.json")}, payment.BySecretURL)
	if want := (&payment.Observation{TransactionID: token, Status: payment.Succeeded}); err != nil || !reflect.DeepEqual(reading.Observation, want) {
		t.Errorf("read %+v, %v", reading.Observation, err)
	}
}

func TestStatusAnswersAreRead(t *testing.T) {
	t.Parallel()
	for sample, want := range map[string]payment.Observation{
		"status-expired.json": {Status: payment.Expired, Reason: "EXPIRED", Facts: payment.Facts{TransactionID: token}},
		"status-success.json": {Status: payment.Succeeded, Facts: payment.Facts{
			TransactionID: token, Receipt: "MP260314.1115.B00006", Amount: price,
			Payer: payment.Payer{Phone: "+237690000001"}, PaidAt: time.Date(2026, 3, 14, 10, 15, 32, 0, time.UTC),
		}},
	} {
		answer, err := lookUp(t, token, providertest.Answer(200, providertest.Sample(t, sample)))
		if err != nil || !reflect.DeepEqual(answer.Observations, []payment.Observation{want}) {
			t.Errorf("%s: %+v, %v", sample, answer, err)
		}
	}
}

func TestOnlyAWholeAnswerAboutThisPayTokenIsBelieved(t *testing.T) {
	t.Parallel()
	paid := string(providertest.Sample(t, "status-success.json"))
	for body, status := range map[string]int{
		paid: 500, paid[:len(paid)/2]: 200, "<html>SUCCESSFULL</html>": 200, `{"data":null}`: 200,
		strings.Replace(paid, token, "MP1", 1): 200, strings.Replace(paid, "5000", "null", 1): 200,
	} {
		if answer, err := lookUp(t, token, providertest.Answer(status, []byte(body))); err == nil || answer.Observations != nil {
			t.Errorf("%d %s: %+v", status, body, answer)
		}
	}
}

func TestAPayTokenCannotLeaveItsPathSegment(t *testing.T) {
	t.Parallel()
	_, err := lookUp(t, "../pay?x", func(w http.ResponseWriter, r *http.Request) {
		if r.RequestURI == "/omcoreapis/1.0.2/mp/paymentstatus/..%2Fpay%3Fx" {
			providertest.Answer(404, []byte("{}"))(w, r)
		}
	})
	if provider.CauseOf(err) != provider.CauseNotFound {
		t.Errorf("the escaped path was not asked for: %v", err)
	}
}

func TestTheFakeAnswersForItsCallbackGivenBothCredentials(t *testing.T) {
	t.Parallel()
	var sales providertest.Sales
	sale := fake{}.Open(provider.Sale{Serial: "123456789012", Amount: price, Status: payment.Succeeded})
	sales.Put(sale)
	callback, _ := fake{}.Callback(account, sale)
	reading, err := Provider{}.Read(account, &callback, payment.BySecretURL)
	if err != nil {
		t.Fatal(err)
	}
	api := fake{}.API(account, &sales)
	answer, err := lookUp(t, reading.Observation.TransactionID, api.ServeHTTP)
	if err != nil || answer.Observations[0].Status != payment.Succeeded || answer.Observations[0].Amount != price {
		t.Errorf("answered %+v, %v", answer, err)
	}
	for setting, refused := range map[string]bool{"unused": false, password: true, authToken: true} {
		client := providertest.Client(t, Provider{}, account, api)
		client.Settings[setting] = "wrong"
		if err := (Provider{}).Probe(t.Context(), client); (err != nil) != refused || refused && provider.CauseOf(err) != provider.CauseCredentials {
			t.Errorf("a wrong %s: %v", setting, err)
		}
	}
}

func FuzzCallback(f *testing.F) { providertest.Fuzz(f, Provider{}, account) }

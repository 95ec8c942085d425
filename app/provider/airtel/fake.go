package airtel

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/nyaruka/phonenumbers"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Fake implements provider.Provider.
func (Provider) Fake() provider.Fake { return fake{} }

type fake struct{}

var fakeStates = map[payment.Status]struct{ status, code, message string }{
	payment.Pending:   {"TIP", "DP00800001006", "Transaction in progress"},
	payment.Succeeded: {"TS", "DP00800001001", "Simulated: transaction successful"},
	payment.Failed:    {"TF", "DP00800001007", "Insufficient funds"},
	payment.Cancelled: {"TF", "DP00800001008", "Simulated: transaction refused"},
	payment.Expired:   {"TE", "DP00800001029", "Transaction expired"},
}

func (fake) Settings(_ bool, serial string) provider.Settings {
	return provider.Settings{
		clientID: "airtel-client-" + serial, clientSecret: "airtel-secret-" + serial, country: "UG", privateKey: "airtel-private-" + serial,
	}
}

func (fake) Open(sale provider.Sale) provider.Sale {
	sale.TransactionID, sale.Receipt = payment.TransactionID("AM"+sale.Serial), payment.Receipt(sale.Serial)
	return sale
}

// Callback sends only TS and TF, and signs the body less its hash.
func (fake) Callback(account provider.Account, sale provider.Sale) (provider.Callback, bool) {
	if sale.Status == payment.Pending || sale.Status == payment.Expired {
		return provider.Callback{}, false
	}
	var body struct {
		Transaction struct {
			result
			Message string `json:"message"`
		} `json:"transaction"`
		Hash string `json:"hash,omitzero"`
	}
	body.Transaction.result, body.Transaction.Message = fakeResult(sale), fakeStates[sale.Status].message
	if key := account.Settings[privateKey]; key != "" {
		body.Hash = hashOf(key, provider.FakeJSON(body))
	}
	return provider.Callback{Header: http.Header{"Content-Type": {"application/json"}}, Body: provider.FakeJSON(body)}, true
}

func (fake) API(account provider.Account, sales provider.Sales) http.Handler {
	secret := account.Settings[clientSecret]
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+tokenPath, func(w http.ResponseWriter, r *http.Request) {
		var given credentials
		provider.FakeGrant(w, json.NewDecoder(r.Body).Decode(&given) == nil && given == credentialsOf(account.Settings), secret, "180")
	})
	serve := func(pattern string, reply func(*http.Request) any) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case !provider.HasFakeToken(r, secret):
				provider.FakeReply(w, http.StatusUnauthorized, map[string]string{"error": "invalid_token", "error_description": "The access token is invalid"})
			case r.Header.Get("X-Country") != countryOf(account) || r.Header.Get("X-Currency") != string(account.Currency):
				provider.FakeReply(w, http.StatusForbidden, map[string]string{"status_message": "Simulated: the country or currency is not allowed"})
			default:
				provider.FakeReply(w, http.StatusOK, reply(r))
			}
		})
	}
	serve("GET "+enquiryPath+"{id}", func(r *http.Request) any { return fakeEnquiry(r, sales) })
	serve("GET "+listingPath, func(r *http.Request) any { return fakePage(r, account, sales) })
	return mux
}

func fakeResult(sale provider.Sale) result {
	state := fakeStates[sale.Status]
	r := result{StatusCode: state.status, ID: provider.Text(sale.TransactionID)}
	r.Code.Value = provider.Text(state.code)
	if sale.Status == payment.Succeeded {
		r.AirtelMoneyID = provider.Text(sale.Receipt)
	}
	return r
}

func fakeEnquiry(r *http.Request, sales provider.Sales) (body answer[enquiry]) {
	body.Status.Value = verdict{"Transaction Not Found", resultNotFound, codeNotFound}
	for _, sale := range sales.Find(r.Context(), r.PathValue("id")) {
		if state, t := fakeResult(sale), &body.Data.Transaction; string(state.ID) == r.PathValue("id") {
			t.ID, t.AirtelMoneyID, t.Status = state.ID, state.AirtelMoneyID, state.StatusCode
			body.Status.Value = verdict{"SUCCESS", "ESB000010", state.Code.Value}
		}
	}
	return body
}

// fakePage takes offset as a number of rows.
func fakePage(r *http.Request, account provider.Account, sales provider.Sales) (body answer[page]) {
	number := func(name string) int {
		n, _ := strconv.Atoi(r.FormValue(name))
		return max(0, n)
	}
	found := sales.Between(r.Context(), time.Unix(int64(number("from")), 0), time.Unix(int64(number("to")), 0))
	body.Status.Value = verdict{Message: "SUCCESS", ResultCode: "ESB000010"}
	body.Data.Count = provider.Text(strconv.Itoa(len(found)))
	found = found[min(len(found), number("offset")):]
	body.Data.Rows = make([]row, min(len(found), number("limit")))
	callingCode := "+" + strconv.Itoa(phonenumbers.GetCountryCodeForRegion(countryOf(account)))
	for i := range body.Data.Rows {
		sale, state, line := found[i], fakeResult(found[i]), &body.Data.Rows[i]
		line.Transaction = entry{
			ID: state.ID, AirtelMoneyID: state.AirtelMoneyID, Status: state.StatusCode,
			Amount: provider.Text(sale.Amount.Decimal()), CreatedAt: provider.Text(strconv.FormatInt(sale.At.Unix(), 10)),
		}
		line.Payer.Value = wallet{Currency: sale.Amount.Currency, MSISDN: provider.Text(strings.TrimPrefix(string(sale.Phone), callingCode))}
		line.Payee.Value.Currency, line.Service.Type = sale.Amount.Currency, merchantPayment
	}
	return body
}

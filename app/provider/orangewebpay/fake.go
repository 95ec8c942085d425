package orangewebpay

import (
	"cmp"
	"encoding/json"
	"net/http"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Fake implements provider.Provider.
func (Provider) Fake() provider.Fake { return fake{} }

type fake struct{}

type fakeError struct {
	Code        int    `json:"code"`
	Message     string `json:"message"`
	Description string `json:"description,omitzero"`
}

func (fake) Settings(live bool, serial string) provider.Settings {
	settings := provider.Settings{clientID: "webpay-client-" + serial, clientSecret: "webpay-secret-" + serial, country: sandbox}
	if live {
		settings[country] = "ml"
	}
	return settings
}

func (fake) Open(sale provider.Sale) provider.Sale {
	sale.TransactionID = payment.TransactionID("om-" + sale.Serial)
	sale.Receipt = payment.Receipt("MP" + sale.Serial[:6] + "." + sale.Serial[6:10] + ".A000" + sale.Serial[10:])
	sale.Details = provider.Settings{payToken: payment.Digest("pay" + sale.Serial), notifToken: payment.Digest("notif" + sale.Serial)[:32]}
	return sale
}

// Callback sends nothing for a payment that the payer abandons.
func (fake) Callback(_ provider.Account, sale provider.Sale) (provider.Callback, bool) {
	if sale.Status == payment.Pending || sale.Status == payment.Expired {
		return provider.Callback{}, false
	}
	state := fakeState(sale)
	body := provider.FakeJSON(struct {
		notification
		TxnID provider.Text `json:"txnid,omitzero"`
	}{notification{string(state.Status), provider.Text(sale.Details[notifToken])}, state.TxnID})
	return provider.Callback{Header: http.Header{"Content-Type": {"application/json"}}, Body: body}, true
}

func (fake) API(account provider.Account, sales provider.Sales) http.Handler {
	secret := account.Settings[clientSecret]
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+tokenPath, func(w http.ResponseWriter, r *http.Request) {
		known := provider.MatchesSecret(r.Header.Get("Authorization"), provider.BasicAuth(account.Settings[clientID], secret))
		provider.FakeGrant(w, known && r.PostFormValue("grant_type") == "client_credentials", secret, "3600")
	})
	mux.HandleFunc("POST /orange-money-webpay/{country}/v1/transactionstatus", func(w http.ResponseWriter, r *http.Request) {
		var asked statusRequest
		switch {
		case !provider.HasFakeToken(r, secret):
			provider.FakeReply(w, http.StatusUnauthorized, fakeError{Code: 42, Message: "Expired credentials"})
		case r.PathValue("country") != countryPath(account):
			provider.FakeReply(w, http.StatusForbidden, fakeError{50, "Simulated: access denied", "Simulated: the application has no access to this country"})
		case json.NewDecoder(r.Body).Decode(&asked) != nil || asked.OrderID == "" || asked.Amount == "" || asked.PayToken == "":
			provider.FakeReply(w, http.StatusBadRequest, fakeError{Code: 23, Message: "Missing body field"})
		default:
			// A payer cannot change the amount, so a short sale is one created for less than was registered.
			for _, sale := range sales.Find(r.Context(), string(asked.OrderID)) {
				if asked == (statusRequest{sale.TransactionID, majorUnits(cmp.Or(sale.Amount, sale.Price)), sale.Details[payToken]}) {
					provider.FakeReply(w, http.StatusOK, fakeState(sale))
					return
				}
			}
			provider.FakeReply(w, http.StatusNotFound, statusReply{Status: notFound, OrderID: provider.Text(asked.OrderID)})
		}
	})
	return mux
}

func fakeState(sale provider.Sale) statusReply {
	state := statusReply{Status: "INITIATED", OrderID: provider.Text(sale.TransactionID)}
	switch sale.Status {
	case payment.Succeeded:
		state.Status, state.TxnID = "SUCCESS", provider.Text(sale.Receipt)
	case payment.Failed, payment.Cancelled:
		state.Status = "FAILED"
	case payment.Expired:
		state.Status = "EXPIRED"
	}
	return state
}

package cinetpay

import (
	"encoding/json"
	"net/http"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/lookup"
)

type fake struct{}

// Fake implements provider.Provider.
func (Provider) Fake() provider.Fake { return fake{} }

func (fake) Settings(live bool, serial string) provider.Settings {
	return provider.Settings{apiKey: keyPrefix(live) + serial, apiPassword: "password-" + serial}
}

func (fake) Open(sale provider.Sale) provider.Sale {
	digest := payment.Digest(sale.Serial)
	sale.TransactionID, sale.Receipt = payment.TransactionID("CP-"+sale.Serial), payment.Receipt(digest[:32])
	sale.Details = provider.Settings{notifyToken: digest[32:]}
	return sale
}

func fakeIDs(sale provider.Sale) ids {
	return ids{Merchant: provider.Text(sale.TransactionID), CinetPay: provider.Text(sale.Receipt)}
}

func (fake) Callback(_ provider.Account, sale provider.Sale) (provider.Callback, bool) {
	body := provider.FakeJSON(notification{Token: provider.Text(sale.Details[notifyToken]), ids: fakeIDs(sale)})
	return provider.Callback{Header: http.Header{"Content-Type": {"application/json"}}, Body: body}, sale.Status.Final()
}

type fakeAnswer struct {
	Code      int    `json:"code"`
	Status    string `json:"status"`
	Token     string `json:"access_token,omitzero"`
	ExpiresIn int    `json:"expires_in,omitzero"`
	ids
	User *user `json:"user,omitzero"`
}

func fakeStatus(sale provider.Sale) fakeAnswer {
	answer := fakeAnswer{Code: 2010, Status: "FAILED", ids: fakeIDs(sale)}
	switch sale.Status {
	case payment.Succeeded:
		answer.Code, answer.Status, answer.User = 100, "SUCCESS", &user{Name: "Awa Example", Phone: provider.Text(sale.Phone)}
	case payment.Pending:
		answer.Code, answer.Status = 2002, "PENDING"
	case payment.Expired:
		answer.Code, answer.Status = 2003, "EXPIRED"
	}
	return answer
}

func (fake) API(a provider.Account, sales provider.Sales) http.Handler {
	token := payment.Digest(a.Settings[apiKey] + a.Settings[apiPassword])
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+loginPath, func(w http.ResponseWriter, r *http.Request) {
		var given credentials
		if json.NewDecoder(r.Body).Decode(&given) != nil || given != credentialsOf(a.Settings) {
			provider.FakeReply(w, http.StatusUnprocessableEntity, fakeAnswer{Code: 1005, Status: "Simulated: invalid credentials"})
			return
		}
		provider.FakeReply(w, http.StatusOK, fakeAnswer{Code: 200, Status: "OK", Token: token, ExpiresIn: 86400})
	})
	mux.HandleFunc("GET "+paymentPath+"{id}", func(w http.ResponseWriter, r *http.Request) {
		switch sale, found := lookup.Sale(r.Context(), sales, r.PathValue("id")); {
		case r.Header.Get("Authorization") != "Bearer "+token:
			provider.FakeReply(w, http.StatusUnprocessableEntity, fakeAnswer{Code: 1002, Status: "Simulated: invalid token"})
		case !found:
			provider.FakeReply(w, http.StatusUnprocessableEntity, fakeAnswer{Code: 404, Status: "NOT_FOUND"})
		default:
			provider.FakeReply(w, http.StatusOK, fakeStatus(sale))
		}
	})
	return mux
}

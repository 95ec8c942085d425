package moovsahel

import (
	"crypto/rand"
	"encoding/json"
	"net/http"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/lookup"
	"github.com/pokea-gateway/pokea/app/provider/internal/moov"
)

type fake struct{}

// Fake implements provider.Provider.
func (Provider) Fake() provider.Fake { return fake{} }

func (fake) Settings(_ bool, serial string) provider.Settings {
	return provider.Settings{moov.Username: "merchant-" + serial, moov.Password: "password-" + serial}
}

func (fake) Open(sale provider.Sale) provider.Sale {
	sale.TransactionID, sale.Receipt = payment.TransactionID("REQ-"+sale.Serial), payment.Receipt("WMRCH"+sale.Serial)
	return sale
}

func (fake) Callback(provider.Account, provider.Sale) (provider.Callback, bool) {
	return provider.Callback{}, false
}

// API refuses with plain HTTP statuses: Moov's answer to wrong credentials is not published.
func (fake) API(a provider.Account, sales provider.Sales) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range headers(a.Settings) {
			if r.Header.Get(name) != value {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
		}
		answer := struct {
			result
			QueryID string `json:"trans-id"`
		}{QueryID: "CHKTRANS" + rand.Text()}
		if json.NewDecoder(r.Body).Decode(&answer.request) != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		switch sale, found := lookup.Sale(r.Context(), sales, string(answer.ID)); {
		case !found || sale.Status == payment.Pending:
			answer.Status, answer.Message = codeUnknown, "Unknown"
		case sale.Status == payment.Succeeded:
			answer.Status, answer.Message = codePaid, "OK"
			answer.Extended.Value.Data.Receipt = provider.Text(sale.Receipt)
		default:
			answer.Status, answer.Message = codeFailed, "Failed"
		}
		provider.FakeReply(w, http.StatusOK, answer)
	})
}

package mtn

import (
	"net/http"
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Fake implements provider.Provider.
func (Provider) Fake() provider.Fake { return fake{} }

type fake struct{}

var fakeReasons = map[payment.Status]reason{
	payment.Failed: "LOW_BALANCE_OR_PAYEE_LIMIT_REACHED_OR_NOT_ALLOWED", payment.Cancelled: "APPROVAL_REJECTED", payment.Expired: "EXPIRED",
}

func (fake) Settings(live bool, serial string) provider.Settings {
	settings := provider.Settings{
		subscriptionKey: "mtn-subscription-" + serial, apiUser: "a91c4e07-52d3-4b8f-8c61-" + serial, apiKey: "mtn-key-" + serial,
		targetEnvironment: sandbox,
	}
	if live {
		settings[targetEnvironment] = "mtnuganda"
	}
	return settings
}

func (fake) Open(sale provider.Sale) provider.Sale {
	sale.TransactionID, sale.Receipt = payment.TransactionID("6d2b8f14-c07a-4e59-b3d2-"+sale.Serial), payment.Receipt(sale.Serial)
	return sale
}

// Callback plays a merchant who ends the callback URL with the X-Reference-Id, as the set-up steps ask.
func (fake) Callback(account provider.Account, sale provider.Sale) (provider.Callback, bool) {
	if sale.Status == payment.Pending {
		return provider.Callback{}, false
	}
	return provider.Callback{
		Route:  string(sale.TransactionID),
		Header: http.Header{"Content-Type": {"application/json; charset=utf-8"}}, Body: provider.FakeJSON(fakeResult(account, sale)),
	}, true
}

func (fake) API(account provider.Account, sales provider.Sales) http.Handler {
	secret := account.Settings[apiKey]
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+tokenPath+"{$}", func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 {
			provider.FakeReply(w, http.StatusBadRequest, problem{Message: "Simulated: a token request has no body."})
			return
		}
		provider.FakeGrant(w, provider.MatchesSecret(r.Header.Get("Authorization"), provider.BasicAuth(account.Settings[apiUser], secret)), secret, 3600)
	})
	mux.HandleFunc("GET "+statusPath+"{id}", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !provider.HasFakeToken(r, secret):
			provider.FakeReply(w, http.StatusUnauthorized, problem{Message: "Simulated: the access token is not valid."})
		case r.Header.Get(environmentHeader) != environment(account):
			provider.FakeReply(w, http.StatusInternalServerError, problem{"NOT_ALLOWED_TARGET_ENVIRONMENT", "Access to target environment is forbidden."})
		default:
			for _, sale := range sales.Find(r.Context(), r.PathValue("id")) {
				if string(sale.TransactionID) == r.PathValue("id") {
					provider.FakeReply(w, http.StatusOK, fakeResult(account, sale))
					return
				}
			}
			provider.FakeReply(w, http.StatusNotFound, problem{codeNotFound, "Requested resource was not found."})
		}
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !provider.MatchesSecret(r.Header.Get(keyHeader), account.Settings[subscriptionKey]) {
			provider.FakeReply(w, http.StatusUnauthorized, problem{Message: "Simulated: the subscription key is not valid."})
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func fakeResult(account provider.Account, sale provider.Sale) result {
	r := result{
		ExternalID: provider.Text(sale.Reference), Amount: provider.Text(sale.Amount.Decimal()), Currency: sale.Amount.Currency, Status: "PENDING",
		Payer: &provider.Optional[party]{Value: party{"MSISDN", provider.Text(strings.TrimPrefix(string(sale.Phone), "+"))}},
	}
	if environment(account) == sandbox {
		r.Currency = sandboxCurrency
	}
	if sale.Status == payment.Succeeded {
		r.Status, r.FinancialTransactionID = "SUCCESSFUL", provider.Text(sale.Receipt)
	} else if sale.Status.Final() {
		r.Status, r.Reason.Value = "FAILED", fakeReasons[sale.Status]
	}
	return r
}

package wave

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Fake implements provider.Provider.
func (Provider) Fake() provider.Fake { return fake{} }

type fake struct{}

func (fake) Settings(_ bool, serial string) provider.Settings {
	return provider.Settings{
		signingSecret: "simulated-webhook-secret-" + serial, apiKey: "simulated-api-key-" + serial,
		apiSigningSecret: "simulated-request-secret-" + serial,
	}
}

func (fake) Open(sale provider.Sale) provider.Sale {
	sale.TransactionID, sale.Receipt = payment.TransactionID("cos-"+sale.Serial), payment.Receipt("T_"+sale.Serial)
	return sale
}

var noFunds = provider.Optional[*problem]{Value: &problem{Code: "insufficient-funds", Message: "Insufficient balance"}}

func sessionOf(sale provider.Sale) session {
	s := session{
		ID: sale.TransactionID, Amount: provider.Text(sale.Amount.Decimal()), Currency: sale.Amount.Currency,
		ClientReference: provider.Text(sale.Reference), CheckoutStatus: "expired", PaymentStatus: "cancelled",
		WhenCompleted: provider.Text(sale.At.UTC().Format(time.RFC3339)),
	}
	switch sale.Status {
	case payment.Pending:
		s.CheckoutStatus, s.PaymentStatus, s.WhenCompleted = "open", "processing", ""
	case payment.Succeeded:
		s.CheckoutStatus, s.PaymentStatus, s.TransactionID = "complete", "succeeded", provider.Text(sale.Receipt)
	case payment.Cancelled:
		s.CheckoutStatus = "complete"
	case payment.Failed: // A session never fails: it expires after a failed attempt.
		s.LastPaymentError = noFunds
	}
	return s
}

func (fake) Callback(account provider.Account, sale provider.Sale) (provider.Callback, bool) {
	var e event
	switch sale.Status {
	case payment.Succeeded:
		e = event{ID: provider.Text("AE_" + sale.Serial), Type: checkoutCompleted, Data: provider.FakeJSON(sessionOf(sale))}
	case payment.Failed:
		attempt := session{ID: sale.TransactionID, CheckoutStatus: "failed", PaymentStatus: "failed", LastPaymentError: noFunds}
		e = event{ID: provider.Text("EV_" + sale.Serial), Type: checkoutFailed, Data: provider.FakeJSON(attempt)}
	default:
		return provider.Callback{}, false
	}
	callback := provider.Callback{Body: provider.FakeJSON(e), Header: http.Header{"Content-Type": {"application/json"}}}
	if secret := account.Settings[sharedSecret]; secret != "" {
		callback.Header.Set("Authorization", "Bearer "+secret)
	} else {
		callback.Header.Set(signatureHeader, sign(account.Settings[signingSecret], sale.At, callback.Body))
	}
	if networks, _ := provider.ParseNetworks(account.Settings[sourceNetworks]); len(networks) > 0 {
		callback.From = networks[0].Addr()
	}
	return callback, true
}

func (fake) API(account provider.Account, sales provider.Sales) http.Handler {
	api := fakeAPI{sales}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+sessionsPath, api.session)
	mux.HandleFunc("GET "+sessionsPath+"/{id}", api.session)
	mux.HandleFunc("GET "+sessionsPath+"/search", api.search)
	mux.HandleFunc("GET /v1/transactions", api.list)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch secret := account.Settings[apiSigningSecret]; {
		case r.Header.Get("Authorization") != "Bearer "+account.Settings[apiKey]:
			provider.FakeReply(w, http.StatusUnauthorized, problem{"no-matching-api-key", "Simulated: the API key is not known"})
		case secret != "" && !provider.MatchesStamped(r.Header.Get(signatureHeader), secret, "", nil):
			provider.FakeReply(w, http.StatusUnauthorized, problem{"invalid-signature", "Simulated: the request signature is wrong"})
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

type fakeAPI struct{ sales provider.Sales }

func (api fakeAPI) session(w http.ResponseWriter, r *http.Request) {
	id, receipt := r.PathValue("id"), r.FormValue("transaction_id")
	for _, sale := range api.sales.Find(r.Context(), id+receipt) {
		if s := sessionOf(sale); string(s.ID) == id || receipt != "" && string(s.TransactionID) == receipt {
			provider.FakeReply(w, http.StatusOK, s)
			return
		}
	}
	provider.FakeReply(w, http.StatusNotFound, problem{"checkout-session-not-found", "The checkout session was not found"})
}

func (api fakeAPI) search(w http.ResponseWriter, r *http.Request) {
	found, reference := searchResult{Result: []session{}}, r.FormValue("client_reference")
	for _, sale := range api.sales.Find(r.Context(), reference) {
		if sale.Reference == reference {
			found.Result = append(found.Result, sessionOf(sale))
		}
	}
	provider.FakeReply(w, http.StatusOK, found)
}

// list takes a fee of 1%, and gives amounts net of it.
func (api fakeAPI) list(w http.ResponseWriter, r *http.Request) {
	const pageSize = 100
	page := listingPage{Date: r.FormValue("date"), Items: []line{}}
	date := provider.ParseTime(time.DateOnly, page.Date, time.UTC)
	paid := slices.DeleteFunc(slices.Clone(api.sales.Between(r.Context(), date, date.Add(day))), func(sale provider.Sale) bool {
		return sale.Status != payment.Succeeded
	})
	next, _ := strconv.Atoi(r.FormValue("after"))
	for next = max(0, next); next < len(paid) && len(page.Items) < pageSize; next++ {
		sale := paid[next]
		fee, net := sale.Amount, sale.Amount
		fee.Minor /= 100
		net.Minor -= fee.Minor
		page.Items = append(page.Items, line{
			Timestamp: provider.Text(sale.At.UTC().Format(time.RFC3339)), Type: "api_checkout",
			TransactionID: provider.Text(sale.Receipt), SessionID: sale.TransactionID, ClientReference: provider.Text(sale.Reference),
			Amount: provider.Text(net.Decimal()), Fee: provider.Text(fee.Decimal()), Currency: net.Currency,
			CounterpartyMobile: provider.Text(sale.Phone),
		})
	}
	page.PageInfo.EndCursor, page.PageInfo.HasNextPage = strconv.Itoa(next), new(next < len(paid))
	provider.FakeReply(w, http.StatusOK, page)
}

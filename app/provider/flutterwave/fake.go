package flutterwave

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/lookup"
)

// fake plays v3 for an account that has a secret key, and v4 for one that has a client.
type fake struct{}

const fakePageSize = 10

// Fake implements provider.Provider.
func (Provider) Fake() provider.Fake { return fake{} }

func (fake) Settings(live bool, serial string) provider.Settings {
	return provider.Settings{secretHash: "hash-" + serial, secretKey: keyPrefix(live) + serial + "-X"}
}

func (fake) Open(sale provider.Sale) provider.Sale {
	sale.TransactionID = payment.TransactionID(sale.Serial)
	return sale
}

func fakeCharge(sale provider.Sale, v3 bool) charge {
	c := charge{
		ID: provider.Text(sale.TransactionID), Status: "failed",
		Amount: provider.Text(sale.Amount.Decimal()), Currency: provider.Text(sale.Amount.Currency),
	}
	switch {
	case sale.Status == payment.Pending:
		c.Status = "pending"
	case sale.Status == payment.Succeeded && v3:
		c.Status = "successful"
	case sale.Status == payment.Succeeded:
		c.Status = "succeeded"
	}
	reference, created := provider.Text(sale.Reference), provider.Text(sale.At.UTC().Format(time.RFC3339Nano))
	if v3 {
		c.V3Reference, c.V3Created.Value, c.Customer.Value.Phone.Value = reference, created, provider.Text(sale.Phone)
	} else {
		c.V4Reference, c.V4Created.Value, c.V4Method.Value.Wallet.Number = reference, created, provider.Text(sale.Phone)
	}
	return c
}

func (fake) Callback(a provider.Account, sale provider.Sale) (provider.Callback, bool) {
	e := envelope{Data: provider.FakeJSON(fakeCharge(sale, hasV3(a)))}
	c := provider.Callback{Header: http.Header{"Content-Type": {"application/json"}}}
	if hasV3(a) {
		e.V3Event.Value = chargeCompleted
		c.Body = provider.FakeJSON(e)
		c.Header.Set(hashHeader, a.Settings[secretHash])
	} else {
		e.V4Type.Value = chargeCompleted
		c.Body = provider.FakeJSON(e)
		c.Header.Set(signatureHeader, sign(a.Settings[secretHash], c.Body))
	}
	return c, sale.Status.Final()
}

type fakeResponse struct {
	Status  string  `json:"status"`
	Message string  `json:"message,omitzero"`
	Meta    *paging `json:"meta,omitzero"`
	Data    any     `json:"data"`
}

// A fakeCall returns the answer to a request that was let in. One with no data means "not found".
type fakeCall func(*http.Request) fakeResponse

func (call fakeCall) behind(allowed func(*http.Request) bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !allowed(r) {
			provider.FakeReply(w, http.StatusUnauthorized, fakeResponse{Status: "error", Message: "Simulated: invalid authorization key"})
		} else if answer := call(r); answer.Data == nil {
			provider.FakeReply(w, http.StatusBadRequest, fakeResponse{Status: "error", Message: "No transaction was found for this id"})
		} else {
			answer.Status = "success"
			provider.FakeReply(w, http.StatusOK, answer)
		}
	}
}

func (fake) API(a provider.Account, sales provider.Sales) http.Handler {
	withKey := func(r *http.Request) bool {
		return hasV3(a) && r.Header.Get("Authorization") == "Bearer "+a.Settings[secretKey]
	}
	withToken := func(r *http.Request) bool { return hasV4(a) && provider.HasFakeToken(r, a.Settings[clientSecret]) }
	v3, v4 := fakeBooks{sales, true}, fakeBooks{sales, false}
	mux := http.NewServeMux()
	mux.Handle("GET "+transactionsPath, fakeCall(v3.list).behind(withKey))
	mux.Handle("GET "+transactionsPath+"/{id}/verify", fakeCall(v3.byID).behind(withKey))
	mux.Handle("GET "+transactionsPath+"/verify_by_reference", fakeCall(v3.firstAttempt).behind(withKey))
	mux.Handle("GET "+chargesPath+"/{id}", fakeCall(v4.byID).behind(withToken))
	mux.Handle("GET "+chargesPath, fakeCall(v4.search).behind(withToken))
	mux.HandleFunc("POST "+tokenPath, func(w http.ResponseWriter, r *http.Request) {
		known := hasV4(a) && r.PostFormValue(clientID) == a.Settings[clientID] && r.PostFormValue(clientSecret) == a.Settings[clientSecret]
		provider.FakeGrant(w, known, a.Settings[clientSecret], 600)
	})
	return mux
}

type fakeBooks struct {
	sales provider.Sales
	v3    bool
}

func (b fakeBooks) charges(sales []provider.Sale, reference string) []charge {
	charges := []charge{}
	for _, sale := range sales {
		if reference == "" || sale.Reference == reference {
			charges = append(charges, fakeCharge(sale, b.v3))
		}
	}
	return charges
}

func (b fakeBooks) byID(r *http.Request) fakeResponse {
	if sale, found := lookup.Sale(r.Context(), b.sales, r.PathValue("id")); found {
		return fakeResponse{Data: fakeCharge(sale, b.v3)}
	}
	return fakeResponse{}
}

// firstAttempt is the least helpful answer that verify_by_reference could give.
func (b fakeBooks) firstAttempt(r *http.Request) fakeResponse {
	reference := r.FormValue("tx_ref")
	if charges := b.charges(b.sales.Find(r.Context(), reference), reference); len(charges) > 0 {
		return fakeResponse{Data: charges[0]}
	}
	return fakeResponse{}
}

func (b fakeBooks) search(r *http.Request) fakeResponse {
	reference := r.FormValue("reference")
	return fakeResponse{Data: b.charges(b.sales.Find(r.Context(), reference), reference)}
}

// list puts the newest first and, as Flutterwave's SDK does, takes the currency to be NGN unless told.
func (b fakeBooks) list(r *http.Request) fakeResponse {
	day := func(name string) time.Time { return provider.ParseTime(time.DateOnly, r.FormValue(name), time.UTC) }
	charges := b.charges(b.sales.Between(r.Context(), day("from"), day("to").AddDate(0, 0, 1)), r.FormValue("tx_ref"))
	status, currency := r.FormValue("status"), cmp.Or(r.FormValue("currency"), "NGN")
	charges = slices.DeleteFunc(charges, func(c charge) bool {
		return status != "" && string(c.Status) != status || string(c.Currency) != currency
	})
	slices.Reverse(charges)

	var meta paging
	page, _ := strconv.Atoi(r.FormValue("page"))
	meta.Info.Total, meta.Info.Pages = len(charges), (len(charges)+fakePageSize-1)/fakePageSize
	meta.Info.Current = min(max(page, 1), maxPages)
	charges = charges[min((meta.Info.Current-1)*fakePageSize, len(charges)):]
	return fakeResponse{Meta: &meta, Data: charges[:min(fakePageSize, len(charges))]}
}

package cinetpaylegacy

import (
	"encoding/hex"
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/formbody"
	"github.com/pokea-gateway/pokea/app/provider/internal/lookup"
)

type fake struct{}

// Fake implements provider.Provider.
func (Provider) Fake() provider.Fake { return fake{} }

func (fake) Settings(_ bool, serial string) provider.Settings {
	return provider.Settings{apiKey: "key-" + serial, siteID: serial, secretKey: "secret-" + serial}
}

func (fake) Open(sale provider.Sale) provider.Sale {
	sale.TransactionID, sale.Receipt = payment.TransactionID("CP-"+sale.Serial), payment.Receipt("MP"+sale.Serial)
	return sale
}

func (fake) Callback(a provider.Account, sale provider.Sale) (provider.Callback, bool) {
	form := url.Values{
		"cpm_site_id": {a.Settings[siteID]}, "cpm_trans_id": {string(sale.TransactionID)},
		"cpm_trans_date": {sale.At.UTC().Format(time.DateTime)}, "cpm_amount": {sale.Amount.Decimal()},
		"cpm_currency": {string(sale.Amount.Currency)}, "signature": {payment.Digest(sale.Serial)}, "payment_method": {"OM"},
		"cpm_language": {"fr"}, "cpm_version": {"V4"}, "cpm_payment_config": {"SINGLE"}, "cpm_page_action": {"PAYMENT"},
		"cpm_designation": {sale.Reference}, "cpm_error_message": {string(fakeVerdict(sale).Message)},
	}
	header := http.Header{"Content-Type": {formbody.ContentType}, tokenHeader: {hex.EncodeToString(sign(a, form))}}
	return provider.Callback{Header: header, Body: []byte(form.Encode())}, true
}

func fakeVerdict(sale provider.Sale) verdict {
	v := verdict{Code: "600", Message: "PAYMENT_FAILED"}
	data := &v.Data.Value
	*data = details{Amount: provider.Text(sale.Amount.Decimal()), Currency: provider.Text(sale.Amount.Currency), Status: "REFUSED"}
	switch sale.Status {
	case payment.Succeeded:
		v.Code, v.Message, data.Status = "00", "SUCCES", "ACCEPTED"
		data.OperatorID, data.Date = provider.Text(sale.Receipt), provider.Text(sale.At.UTC().Format(time.DateTime))
	case payment.Pending:
		v.Code, v.Message, data.Status = "623", "WAITING_CUSTOMER_TO_VALIDATE", "WAITING_FOR_CUSTOMER"
	case payment.Cancelled:
		v.Code, v.Message = "627", "TRANSACTION_CANCEL"
	}
	return v
}

// API refuses with plain HTTP statuses: CinetPay's answers to a wrong key and to an unknown id are not published.
func (fake) API(a provider.Account, sales provider.Sales) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+checkPath, func(w http.ResponseWriter, r *http.Request) {
		var given check
		if json.NewDecoder(r.Body).Decode(&given) != nil || given != checkOf(a.Settings, given.TransactionID) {
			provider.FakeReply(w, http.StatusUnauthorized, verdict{Code: "401", Message: "Simulated: wrong key"})
		} else if sale, found := lookup.Sale(r.Context(), sales, string(given.TransactionID)); found {
			provider.FakeReply(w, http.StatusOK, fakeVerdict(sale))
		} else {
			provider.FakeReply(w, http.StatusNotFound, verdict{Code: "404", Message: "Simulated: not found"})
		}
	})
	return mux
}

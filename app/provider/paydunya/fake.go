package paydunya

import (
	"cmp"
	"net/http"
	"net/url"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/formbody"
	"github.com/pokea-gateway/pokea/app/provider/internal/lookup"
)

type fake struct{}

// Fake implements provider.Provider.
func (Provider) Fake() provider.Fake { return fake{} }

func (fake) Settings(live bool, serial string) provider.Settings {
	mode := modeOf(provider.Account{Live: live})
	return provider.Settings{masterKey: "master-" + serial, privateKey: mode + "_private_" + serial, accountToken: mode + "-token-" + serial}
}

func (fake) Open(sale provider.Sale) provider.Sale {
	sale.TransactionID = payment.TransactionID("inv" + sale.Serial)
	return sale
}

func fakeReferenceKey(a provider.Account) string {
	return cmp.Or(a.Settings[referenceKey], usualReferenceKeys[0])
}

func fakeMessage(a provider.Account, sale provider.Sale) message {
	m := message{
		Code: codeFound, Text: "Transaction Found", Hash: provider.Text(hashOf(a)), Mode: provider.Text(modeOf(a)),
		CustomData: provider.FakeJSON(map[string]string{fakeReferenceKey(a): sale.Reference}),
	}
	m.Invoice.Value = invoice{Token: provider.Text(sale.TransactionID), Total: provider.Text(sale.Amount.Decimal())}
	switch sale.Status {
	case payment.Succeeded:
		m.Status, m.Customer.Value = "completed", customer{Name: "Awa Example", Phone: provider.Text(sale.Phone)}
	case payment.Pending:
		m.Status = "pending"
	case payment.Failed:
		m.Status, m.FailReason.Value = "failed", "Simulated: payment failed"
	default:
		m.Status, m.FailReason.Value = "cancelled", "Payment cancelled"
	}
	return m
}

func (fake) Callback(a provider.Account, sale provider.Sale) (provider.Callback, bool) {
	m := fakeMessage(a, sale)
	form := url.Values{"data[custom_data][" + fakeReferenceKey(a) + "]": {sale.Reference}}
	for name, value := range map[string]provider.Text{
		"[response_code]": m.Code, "[response_text]": m.Text, "[hash]": m.Hash, "[mode]": m.Mode, "[status]": m.Status,
		"[invoice][token]": m.Invoice.Value.Token, "[invoice][total_amount]": m.Invoice.Value.Total,
		"[customer][name]": m.Customer.Value.Name, "[customer][phone]": m.Customer.Value.Phone,
		"[fail_reason]": provider.Text(m.FailReason.Value),
	} {
		form.Set("data"+name, string(value))
	}
	return provider.Callback{Header: http.Header{"Content-Type": {formbody.ContentType}}, Body: []byte(form.Encode())}, sale.Status.Final()
}

func (fake) API(a provider.Account, sales provider.Sales) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+confirmPath(a)+"{token}", func(w http.ResponseWriter, r *http.Request) {
		m := message{Code: codeNotFound, Text: "No Transaction Found."}
		if sale, found := lookup.Sale(r.Context(), sales, r.PathValue("token")); found {
			m = fakeMessage(a, sale)
		}
		for name, value := range credentials(a.Settings) {
			if r.Header.Get(name) != value {
				m = message{Code: codeBadKey, Text: "Invalid Masterkey Specified"}
			}
		}
		provider.FakeReply(w, http.StatusOK, m)
	})
	return mux
}

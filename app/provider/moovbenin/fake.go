package moovbenin

import (
	"io"
	"net/http"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/lookup"
	"github.com/pokea-gateway/pokea/app/provider/internal/soap"
)

type fake struct{}

// Fake implements provider.Provider.
func (Provider) Fake() provider.Fake { return fake{} }

func (fake) Settings(_ bool, serial string) provider.Settings {
	return provider.Settings{accountToken: "token-" + serial}
}

func (fake) Open(sale provider.Sale) provider.Sale {
	sale.TransactionID = payment.TransactionID("72026" + sale.Serial)
	return sale
}

func (fake) Callback(provider.Account, provider.Sale) (provider.Callback, bool) {
	return provider.Callback{}, false
}

const fakeResponse = `<ns2:getTransactionStatusResponse xmlns:ns2="http://api.merchant.tlc.com/"><response>` +
	`<description>%s</description><referenceid>%s</referenceid><status>%s</status></response></ns2:getTransactionStatusResponse>`

func (fake) API(a provider.Account, sales provider.Sales) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A request that is cut short does not parse.
		request, err := soap.Parse(body)
		var code, description string
		switch sale, found := lookup.Sale(r.Context(), sales, request["transid"]); {
		case err != nil || !request.Has("getTransactionStatus"):
			code, description = "91", "Simulated: wrong parameters"
		case request["token"] != tokenOf(a.Settings):
			code, description = "98", "Simulated: wrong credentials"
		case !found:
			code, description = "94", "Simulated: no such transaction"
		case sale.Status == payment.Succeeded:
			code, description = "0", "SUCCESS"
		case sale.Status == payment.Pending:
			code, description = "100", "Pending"
		case sale.Status == payment.Failed:
			code, description = "10", "Simulated: not enough funds"
		default:
			code, description = "92", "Simulated: timed out or cancelled"
		}
		w.Header().Set("Content-Type", soap.ContentType)
		_, _ = w.Write(soap.Envelope(fakeResponse, description, request["transid"], code)) // The caller has gone if this fails.
	})
}

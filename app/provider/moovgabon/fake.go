package moovgabon

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/soap"
)

type fake struct{}

// Fake implements provider.Provider.
func (Provider) Fake() provider.Fake { return fake{} }

func (fake) Settings(bool, string) provider.Settings { return provider.Settings{} }

func (fake) Open(sale provider.Sale) provider.Sale {
	digest := payment.Digest(sale.Serial)
	sale.TransactionID, sale.Receipt = payment.TransactionID("GA-"+sale.Serial), payment.Receipt(strings.ToUpper(digest[:10]))
	sale.Details = provider.Settings{conversationID: fmt.Sprintf("AG_20260314_%020s", sale.Serial)}
	return sale
}

const (
	fakeHead = `<api:Result xmlns:api="http://cps.huawei.com/cpsinterface/api_resultmgr" xmlns:res="http://cps.huawei.com/cpsinterface/result">` +
		`<res:Header><res:Version>1.0</res:Version><res:OriginatorConversationID>%s</res:OriginatorConversationID>` +
		`<res:ConversationID>%s</res:ConversationID></res:Header><res:Body><res:ResultType>0</res:ResultType>`
	fakePaid = `<res:ResultCode>0</res:ResultCode><res:ResultDesc>Process service request successfully.</res:ResultDesc>` +
		`<res:TransactionResult><res:TransactionID>%s</res:TransactionID></res:TransactionResult></res:Body></api:Result>`
	// Moov's codes for a failure are not published.
	fakeUnpaid = `<res:ResultCode>9999</res:ResultCode><res:ResultDesc>Simulated: %s</res:ResultDesc></res:Body></api:Result>`
)

func (fake) Callback(a provider.Account, sale provider.Sale) (provider.Callback, bool) {
	tail, detail := fakeUnpaid, string(sale.Status)
	if sale.Status == payment.Succeeded {
		tail, detail = fakePaid, string(sale.Receipt)
	}
	callback := provider.Callback{
		Header: http.Header{"Content-Type": {soap.ContentType}},
		Body:   soap.Envelope(fakeHead+tail, string(sale.TransactionID), sale.Details[conversationID], detail),
	}
	if networks, _ := provider.ParseNetworks(a.Settings[sourceNetworks]); len(networks) > 0 {
		callback.From = networks[0].Addr()
	}
	return callback, sale.Status.Final()
}

// API has nothing to answer, as Pokea asks nothing.
func (fake) API(provider.Account, provider.Sales) http.Handler { return http.NotFoundHandler() }

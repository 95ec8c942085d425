package moovbenin

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/lookup"
	"github.com/pokea-gateway/pokea/app/provider/internal/moov"
	"github.com/pokea-gateway/pokea/app/provider/internal/soap"
)

// The request's transid takes the referenceid that Moov gave, not the transid that it echoed.
const statusRequest = `<api:getTransactionStatus xmlns:api="%s"><token>%s</token>` +
	`<request><transid>%s</transid></request></api:getTransactionStatus>`

// One table of codes serves both for payments and for the calls about them.
var (
	failures = []string{"3", "8", "10", "11", "12", "13", "14", "15", "16", "17", "18", "19", "20", "92", "95", "555"}
	refusals = map[string]provider.Cause{
		"94": provider.CauseNotFound, "91": provider.CauseUnreadable,
		"98": provider.CauseCredentials, "1": provider.CauseCredentials, "2": provider.CauseCredentials, "4": provider.CauseCredentials,
		"99": provider.CauseUnavailable, "-1": provider.CauseUnavailable,
	}
)

// CanLookUp implements provider.Poller.
func (Provider) CanLookUp(provider.Account) bool { return true }

// LookUp implements provider.Poller.
func (Provider) LookUp(ctx context.Context, c *provider.Client, q provider.Query) (provider.Answer, error) {
	if q.TransactionID == "" || !lookup.IsPayment(q) {
		return provider.Answer{}, provider.ErrCannotLookUp
	}
	token := tokenOf(c.Settings)
	reply, err := c.Do(ctx, provider.Request{
		Method: http.MethodPost, Header: map[string]string{"Content-Type": soap.ContentType, "SOAPAction": `""`},
		Body: soap.Envelope(statusRequest, cmp.Or(c.Settings[namespace], namespaces[0]), token, string(q.TransactionID)),
	})
	if err != nil {
		return provider.Answer{}, err
	}
	answer, err := soap.Parse(reply.Body)
	if err != nil {
		return provider.Answer{}, reply.Failure("")
	}
	code := answer["status"]
	// A SOAP fault can quote the request.
	words := string(provider.Hide([]byte(strings.TrimSpace(code+" "+answer["description"]+answer["faultstring"])), token))
	o := payment.Observation{TransactionID: q.TransactionID, Status: payment.Pending, Reason: words}
	switch {
	case refusals[code] != "":
		return provider.Answer{}, provider.Fail(refusals[code], words)
	case code == "" || !reply.OK() || !answer.Has("getTransactionStatusResponse"):
		return provider.Answer{}, reply.Failure(words)
	case code == "0":
		o.Status, o.Reason = payment.Succeeded, ""
	case slices.Contains(failures, code):
		o.Status = payment.Failed
	}
	if err := moov.CheckID(o, answer["referenceid"]); err != nil {
		return provider.Answer{}, err
	}
	return lookup.One(o, false), nil
}

// Probe implements provider.Poller.
func (p Provider) Probe(ctx context.Context, c *provider.Client) error {
	return lookup.Probed(p.LookUp(ctx, c, provider.Query{TransactionID: lookup.ProbeID}))
}

package paydunya

import (
	"context"
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/lookup"
)

// The response codes. They come with HTTP 200 and describe the call, never the payment.
const (
	codeFound    = "00"
	codeBadKey   = "1001"
	codeNotFound = "4004"
)

func confirmPath(a provider.Account) string {
	if a.Live {
		return "/api/v1/checkout-invoice/confirm/"
	}
	return "/sandbox-api/v1/checkout-invoice/confirm/"
}

func credentials(s provider.Settings) map[string]string {
	return map[string]string{
		"PAYDUNYA-MASTER-KEY": s[masterKey], "PAYDUNYA-PRIVATE-KEY": s[privateKey], "PAYDUNYA-TOKEN": s[accountToken],
	}
}

// CanLookUp implements provider.Poller.
func (Provider) CanLookUp(provider.Account) bool { return true }

// LookUp implements provider.Poller. PayDunya takes only the invoice's token, never a reference.
func (Provider) LookUp(ctx context.Context, c *provider.Client, q provider.Query) (provider.Answer, error) {
	if q.TransactionID == "" || !lookup.IsPayment(q) {
		return provider.Answer{}, provider.ErrCannotLookUp
	}
	reply, err := c.Do(ctx, provider.Request{Path: confirmPath(c.Account) + provider.Segment(q.TransactionID), Header: credentials(c.Settings)})
	if err != nil {
		return provider.Answer{}, err
	}
	var m message
	if err := reply.Decode(&m); err != nil {
		return provider.Answer{}, err
	}
	o, words := m.observation(c.Account), m.scrub(c.Account, string(m.Text))
	switch {
	case m.Code == codeBadKey:
		return provider.Answer{}, provider.Fail(provider.CauseCredentials, words)
	case m.Code == codeNotFound:
		return provider.Answer{}, provider.Fail(provider.CauseNotFound, words)
	case m.Code != codeFound || !reply.OK():
		return provider.Answer{}, reply.Failure(words)
	case o.TransactionID != q.TransactionID:
		return provider.Answer{}, lookup.OtherPayment()
	case m.Hash != "" && !m.bearsHashOf(c.Account): // A token taken from a browser's redirect can be anyone's.
		return provider.Answer{}, provider.Fail(provider.CauseUnreadable, "the invoice bears the hash of another Master Key")
	case !strings.EqualFold(string(m.Mode), modeOf(c.Account)):
		return provider.Answer{}, provider.Fail(provider.CauseCredentials, "the invoice is not in "+modeOf(c.Account)+" mode")
	case o.Status == payment.Succeeded && !o.Amount.Known():
		return provider.Answer{}, provider.Fail(provider.CauseUnreadable, "total_amount is not an amount of "+string(c.Currency))
	}
	// Nothing says that an invoice whose payment failed cannot still be paid.
	return lookup.One(o, o.Status == payment.Failed), nil
}

// Probe implements provider.Poller.
func (p Provider) Probe(ctx context.Context, c *provider.Client) error {
	return lookup.Probed(p.LookUp(ctx, c, provider.Query{TransactionID: lookup.ProbeID}))
}

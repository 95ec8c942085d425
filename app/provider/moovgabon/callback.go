package moovgabon

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/soap"
)

const codePaid = "0"

// Verify implements provider.Receiver.
func (Provider) Verify(a provider.Account, c *provider.Callback) (payment.Proof, error) {
	networks, err := provider.ParseNetworks(a.Settings[sourceNetworks])
	if err != nil {
		return payment.Unproven, fmt.Errorf("read %s: %w", sourceNetworks, err)
	}
	if len(networks) > 0 && !slices.ContainsFunc(networks, func(n netip.Prefix) bool { return n.Contains(c.From.Unmap()) }) {
		return payment.Unproven, nil
	}
	return payment.BySecretURL, nil
}

// Read implements provider.Receiver.
func (Provider) Read(_ provider.Account, c *provider.Callback, proof payment.Proof) (provider.Reading, error) {
	result, err := soap.Parse(c.Body)
	if err != nil {
		return provider.Reading{}, err
	}
	// The code 0 of a search, or of the immediate reply, says only that the request was understood.
	for _, other := range []string{"SearchTransactionByExtIDResult", "ResponseCode"} {
		if result.Has(other) {
			return provider.Reading{Type: other}, nil
		}
	}
	o := payment.Observation{
		TransactionID: payment.TransactionID(result["OriginatorConversationID"]),
		Status:        payment.Failed, Proof: proof, Placement: payment.PlaceIfKnown,
		// Never empty, or leaving the element out would escape the comparison.
		Echo: payment.Digest(cmp.Or(result["ConversationID"], "none")),
	}
	switch code := result["ResultCode"]; {
	case !result.Has("Result") || o.TransactionID == "" || code == "":
		return provider.Reading{}, errors.New("the body is not a Result with one OriginatorConversationID and one ResultCode")
	case code != codePaid:
		o.Reason = cmp.Or(result["ResultDesc"], code)
	case result["TransactionID"] == "":
		return provider.Reading{}, errors.New("the result has code 0 but no TransactionID, so it does not show a payment")
	default:
		o.Status, o.Receipt = payment.Succeeded, payment.Receipt(result["TransactionID"])
	}
	reading := provider.Reading{Type: "Result", Observation: &o}
	if proof == payment.Unproven {
		reading.Doubt = provider.DoubtAddress
	}
	return reading, nil
}

// balances spans the result's parameters, which hold the payer's balances and account numbers. In a damaged
// body it runs from the first sign of them to the end.
var balances = regexp.MustCompile(`(?s)(<(?:[\w.-]+:)?ResultParameters\b[^>]*>|(?:Debit|Credit)Balance).*?(</(?:[\w.-]+:)?ResultParameters>|$)`)

// Redact implements provider.Redactor.
func (Provider) Redact(body []byte) []byte {
	return balances.ReplaceAll(body, []byte("${1}"+provider.Redacted+"${2}"))
}

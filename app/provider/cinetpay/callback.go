package cinetpay

import (
	"errors"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/formbody"
)

// ids are the two names of a payment, in a notification and in a status answer.
type ids struct {
	Merchant provider.Text `json:"merchant_transaction_id,omitzero"`
	CinetPay provider.Text `json:"transaction_id,omitzero"`
}

func (i ids) facts() payment.Facts {
	return payment.Facts{
		TransactionID: payment.TransactionID(i.Merchant), Receipt: payment.Receipt(i.CinetPay), Reference: string(i.Merchant),
	}
}

type notification struct {
	Token provider.Text `json:"notify_token"`
	ids
}

// Verify implements provider.Receiver. The token belongs to one payment, so it is checked as the echo.
func (Provider) Verify(provider.Account, *provider.Callback) (payment.Proof, error) {
	return payment.BySecretURL, nil
}

// Read implements provider.Receiver.
func (Provider) Read(_ provider.Account, c *provider.Callback, _ payment.Proof) (provider.Reading, error) {
	var n notification
	if err := formbody.Decode(c.Body, &n); err != nil {
		return provider.Reading{}, err
	}
	if n.ids == (ids{}) {
		return provider.Reading{}, errors.New("the notification has no merchant_transaction_id or transaction_id")
	}
	hint := payment.Observation{Facts: n.facts(), Status: payment.Unknown, Echo: payment.Digest(string(n.Token))}
	return provider.Reading{Type: "notification", Observation: &hint}, nil
}

var redact = formbody.Redactor(notifyToken)

// Redact implements provider.Redactor.
func (Provider) Redact(body []byte) []byte { return redact(body) }

package orangecameroon

import (
	"encoding/json"
	"errors"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

type notification struct {
	PayToken payment.TransactionID `json:"payToken"`
	Status   string                `json:"status"`
}

// Verify implements provider.Receiver. Orange signs nothing.
func (Provider) Verify(provider.Account, *provider.Callback) (payment.Proof, error) {
	return payment.BySecretURL, nil
}

// Read implements provider.Receiver. Every callback is a hint.
func (Provider) Read(_ provider.Account, callback *provider.Callback, _ payment.Proof) (provider.Reading, error) {
	var body notification
	if json.Unmarshal(callback.Body, &body) != nil || body.PayToken == "" {
		return provider.Reading{}, errors.New("the body is not a JSON notification with a payToken")
	}
	hint := payment.Observation{TransactionID: body.PayToken, Status: statusOf(body.Status)}
	return provider.Reading{Type: "notification", Observation: &hint}, nil
}

// successful is spelt as Orange spells it.
const successful = "SUCCESSFULL"

var outcomes = map[string]payment.Status{successful: payment.Succeeded, "FAILED": payment.Failed, "EXPIRED": payment.Expired}

func statusOf(text string) payment.Status {
	if status, final := outcomes[text]; final {
		return status
	}
	return payment.Pending
}

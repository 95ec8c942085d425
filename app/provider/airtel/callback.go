package airtel

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// A result is a callback's transaction. Its message is not read: it can hold the payer's number and balance.
type result struct {
	StatusCode    string                           `json:"status_code"`
	Code          provider.Optional[provider.Text] `json:"code"`
	AirtelMoneyID provider.Text                    `json:"airtel_money_id,omitzero"`
	ID            provider.Text                    `json:"id"`
}

// collections starts every code of that product.
const collections = "DP008"

// outcomes leaves out TIP and TA, in progress and ambiguous, which are pending like any unknown value.
var outcomes = map[string]payment.Status{"TS": payment.Succeeded, "TF": payment.Failed, "TE": payment.Expired}

// Verify implements provider.Receiver. Which bytes Airtel signs is not certain, so a hash that does not match
// proves nothing either way, and the callback is left to a look-up instead of being refused.
func (Provider) Verify(account provider.Account, callback *provider.Callback) (payment.Proof, error) {
	key := account.Settings[privateKey]
	if key == "" {
		return payment.BySecretURL, nil
	}
	if e, err := openEnvelope(callback.Body); err == nil && e.isSignedWith(key) {
		return payment.BySignature, nil
	}
	return payment.Unproven, nil
}

// Read implements provider.Receiver. Only a signed success is believed: a failure may be an intermediate status.
func (Provider) Read(_ provider.Account, callback *provider.Callback, proof payment.Proof) (provider.Reading, error) {
	e, err := openEnvelope(callback.Body)
	if err != nil {
		return provider.Reading{}, err
	}
	var body result
	if json.Unmarshal(e.transaction, &body) != nil || body.ID == "" {
		return provider.Reading{}, errors.New("the body has no transaction with an id")
	}
	o := body.observation()
	if code := string(body.Code.Value); code != "" && !strings.HasPrefix(code, collections) {
		// An application has one URL for all its products, so this may be money going out. Only Collections can say.
		o.Status, o.Reason = payment.Unknown, ""
		return provider.Reading{Type: "transaction", Observation: &o, Notice: true}, nil
	}
	if o.Status == payment.Succeeded && proof == payment.BySignature {
		o.Proof = proof
	}
	return provider.Reading{Type: "transaction", Observation: &o}, nil
}

func (r result) observation() payment.Observation {
	o := payment.Observation{
		TransactionID: payment.TransactionID(r.ID), Receipt: payment.Receipt(r.AirtelMoneyID),
		Status: cmp.Or(outcomes[r.StatusCode], payment.Pending),
	}
	if o.Status == payment.Failed || o.Status == payment.Expired {
		o.Reason = cmp.Or(string(r.Code.Value), r.StatusCode)
	}
	return o
}

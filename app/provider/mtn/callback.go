package mtn

import (
	"encoding/json"
	"errors"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Verify implements provider.Receiver. MTN signs nothing.
func (Provider) Verify(provider.Account, *provider.Callback) (payment.Proof, error) {
	return payment.BySecretURL, nil
}

// Read implements provider.Receiver. Every callback is a hint. Without an X-Reference-Id in its URL it can only
// point at what is registered: externalId is an order's reference, shared by its attempts, unless the merchant
// set it to the X-Reference-Id.
func (Provider) Read(account provider.Account, callback *provider.Callback, _ payment.Proof) (provider.Reading, error) {
	var body result
	if json.Unmarshal(callback.Body, &body) != nil || body.Status == "" {
		return provider.Reading{}, errors.New("the body is not a JSON result with a status")
	}
	if body.isMoneyOut() {
		return provider.Reading{Type: "disbursement", Notice: true}, nil // Collections credentials cannot confirm it.
	}
	hint := body.observation(account, account.Currency)
	if uuid.MatchString(callback.Route) {
		hint.TransactionID = payment.TransactionID(foldUUID(callback.Route))
	} else {
		hint.Aliases, hint.Placement = []string{foldUUID(hint.Reference)}, payment.PlaceByReference
	}
	return provider.Reading{Type: "requesttopay", Observation: &hint}, nil
}

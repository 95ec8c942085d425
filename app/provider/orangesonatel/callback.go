package orangesonatel

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

const (
	signatureHeader = "X-Sonatel-Signature"
	stampSeparator  = ","
	// keyScheme is followed by the callback key as it is, not by a user and password in base64.
	keyScheme = "Basic "
)

// Verify implements provider.Receiver. It makes each check only if the account has the secret for it.
func (Provider) Verify(account provider.Account, callback *provider.Callback) (payment.Proof, error) {
	key, secret := account.Settings[callbackKey], account.Settings[signingSecret]
	switch {
	case key != "" && !provider.MatchesSecret(callback.Header.Get("Authorization"), keyScheme+key):
		return payment.Unproven, provider.ErrForged
	case secret == "":
		return payment.BySecretURL, nil
	case !provider.MatchesStamped(callback.Header.Get(signatureHeader), secret, stampSeparator, callback.Body):
		return payment.Unproven, provider.ErrForged
	}
	return payment.BySignature, nil
}

// Read implements provider.Receiver. Even a signed callback is a hint: the signature has not been seen in live use.
func (Provider) Read(account provider.Account, callback *provider.Callback, _ payment.Proof) (provider.Reading, error) {
	var t transaction
	if json.Unmarshal(callback.Body, &t) != nil || t.ID == "" {
		return provider.Reading{}, errors.New("the body is not a JSON transaction with a transactionId")
	}
	t.Type = cmp.Or(t.Type, merchantPayment) // The search has the last word on the type.
	if kinds[t.Type] == "" {
		return provider.Reading{Type: t.Type, Notice: !t.isForeign(account)}, nil
	}
	reading := provider.Reading{Type: t.Type, Observation: new(t.observation())}
	if t.isForeign(account) {
		reading.Doubt, reading.Observation.Placement = provider.DoubtAccount, payment.PlaceIfKnown
	}
	return reading, nil
}

package flutterwave

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/formbody"
)

const (
	signatureHeader = "Flutterwave-Signature"
	hashHeader      = "Verif-Hash"

	chargeCompleted = "charge.completed" // success and failure alike
)

func sign(secret string, body []byte) string {
	return base64.StdEncoding.EncodeToString(provider.MAC(sha256.New, secret, body))
}

// Verify implements provider.Receiver. Where there is a signature header it alone decides. Some accounts
// reportedly get the bare secret in it, which proves no more than verif-hash does.
func (Provider) Verify(a provider.Account, c *provider.Callback) (payment.Proof, error) {
	secret, signature := a.Settings[secretHash], c.Header.Get(signatureHeader)
	switch {
	case secret != "" && provider.MatchesSecret(signature, sign(secret, c.Body)):
		return payment.BySignature, nil
	case provider.MatchesSecret(cmp.Or(signature, c.Header.Get(hashHeader)), secret):
		return payment.BySecretURL, nil
	}
	return payment.Unproven, provider.ErrForged
}

// An envelope has the keys that tell the shapes apart. One account can get several shapes.
type envelope struct {
	V3Event  loose           `json:"event,omitzero"`
	V4Type   loose           `json:"type,omitzero"`
	Data     json.RawMessage `json:"data"`
	MetaData json.RawMessage `json:"meta_data,omitzero"`

	FlatType       loose           `json:"event.type,omitzero"` // v3 can have it too
	TxRef          json.RawMessage `json:"txRef,omitzero"`
	Transfer       json.RawMessage `json:"transfer,omitzero"`
	AmountRefunded json.RawMessage `json:"AmountRefunded,omitzero"`
}

// classify returns what a body is called, the kind of money that it is about if any, and the part that tells it.
func (e *envelope) classify(body []byte) (label string, kind payment.Kind, part []byte) {
	label, flatType := string(cmp.Or(e.V3Event, e.V4Type).Value), string(e.FlatType.Value)
	switch {
	case label != "" && e.Data != nil:
		return label, kinds[label], e.Data
	case strings.EqualFold(flatType, "Transfer"):
		return flatType, payment.KindPayout, e.Transfer
	case e.AmountRefunded != nil:
		return "refund", payment.KindRefund, body
	case e.TxRef != nil && e.V3Event.Value == "":
		return cmp.Or(flatType, "charge"), payment.KindPayment, body
	}
	return cmp.Or(label, flatType, "other"), "", nil
}

const transferReversal = "transfer.reversal"

var kinds = map[string]payment.Kind{
	chargeCompleted: payment.KindPayment, "refund.completed": payment.KindRefund,
	"transfer.completed": payment.KindPayout, "transfer.disburse": payment.KindPayout, transferReversal: payment.KindPayout,
}

// Read implements provider.Receiver.
func (Provider) Read(a provider.Account, c *provider.Callback, proof payment.Proof) (provider.Reading, error) {
	var e envelope
	if err := formbody.Decode(c.Body, &e); err != nil {
		return provider.Reading{}, err
	}
	label, kind, part := e.classify(c.Body)
	reading, isJSON := provider.Reading{Type: label}, formbody.IsJSON(c.Body)
	if kind == "" && !isJSON {
		return provider.Reading{}, formbody.ErrUnreadable
	}
	o, err := observe(a, kind, part, proof)
	switch reversal := label == transferReversal; {
	case kind == "", reversal && o.TransactionID == "":
		reading.Notice = isJSON
		return reading, nil
	case err != nil:
		return provider.Reading{}, err
	case o.TransactionID == "":
		return provider.Reading{}, errors.New("the " + string(kind) + " has no id")
	case reversal:
		o.Status, reading.Notice = payment.Reversed, isJSON // Its body is not published, so it goes out whole too.
	case kind == payment.KindRefund:
		reading.Notice = isJSON && o.Status != payment.Succeeded // Only a finished refund has an event.
	}
	if o.Metadata == nil {
		o.Metadata = e.MetaData
	}
	reading.Observation = &o
	return reading, nil
}

// observe believes a charge only if it is signed and whole; otherwise a look-up decides. Payouts and refunds
// have no known look-up, so they stand on whatever vouched for the callback.
func observe(a provider.Account, kind payment.Kind, part []byte, proof payment.Proof) (o payment.Observation, err error) {
	switch kind {
	case payment.KindPayment:
		var c charge
		err = formbody.Decode(part, &c)
		var incomplete error
		if o, incomplete = c.observation(a); incomplete != nil || proof != payment.BySignature {
			proof = payment.Unproven
		}
	case payment.KindPayout:
		var t transfer
		err = formbody.Decode(part, &t)
		o = t.observation()
	case payment.KindRefund:
		var r refund
		err = formbody.Decode(part, &r)
		o = r.observation(a)
	}
	o.Proof = proof
	return o, err
}

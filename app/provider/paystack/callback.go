package paystack

import (
	"cmp"
	"crypto/sha512"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Verify checks the HMAC of the body as it arrived.
func (Provider) Verify(account provider.Account, callback *provider.Callback) (payment.Proof, error) {
	key := account.Settings[secretKey]
	if key == "" || !provider.MatchesHex(callback.Header.Get(signatureHeader), provider.MAC(sha512.New, key, callback.Body)) {
		return payment.Unproven, provider.ErrForged
	}
	return payment.BySignature, nil
}

// eventData holds the fields of every event that is read, so that a body is decoded once.
type eventData struct {
	transaction
	TransactionReference provider.Text                   `json:"transaction_reference"` // of a refund
	RefundReference      provider.Text                   `json:"refund_reference"`
	Disputed             provider.Optional[*transaction] `json:"transaction"`
}

// readers are the events that say something about a payment. Every other is a notice.
var readers = map[string]func(*eventData, provider.Account) (*payment.Observation, error){
	"charge.success":         (*eventData).charge,
	"transfer.success":       (*eventData).transfer,
	"transfer.failed":        (*eventData).transfer,
	"transfer.reversed":      (*eventData).transfer,
	"refund.processed":       (*eventData).refund,
	"charge.dispute.resolve": (*eventData).chargeback,
}

// Read implements provider.Receiver.
func (Provider) Read(account provider.Account, callback *provider.Callback, proof payment.Proof) (provider.Reading, error) {
	var body struct {
		Event string    `json:"event"`
		Data  eventData `json:"data"`
	}
	if err := json.Unmarshal(callback.Body, &body); err != nil {
		return readOtherShape(callback.Body, err)
	}
	reading := provider.Reading{Type: body.Event, TestMode: body.Data.Domain == "test", Notice: true}
	read := readers[body.Event]
	if read == nil {
		return reading, nil
	}
	if body.Data.Status == "" {
		_, outcome, _ := strings.Cut(body.Event, ".")
		body.Data.Status = provider.Text(outcome)
	}
	o, err := read(&body.Data, account)
	switch {
	case errors.Is(err, errPaymentStands):
		return reading, nil
	case err != nil:
		return provider.Reading{}, fmt.Errorf("read %s: %w", body.Event, err)
	}
	o.Proof = proof
	reading.Observation, reading.Notice = o, body.Event == "charge.dispute.resolve"
	return reading, nil
}

// readOtherShape lets through, as a notice, an event whose data is not laid out as a transaction's.
func readOtherShape(body []byte, cause error) (provider.Reading, error) {
	var other struct {
		Event string                                     `json:"event"`
		Data  provider.Optional[struct{ Domain string }] `json:"data"`
	}
	if json.Unmarshal(body, &other) != nil || readers[other.Event] != nil {
		return provider.Reading{}, fmt.Errorf("the body is not a Paystack event: %w", cause)
	}
	return provider.Reading{Type: other.Event, TestMode: other.Data.Value.Domain == "test", Notice: true}, nil
}

func (d *eventData) refund(account provider.Account) (*payment.Observation, error) {
	if d.TransactionReference == "" {
		return nil, errors.New("the refund names no payment")
	}
	amount, err := d.amount(account)
	if err != nil {
		return nil, err
	}
	o := &payment.Observation{Kind: payment.KindRefund, Status: payment.Succeeded,
		TransactionID: payment.TransactionID(cmp.Or(d.RefundReference, d.ID)), Amount: amount,
		RefundOf: payment.TransactionID(d.TransactionReference), Reference: string(d.TransactionReference)}
	if o.TransactionID == "" {
		// Two equal refunds then look like one sent twice, which is the safer mistake.
		o.Aliases = []string{fmt.Sprintf("%s:%d", d.TransactionReference, amount.Minor)}
	}
	return o, nil
}

var errPaymentStands = errors.New("the dispute left its payment as it was")

func (d *eventData) chargeback(account provider.Account) (*payment.Observation, error) {
	if t := d.Disputed.Value; t != nil && t.Status == "reversed" {
		return t.charge(account)
	}
	return nil, errPaymentStands
}

var (
	authorizationField = regexp.MustCompile(`("authorization_code"\s*:\s*")(?:[^"\\]|\\.)+`)
	authorizationCode  = regexp.MustCompile(`\bAUTH_\w+`)
)

// Redact hides authorisation codes, with which a card can be charged again.
func (Provider) Redact(body []byte) []byte {
	body = authorizationField.ReplaceAll(body, []byte("${1}"+provider.Redacted))
	return authorizationCode.ReplaceAllLiteral(body, []byte(provider.Redacted))
}

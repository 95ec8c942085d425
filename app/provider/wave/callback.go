package wave

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Verify checks the one strategy that the account chose, under its current secret or its previous one.
func (Provider) Verify(account provider.Account, callback *provider.Callback) (payment.Proof, error) {
	s := account.Settings
	signed := func(secret string) bool {
		return provider.MatchesStamped(callback.Header.Get(signatureHeader), secret, "", callback.Body)
	}
	bears := func(secret string) bool {
		scheme, token, _ := strings.Cut(callback.Header.Get("Authorization"), " ")
		return strings.EqualFold(scheme, "Bearer") && provider.MatchesSecret(strings.TrimSpace(token), secret)
	}
	secret, authentic, proof := s[signingSecret], signed, payment.BySignature
	if secret == "" {
		secret, authentic, proof = s[sharedSecret], bears, payment.BySecretURL
	}
	switch {
	case secret == "":
		return payment.Unproven, provider.RefusalNoSecret
	case !authentic(secret) && !authentic(s[previousSecret]):
		return payment.Unproven, provider.ErrForged
	case s[sourceNetworks] != "" && !within(s[sourceNetworks], callback.From):
		return payment.Unproven, provider.RefusalAddress
	}
	return proof, nil
}

func within(list string, address netip.Addr) bool {
	networks, _ := provider.ParseNetworks(list) // A list that cannot be read admits no one.
	return slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(address.Unmap()) })
}

// The types of callback that are about a payment.
const (
	checkoutCompleted = "checkout.session.completed"
	checkoutFailed    = "checkout.session.payment_failed"
	merchantReceived  = "merchant.payment_received"
	b2bReceived       = "b2b.payment_received"
)

type event struct {
	ID   provider.Text   `json:"id"`
	Type string          `json:"type"`
	Data json.RawMessage `json:"data"`
}

// Read implements provider.Receiver.
func (Provider) Read(account provider.Account, callback *provider.Callback, proof payment.Proof) (provider.Reading, error) {
	var e event
	if err := json.Unmarshal(callback.Body, &e); err != nil {
		return provider.Reading{}, fmt.Errorf("the body is not a Wave event: %w", err)
	}
	var o payment.Observation
	var err error
	switch e.Type {
	case checkoutCompleted, checkoutFailed:
		o, err = readCheckout(account, e)
		if proof == payment.BySecretURL {
			proof = payment.Unproven // A static secret does not cover the body, and a look-up can.
		}
	case merchantReceived, b2bReceived:
		o, err = readDirect(account, e)
	default:
		return provider.Reading{Type: e.Type, Notice: true}, nil
	}
	if err != nil {
		return provider.Reading{}, fmt.Errorf("read %s: %w", e.Type, err)
	}
	o.Proof = proof
	return provider.Reading{Type: e.Type, Observation: &o}, nil
}

func readCheckout(account provider.Account, e event) (payment.Observation, error) {
	var s session
	if err := json.Unmarshal(e.Data, &s); err != nil {
		return payment.Observation{}, err
	}
	if e.Type == checkoutFailed {
		// One attempt failed, whatever the statuses say: the payer can try again until the session expires.
		s.CheckoutStatus, s.PaymentStatus = "open", "processing"
	}
	return s.observe(account)
}

// readDirect reads a payment made with no checkout. Its id is a receipt, so that it meets a checkout or a
// listing line that names the same one.
func readDirect(account provider.Account, e event) (payment.Observation, error) {
	var d struct {
		ID              provider.Text                    `json:"id"`
		Amount          provider.Text                    `json:"amount"`
		Fee             provider.Optional[provider.Text] `json:"fee"`
		Currency        payment.Currency                 `json:"currency"`
		SenderMobile    provider.Optional[provider.Text] `json:"sender_mobile"`
		ClientReference provider.Text                    `json:"client_reference"`
		CustomFields    json.RawMessage                  `json:"custom_fields"`
		WhenCreated     provider.Text                    `json:"when_created"`
	}
	if err := json.Unmarshal(e.Data, &d); err != nil {
		return payment.Observation{}, err
	}
	if d.ID == "" {
		return payment.Observation{}, errors.New("the payment has no id")
	}
	amount, err := payment.ParseMoney(string(d.Amount), cmp.Or(d.Currency, account.Currency))
	fee, _ := payment.ParseFee(string(d.Fee.Value), amount.Currency) // A fee that cannot be read is unknown.
	return payment.Observation{Kind: payment.KindPayment, Status: payment.Succeeded,
		Receipt: payment.Receipt(d.ID), Reference: string(d.ClientReference), Amount: amount, Fee: fee, Metadata: d.CustomFields,
		Payer:  payment.Payer{Phone: payment.ParsePhone(string(d.SenderMobile.Value), account.Country)},
		PaidAt: provider.ParseTime(time.RFC3339, d.WhenCreated, time.UTC)}, err
}

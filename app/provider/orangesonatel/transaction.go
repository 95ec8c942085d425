package orangesonatel

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// A transaction is the body of a callback, and an item of a search.
type transaction struct {
	ID           payment.TransactionID     `json:"transactionId"`
	Status       string                    `json:"status"`
	Type         string                    `json:"type"`
	Amount       provider.Optional[amount] `json:"amount"`
	Partner      party                     `json:"partner"`
	Customer     provider.Optional[party]  `json:"customer"`
	Reference    provider.Text             `json:"reference"`
	Metadata     json.RawMessage           `json:"metadata"`
	CreatedAt    provider.Optional[string] `json:"createdAt"`
	StatusReason provider.Optional[string] `json:"statusReason"`
}

type amount struct {
	Value json.Number      `json:"value"`
	Unit  payment.Currency `json:"unit"`
}

type party struct {
	IDType string        `json:"idType"`
	ID     provider.Text `json:"id"`
}

const merchantPayment = "MERCHANT_PAYMENT"

// kinds has every type whose meaning is known. A cash-in credits the customer, so it is money going out.
var kinds = map[string]payment.Kind{merchantPayment: payment.KindPayment, "WEB_PAYMENT": payment.KindPayment, "CASHIN": payment.KindPayout}

// outcomes leaves out ACCEPTED, which is still pending.
var outcomes = map[string]payment.Status{
	"SUCCESS": payment.Succeeded, "FAILED": payment.Failed, "REJECTED": payment.Failed, "CANCELLED": payment.Cancelled,
}

// codeOf returns the merchant code without the spaces that people group its digits with.
func codeOf(s provider.Settings) string { return strings.Join(strings.Fields(s[merchantCode]), "") }

// isForeign reports whether the transaction names another merchant.
func (t *transaction) isForeign(account provider.Account) bool {
	return t.Partner.ID != "" && string(t.Partner.ID) != codeOf(account.Settings)
}

// observation leaves an amount that it cannot read unknown.
func (t *transaction) observation() payment.Observation {
	given := t.Amount.Value
	gross, _ := payment.ParseMoney(string(given.Value), cmp.Or(given.Unit, franc))
	o := payment.Observation{
		Kind: kinds[t.Type], Status: cmp.Or(outcomes[t.Status], payment.Pending),
		TransactionID: t.ID, Reference: string(t.Reference), Amount: gross, Metadata: t.Metadata,
		PaidAt: provider.ParseTime(time.RFC3339, t.CreatedAt.Value, time.UTC),
	}
	if customer := t.Customer.Value; customer.IDType == "MSISDN" {
		o.Payer.Phone = payment.ParsePhone(string(customer.ID), senegal)
	}
	if o.Status == payment.Failed || o.Status == payment.Cancelled {
		o.Reason = cmp.Or(t.StatusReason.Value, t.Status)
	}
	return o
}

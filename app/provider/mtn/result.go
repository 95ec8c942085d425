package mtn

import (
	"cmp"
	"encoding/json"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// A result is the body of a callback and of a status answer. Neither repeats the X-Reference-Id.
type result struct {
	FinancialTransactionID provider.Text             `json:"financialTransactionId,omitzero"`
	ExternalID             provider.Text             `json:"externalId,omitzero"`
	Amount                 provider.Text             `json:"amount"`
	Currency               payment.Currency          `json:"currency"`
	Payer                  *provider.Optional[party] `json:"payer,omitzero"`
	Payee                  *provider.Optional[party] `json:"payee,omitzero"`
	Status                 string                    `json:"status"`
	Reason                 provider.Optional[reason] `json:"reason,omitzero"`
}

type party struct {
	IDType string        `json:"partyIdType"`
	ID     provider.Text `json:"partyId"`
}

// A reason is a code, which comes bare or in an object.
type reason string

// UnmarshalJSON implements json.Unmarshaler.
func (r *reason) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(r))
	}
	return json.Unmarshal(data, &struct {
		Code *string `json:"code"`
	}{(*string)(r)})
}

// failures are the reasons that say more than "failed". They refine a status of FAILED, and never overrule another.
var failures = map[reason]payment.Status{
	"APPROVAL_REJECTED": payment.Cancelled, "TRANSACTION_CANCELED": payment.Cancelled,
	"EXPIRED": payment.Expired, "COULD_NOT_PERFORM_TRANSACTION": payment.Expired,
}

// isMoneyOut reports whether this is the result of a disbursement, which has a payee in place of a payer.
func (r *result) isMoneyOut() bool { return r.Payee != nil && r.Payer == nil }

func (r *result) isProvisional() bool {
	return r.Status == "FAILED" && (r.Reason.Value == "ONGOING" || r.Reason.Value == "PAYER_DELAYED")
}

// observation leaves an amount that it cannot read unknown. The sandbox takes only euros, which there stand for
// as many units of the expected currency.
func (r *result) observation(account provider.Account, expected payment.Currency) payment.Observation {
	currency := cmp.Or(r.Currency, expected)
	if currency == sandboxCurrency && !account.Live && environment(account) == sandbox {
		currency = expected
	}
	amount, _ := payment.ParseMoney(string(r.Amount), currency)
	o := payment.Observation{Status: payment.Pending,
		Receipt: payment.Receipt(r.FinancialTransactionID), Reference: string(r.ExternalID), Amount: amount}
	if r.Payer != nil && r.Payer.Value.IDType == "MSISDN" {
		o.Payer.Phone = payment.ParsePhone(string(r.Payer.Value.ID), "")
	}
	switch r.Status {
	case "SUCCESSFUL":
		o.Status = payment.Succeeded
	case "FAILED":
		o.Status, o.Reason = cmp.Or(failures[r.Reason.Value], payment.Failed), string(r.Reason.Value)
	case "PENDING", "CREATED":
	default:
		o.Reason = r.Status // It stays pending, and its timeline shows the word that was not understood.
	}
	return o
}

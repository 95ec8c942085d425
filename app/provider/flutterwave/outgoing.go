package flutterwave

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// A transfer is a payout, in any of the three shapes.
type transfer struct {
	ID          provider.Text   `json:"id"`
	Status      provider.Text   `json:"status"`
	Reference   provider.Text   `json:"reference"`
	Amount      loose           `json:"amount"`
	Currency    provider.Text   `json:"currency"`
	Source      provider.Text   `json:"source_currency"`
	Destination provider.Text   `json:"destination_currency"`
	Fee         json.RawMessage `json:"fee"` // a number, or in v4 an object
	Name        loose           `json:"fullname"`
	Message     loose           `json:"complete_message"`
}

func (t *transfer) observation() payment.Observation {
	o := payment.Observation{Kind: payment.KindPayout, Status: statusOf(t.Status),
		TransactionID: payment.TransactionID(t.ID), Reference: string(t.Reference), Payer: payment.Payer{Name: string(t.Name.Value)}}
	if o.Status == payment.Failed {
		o.Reason = string(t.Message.Value)
	}
	// Between two currencies, nothing says which the amount is in, so it stays unknown.
	currency := t.Currency
	if t.Source == t.Destination {
		currency = cmp.Or(currency, t.Source)
	}
	o.Amount, _ = payment.ParseMoney(string(t.Amount.Value), payment.Currency(currency))

	var cost struct{ Currency, Value provider.Text }
	if json.Unmarshal(t.Fee, &cost.Value) != nil {
		_ = json.Unmarshal(t.Fee, &cost)
	}
	if cost.Currency == "" || cost.Currency == currency {
		o.Fee, _ = payment.ParseFee(string(cost.Value), payment.Currency(currency))
	}
	return o
}

// A refund, flat or v4, names no currency.
type refund struct {
	ID         provider.Text `json:"id"`
	Status     provider.Text `json:"status"`
	FlatCharge provider.Text `json:"TransactionId"`
	FlatAmount provider.Text `json:"AmountRefunded"`
	V4Charge   provider.Text `json:"charge_id"`
	V4Amount   provider.Text `json:"amount_refunded"`
}

// refunded lacks a bare "completed", which means only that the refund has been started.
var refunded = []string{"completed-momo", "completed-bank-transfer", "completed-mpgs", "completed-offline", "completed-preauth"}

func (r *refund) observation(a provider.Account) payment.Observation {
	o := payment.Observation{Kind: payment.KindRefund, Status: statusOf(r.Status),
		TransactionID: payment.TransactionID(r.ID), RefundOf: payment.TransactionID(cmp.Or(r.FlatCharge, r.V4Charge))}
	if slices.Contains(refunded, strings.ToLower(string(r.Status))) {
		o.Status = payment.Succeeded
	}
	o.Amount, _ = payment.ParseMoney(string(cmp.Or(r.FlatAmount, r.V4Amount)), a.Currency)
	return o
}

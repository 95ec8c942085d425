package flutterwave

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// loose is a value that no outcome depends on.
type loose = provider.Optional[provider.Text]

// A charge is one attempt to pay, in any of the three spellings. No name means different things in two of them.
type charge struct {
	ID       provider.Text               `json:"id"`
	Status   provider.Text               `json:"status"`
	Amount   provider.Text               `json:"amount"` // charged_amount adds the fees that the payer bears
	Currency provider.Text               `json:"currency"`
	Customer provider.Optional[customer] `json:"customer,omitzero"`
	Response json.RawMessage             `json:"processor_response,omitzero"` // text, or in v4 an object
	Meta     json.RawMessage             `json:"meta,omitzero"`

	V3Reference provider.Text `json:"tx_ref,omitzero"`
	V3Fee       loose         `json:"app_fee,omitzero"`
	V3Created   loose         `json:"created_at,omitzero"`
	V3Name      loose         `json:"customer_name,omitzero"`

	FlatReference provider.Text `json:"txRef,omitzero"`
	FlatFee       loose         `json:"appfee,omitzero"`
	FlatCreated   loose         `json:"createdAt,omitzero"`

	V4Reference provider.Text             `json:"reference,omitzero"`
	V4Fees      provider.Optional[[]fee]  `json:"fees,omitzero"`
	V4Created   loose                     `json:"created_datetime,omitzero"`
	V4Method    provider.Optional[method] `json:"payment_method,omitzero"`
	V4Details   provider.Optional[method] `json:"payment_method_details,omitzero"`
}

type customer struct {
	Name      json.RawMessage `json:"name,omitzero"` // text, or in v4 an object
	Phone     loose           `json:"phone_number,omitzero"`
	FlatName  loose           `json:"fullName,omitzero"`
	FlatPhone loose           `json:"phone,omitzero"`
}

type fee struct{ Type, Amount provider.Text }

type method struct {
	Wallet struct {
		CountryCode provider.Text `json:"country_code"`
		Number      provider.Text `json:"phone_number"`
	} `json:"mobile_money"`
}

func (c *charge) reference() string {
	return string(cmp.Or(c.V3Reference, c.FlatReference, c.V4Reference))
}

// statusOf matches whole words: "success-pending-validation" is not a success.
func statusOf(text provider.Text) payment.Status {
	switch strings.ToLower(string(text)) {
	case "successful", "succeeded":
		return payment.Succeeded
	case "failed":
		return payment.Failed
	}
	return payment.Pending
}

// observation fails, with all else filled in, for a success whose amount cannot be read: it might be short.
func (c *charge) observation(a provider.Account) (payment.Observation, error) {
	o := payment.Observation{Status: statusOf(c.Status),
		TransactionID: payment.TransactionID(c.ID), Reference: c.reference(), Payer: c.payer(a), Metadata: c.Meta,
		// There is no time of payment. Listings go by this one.
		PaidAt: provider.ParseTime(time.RFC3339, cmp.Or(c.V3Created, c.FlatCreated, c.V4Created).Value, time.UTC)}
	if c.ID == "" {
		return o, errors.New("the charge has no id")
	}
	var err error
	o.Amount, err = payment.ParseMoney(string(c.Amount), payment.Currency(c.Currency))
	switch o.Status {
	case payment.Succeeded:
		o.Fee = c.fee()
		return o, err
	case payment.Failed:
		text, object := textOr[struct{ Type string }](c.Response)
		o.Reason = cmp.Or(text, object.Type)
	default:
		o.Reason = string(c.Status)
	}
	return o, nil
}

// fee is Flutterwave's own, with its taxes. The merchant's mark-up is no cost to the merchant.
func (c *charge) fee() payment.Money {
	var total payment.Money
	for _, f := range append([]fee{{Amount: cmp.Or(c.V3Fee, c.FlatFee).Value}}, c.V4Fees.Value...) {
		if part, err := payment.ParseFee(string(f.Amount), payment.Currency(c.Currency)); err == nil && f.Type != "merchant" {
			total = payment.Money{Minor: min(total.Minor+part.Minor, payment.MaxMinor), Currency: part.Currency}
		}
	}
	return total
}

func (c *charge) payer(a provider.Account) payment.Payer {
	who, wallet := c.Customer.Value, cmp.Or(c.V4Method, c.V4Details).Value.Wallet
	phone := cmp.Or(who.Phone.Value, who.FlatPhone.Value, wallet.Number)
	if wallet.CountryCode != "" && wallet.Number != "" {
		phone = "+" + wallet.CountryCode + wallet.Number
	}
	name, parts := textOr[struct{ First, Middle, Last string }](who.Name)
	joined := strings.Join(strings.Fields(parts.First+" "+parts.Middle+" "+parts.Last), " ")
	return payment.Payer{
		Name:  cmp.Or(name, joined, string(who.FlatName.Value), string(c.V3Name.Value)),
		Phone: payment.ParsePhone(string(phone), a.Country),
	}
}

// textOr reads a value that is text in v3 and an object in v4. What it is not stays empty.
func textOr[T any](raw json.RawMessage) (text string, object T) {
	if json.Unmarshal(raw, &text) != nil {
		_ = json.Unmarshal(raw, &object)
	}
	return text, object
}

package paystack

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// A transaction is a charge or a transfer, as callbacks, look-ups and listings all give it.
type transaction struct {
	ID              provider.Text                    `json:"id"`
	Domain          provider.Text                    `json:"domain"`
	Status          provider.Text                    `json:"status"`
	Reference       provider.Text                    `json:"reference"`
	Amount          provider.Text                    `json:"amount"`
	Currency        provider.Text                    `json:"currency"`
	GatewayResponse provider.Optional[provider.Text] `json:"gateway_response"`

	Fees        provider.Text               `json:"fees"`
	PaidAt      provider.Text               `json:"paid_at"`
	PaidAtCamel provider.Text               `json:"paidAt"`
	Metadata    json.RawMessage             `json:"metadata"`
	Customer    provider.Optional[customer] `json:"customer"`

	FeeCharged    provider.Text                `json:"fee_charged"`
	TransferredAt provider.Text                `json:"transferred_at"`
	Recipient     provider.Optional[recipient] `json:"recipient"`
}

type customer struct {
	FirstName string        `json:"first_name"`
	LastName  string        `json:"last_name"`
	Phone     provider.Text `json:"phone"`
}

type recipient struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Details struct {
		AccountNumber provider.Text `json:"account_number"`
	} `json:"details"`
}

// charge reads t as money coming in.
func (t *transaction) charge(account provider.Account) (*payment.Observation, error) {
	// "abandoned" only means "not completed": Paystack says it from the moment that a payment is created.
	o, err := t.observe(account, payment.KindPayment, t.status(t.Status == "failed"), t.Fees)
	if err != nil {
		return nil, err
	}
	payer := t.Customer.Value
	o.Payer.Name = strings.TrimSpace(payer.FirstName + " " + payer.LastName)
	o.Payer.Phone = payment.ParsePhone(string(payer.Phone), account.Country)
	o.PaidAt = provider.ParseTime(time.RFC3339, cmp.Or(t.PaidAt, t.PaidAtCamel), time.UTC)
	o.Metadata = metadata(t.Metadata)
	return o, nil
}

// transfer reads t as money going out.
func (t *transaction) transfer(account provider.Account) (*payment.Observation, error) {
	failed := t.Status == "failed" || t.Status == "abandoned" || t.Status == "blocked" || t.Status == "rejected"
	o, err := t.observe(account, payment.KindPayout, t.status(failed), t.FeeCharged)
	if err != nil {
		return nil, err
	}
	payee := t.Recipient.Value
	if o.Payer.Name = payee.Name; payee.Type == "mobile_money" {
		o.Payer.Phone = payment.ParsePhone(string(payee.Details.AccountNumber), account.Country)
	}
	o.PaidAt = provider.ParseTime(time.RFC3339, t.TransferredAt, time.UTC)
	return o, nil
}

func (t *transaction) status(failed bool) payment.Status {
	switch {
	case t.Status == "success":
		return payment.Succeeded
	case t.Status == "reversed":
		return payment.Reversed
	case failed:
		return payment.Failed
	default:
		return payment.Pending
	}
}

func (t *transaction) observe(account provider.Account, kind payment.Kind, status payment.Status, fee provider.Text) (*payment.Observation, error) {
	if t.Reference == "" {
		return nil, errors.New("the transaction has no reference")
	}
	o := &payment.Observation{Kind: kind, Status: status,
		TransactionID: payment.TransactionID(t.Reference), Receipt: payment.Receipt(t.ID), Reference: string(t.Reference)}
	var err error
	if o.Amount, err = t.amount(account); err != nil && status == payment.Succeeded {
		return nil, err
	}
	if fee != "" {
		o.Fee, _ = payment.ParseFee(majorUnits(fee), o.Amount.Currency) // A fee that cannot be read is unknown.
	}
	if status == payment.Failed {
		o.Reason = string(t.GatewayResponse.Value)
	}
	return o, nil
}

// amount drops a fraction of a currency that has none, as Paystack does when it charges XOF.
func (t *transaction) amount(account provider.Account) (payment.Money, error) {
	currency, err := payment.ParseCurrency(cmp.Or(string(t.Currency), string(account.Currency)))
	if err != nil {
		return payment.Money{}, err
	}
	major := majorUnits(t.Amount)
	if major == "" {
		return payment.Money{}, fmt.Errorf("%.40q is not an amount", t.Amount)
	}
	if currency.Digits() == 0 {
		major, _, _ = strings.Cut(major, ".")
	}
	return payment.ParseMoney(major, currency)
}

// majorUnits writes Paystack's hundredths, which it uses in every currency, as a decimal. Text that is not a
// whole number gives nothing.
func majorUnits(hundredths provider.Text) string {
	n, err := strconv.ParseUint(string(hundredths), 10, 64)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%d.%02d", n/100, n%100)
}

// metadata returns the merchant's object, which may have been submitted as a string of JSON.
func metadata(raw json.RawMessage) json.RawMessage {
	var text string
	if len(raw) > len(`""`) && raw[0] == '"' && json.Unmarshal(raw, &text) == nil {
		raw = json.RawMessage(strings.TrimSpace(text))
	}
	if len(raw) == 0 || raw[0] != '{' {
		return nil
	}
	return raw
}

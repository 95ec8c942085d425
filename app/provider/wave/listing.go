package wave

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

const day = 24 * time.Hour

type listingPage struct {
	PageInfo struct {
		EndCursor   string `json:"end_cursor"`
		HasNextPage *bool  `json:"has_next_page"`
	} `json:"page_info"`
	Date  string `json:"date"`
	Items []line `json:"items"`
}

// A line is one change in the wallet.
type line struct {
	Timestamp          provider.Text         `json:"timestamp"`
	TransactionID      provider.Text         `json:"transaction_id"`
	Type               string                `json:"transaction_type"`
	Amount             provider.Text         `json:"amount"` // signed, and net of the fee
	Fee                provider.Text         `json:"fee"`
	Currency           payment.Currency      `json:"currency"`
	IsReversal         bool                  `json:"is_reversal,omitzero"`
	CounterpartyName   provider.Text         `json:"counterparty_name,omitzero"`
	CounterpartyMobile provider.Text         `json:"counterparty_mobile,omitzero"`
	ClientReference    provider.Text         `json:"client_reference,omitzero"`
	SessionID          payment.TransactionID `json:"checkout_api_session_id,omitzero"`
	CustomFields       json.RawMessage       `json:"custom_fields,omitzero"`
}

// CanList implements provider.Lister.
func (p Provider) CanList(account provider.Account) bool { return p.CanLookUp(account) }

// List yields each UTC day that the period touches.
func (Provider) List(ctx context.Context, client *provider.Client, from, to time.Time, yield func([]payment.Observation) error) error {
	for date := from.UTC().Truncate(day); date.Before(to); date = date.Add(day) {
		if err := listDay(ctx, client, date.Format(time.DateOnly), yield); err != nil {
			return err
		}
	}
	return nil
}

func listDay(ctx context.Context, client *provider.Client, date string, yield func([]payment.Observation) error) error {
	query := url.Values{"date": {date}}
	for cursors := map[string]bool{"": true}; ; {
		var page listingPage
		if err := get(ctx, client, "/v1/transactions", query, &page); err != nil {
			return err
		}
		if page.PageInfo.HasNextPage == nil || page.Items == nil {
			return provider.Fail(provider.CauseUnreadable, "the answer is not a page of the listing")
		}
		var observations []payment.Observation
		for _, l := range page.Items {
			o, known := l.meaning()
			if !known {
				continue
			}
			if err := l.addFacts(&o, client.Account); err != nil {
				return provider.Fail(provider.CauseUnreadable, "a line of the listing: "+err.Error())
			}
			observations = append(observations, o)
		}
		if err := yield(observations); err != nil || !*page.PageInfo.HasNextPage {
			return err
		}
		cursor := page.PageInfo.EndCursor
		if cursors[cursor] {
			return provider.Fail(provider.CauseUnreadable, "the listing repeats a page")
		}
		cursors[cursor] = true
		query.Set("after", cursor)
	}
}

// meaning gives a line's kind, status and ids. It reports false for sweeps and for lines of unknown meaning.
func (l *line) meaning() (o payment.Observation, known bool) {
	base := strings.TrimSuffix(strings.TrimSuffix(l.Type, "_refund"), "_reversal")
	undoes := l.IsReversal || base != l.Type
	cameIn := strings.HasPrefix(string(l.Amount), "-") == undoes // of the original, if this line undoes one
	sale := base == "api_checkout" || base == "merchant_payment" || base == "" && l.SessionID != ""

	o = payment.Observation{Kind: payment.KindPayment, Status: payment.Succeeded}
	switch {
	case sale && cameIn && undoes:
		o.Kind, o.TransactionID, o.RefundOf = payment.KindRefund, payment.TransactionID(l.TransactionID), l.SessionID
		return o, true
	case sale && cameIn, base == "b2b_payment" && cameIn:
		o.TransactionID, o.Receipt = l.SessionID, payment.Receipt(l.TransactionID)
		// Only a session id, or a direct payment's own id, is known to be the one that the callback had. A new
		// payment made from any other could be the same money announced twice.
		if l.SessionID == "" && base != "merchant_payment" {
			o.Placement = payment.PlaceIfKnown
		}
	case !cameIn && slices.Contains([]string{"api_payout", "bulk_payment", "b2b_payment"}, base):
		o.Kind, o.TransactionID = payment.KindPayout, payment.TransactionID(l.TransactionID)
	default:
		return o, false
	}
	if undoes {
		o.Status, o.Placement = payment.Reversed, payment.PlaceIfKnown
	}
	return o, true
}

func (l *line) addFacts(o *payment.Observation, account provider.Account) error {
	if l.TransactionID == "" {
		return errors.New("it has no transaction id")
	}
	if o.Status == payment.Reversed {
		return nil // Its time and amount are the reversal's, not the payment's.
	}
	currency := cmp.Or(l.Currency, account.Currency)
	var amountErr, feeErr error
	o.Amount, amountErr = payment.ParseMoney(strings.TrimPrefix(string(l.Amount), "-"), currency)
	o.Fee, feeErr = payment.ParseFee(strings.TrimPrefix(string(l.Fee), "-"), currency)
	if err := cmp.Or(amountErr, feeErr); err != nil {
		return err
	}
	if o.Kind == payment.KindPayout {
		o.Amount.Minor -= o.Fee.Minor
	} else {
		o.Amount.Minor += o.Fee.Minor
	}
	if o.Amount.Minor < 0 || o.Amount.Minor > payment.MaxMinor {
		return errors.New("its amount and fee do not add up")
	}
	if o.PaidAt = provider.ParseTime(time.RFC3339, l.Timestamp, time.UTC); o.PaidAt.IsZero() {
		return errors.New("it has no time")
	}
	o.Reference, o.Metadata = string(l.ClientReference), l.CustomFields
	o.Payer = payment.Payer{Name: string(l.CounterpartyName), Phone: payment.ParsePhone(string(l.CounterpartyMobile), account.Country)}
	return nil
}

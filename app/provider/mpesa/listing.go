package mpesa

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// The response codes of Pull.
const (
	pullFound = "1000"
	pullEmpty = "1001"
)

// pullLayout is trxDate without its Z.
const pullLayout = "2006-01-02T15:04:05"

type pullRequest struct{ ShortCode, StartDate, EndDate, OffSetValue string }

type pullPage struct {
	ResponseCode, ResponseMessage provider.Text
	Response                      []provider.OneOrMany[pullLine] `json:",omitzero"`
}

type pullLine struct {
	TransactionID provider.Text `json:"transactionId"`
	Date          provider.Text `json:"trxDate"`
	MSISDN        provider.Text `json:"msisdn"`
	Sender        provider.Text `json:"sender"`
	BillReference provider.Text `json:"billreference"`
	Amount        provider.Text `json:"amount"`
}

// CanList implements provider.Lister.
func (Provider) CanList(account provider.Account) bool { return hasApp(account) }

// List yields incoming payments through Pull. Its page size is not published, so it asks until a page is empty.
func (Provider) List(ctx context.Context, client *provider.Client, from, to time.Time, yield func([]payment.Observation) error) error {
	// The window starts three hours early, as far as Pull reaches, in case its dates are read as UTC.
	if early := from.Add(-3 * time.Hour); early.After(client.Now().Add(-spec.API.ListingDepth)) {
		from = early
	}
	request := pullRequest{
		ShortCode: client.Settings[shortcode],
		StartDate: from.In(nairobi).Format(time.DateTime), EndDate: to.Add(time.Second).In(nairobi).Format(time.DateTime),
	}
	seen := map[payment.Receipt]bool{}
	for offset := 0; ; {
		request.OffSetValue = strconv.Itoa(offset)
		var page pullPage
		if err := post(ctx, client, pullPath, request, &page); err != nil {
			return err
		}
		lines := slices.Concat(page.Response...)
		switch {
		case len(lines) == 0 && (page.ResponseCode == pullEmpty || page.ResponseCode == pullFound && page.Response != nil):
			return nil
		case len(lines) == 0 || page.ResponseCode != pullFound:
			return provider.Fail(provider.CauseUnreadable, "the answer is not a page of the listing. "+string(page.ResponseMessage))
		}
		observations, before := make([]payment.Observation, len(lines)), len(seen)
		for i, line := range lines {
			var err error
			if observations[i], err = line.observe(); err != nil {
				return provider.Fail(provider.CauseUnreadable, "a line of the listing: "+err.Error())
			}
			seen[observations[i].Receipt] = true
		}
		if len(seen) == before {
			return provider.Fail(provider.CauseUnreadable, "the listing repeats a page")
		}
		if err := yield(observations); err != nil {
			return err
		}
		offset += len(lines)
	}
}

// observe reads trxDate as Nairobi time in spite of its Z, like every other time in Daraja. Of the two readings
// it is the earlier, so a mistake cannot make an order from before the connection look new.
func (l pullLine) observe() (payment.Observation, error) {
	amount, err := payment.ParseMoney(string(l.Amount), kes)
	o := payment.Observation{Kind: payment.KindPayment, Status: payment.Succeeded,
		Receipt: receiptOf(l.TransactionID), Reference: string(l.BillReference), Amount: amount,
		Payer:  payment.Payer{Phone: phoneOf(l.MSISDN), Name: string(l.Sender)},
		PaidAt: provider.ParseTime(pullLayout, strings.TrimSuffix(string(l.Date), "Z"), nairobi)}
	if o.PaidAt.IsZero() {
		o.PaidAt = provider.ParseTime(time.RFC3339, l.Date, nairobi) // An offset that is spelt out is believed.
	}
	if o.Receipt == "" || o.PaidAt.IsZero() {
		return o, errors.New("it has no receipt or no time")
	}
	return o, err
}

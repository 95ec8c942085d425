package airtel

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

const (
	listingPath     = "/merchant/v1/transactions"
	pageSize        = 100
	merchantPayment = "MERCHPAY"
)

type page struct {
	Count provider.Text `json:"count"`
	Rows  []row         `json:"transactions"`
}

type row struct {
	Transaction entry                     `json:"transaction"`
	Payer       provider.Optional[wallet] `json:"payer"`
	Payee       provider.Optional[wallet] `json:"payee"`
	Service     struct {
		Type string `json:"type"`
	} `json:"service"`
}

// An entry's id only tells rows apart: whether it is the merchant's transaction id is not known.
type entry struct {
	ID            provider.Text `json:"id"`
	AirtelMoneyID provider.Text `json:"airtel_money_id,omitzero"`
	Amount        provider.Text `json:"amount"`
	CreatedAt     provider.Text `json:"created_at"`
	Status        string        `json:"status"`
}

type wallet struct {
	Currency payment.Currency `json:"currency"`
	MSISDN   provider.Text    `json:"msisdn,omitzero"`
	Name     string           `json:"name,omitzero"`
}

// CanList implements provider.Lister. The credentials are required settings.
func (Provider) CanList(provider.Account) bool { return true }

// List implements provider.Lister.
//
// It is not known whether offset counts pages or rows, from 0 or from 1, nor how long a page may be. So offset
// goes up by one, which skips nothing in any of those cases, until a page that repeats all but one row shows
// that it counts rows. The listing ends when a page has nothing new.
func (Provider) List(ctx context.Context, client *provider.Client, from, to time.Time, yield func([]payment.Observation) error) error {
	seen := map[entry]bool{}
	var countsRows bool
	var total int
	for offset := 0; ; offset++ {
		p, err := fetchPage(ctx, client, from, to, offset)
		if err != nil {
			return err
		}
		count, _ := strconv.Atoi(string(p.Count))
		total = max(total, count)

		before := len(seen)
		observations, err := readNew(client.Account, p.Rows, seen)
		if err != nil {
			return err
		}
		fresh := len(seen) - before
		if len(p.Rows) == 0 || fresh == 0 && offset > 1 {
			if len(seen) < total || len(p.Rows) >= pageSize {
				return provider.Fail(provider.CauseUnreadable, fmt.Sprintf("the listing stops short after %d rows", len(seen)))
			}
			return nil
		}
		if len(observations) > 0 {
			if err := yield(observations); err != nil {
				return err
			}
		}
		if countsRows = countsRows || offset > 0 && fresh == 1 && len(p.Rows) == before; countsRows {
			offset += len(p.Rows) - 1
		}
	}
}

func fetchPage(ctx context.Context, client *provider.Client, from, to time.Time, offset int) (page, error) {
	var body answer[page]
	reply, err := get(ctx, client, listingPath, url.Values{
		"from": {strconv.FormatInt(from.Unix()-1, 10)}, "to": {strconv.FormatInt(to.Unix()+1, 10)}, // The bounds may be exclusive.
		"limit": {strconv.Itoa(pageSize)}, "offset": {strconv.Itoa(offset)},
	}, &body)
	if err != nil {
		return page{}, err
	}
	if v := body.Status.Value; !reply.OK() || v.isOutage() || body.Data.Rows == nil && body.Data.Count == "" {
		// Past the last row, "not found" is the end. On the first page it could hide a whole day.
		if err := v.failure(reply); offset == 0 || provider.CauseOf(err) != provider.CauseNotFound {
			return page{}, err
		}
	}
	return body.Data, nil
}

// readNew translates the merchant payments among the rows that are not in seen, and adds all to it. A payment is
// known by its receipt alone, so an unpaid row can only match one that is already known.
func readNew(account provider.Account, rows []row, seen map[entry]bool) ([]payment.Observation, error) {
	var observations []payment.Observation
	for _, r := range rows {
		t := r.Transaction
		if seen[t] {
			continue
		}
		if seen[t] = true; r.Service.Type != merchantPayment && r.Service.Type != "" {
			continue
		}
		o := result{StatusCode: t.Status, AirtelMoneyID: t.AirtelMoneyID}.observation()
		o.Amount, _ = payment.ParseMoney(string(t.Amount), cmp.Or(r.Payee.Value.Currency, account.Currency))
		o.Payer = payment.Payer{Phone: payment.ParsePhone(string(r.Payer.Value.MSISDN), countryOf(account)), Name: r.Payer.Value.Name}
		if seconds, err := strconv.ParseInt(string(t.CreatedAt), 10, 64); err == nil {
			o.PaidAt = time.Unix(seconds, 0).UTC()
		}
		switch paid := o.Status == payment.Succeeded; {
		case r.Service.Type == "" || t.Status == "" || paid && (o.Receipt == "" || !o.Amount.Known()):
			return nil, provider.Fail(provider.CauseUnreadable, "a row has no readable type, status, airtel_money_id or amount")
		case o.Receipt == "":
			continue
		case !paid:
			o.Placement = payment.PlaceIfKnown
		}
		observations = append(observations, o)
	}
	return observations, nil
}

package paystack

import (
	"context"
	"encoding/json"
	"net/url"
	"strconv"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

const (
	pageSize = "200"
	// overlap widens a window, since Paystack may filter on when a payment was created and not when it was paid.
	overlap = 24 * time.Hour
)

// CanList implements provider.Lister.
func (p Provider) CanList(account provider.Account) bool { return p.CanLookUp(account) }

// List yields charges. Those that were not paid only bear on payments that are already known.
func (Provider) List(ctx context.Context, client *provider.Client, from, to time.Time, yield func([]payment.Observation) error) error {
	from = from.Add(-overlap)
	refunds := refunds{client: client, since: from}
	query := window(from, to)
	query.Set("use_cursor", "true")
	return eachPage(ctx, client, "/transaction", query, func(lines []transaction) error {
		page := make([]payment.Observation, len(lines))
		for i := range lines {
			o, err := lines[i].charge(client.Account)
			if err != nil {
				return provider.Fail(provider.CauseUnreadable, err.Error())
			}
			if err := refunds.explain(ctx, o); err != nil {
				return err
			}
			if o.Status.Before(payment.Succeeded) {
				o.Placement = payment.PlaceIfKnown
			}
			page[i] = *o
		}
		return yield(page)
	})
}

// window ends a second late, as Paystack does not say whether "to" is inclusive.
func window(from, to time.Time) url.Values {
	return url.Values{
		"from": {from.UTC().Format(time.RFC3339)}, "to": {to.Add(time.Second).UTC().Format(time.RFC3339)}, "perPage": {pageSize},
	}
}

// eachPage follows whichever paging an answer's meta shows: a cursor or page numbers.
func eachPage[Line any](ctx context.Context, client *provider.Client, path string, query url.Values, take func([]Line) error) error {
	for asked := map[string]bool{}; !asked[query.Encode()]; {
		asked[query.Encode()] = true
		var lines []Line
		answer, err := get(ctx, client, path, query, &lines)
		if err != nil {
			return err
		}
		var meta *struct {
			Next      provider.Text `json:"next"`
			Page      json.Number   `json:"page"`
			PageCount json.Number   `json:"pageCount"`
		}
		if json.Unmarshal(answer.Meta, &meta) != nil || meta == nil {
			return provider.Fail(provider.CauseUnreadable, "the listing does not say whether more pages follow")
		}
		if err := take(lines); err != nil {
			return err
		}
		page, _ := meta.Page.Int64() // Both are absent with a cursor.
		pages, _ := meta.PageCount.Int64()
		switch {
		case meta.Next != "" && meta.Next != "null":
			query.Set("next", string(meta.Next))
		case page < pages:
			query.Set("page", strconv.FormatInt(page+1, 10))
		default:
			return nil
		}
	}
	return provider.Fail(provider.CauseUnreadable, "the listing repeats a page")
}

// refunds tells a refund from a chargeback: Paystack calls the charge "reversed" after either, but a refund,
// which may be partial, leaves its payment succeeded. The list is fetched when it is first needed.
type refunds struct {
	client   *provider.Client
	since    time.Time
	refunded map[payment.Receipt]bool
}

// explain withdraws the status of a reversed charge that has a refund.
func (r *refunds) explain(ctx context.Context, o *payment.Observation) error {
	if o.Kind != payment.KindPayment || o.Status != payment.Reversed {
		return nil
	}
	if r.refunded == nil {
		type refund struct{ Transaction, Status provider.Text }
		r.refunded = map[payment.Receipt]bool{}
		err := eachPage(ctx, r.client, "/refund", window(r.since, r.client.Now()), func(lines []refund) error {
			for _, line := range lines {
				if line.Status != "failed" {
					r.refunded[payment.Receipt(line.Transaction)] = true
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if r.refunded[o.Receipt] {
		o.Status = payment.Unknown
	}
	return nil
}

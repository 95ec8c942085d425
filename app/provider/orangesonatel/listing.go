package orangesonatel

import (
	"context"
	"net/url"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// CanList implements provider.Lister. The credentials are required settings.
func (Provider) CanList(provider.Account) bool { return true }

// List implements provider.Lister. It asks for a second more at each end, as the bounds may be exclusive.
func (Provider) List(ctx context.Context, client *provider.Client, from, to time.Time, yield func([]payment.Observation) error) error {
	period := url.Values{
		"fromDateTime": {from.Add(-time.Second).UTC().Format(time.RFC3339)},
		"toDateTime":   {to.Add(time.Second).UTC().Format(time.RFC3339)},
	}
	pageStarts := map[payment.TransactionID]bool{}
	for page := 0; ; page++ {
		items, err := search(ctx, client, period, page, pageSize)
		if err != nil || len(items) == 0 {
			return err
		}
		if pageStarts[items[0].ID] {
			return provider.Fail(provider.CauseUnreadable, "the search gave the same page twice")
		}
		pageStarts[items[0].ID] = true
		observations, err := confirmed(client.Account, items)
		if err != nil {
			return err
		}
		if err := yield(observations); err != nil || len(items) < pageSize {
			return err
		}
	}
}

package flutterwave

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// maxPages is a million rows, at Flutterwave's ten a page.
const maxPages = 100_000

type paging struct {
	Info struct {
		Total   int `json:"total"`
		Current int `json:"current_page"`
		Pages   int `json:"total_pages"`
	} `json:"page_info"`
}

// A filter is one pass over the listing. What Flutterwave lists by default is not published.
type filter struct {
	status   string
	currency payment.Currency
}

type mark struct {
	id     payment.TransactionID
	status payment.Status
}

// A listing gives each row once, though passes overlap and rows slide between pages as new ones arrive.
type listing struct {
	client    *provider.Client
	from, to  string
	reference string // if set, only its attempts are listed
	seen      map[mark]bool
}

// newListing widens the days, since Flutterwave publishes neither their time zone nor whether the last is included.
func newListing(c *provider.Client, from, to time.Time) *listing {
	day := func(t time.Time, shift int) string { return t.UTC().AddDate(0, 0, shift).Format(time.DateOnly) }
	return &listing{client: c, from: day(from, -1), to: day(to.Add(12*time.Hour), 1), seen: map[mark]bool{}}
}

// CanList implements provider.Lister. How v4 pages its listing is not published.
func (Provider) CanList(a provider.Account) bool { return hasV3(a) }

// List implements provider.Lister. The pass that names no currency finds payments in the account's others.
func (Provider) List(ctx context.Context, c *provider.Client, from, to time.Time, yield func([]payment.Observation) error) error {
	filters := []filter{{"successful", c.Currency}, {"successful", ""}, {"failed", c.Currency}}
	return newListing(c, from, to).run(ctx, filters, yield)
}

func (l *listing) run(ctx context.Context, filters []filter, yield func([]payment.Observation) error) error {
	for _, f := range filters {
		for page, more := 1, true; more; page++ {
			var rows []payment.Observation
			var err error
			if rows, more, err = l.page(ctx, f, page); err != nil {
				return err
			}
			if rows = slices.DeleteFunc(rows, l.repeats); len(rows) > 0 {
				if err := yield(rows); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (l *listing) repeats(o payment.Observation) bool {
	m := mark{o.TransactionID, o.Status}
	seen := l.seen[m]
	l.seen[m] = true
	return seen
}

func (l *listing) page(ctx context.Context, f filter, page int) (rows []payment.Observation, more bool, err error) {
	query := url.Values{"from": {l.from}, "to": {l.to}, "status": {f.status}, "page": {strconv.Itoa(page)}}
	if f.currency != "" {
		query.Set("currency", string(f.currency))
	}
	wanted := func(*charge) bool { return true }
	if l.reference != "" {
		query.Set("tx_ref", l.reference)
		wanted = withReference(l.reference)
	}
	r, err := read(getV3(ctx, l.client, "", query))
	if err != nil {
		return nil, false, err
	}
	info := r.Meta.Value.Info
	if page == 1 && r.Data != nil && len(r.Data) == 0 && info.Total == 0 {
		return nil, false, nil
	}
	if info.Current != page || info.Pages < page || len(r.Data) == 0 {
		return nil, false, provider.Fail(provider.CauseUnreadable, fmt.Sprintf("the answer is not page %d of the listing", page))
	}
	if info.Pages > maxPages {
		return nil, false, provider.Fail(provider.CauseUnreadable, fmt.Sprintf("the listing has over %d pages", maxPages))
	}
	rows, err = r.observations(l.client.Account, wanted)
	return rows, page < info.Pages, err
}

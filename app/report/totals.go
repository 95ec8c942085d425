package report

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

type window struct {
	tenant payment.TenantID
	Days
}

var windowColumns = database.Columns[window]{
	database.Col("tenant_id", "uuid", func(w window) payment.TenantID { return w.tenant }),
	database.Col("first", "date", func(w window) time.Time { return w.First.Start(time.UTC) }),
	database.Col("last", "date", func(w window) time.Time { return w.Last.Start(time.UTC) }),
}

var totalsSQL = `SELECT w.tenant_id, f.* FROM ` + windowColumns.Unnest("w") + `
	JOIN connections c ON c.tenant_id = w.tenant_id AND c.live = $4, LATERAL (
		SELECT currency, least(sum(` + strings.Join(measureColumns[:], "), 9e18)::int8, least(sum(") + `), 9e18)::int8
		FROM daily_figures WHERE connection_id = c.id AND day BETWEEN w.first AND w.last GROUP BY currency) f`

// Totals returns the figures of many tenants in one mode, each over the span's days in its own time zone.
// Every tenant has an entry.
func (s *Store) Totals(ctx context.Context, shops []tenants.Tenant, live bool, span Span) (map[payment.TenantID]*Figures, error) {
	if err := s.Fold(ctx); err != nil {
		return nil, err
	}
	totals := make(map[payment.TenantID]*Figures, len(shops))
	var windows []window
	for _, shop := range shops {
		if totals[shop.ID] == nil {
			totals[shop.ID], windows = new(newFigures()), append(windows, window{shop.ID, span(shop.Zone())})
		}
	}
	var (
		tenant   payment.TenantID
		currency payment.Currency
		sum      tally
	)
	err := s.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		sql.Queue(totalsSQL, windowColumns.Args(windows, live)...).Query(func(rows pgx.Rows) error {
			_, err := pgx.ForEachRow(rows, sum.targets(&tenant, &currency), func() error {
				totals[tenant].add(currency, &sum)
				return nil
			})
			return err
		})
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("total figures: %w", err)
	}
	return totals, nil
}

// Usage is what one tenant put through Pokea in one month of its calendar, going by each payment's time.
type Usage struct {
	Tenant payment.TenantID
	Month  time.Time // its first day, in UTC
	// Payments counts live payments of any status, Succeeded those that are paid, and Callbacks the callbacks about them.
	Payments, Succeeded, Callbacks int64
	TestPayments                   int64
}

// Usage returns the tenants' usage in each month from that of first to that of last, the latest first. A month with
// no payment is left out.
func (s *Store) Usage(ctx context.Context, shops []payment.TenantID, first, last time.Time) ([]Usage, error) {
	if err := s.Fold(ctx); err != nil {
		return nil, err
	}
	var usage []Usage
	err := s.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		database.Collect(sql, &usage, pgx.RowToStructByPos[Usage], `SELECT c.tenant_id, date_trunc('month', day::timestamp) AS month,
				sum(payments * live::int)::int8, sum(collected * live::int)::int8, sum(callbacks * live::int)::int8, sum(payments * (NOT live)::int)::int8
			FROM connections c JOIN daily_figures f ON f.connection_id = c.id
			WHERE c.tenant_id = ANY($1) AND day >= $2 AND day < $3
			GROUP BY 1, 2 HAVING sum(payments) > 0 ORDER BY 2 DESC, 1`, shops, monthOf(first), monthOf(last).AddDate(0, 1, 0))
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("total usage: %w", err)
	}
	return usage, nil
}

func monthOf(t time.Time) time.Time { return time.Date(t.Year(), t.Month(), 1, 0, 0, 0, 0, time.UTC) }

package report

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/reconcile"
)

// A Filter picks what a report covers. A zero provider or connection lets all through.
type Filter struct {
	Days
	Provider   payment.ProviderID
	Connection payment.ConnectionID
}

// A Report is all that is known of some days, to be summed whole or in groups.
type Report []*line

// A line is one connection's day in one currency.
type line struct {
	*sums
	provider payment.ProviderID
	books    reconcile.Day
}

type account struct {
	ID       payment.ConnectionID
	Provider payment.ProviderID
}

// Read returns a scope's report. Deleted connections count, since their payments are still listed.
func (s *Store) Read(ctx context.Context, scope payment.Scope, f Filter) (Report, error) {
	if err := s.Fold(ctx); err != nil {
		return nil, err
	}
	first, last := f.First.Start(time.UTC), f.Last.Start(time.UTC)
	var accounts []account
	var stored []*sums
	err := s.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		const picked = ` FROM connections WHERE tenant_id = $1 AND live = $2 AND $3 IN ('', provider) AND (id = $4) IS NOT FALSE`
		args := []any{scope.Tenant, scope.Live, f.Provider, f.Connection}
		database.Collect(sql, &stored, scanSums, selectSums+`WHERE connection_id = ANY(ARRAY(SELECT id`+picked+`))
			AND day BETWEEN $5 AND $6 AND payments > 0`, slices.Concat(args, []any{first, last})...)
		database.Collect(sql, &accounts, pgx.RowToStructByPos[account], `SELECT id, provider`+picked, args...)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("load figures: %w", err)
	}
	books, err := s.Reconcile.Days(ctx, []payment.TenantID{scope.Tenant}, scope.Live, first, last)
	if err != nil {
		return nil, err
	}
	return join(accounts, stored, books), nil
}

func join(accounts []account, stored []*sums, books []reconcile.Day) Report {
	providers := map[payment.ConnectionID]payment.ProviderID{}
	for _, a := range accounts {
		providers[a.ID] = a.Provider
	}
	report, lines := make(Report, len(stored)), make(map[key]*line, len(stored))
	for i, row := range stored {
		report[i] = &line{sums: row, provider: providers[row.connection]}
		lines[row.key] = report[i]
	}
	for _, day := range books {
		k := key{day.Connection, DayOf(day.Date, time.UTC), day.Currency}
		if l := lines[k]; l != nil {
			l.books = day
		} else if provider, picked := providers[day.Connection]; picked {
			report = append(report, &line{sums: &sums{key: k}, provider: provider, books: day})
		}
	}
	return report
}

func split[K comparable](r Report, by func(*line) K) map[K]Report {
	groups := map[K]Report{}
	for _, l := range r {
		groups[by(l)] = append(groups[by(l)], l)
	}
	return groups
}

// ByDay splits the report by day, leaving out those of which nothing is known.
func (r Report) ByDay() map[Day]Report { return split(r, func(l *line) Day { return l.day }) }

// ByProvider splits the report by provider.
func (r Report) ByProvider() map[payment.ProviderID]Report {
	return split(r, func(l *line) payment.ProviderID { return l.provider })
}

// ByConnection splits the report by connection.
func (r Report) ByConnection() map[payment.ConnectionID]Report {
	return split(r, func(l *line) payment.ConnectionID { return l.connection })
}

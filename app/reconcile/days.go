package reconcile

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
)

// A Day is one connection's day in one currency. Amounts are in minor units.
type Day struct {
	Tenant     payment.TenantID
	Connection payment.ConnectionID
	Date       time.Time // the day in the tenant's zone, as midnight UTC
	Currency   payment.Currency
	// Reconciled says that a listing or a statement covers some of the day, and Whole that they cover all of it.
	// Without Reconciled, only the gaps are known.
	Reconciled, Whole bool

	// By the provider's books.
	Payments  int64
	Collected int64  // gross
	Fees      *int64 // nil if the books do not say
	Refunds   int64  // reversals too

	// The open gaps, undelivered aside, and the sum of their absolute amounts.
	Gaps, GapAmount int64
}

const daysSQL = `
	SELECT c.tenant_id, c.id, d.* FROM connections c JOIN tenants t ON t.id = c.tenant_id, LATERAL (
		SELECT day, currency, bool_or(reconciled), bool_or(whole), sum(payments)::int8, sum(gross)::int8, sum(fees)::int8,
			sum(refunds)::int8, sum(gaps)::int8, least(sum(at_stake), 9e18)::int8
		FROM (
			SELECT day, currency, true AS reconciled, whole, payments, gross, fees, refunds, 0 AS gaps, 0 AS at_stake
			FROM book_days WHERE connection_id = c.id AND day BETWEEN $3 AND $4
			UNION ALL
			SELECT (occurred_at AT TIME ZONE t.time_zone)::date, coalesce(nullif(g.currency, ''), c.currency), false, false,
				0, 0, NULL, 0, count(*), coalesce(sum(abs(amount)), 0)
			FROM unnest($5::text[]) wanted, LATERAL (
				SELECT occurred_at, currency, amount FROM gaps WHERE connection_id = c.id AND state = 'open' AND kind = wanted
				AND occurred_at >= $3::date::timestamp AT TIME ZONE t.time_zone
				AND occurred_at < ($4::date + 1)::timestamp AT TIME ZONE t.time_zone OFFSET 0) g
			GROUP BY 1, 2
		) parts GROUP BY day, currency
	) d
	WHERE c.tenant_id = ANY($1) AND c.live = $2 ORDER BY c.id, d.day, d.currency`

// Days returns the days of some tenants' connections in one mode, deleted connections too, from the calendar date of
// first to that of last, both included. A day that has neither books nor gaps is left out.
func (s *Service) Days(ctx context.Context, tenants []payment.TenantID, live bool, first, last time.Time) ([]Day, error) {
	var days []Day
	err := s.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		database.Collect(sql, &days, pgx.RowToStructByPos[Day], daysSQL,
			tenants, live, first.Format(time.DateOnly), last.Format(time.DateOnly), payment.MoneyGapKinds())
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("load reconciled days: %w", err)
	}
	return days, nil
}

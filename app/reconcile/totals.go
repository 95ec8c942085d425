package reconcile

import (
	"context"
	"fmt"
	"time"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/gap"
	"github.com/pokea-gateway/pokea/app/period"
)

// cover records that a book leaves out no payment of a period. Lines from before the floor were not kept.
func (a *audit) cover(ctx context.Context, source gap.Source, p period.Period, forms []string) error {
	if p.From = later(p.From, a.floor.Add(-drift)); !p.From.Before(p.To) || !p.To.After(a.floor) {
		return nil
	}
	a.touch(p.From, p.To)
	_, err := a.DB.Pool.Exec(ctx, `INSERT INTO books VALUES ($1, $2, tstzmultirange(tstzrange($3, $4)), coalesce($5::text[], '{}'))
		ON CONFLICT (connection_id, source) DO UPDATE SET covered = books.covered + excluded.covered`, a.ID, source, p.From, p.To, forms)
	return err
}

// totalSQL counts each transaction once however many books have it, on the day that a statement gives, else the
// listing. It adds the refunds that only the ledger knows, since not every listing has them.
// $1 is the connection, $2 and $3 bound the days, $4 is the zone, $5 the floor and $6 the connection's currency.
const totalSQL = `WITH once AS (
		SELECT DISTINCT ON (payment_id, key, back) at, back, amount, fee, currency, rank FROM (
			SELECT payment_id, CASE WHEN payment_id IS NULL THEN key END AS key, kind = 'refund' OR status = 'reversed' AS back,
				at, amount, fee, currency, (source = $1)::int AS rank
			FROM book_lines l WHERE connection_id = $1 AND at >= $2::timestamptz - interval '1 day' AND at < $3::timestamptz + interval '1 day'
				AND amount IS NOT NULL AND (status = 'succeeded' AND kind <> 'payout' OR status = 'reversed' AND kind = 'payment'
					AND (source <> $1 OR NOT EXISTS (SELECT FROM book_lines WHERE payment_id = l.payment_id AND status = 'reversed' AND source <> $1 OFFSET 0)))
			UNION ALL
			SELECT id, NULL, true, occurred_at, amount, NULL, currency, 2 FROM payments
			WHERE tenant_id = $7 AND live = $8 AND kind = 'refund' AND merged_into IS NULL AND occurred_at >= $2 AND occurred_at < $3
				AND connection_id = $1 AND status = 'succeeded' AND amount IS NOT NULL
		) lines ORDER BY payment_id, key, back, rank, fee IS NULL, at
	), sums AS (
		SELECT (at AT TIME ZONE $4)::date AS day, currency, min(rank) < 2 AS booked, count(*) FILTER (WHERE NOT back) AS payments,
			least(coalesce(sum(amount) FILTER (WHERE NOT back), 0), 9e18) AS gross, sum(fee) FILTER (WHERE NOT back) AS fees,
			least(coalesce(sum(amount) FILTER (WHERE back), 0), 9e18) AS refunds
		FROM once WHERE at >= $2 AND at < $3 GROUP BY 1, 2
	), covering AS MATERIALIZED (SELECT range_agg(covered) AS covered FROM books WHERE connection_id = $1
	), days AS (
		SELECT day::date, covered @> tstzrange(least(greatest(starts, $5), ends), ends) AS whole
		FROM covering, generate_series($2 AT TIME ZONE $4, $3 AT TIME ZONE $4 - interval '1 day', '1 day') day,
			LATERAL (SELECT day AT TIME ZONE $4 AS starts, (day + interval '1 day') AT TIME ZONE $4 AS ends) bounds
		WHERE ends > $5 AND covered && tstzrange(starts + $9::interval, ends - $9::interval)
	)
	INSERT INTO book_days (connection_id, day, currency, zone, whole, payments, gross, fees, refunds)
	SELECT $1, day, currency, $4, coalesce(whole, false), payments, gross, CASE WHEN payments = 0 THEN 0 WHEN fees < 9e18 THEN fees END, refunds
	FROM sums LEFT JOIN days USING (day) WHERE booked OR whole IS NOT NULL
	UNION ALL
	SELECT $1, day, $6, $4, whole, 0, 0, 0, 0 FROM days WHERE NOT EXISTS (SELECT FROM sums WHERE (day, currency) = (days.day, $6))`

// total works out again the days that a period touches, a week at a time so that each sort stays small.
func (a *audit) total(ctx context.Context, p period.Period) error {
	// The lines of the day on which the horizon falls are being purged.
	from := later(period.Day(p.From, a.Zone), period.Day(horizon(a.now), a.Zone).AddDate(0, 0, 1))
	end := period.Day(earlier(p.To, a.now.Add(day)), a.Zone).AddDate(0, 0, 1)
	for ; from.Before(end); from = from.AddDate(0, 0, 7) {
		to := earlier(from.AddDate(0, 0, 7), end)
		err := a.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
			sql.Queue(`SET LOCAL work_mem = '32MB'`)
			sql.Queue(`DELETE FROM book_days WHERE connection_id = $1 AND day >= $2 AND day < $3`, a.ID, from.Format(time.DateOnly), to.Format(time.DateOnly))
			sql.Queue(totalSQL, a.ID, from, to, a.Zone.String(), a.floor, a.Account.Currency, a.Scope.Tenant, a.Scope.Live, drift)
			return nil
		})
		if err != nil {
			return fmt.Errorf("total the days: %w", err)
		}
	}
	return nil
}

// followZone totals every day again if the tenant has moved to another time zone.
func (a *audit) followZone(ctx context.Context) error {
	var moved bool
	err := a.DB.Pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM book_days WHERE connection_id = $1 AND zone <> $2 AND day > $3::timestamptz)`,
		a.ID, a.Zone.String(), horizon(a.now).Add(2*day)).Scan(&moved)
	if err != nil || !moved {
		return err
	}
	return a.total(ctx, period.Period{From: horizon(a.now), To: a.now})
}

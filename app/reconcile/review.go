package reconcile

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/gap"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/period"
)

// reviewBatch bounds how long a review keeps the tenant's callbacks waiting.
const reviewBatch = 250

// A dispute is a line at odds with the ledger, with what other lines and earlier reviews say of it.
type dispute struct {
	line
	reversed bool // a line reverses it
	paid     bool // a line says that its payment was paid
	// raised are the gaps about its key that are open or that a person settled.
	raised []payment.GapKind
}

const selectDisputes = `SELECT l.at, l.key, l.status, l.source, l.payment_id, l.observation,
		EXISTS (SELECT FROM book_lines WHERE key = l.key AND connection_id = l.connection_id AND status = 'reversed' OFFSET 0),
		EXISTS (SELECT FROM book_lines WHERE payment_id = l.payment_id AND status = 'succeeded' OFFSET 0),
		ARRAY(SELECT kind FROM (SELECT * FROM gaps WHERE (connection_id, subject) = (l.connection_id, l.key) OFFSET 0) g WHERE state <> 'closed')
	FROM `

func (a *audit) disputes(ctx context.Context, from string, args ...any) (found []*dispute, err error) {
	scan := func(row pgx.CollectableRow) (*dispute, error) {
		d := &dispute{connection: a.ID, atOdds: true}
		var says []byte
		if err := row.Scan(&d.at, &d.key, &d.status, &d.source, &d.payment, &says, &d.reversed, &d.paid, &d.raised); err != nil {
			return nil, err
		}
		return d, json.Unmarshal(says, &d.says)
	}
	err = a.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		database.Collect(sql, &found, scan, selectDisputes+from, append([]any{a.ID}, args...)...)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("load lines to review: %w", err)
	}
	return found, nil
}

// review goes through the lines of a period that are at odds with the ledger, oldest first.
func (a *audit) review(ctx context.Context, p period.Period) error {
	r, err := a.reviewer(ctx)
	for after := (place{at: p.From, source: a.listing()}); err == nil; {
		var batch []*dispute
		batch, err = a.disputes(ctx, `(SELECT * FROM book_lines WHERE connection_id = $1 AND observation IS NOT NULL
			AND (connection_id, at, key, status, source) > ($1, $2, $3, $4, $5) AND at < $6 ORDER BY at, key, status, source LIMIT $7) l`,
			after.at, after.key, after.status, after.source, p.To, reviewBatch)
		if err != nil || len(batch) == 0 {
			break
		}
		after = batch[len(batch)-1].place
		err = r.judge(ctx, batch)
	}
	return err
}

// Reconsider reviews the lines behind those of some gaps that have no payment of their own.
func (s *Service) Reconsider(ctx context.Context, c *connection.Connection, gaps []gap.Gap) error {
	var times []time.Time
	var keys []string
	for _, g := range gaps {
		times, keys = append(times, g.OccurredAt), append(keys, g.Subject)
	}
	a := s.audit(c)
	r, err := a.reviewer(ctx)
	if err != nil {
		return err
	}
	r.accepting = true
	batch, err := a.disputes(ctx, `unnest($2::timestamptz[], $3::text[]) g (at, key), LATERAL (SELECT * FROM book_lines
		WHERE (connection_id, at, key) = ($1, g.at, g.key) AND observation IS NOT NULL OFFSET 0) l`, times, keys)
	if err != nil || len(batch) == 0 {
		return err
	}
	slices.SortFunc(batch, func(x, y *dispute) int { return cmp.Or(x.at.Compare(y.at), cmp.Compare(x.key, y.key)) })
	return r.judge(ctx, batch)
}

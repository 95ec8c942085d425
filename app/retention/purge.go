package retention

import (
	"context"
	"errors"
	"fmt"
	"time"
	"uuid"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
)

const (
	// A batch of payments holds its tenant's lock, for some tens of milliseconds.
	paymentBatch = 200
	rowBatch     = 1000
	// rest is how many times a batch's duration passes before the next, so that a purge leaves the database to others.
	rest = 3
)

var purging = database.Turn{Name: "retention", Every: time.Minute}

// PurgeDue is the chore that purges each tenant once a day. Each batch commits alone, so it can stop anywhere.
func (s *Service) PurgeDue(ctx context.Context) error {
	return purging.Take(ctx, s.DB, s.Now(), func(ctx context.Context) error {
		if err := s.Purge(ctx); !errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return err
		}
		return nil // The next turn goes on.
	})
}

// Purge purges the tenants that have not been purged for a day.
func (s *Service) Purge(ctx context.Context) error {
	now := s.Now()
	var due []payment.TenantID
	err := s.DB.In(ctx).Raw(`SELECT t.id FROM tenants t LEFT JOIN retentions r ON r.tenant_id = t.id
		WHERE t.created_at < ? AND (r.purged_at > ?) IS NOT TRUE ORDER BY r.purged_at NULLS FIRST`,
		now.AddDate(0, 0, -MinLogDays), now.AddDate(0, 0, -1)).Pluck("id", &due).Error
	if err != nil {
		return err
	}
	err = s.purgeAttempts(ctx, now)
	for _, tenant := range due {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if failure := s.purgeTenant(ctx, tenant, now); failure != nil {
			err = errors.Join(err, fmt.Errorf("purge %s: %w", tenant, failure))
		}
	}
	return err
}

func (s *Service) purgeTenant(ctx context.Context, tenant payment.TenantID, now time.Time) error {
	policy, err := s.Policy(ctx, tenant)
	if err != nil {
		return err
	}
	logs, books := now.AddDate(0, 0, -policy.LogDays), now.AddDate(0, -policy.Months, 0)
	for _, live := range []bool{false, true} {
		scope := payment.Scope{Tenant: tenant, Live: live}
		var connections []payment.ConnectionID
		if err := s.DB.In(ctx).Table("connections").Where("tenant_id = ? AND live = ?", tenant, live).Pluck("id", &connections).Error; err != nil {
			return err
		}
		for _, c := range connections {
			if err := errors.Join(s.purgeCallbacks(ctx, c, logs), s.purgePayments(ctx, scope, c, books), s.purgeRows(ctx, connectionRows, uuid.UUID(c), books)); err != nil {
				return err
			}
		}
		if err := s.purgeNotices(ctx, scope, books); err != nil {
			return err
		}
	}
	if err := s.purgeRows(ctx, tenantRows, uuid.UUID(tenant), books); err != nil {
		return err
	}
	return s.DB.In(ctx).Exec(`INSERT INTO retentions VALUES (?, ?, ?, ?) ON CONFLICT (tenant_id) DO UPDATE SET purged_at = excluded.purged_at`,
		tenant, policy.LogDays, policy.Months, now).Error
}

// inBatches repeats a batch, resting between, until it reports that it was the last.
func (s *Service) inBatches(ctx context.Context, batch func() (more bool, err error)) error {
	for {
		began := time.Now()
		if more, err := batch(); !more || err != nil {
			return err
		}
		select {
		case <-time.After(rest * time.Since(began)):
			s.GiveWay(ctx)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// scanOne runs a statement that gives one row, as a transaction of its own.
func (s *Service) scanOne(ctx context.Context, into []any, query string, args ...any) error {
	return s.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		database.Scan(sql, into, query, args...)
		return nil
	})
}

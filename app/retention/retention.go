// Package retention purges what has been kept long enough. It never purges an undelivered event, a held or
// unplaced callback or an open gap, nor the payment that one of them is about.
package retention

import (
	"context"
	"fmt"
	"time"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
)

// The bounds of a Policy. The least are also the defaults.
const (
	MinLogDays = 90
	MaxLogDays = 3660
	MinMonths  = 13
	MaxMonths  = 120
)

// A Policy is how long a tenant's data is kept.
type Policy struct {
	// LogDays is for callbacks' bodies and the logs of attempts. Neither outlives its payment.
	LogDays int
	// Months is for payments, their ids and their events.
	Months int
}

// A Service keeps policies and purges by them.
type Service struct {
	DB     *database.DB
	Ledger *ledger.Ledger
	Now    func() time.Time
	// GiveWay waits for a burst of callbacks.
	GiveWay func(context.Context)
}

// Policy returns a tenant's policy.
func (s *Service) Policy(ctx context.Context, tenant payment.TenantID) (Policy, error) {
	policy := Policy{MinLogDays, MinMonths}
	err := s.DB.In(ctx).Raw(`SELECT log_days, months FROM retentions WHERE tenant_id = ?`, tenant).Scan(&policy).Error
	return policy, err
}

// SetPolicy changes a tenant's policy.
func (s *Service) SetPolicy(ctx context.Context, tenant payment.TenantID, p Policy) error {
	between := lang.T("Give a whole number from %d to %d.", "Indiquez un nombre entier de %d à %d.")
	switch {
	case p.LogDays < MinLogDays || p.LogDays > MaxLogDays:
		return fault.Invalid("log_days", between.With(MinLogDays, MaxLogDays))
	case p.Months < MinMonths || p.Months > MaxMonths:
		return fault.Invalid("months", between.With(MinMonths, MaxMonths))
	case p.LogDays > p.Months*366/12:
		return fault.Invalid("log_days", lang.T("Logs go with their payment: keep payments at least as long.",
			"Les journaux partent avec leur paiement : conservez les paiements au moins aussi longtemps."))
	}
	err := s.DB.In(ctx).Exec(`INSERT INTO retentions (tenant_id, log_days, months) VALUES (?, ?, ?)
		ON CONFLICT (tenant_id) DO UPDATE SET log_days = excluded.log_days, months = excluded.months`, tenant, p.LogDays, p.Months).Error
	if err != nil {
		return fmt.Errorf("set the retention of %s: %w", tenant, err)
	}
	return nil
}

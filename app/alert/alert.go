// Package alert finds trouble and tells people about it: once when an incident begins, and once when it ends.
//
// Nothing reports trouble to it. It reads the other packages' tables from time to time, so the callback path does
// no work for it and a process that dies loses no alert.
package alert

import (
	"context"
	"fmt"
	"time"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/mail"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/report"
	"github.com/pokea-gateway/pokea/tenants"
)

// ID identifies an alert.
type ID = id.ID[alertType]

type alertType struct{}

func (alertType) Prefix() string { return "alr" }

// A Kind is one sort of trouble.
type Kind string

// The kinds.
const (
	EndpointFailing    Kind = "endpoint_failing"
	DeadLetters        Kind = "dead_letters"
	CallbacksRejected  Kind = "callbacks_rejected"
	CallbacksHeld      Kind = "callbacks_held"
	CredentialsRefused Kind = "credentials_refused"
	SuccessUnconfirmed Kind = "success_unconfirmed"
	ConnectionSilent   Kind = "connection_silent"
	NewGaps            Kind = "new_gaps"
	QuotaNear          Kind = "quota_near"
	QuotaFull          Kind = "quota_full"
)

// MaxCount is where an alert stops counting.
const MaxCount = 1000

// An Alert is one incident.
type Alert struct {
	ID           ID                   `json:"id"`
	TenantID     payment.TenantID     `json:"-"`
	Live         bool                 `json:"-"`
	Kind         Kind                 `json:"kind" enum:"endpoint_failing,dead_letters,callbacks_rejected,callbacks_held,credentials_refused,success_unconfirmed,connection_silent,new_gaps,quota_near,quota_full"`
	ConnectionID payment.ConnectionID `json:"connection,omitzero"`
	EndpointID   delivery.EndpointID  `json:"endpoint,omitzero"`
	Subject      string               `json:"subject,omitzero" doc:"The connection's name or the endpoint's host."`
	Cause        string               `json:"cause,omitzero" doc:"An endpoint's last failure; credentials or address for a refusal; usually_busy or payments_without_callback for a silence."`
	Count        int                  `json:"count,omitzero" doc:"The deliveries, callbacks, payments or gaps concerned, up to 1000; for a quota, the percentage used."`
	NewestAt     *time.Time           `json:"-"`
	OpenedAt     time.Time            `json:"opened_at"`
	ToldAt       time.Time            `json:"-"`
	Acknowledged bool                 `json:"acknowledged" doc:"Someone has marked it as seen."`
	ResolvesAt   *time.Time           `json:"resolves_at,omitzero" doc:"Present while the cause is gone: the alert ends then unless it returns."`
	ResolvedAt   *time.Time           `json:"resolved_at"`
}

// A Service raises, lists and sends alerts.
type Service struct {
	DB        *database.DB
	Ledger    *ledger.Ledger
	Tenants   *tenants.Store
	Reports   *report.Store
	Mail      *mail.Sender
	Providers provider.Catalog
	PublicURL string
	Now       func() time.Time
}

// A State picks alerts for a list.
type State string

// The states.
const (
	Open     State = "open"
	Resolved State = "resolved"
)

// List returns a scope's alerts in one state, or in both if it is empty, the latest first.
func (s *Service) List(ctx context.Context, scope payment.Scope, state State, paging database.Paging) (database.Page[Alert], error) {
	after, err := database.Position[ID](paging)
	if err != nil {
		return database.Page[Alert]{}, err
	}
	query := s.DB.In(ctx).Where("tenant_id = ? AND live = ?", scope.Tenant, scope.Live)
	switch state {
	case Open:
		query = query.Where("resolved_at IS NULL")
	case Resolved:
		query = query.Where("resolved_at IS NOT NULL")
	}
	var rows []Alert
	if err := database.Where(query, database.If("id < ?", after)).Order("id DESC").Limit(paging.Fetch()).Find(&rows).Error; err != nil {
		return database.Page[Alert]{}, fmt.Errorf("load alerts: %w", err)
	}
	return database.NewPage(paging, rows, func(a *Alert) ID { return a.ID }, func(a *Alert) Alert { return *a }), nil
}

// CountOpen counts, for each tenant in one mode, the open alerts whose cause is still there and that nobody has
// acknowledged.
func (s *Service) CountOpen(ctx context.Context, live bool, shops ...payment.TenantID) (map[payment.TenantID]int, error) {
	counts, err := database.Counts[payment.TenantID](ctx, s.DB, `SELECT tenant_id, count(*) FROM alerts
		WHERE tenant_id = ANY($1) AND live = $2 AND resolved_at IS NULL AND resolves_at IS NULL AND NOT acknowledged
		GROUP BY tenant_id`, shops, live)
	if err != nil {
		return nil, fmt.Errorf("count open alerts: %w", err)
	}
	return counts, nil
}

// Acknowledge takes an alert out of the count. It stays open, and its end is still announced.
func (s *Service) Acknowledge(ctx context.Context, scope payment.Scope, alert ID) error {
	return database.Changed(s.DB.In(ctx).Model(&Alert{}).
		Where("id = ? AND tenant_id = ? AND live = ?", alert, scope.Tenant, scope.Live).Update("acknowledged", true))
}

// Package operator serves whoever runs the installation: who may sign up, what each tenant uses and may store,
// suspension, and the export and erasure of a tenant. Its callers check who is asking.
package operator

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/alert"
	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/gap"
	"github.com/pokea-gateway/pokea/app/ingress"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/report"
	"github.com/pokea-gateway/pokea/tenants"
)

// A Service does the operator's work.
type Service struct {
	DB          *database.DB
	Tenants     *tenants.Store
	Connections *connection.Store
	Ledger      *ledger.Ledger
	Ingress     *ingress.Service
	Deliveries  *delivery.Store
	Gaps        *gap.Store
	Alerts      *alert.Service
	Reports     *report.Store
	PublicURL   string
	Log         *slog.Logger
	Now         func() time.Time

	full fullScopes
}

// Is reports whether a user is an operator.
func (s *Service) Is(ctx context.Context, user tenants.UserID) (is bool, err error) {
	err = s.DB.Pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM operators WHERE user_id = $1)`, user).Scan(&is)
	return is, err
}

// Operators lists the operators' addresses.
func (s *Service) Operators(ctx context.Context) (emails []string, err error) {
	err = s.DB.In(ctx).Raw(`SELECT email FROM operators JOIN users ON id = user_id ORDER BY email`).Scan(&emails).Error
	return emails, err
}

// Dismiss makes an operator an ordinary user again.
func (s *Service) Dismiss(ctx context.Context, email string) error {
	result := s.DB.In(ctx).Exec(`DELETE FROM operators USING users WHERE id = user_id AND email = ?`, strings.ToLower(strings.TrimSpace(email)))
	if result.Error == nil && result.RowsAffected == 0 {
		return fault.Invalid("email", lang.T("No operator has this address.", "Aucun exploitant n’a cette adresse."))
	}
	return result.Error
}

// Settings are the installation's.
type Settings struct {
	OpenSignUp bool
	// LiveQuota is what a tenant may store in live mode, unless it has a quota of its own. TestQuota is counted apart.
	LiveQuota, TestQuota Size
}

// Settings returns the installation's settings.
func (s *Service) Settings(ctx context.Context) (settings Settings, err error) {
	if err := s.DB.In(ctx).Table("installation").Take(&settings).Error; err != nil {
		return Settings{}, fmt.Errorf("load the installation's settings: %w", err)
	}
	return settings, nil
}

// Configure replaces the installation's settings. Its quotas come from [ParseSize].
func (s *Service) Configure(ctx context.Context, settings Settings) error {
	return s.DB.In(ctx).Exec(`UPDATE installation SET open_sign_up = ?, live_quota = ?, test_quota = ?`,
		settings.OpenSignUp, settings.LiveQuota, settings.TestQuota).Error
}

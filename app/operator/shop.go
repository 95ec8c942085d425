package operator

import (
	"context"
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/report"
	"github.com/pokea-gateway/pokea/tenants"
)

// A Shop is a tenant as the operator sees it.
type Shop struct {
	tenants.Tenant
	Owner                string // the first one's address
	LiveBytes, TestBytes Size
	Quota                Size
	OwnQuota             bool
	Suspension
	Erasing bool
	// Usage has the months with any payment, the latest first.
	Usage []report.Usage `gorm:"-"`
}

// A Suspension holds a tenant's deliveries back. Its callbacks are still stored.
type Suspension struct {
	Since  *time.Time // nil if there is none
	Reason string
}

// MaxReason is the longest reason for a suspension, in characters.
const MaxReason = 300

const membersOfTenant = `memberships m JOIN users u ON u.id = m.user_id
	WHERE m.organisation_id = t.organisation_id AND (m.tenant_id IS NULL OR m.tenant_id = t.id)`

func (s *Service) shops(ctx context.Context) *gorm.DB {
	return s.DB.In(ctx).Table("tenants t").Select(`t.*, s.since, s.reason, q.bytes IS NOT NULL AS own_quota,
		coalesce(q.bytes, (SELECT live_quota FROM installation)) AS quota,
		(SELECT email FROM ` + membersOfTenant + ` AND role = 'owner' ORDER BY m.created_at, email LIMIT 1) AS owner,
		(SELECT bytes FROM meters WHERE tenant_id = t.id AND live) AS live_bytes,
		(SELECT bytes FROM meters WHERE tenant_id = t.id AND NOT live) AS test_bytes,
		EXISTS (SELECT FROM erasures WHERE tenant_id = t.id) AS erasing`).
		Joins(`LEFT JOIN suspensions s ON s.tenant_id = t.id LEFT JOIN quotas q ON q.tenant_id = t.id`)
}

// Shops lists tenants with this month's usage, the newest first. A search finds an id, or part of a name or of a
// member's address.
func (s *Service) Shops(ctx context.Context, search string, paging database.Paging) (page database.Page[Shop], err error) {
	after, err := database.Position[payment.TenantID](paging)
	if err != nil {
		return page, err
	}
	if search, err = fault.Line("q", search, tenants.MaxEmail); err != nil {
		return page, err
	}
	query := database.Where(s.shops(ctx), database.If("t.id < ?", after))
	if search != "" {
		query = query.Where(`t.id = ? OR strpos(`+folded("t.name")+`, `+folded("?")+`) > 0
			OR EXISTS (SELECT FROM `+membersOfTenant+` AND strpos(email, lower(?)) > 0)`, id.Parse[payment.TenantID](search), search, search)
	}
	var shops []Shop
	if err := query.Order("t.id DESC").Limit(paging.Fetch()).Find(&shops).Error; err != nil {
		return page, fmt.Errorf("list tenants: %w", err)
	}
	err = s.addUsage(ctx, shops, 1)
	return database.NewPage(paging, shops, func(s *Shop) payment.TenantID { return s.ID }, func(s *Shop) Shop { return *s }), err
}

// folded is SQL for a text without case or accents.
func folded(text string) string {
	return `lower(regexp_replace(normalize(` + text + `, NFD), '[\u0300-\u036f]', '', 'g'))`
}

// Shop returns one tenant, with its usage over a year.
func (s *Service) Shop(ctx context.Context, tenant payment.TenantID) (Shop, error) {
	shops := make([]Shop, 1)
	if err := s.shops(ctx).Take(&shops[0], "t.id = ?", tenant).Error; err != nil {
		return Shop{}, database.Found(err)
	}
	err := s.addUsage(ctx, shops, 12)
	return shops[0], err
}

func (s *Service) addUsage(ctx context.Context, shops []Shop, months int) error {
	byID, ids := map[payment.TenantID]*Shop{}, make([]payment.TenantID, len(shops))
	for i := range shops {
		byID[shops[i].ID], ids[i] = &shops[i], shops[i].ID
	}
	now := s.Now().UTC()
	usage, err := s.Reports.Usage(ctx, ids, now.AddDate(0, 1-months, 1-now.Day()), now)
	for _, month := range usage {
		byID[month.Tenant].Usage = append(byID[month.Tenant].Usage, month)
	}
	return err
}

// Suspension returns a tenant's suspension, or the zero one.
func (s *Service) Suspension(ctx context.Context, tenant payment.TenantID) (suspension Suspension, err error) {
	err = s.DB.In(ctx).Raw(`SELECT since, reason FROM suspensions WHERE tenant_id = ?`, tenant).Scan(&suspension).Error
	return suspension, err
}

// Suspend holds a tenant's deliveries back, for a reason that its members are shown.
func (s *Service) Suspend(ctx context.Context, tenant payment.TenantID, reason string) error {
	reason, err := fault.RequiredLine("reason", reason, MaxReason)
	if err != nil {
		return err
	}
	return s.DB.In(ctx).Exec(`INSERT INTO suspensions (tenant_id, since, reason) VALUES (?, ?, ?)
		ON CONFLICT (tenant_id) DO UPDATE SET reason = excluded.reason`, tenant, s.Now(), reason).Error
}

// Reinstate ends a suspension, and the next sweep sends what waited.
func (s *Service) Reinstate(ctx context.Context, tenant payment.TenantID) error {
	return s.DB.In(ctx).Exec(`DELETE FROM suspensions s WHERE tenant_id = ?
		AND NOT EXISTS (SELECT FROM erasures WHERE tenant_id = s.tenant_id)`, tenant).Error
}

package connection

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/outbound"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/secret"
	"github.com/pokea-gateway/pokea/tenants"
)

// A Store reads and writes connections.
type Store struct {
	DB        *database.DB
	Box       *secret.Box
	Tenants   *tenants.Store
	Providers provider.Catalog
	Guard     *outbound.Guard
	PublicURL string
	Now       func() time.Time

	cache cache
}

type connectionRow struct {
	ID        payment.ConnectionID
	TenantID  payment.TenantID
	Live      bool
	Provider  payment.ProviderID
	Name      string
	Currency  payment.Currency
	Settings  []byte
	Simulated bool
	StartsAt  time.Time
	CreatedAt time.Time
	DeletedAt *time.Time
}

func (connectionRow) TableName() string { return "connections" }

func inScope(db *gorm.DB, scope payment.Scope) *gorm.DB {
	return db.Model(&connectionRow{}).Where("tenant_id = ? AND live = ? AND deleted_at IS NULL", scope.Tenant, scope.Live)
}

// Get returns one of a scope's connections. A deleted one is not found.
func (s *Store) Get(ctx context.Context, scope payment.Scope, id payment.ConnectionID) (*Connection, error) {
	return s.one(ctx, inScope(s.DB.In(ctx), scope).Where("id = ?", id))
}

// List returns a scope's connections, oldest first. There are at most [MaxConnections].
func (s *Store) List(ctx context.Context, scope payment.Scope) ([]*Connection, error) {
	return s.many(ctx, inScope(s.DB.In(ctx), scope).Order("id"))
}

// After returns up to limit connections of any tenant whose ids follow the given one, for work that visits all.
func (s *Store) After(ctx context.Context, id payment.ConnectionID, limit int) ([]*Connection, error) {
	query := s.DB.In(ctx).Where("deleted_at IS NULL").Order("id").Limit(limit)
	if !id.IsZero() {
		query = query.Where("id > ?", id)
	}
	return s.many(ctx, query)
}

func (s *Store) one(ctx context.Context, query *gorm.DB) (*Connection, error) {
	found, err := s.many(ctx, query)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, fault.ErrNotFound
	}
	return found[0], nil
}

func (s *Store) many(ctx context.Context, query *gorm.DB) ([]*Connection, error) {
	var rows []connectionRow
	if err := query.Find(&rows).Error; err != nil {
		return nil, fmt.Errorf("load connections: %w", err)
	}
	connections := make([]*Connection, len(rows))
	var tenant tenants.Tenant
	var err error
	for i, row := range rows {
		if tenant.ID != row.TenantID {
			if tenant, err = s.Tenants.Tenant(ctx, row.TenantID); err != nil {
				return nil, err
			}
		}
		if connections[i], err = s.open(row, tenant); err != nil {
			return nil, fmt.Errorf("open connection %s: %w", row.ID, err)
		}
	}
	return connections, s.loadTokens(ctx, connections)
}

func (s *Store) open(row connectionRow, tenant tenants.Tenant) (*Connection, error) {
	p, known := s.Providers.Find(row.Provider)
	if !known {
		return nil, fmt.Errorf("this Pokea has no provider %q", row.Provider)
	}
	c := &Connection{
		ID: row.ID, Scope: payment.Scope{Tenant: row.TenantID, Live: row.Live}, Name: row.Name, Provider: p,
		Account: provider.Account{Live: row.Live, Currency: row.Currency, Country: tenant.Country},
		Zone:    tenant.Zone(), StartsAt: row.StartsAt.UTC(), CreatedAt: row.CreatedAt.UTC(), Deleted: row.DeletedAt != nil,
		Simulated: row.Simulated, publicURL: s.PublicURL,
	}
	settings, err := s.Box.Open(row.Settings, row.ID)
	if err != nil {
		return nil, err
	}
	return c, json.Unmarshal(settings, &c.Account.Settings)
}

func (s *Store) seal(c *Connection) (connectionRow, error) {
	settings, err := json.Marshal(c.Account.Settings)
	return connectionRow{
		ID: c.ID, TenantID: c.Scope.Tenant, Live: c.Scope.Live, Provider: c.Spec().ID, Name: c.Name,
		Currency: c.Account.Currency, Settings: s.Box.Seal(settings, c.ID), StartsAt: c.StartsAt, CreatedAt: c.CreatedAt,
		Simulated: c.Simulated,
	}, err
}

// Delete closes a connection's URLs and erases its credentials. Its payments keep their ids, and connecting the
// same account again revives it.
func (s *Store) Delete(ctx context.Context, scope payment.Scope, id payment.ConnectionID) error {
	defer s.cache.forget(id)
	return database.Changed(inScope(s.DB.In(ctx), scope).Where("id = ?", id).
		Select("deleted_at", "settings").
		Updates(connectionRow{DeletedAt: new(s.Now()), Settings: s.Box.Seal([]byte("{}"), id)}))
}

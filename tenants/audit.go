package tenants

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
)

// An Action names what was done, as "subject.verb". A page and the API call that does the same share one.
type Action string

// Traffic reports whether the action is a shop's daily business, which the payments' own timelines record.
func (a Action) Traffic() bool {
	return a == "payment.register" || a == "payment.check" || a == "payment.simulate"
}

// An Entry is one line of a tenant's audit log. It holds names and ids, never a value that was typed or shown.
type Entry struct {
	ID      int64
	At      time.Time
	Live    *bool  // nil for what belongs to neither mode
	Actor   string // an email address, or a key's label
	ByKey   bool
	Address string
	Action  Action
	Subject string // what it was done to: an id, an address or a name
	Role    Role   // the one that was offered or given
}

// Audit writes what an actor did in one mode of a tenant. Changes to teams and organisations write their own entries.
func (s *Store) Audit(ctx context.Context, scope payment.Scope, by Actor, action Action, subject string) error {
	// What was done is written down even if the caller has hung up.
	db := s.db.In(context.WithoutCancel(ctx))
	return s.audit(db, Place{Tenant: scope.Tenant}, by, Entry{Live: &scope.Live, Action: action, Subject: subject})
}

func (s *Store) audit(db *gorm.DB, place Place, by Actor, e Entry) error {
	if by.Address.IsValid() {
		e.Address = by.Address.String()
	}
	where := "id = @tenant"
	if place.Whole() {
		where = "organisation_id = @organisation"
	}
	err := db.Exec(`INSERT INTO audit_entries (tenant_id, at, live, actor, by_key, address, action, subject, role)
		SELECT id, @at, @live, @actor, @key, @address, @action, @subject, @role FROM tenants WHERE `+where,
		sql.Named("tenant", place.Tenant), sql.Named("organisation", place.Organisation), sql.Named("at", s.now()),
		sql.Named("live", e.Live), sql.Named("actor", by.Name), sql.Named("key", !by.Key.IsZero()), sql.Named("address", e.Address),
		sql.Named("action", e.Action), sql.Named("subject", e.Subject), sql.Named("role", e.Role)).Error
	if err != nil {
		return fmt.Errorf("write %s in the audit log: %w", e.Action, err)
	}
	return nil
}

// AuditLog lists a tenant's entries in both modes, the latest first: all of them, or those of one action.
func (s *Store) AuditLog(ctx context.Context, tenant payment.TenantID, only Action, paging database.Paging) (database.Page[Entry], error) {
	after, err := database.Position[int64](paging)
	if err != nil {
		return database.Page[Entry]{}, err
	}
	var entries []Entry
	err = database.Where(s.db.In(ctx).Table("audit_entries").Where("tenant_id = ?", tenant),
		database.If("action = ?", only), database.If("id < ?", after)).Order("id DESC").Limit(paging.Fetch()).Find(&entries).Error
	return database.NewPage(paging, entries, func(e *Entry) int64 { return e.ID }, func(e *Entry) Entry { return *e }), err
}

// AuditedActions lists the actions that a tenant's log holds. It reads one index entry for each.
func (s *Store) AuditedActions(ctx context.Context, tenant payment.TenantID) (actions []Action, err error) {
	err = s.db.In(ctx).Raw(`WITH RECURSIVE seen AS (
		SELECT min(action) AS action FROM audit_entries WHERE tenant_id = @tenant
		UNION ALL SELECT (SELECT min(action) FROM audit_entries WHERE tenant_id = @tenant AND action > seen.action)
			FROM seen WHERE seen.action IS NOT NULL
	) SELECT action FROM seen WHERE action IS NOT NULL`, sql.Named("tenant", tenant)).Scan(&actions).Error
	return actions, err
}

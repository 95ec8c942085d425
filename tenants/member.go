package tenants

import (
	"context"
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
)

// MembershipID identifies one user's role in one place.
type MembershipID = id.ID[membershipType]

type membershipType struct{}

func (membershipType) Prefix() string { return "mem" }

// ErrLastOwner refuses a change that would leave nobody to own an organisation.
var ErrLastOwner = fault.Conflict("", lang.T(
	"This is the organisation’s last owner. Make someone else an owner of all its shops first.",
	"C’est le dernier propriétaire de l’organisation. Nommez d’abord un autre propriétaire de toutes ses boutiques."))

// A Member is a user with a role in a place.
type Member struct {
	ID MembershipID
	Place
	TenantName string // empty for a whole organisation
	Role       Role
	User       UserID `gorm:"column:user_id"`
	Email      string
	Verified   bool // whether the user has proved the address
	Language   lang.Language
}

const memberColumns = "m.*, u.email, u.verified, u.language"

// Members lists everyone who can reach a tenant, once each, in the role that they have there.
func (s *Store) Members(ctx context.Context, tenant payment.TenantID) ([]Member, error) {
	var all []Member
	err := s.db.In(ctx).Table("tenants AS t").Select("DISTINCT ON (u.email) "+memberColumns).Joins(covering).
		Joins("JOIN users u ON u.id = m.user_id").Where("t.id = ?", tenant).Order("u.email, " + precedence).Find(&all).Error
	if err != nil {
		return nil, fmt.Errorf("list the members of %s: %w", tenant, err)
	}
	return all, nil
}

func memberships(db *gorm.DB) *gorm.DB {
	return db.Table("memberships AS m").Select(memberColumns + ", t.name AS tenant_name").
		Joins("JOIN users u ON u.id = m.user_id LEFT JOIN tenants t ON t.id = m.tenant_id")
}

// within narrows a query on m to the rows that bear on a place: for a tenant, its own and its organisation's.
func within(query *gorm.DB, place Place) *gorm.DB {
	return database.Where(query.Where("m.organisation_id = ?", place.Organisation), database.If("m.tenant_id IS NULL OR m.tenant_id = ?", place.Tenant))
}

// Memberships lists every role that bears on a place, by address.
func (s *Store) Memberships(ctx context.Context, place Place) ([]Member, error) {
	var all []Member
	if err := within(memberships(s.db.In(ctx)), place).Order("u.email, t.name NULLS FIRST").Find(&all).Error; err != nil {
		return nil, fmt.Errorf("list memberships: %w", err)
	}
	return all, nil
}

// insertMembership leaves a role that the user already has in that place as it is.
func insertMembership(tx *gorm.DB, user UserID, place Place, role Role, now time.Time) error {
	return tx.Exec(`INSERT INTO memberships (user_id, organisation_id, tenant_id, role, created_at) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT DO NOTHING`, user, place.Organisation, place.Tenant, role, now).Error
}

// ChangeRole gives a member another role in the same place.
func (s *Store) ChangeRole(ctx context.Context, by Actor, membership MembershipID, typedRole string) error {
	return s.changeMember(ctx, by, membership, func(tx *gorm.DB, m Member) error {
		role, err := parseRole(typedRole)
		if err != nil || role == m.Role {
			return err
		}
		if err := tx.Exec(`UPDATE memberships SET role = ? WHERE id = ?`, role, m.ID).Error; err != nil {
			return err
		}
		return s.audit(tx, m.Place, by, Entry{Action: "member.role", Subject: m.Email, Role: role})
	})
}

// RemoveMember ends a role. Every request reads the memberships, so it ends at once.
func (s *Store) RemoveMember(ctx context.Context, by Actor, membership MembershipID) error {
	return s.changeMember(ctx, by, membership, func(tx *gorm.DB, m Member) error {
		if err := tx.Exec(`DELETE FROM memberships WHERE id = ?`, m.ID).Error; err != nil {
			return err
		}
		return s.audit(tx, m.Place, by, Entry{Action: "member.remove", Subject: m.Email})
	})
}

func (s *Store) changeMember(ctx context.Context, by Actor, membership MembershipID, change func(*gorm.DB, Member) error) error {
	var m Member
	load := func(db *gorm.DB) error { return database.Found(memberships(db).Take(&m, "m.id = ?", membership).Error) }
	if err := load(s.db.In(ctx)); err != nil {
		return err
	}
	return s.administer(ctx, by, m.Place, func(tx *gorm.DB) error {
		if err := load(tx); err != nil { // It may have changed while this request waited its turn.
			return err
		}
		if err := change(tx, m); err != nil {
			return err
		}
		var owners int64
		err := tx.Table("memberships").Where("organisation_id = ? AND tenant_id IS NULL AND role = ?", m.Organisation, Owner).Count(&owners).Error
		if err != nil {
			return err
		}
		if owners == 0 {
			return ErrLastOwner
		}
		// Otherwise someone about to be removed could invite a second address of their own, and come back.
		return tx.Exec(`DELETE FROM invitations i WHERE organisation_id = ? AND user_id = ? AND NOT EXISTS (
			SELECT FROM memberships m WHERE m.user_id = i.user_id AND m.organisation_id = i.organisation_id AND m.role IN ?
				AND (m.tenant_id IS NULL OR m.tenant_id = i.tenant_id AND i.role <> ''))`,
			m.Organisation, m.User, rolesThatCan(Administer)).Error
	})
}

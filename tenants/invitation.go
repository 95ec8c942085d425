package tenants

import (
	"context"
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/id"
)

const (
	// InvitationLife is how long an invitation, or the offer of a tenant, can be accepted.
	InvitationLife = 7 * 24 * time.Hour
	// MaxInvitations is the most that an organisation can have waiting, counting one for each tenant named.
	MaxInvitations = 2 * MaxTenants
)

// InvitationID identifies an invitation to one place. It is not a secret.
type InvitationID = id.ID[invitationType]

type invitationType struct{}

func (invitationType) Prefix() string { return "inv" }

// An Invitation offers one address a role in a place or, with no role, the tenant itself.
type Invitation struct {
	ID InvitationID
	Place
	TenantName string `gorm:"->"` // empty for a whole organisation
	Email      string
	Role       Role
	Inviter    string
	Mailed     bool
	ExpiresAt  time.Time
	// Link is set only for the inviter, and only if it was not mailed.
	Link string `gorm:"-"`
}

// Handover reports whether it is the tenant itself that is offered.
func (i Invitation) Handover() bool { return i.Role == "" }

type invitationRow struct {
	Invitation
	Hash   []byte
	Sealed []byte `gorm:"column:token"`
	UserID UserID
	KeyID  KeyID
}

func (invitationRow) TableName() string { return "invitations" }

// authority is the place that one must administer to make or withdraw the invitation. A tenant belongs to its
// organisation, so an owner of the tenant alone cannot give it away.
func (i Invitation) authority() Place {
	if i.Handover() {
		return Place{Organisation: i.Organisation}
	}
	return i.Place
}

func (s *Store) invitations(db *gorm.DB) *gorm.DB {
	return db.Table("invitations AS m").Select("m.*, t.name AS tenant_name").Joins("LEFT JOIN tenants t ON t.id = m.tenant_id").
		Where("m.expires_at > ?", s.now()).Order("m.id")
}

// Invitations lists, oldest first, those that bear on a place and can still be accepted. A link goes to its inviter
// only, since it may also open places that another reader does not administer.
func (s *Store) Invitations(ctx context.Context, reader UserID, place Place) ([]Invitation, error) {
	var rows []invitationRow
	if err := within(s.invitations(s.db.In(ctx)), place).Find(&rows).Error; err != nil {
		return nil, fmt.Errorf("list invitations: %w", err)
	}
	all := make([]Invitation, len(rows))
	for i, row := range rows {
		if all[i] = row.Invitation; row.UserID == reader && !reader.IsZero() && !row.Mailed {
			token, err := s.box.Open(row.Sealed, row.ID)
			if err != nil {
				return nil, fmt.Errorf("open %s: %w", row.ID, err)
			}
			all[i].Link = s.invitationURL(string(token))
		}
	}
	return all, nil
}

// Withdraw ends an invitation to one place.
func (s *Store) Withdraw(ctx context.Context, by Actor, invitation InvitationID) error {
	var row invitationRow
	if err := s.invitations(s.db.In(ctx)).Take(&row, "m.id = ?", invitation).Error; err != nil {
		return database.Found(err)
	}
	return s.administer(ctx, by, row.authority(), func(tx *gorm.DB) error {
		if err := database.Changed(tx.Exec(`DELETE FROM invitations WHERE id = ?`, invitation)); err != nil {
			return err
		}
		action := Action("invitation.withdraw")
		if row.Handover() {
			action = "handover.withdraw"
		}
		return s.audit(tx, row.Place, by, Entry{Action: action, Subject: row.Email})
	})
}

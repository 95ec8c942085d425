package tenants

import (
	"context"
	"fmt"
	"strings"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
)

// ErrNoInvitation reports a link that is unknown, used, withdrawn or too old.
var ErrNoInvitation = &fault.Error{Kind: fault.KindNotFound, Message: lang.T(
	"This invitation has expired, has been withdrawn or has already been used. Ask for a new one.",
	"Cette invitation a expiré, a été retirée ou a déjà été utilisée. Demandez-en une nouvelle.")}

var errOtherAddress = &fault.Error{Kind: fault.KindForbidden, Message: lang.T(
	"This invitation is for another address.", "Cette invitation est destinée à une autre adresse.")}

// An Offer is what an invitation's link leads to.
type Offer struct {
	Invitation
	OrganisationName string
	TenantNames      []string // none for a whole organisation
	HasAccount       bool
}

func (s *Store) offered(db *gorm.DB, token string) (rows []invitationRow, err error) {
	if err := s.invitations(db).Where("m.hash = ?", digest(strings.TrimSpace(token))).Find(&rows).Error; err != nil {
		return nil, fmt.Errorf("look up an invitation: %w", err)
	}
	if len(rows) == 0 {
		return nil, ErrNoInvitation
	}
	return rows, nil
}

// Offer reads an invitation without spending it.
func (s *Store) Offer(ctx context.Context, token string) (Offer, error) {
	return s.offer(s.db.In(ctx), token)
}

func (s *Store) offer(db *gorm.DB, token string) (Offer, error) {
	rows, err := s.offered(db, token)
	if err != nil {
		return Offer{}, err
	}
	offer := Offer{Invitation: rows[0].Invitation}
	for _, row := range rows {
		if !row.Whole() {
			offer.TenantNames = append(offer.TenantNames, row.TenantName)
		}
	}
	err = db.Raw(`SELECT name, EXISTS (SELECT FROM users WHERE email = ?) FROM organisations WHERE id = ?`, offer.Email, offer.Organisation).
		Row().Scan(&offer.OrganisationName, &offer.HasAccount)
	return offer, err
}

// spend deletes and returns an invitation of the kind expected. It takes both the token and an account at the
// invited address: the address alone proves nothing, and a link that was passed on is of no use. The invitation's
// organisation is left locked, and so is another if one is given.
func (s *Store) spend(tx *gorm.DB, user UserID, token string, handover bool, another OrganisationID) ([]invitationRow, error) {
	rows, err := s.offered(tx, token)
	if err != nil {
		return nil, err
	}
	if err := lockOrganisations(tx, rows[0].Organisation, another); err != nil {
		return nil, err
	}
	if rows, err = s.offered(tx, token); err != nil { // It may have gone while this request waited its turn.
		return nil, err
	}
	var invited User
	if err := tx.Take(&invited, "id = ?", user).Error; err != nil {
		return nil, database.Found(err)
	}
	if rows[0].Handover() != handover {
		return nil, ErrNoInvitation
	}
	if invited.Email != rows[0].Email {
		return nil, errOtherAddress
	}
	if rows[0].Mailed {
		if err := s.prove(tx, user); err != nil {
			return nil, err
		}
	}
	return rows, tx.Exec(`DELETE FROM invitations WHERE hash = ?`, rows[0].Hash).Error
}

// Accept gives a signed-in user the role that an invitation offers.
func (s *Store) Accept(ctx context.Context, by Actor, token string) error {
	return s.db.In(ctx).Transaction(func(tx *gorm.DB) error { return s.accept(tx, by, token) })
}

func (s *Store) accept(tx *gorm.DB, by Actor, token string) error {
	rows, err := s.spend(tx, by.User, token, false, OrganisationID{})
	if err != nil {
		return err
	}
	for _, row := range rows {
		if err := insertMembership(tx, by.User, row.Place, row.Role, s.now()); err != nil {
			return err
		}
		if err := s.audit(tx, row.Place, by, Entry{Action: "invitation.accept", Subject: row.Email, Role: row.Role}); err != nil {
			return err
		}
	}
	return nil
}

// Join makes an account at the invited address, gives it the role offered, and signs it in. The offer of a tenant
// is left for [Store.TakeOver], which needs the receiver's choices. An address that has an account is refused, even
// one with no password yet: the inviter may have seen the link.
func (s *Store) Join(ctx context.Context, by Actor, token, password string, language lang.Language) (Session, error) {
	offer, err := s.Offer(ctx, token)
	if err != nil {
		return Session{}, err
	}
	user := NewUser{Email: offer.Email, Password: password, Language: language, Verified: offer.Mailed}
	return s.Register(ctx, user, func(tx *gorm.DB, user User) error {
		if offer.Handover() {
			return nil
		}
		by.User, by.Name = user.ID, user.Email
		return s.accept(tx, by, token)
	})
}

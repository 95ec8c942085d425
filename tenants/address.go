package tenants

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
)

// VerificationLife is how long a link that confirms an address lasts.
const VerificationLife = 7 * 24 * time.Hour

var errOthersLink = fault.Invalid("token", lang.T(
	"This link is for another account. Sign out, then open it again.",
	"Ce lien concerne un autre compte. Déconnectez-vous, puis rouvrez-le."))

// SendVerification mails a user another link to confirm the address.
func (s *Store) SendVerification(ctx context.Context, user User) error {
	if user.Verified {
		return nil
	}
	return s.mailLink(s.db.In(ctx), user, verificationLetter, purposeVerify, VerificationLife)
}

// VerificationLink is for the operator: it returns a link that confirms a user's address.
func (s *Store) VerificationLink(ctx context.Context, email string) (string, error) {
	user, err := s.userAt(ctx, email)
	if err != nil {
		return "", err
	}
	return s.issueLink(s.db.In(ctx), user.ID, purposeVerify, VerificationLife)
}

// Verify confirms a signed-in user's address. The link alone is not enough: whoever reads the mail would then
// confirm, with one click, an account whose password a stranger chose.
func (s *Store) Verify(ctx context.Context, user User, token string) error {
	holder, err := s.tokenHolder(ctx, token, purposeVerify)
	switch {
	case errors.Is(err, ErrBadToken) && user.Verified:
		return nil // The link was opened twice.
	case err != nil:
		return err
	case holder.ID != user.ID:
		return errOthersLink
	}
	return s.db.In(ctx).Transaction(func(tx *gorm.DB) error { return s.prove(tx, user.ID) })
}

// entrust follows the operator's giving a tenant to an address, in the same transaction. Unless the address is
// verified, it returns a token for [Store.SetPassword], which must reach nobody but the operator: it opens the
// whole account.
//
// Anyone can sign up with any address, so if someone has, the new membership is held back until the address is
// proved. What that user could already reach is left alone.
func (s *Store) entrust(tx *gorm.DB, owner userRow, t Tenant) (token string, err error) {
	if owner.Verified {
		return "", nil
	}
	if owner.PasswordHash != "" {
		err := tx.Exec(`WITH held AS (DELETE FROM memberships WHERE user_id = ? AND organisation_id = ?
				AND (tenant_id = ? OR NOT EXISTS (SELECT FROM tenants WHERE organisation_id = memberships.organisation_id AND id <> ?))
				RETURNING user_id, organisation_id, tenant_id, role)
			INSERT INTO held_memberships SELECT * FROM held`, owner.ID, t.Organisation, t.ID, t.ID).Error
		if err != nil {
			return "", err
		}
	}
	return s.issuePasswordToken(tx, owner.ID)
}

// prove marks a user's address as verified, and gives what was held back for it, but for a tenant that has
// since been handed to another organisation.
func (s *Store) prove(tx *gorm.DB, user UserID) error {
	return errors.Join(
		tx.Exec(`UPDATE users SET verified = true WHERE id = ?`, user).Error,
		tx.Exec(`DELETE FROM user_tokens WHERE user_id = ? AND purpose = ?`, user, purposeVerify).Error,
		tx.Exec(`WITH held AS (DELETE FROM held_memberships WHERE user_id = ? RETURNING *)
			INSERT INTO memberships (user_id, organisation_id, tenant_id, role, created_at) SELECT *, ? FROM held
			WHERE tenant_id IS NULL OR EXISTS (SELECT FROM tenants t WHERE t.id = tenant_id AND t.organisation_id = held.organisation_id)
			ON CONFLICT ON CONSTRAINT memberships_once DO UPDATE SET role = excluded.role`, user, s.now()).Error)
}

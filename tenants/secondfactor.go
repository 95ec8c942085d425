package tenants

import (
	"context"
	"errors"
	"fmt"

	"github.com/pquerna/otp"
	"github.com/pquerna/otp/totp"
	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
)

// secretSize is the length of a TOTP secret in bytes, as RFC 4226 advises.
const secretSize = 20

// Refusals that depend on the state of the account, not on what was typed.
var (
	ErrHasSecondFactor = fault.Conflict("", lang.T("Two-step sign-in is already on.", "La connexion en deux étapes est déjà activée."))
	ErrNoSecondFactor  = fault.Conflict("", lang.T("This account has no two-step sign-in.", "Ce compte n’a pas de connexion en deux étapes."))
	errVerifyFirst     = fault.Conflict("", lang.T("Confirm your email address first.", "Confirmez d’abord votre adresse e-mail."))
)

// SecondFactor is the state of a user's two-step sign-in.
type SecondFactor struct {
	Enabled   bool
	CodesLeft int
}

// SecondFactor returns the state of a user's two-step sign-in.
func (s *Store) SecondFactor(ctx context.Context, user UserID) (state SecondFactor, err error) {
	err = s.db.In(ctx).Raw(`SELECT totp_secret IS NOT NULL AS enabled,
		(SELECT count(*) FROM recovery_codes WHERE user_id = id) AS codes_left FROM users WHERE id = ?`, user).Scan(&state).Error
	return state, err
}

// ProposeSecondFactor returns the key for a user to put in an authenticator app.
func (s *Store) ProposeSecondFactor(ctx context.Context, session Session) (*otp.Key, error) {
	user, err := loadUser(s.db.In(ctx), "id = ?", session.User.ID)
	if err != nil {
		return nil, err
	}
	return s.proposal(user, session.ID)
}

// proposal is derived, not stored. So it stays the same while a phone goes from the page to the app and back, no
// other session sees it, and the next one differs, since turning it on moves the user's step.
func (s *Store) proposal(user userRow, session SessionID) (*otp.Key, error) {
	switch {
	case user.hasSecondFactor():
		return nil, ErrHasSecondFactor
	case !user.Verified && s.Mail.Enabled():
		return nil, errVerifyFirst // or anyone could lock an address away from the person who reads its mail
	}
	secret := s.box.Fingerprint(fmt.Sprint("totp ", session, " ", user.TOTPStep))[:secretSize]
	return totp.Generate(totp.GenerateOpts{Issuer: "Pokea", AccountName: user.Email, Secret: secret, Period: stepSeconds})
}

// EnableSecondFactor turns the proposed key on, given a code made from it, and ends the user's other sessions. It
// returns the recovery codes, which cannot be read again.
func (s *Store) EnableSecondFactor(ctx context.Context, session Session, password, code string) (codes []string, err error) {
	user, err := s.confirm(ctx, session.User.ID, password)
	if err != nil {
		return nil, err
	}
	key, err := s.proposal(user, session.ID)
	if err != nil {
		return nil, err
	}
	step := s.stepOf(bare(code), key.Secret())
	if step == 0 {
		return nil, errWrongCode
	}
	err = s.db.In(ctx).Transaction(func(tx *gorm.DB) (err error) {
		if err := lockUnchanged(tx, user, ErrHasSecondFactor); err != nil {
			return err
		}
		codes, err = s.issueRecoveryCodes(tx, user.ID)
		return errors.Join(err,
			tx.Exec(`UPDATE users SET totp_secret = ?, totp_step = ? WHERE id = ?`,
				s.box.Seal([]byte(key.Secret()), user.ID), max(step, user.TOTPStep+1), user.ID).Error,
			endSessions(tx, user.ID, session.ID),
			s.notify(tx, user.User, secondFactorOnLetter))
	})
	return codes, err
}

// RenewRecoveryCodes replaces a user's recovery codes.
func (s *Store) RenewRecoveryCodes(ctx context.Context, who UserID, password, code string) (codes []string, err error) {
	err = s.withBothFactors(ctx, who, password, code, func(tx *gorm.DB, _ User) (err error) {
		codes, err = s.issueRecoveryCodes(tx, who)
		return err
	})
	return codes, err
}

// DisableSecondFactor turns two-step sign-in off.
func (s *Store) DisableSecondFactor(ctx context.Context, who UserID, password, code string) error {
	return s.withBothFactors(ctx, who, password, code, s.dropSecondFactor)
}

// RemoveSecondFactor is for the operator, when a user has lost both phone and recovery codes. It also ends the
// user's sessions, since the phone may hold one.
func (s *Store) RemoveSecondFactor(ctx context.Context, email string) error {
	user, err := s.userAt(ctx, email)
	if err != nil {
		return err
	}
	if !user.hasSecondFactor() {
		return ErrNoSecondFactor
	}
	return s.db.In(ctx).Transaction(func(tx *gorm.DB) error {
		return errors.Join(s.dropSecondFactor(tx, user.User), endSessions(tx, user.ID, SessionID{}))
	})
}

func (s *Store) withBothFactors(ctx context.Context, who UserID, password, code string, work func(*gorm.DB, User) error) error {
	user, err := s.confirm(ctx, who, password)
	if err != nil {
		return err
	}
	if !user.hasSecondFactor() {
		return ErrNoSecondFactor
	}
	return s.withCode(ctx, user, code, func(tx *gorm.DB) error { return work(tx, user.User) })
}

func (s *Store) dropSecondFactor(tx *gorm.DB, user User) error {
	return errors.Join(
		tx.Exec(`UPDATE users SET totp_secret = NULL WHERE id = ?`, user.ID).Error,
		tx.Exec(`DELETE FROM recovery_codes WHERE user_id = ?`, user.ID).Error,
		tx.Exec(`DELETE FROM user_tokens WHERE user_id = ? AND purpose = ?`, user.ID, purposeCode).Error,
		s.notify(tx, user, secondFactorOffLetter))
}

package tenants

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/limit"
	"github.com/pokea-gateway/pokea/app/mail"
)

// PasswordTokenLife is how long a link that the operator hands over lasts. One that is mailed lasts ResetLife.
const (
	PasswordTokenLife = 7 * 24 * time.Hour
	ResetLife         = time.Hour
)

// resetTakes is the least time that a request for a reset takes, so that its speed does not reveal an account.
const resetTakes = 200 * time.Millisecond

var errWrongPassword = fault.Invalid("current_password", lang.T(
	"This is not your current password.", "Ce n’est pas votre mot de passe actuel."))

func (s *Store) issuePasswordToken(tx *gorm.DB, user UserID) (string, error) {
	return s.issueToken(tx, user, purposePassword, PasswordTokenLife)
}

// RequestReset mails a link that sets a new password. It answers alike whether or not the address has an account,
// and whether or not that account has had its share of such mail.
func (s *Store) RequestReset(ctx context.Context, email string) error {
	if !s.Mail.Enabled() {
		return mail.ErrOff
	}
	email, err := cleanEmail("email", email)
	if err != nil {
		return err
	}
	if err := s.limits.Take(ctx, fromClient(ctx, resetsByClient)...); err != nil {
		return err
	}
	enough := time.After(resetTakes)
	defer func() { <-enough }()
	err = s.db.In(ctx).Transaction(func(tx *gorm.DB) error {
		user, err := loadUser(tx, "email = ?", email)
		if err != nil {
			return err
		}
		return s.mailLink(tx, user.User, resetLetter, purposePassword, ResetLife)
	})
	if errors.Is(err, fault.ErrNotFound) || fault.Is(err, fault.KindLimited) {
		return nil
	}
	return err
}

// PasswordLink is for the operator: it returns a link that sets a user's password.
func (s *Store) PasswordLink(ctx context.Context, email string) (string, error) {
	user, err := s.userAt(ctx, email)
	if err != nil {
		return "", err
	}
	return s.issueLink(s.db.In(ctx), user.ID, purposePassword, PasswordTokenLife)
}

// A Reset is what a password link will do.
type Reset struct {
	Email     string
	NeedsCode bool
	// Unproved is for an account that someone signed up for without proving the address: perhaps someone else.
	Unproved bool
}

// Reset describes a password link without spending it, or returns [ErrBadToken].
func (s *Store) Reset(ctx context.Context, token string) (Reset, error) {
	user, err := s.tokenHolder(ctx, token, purposePassword)
	return Reset{Email: user.Email, NeedsCode: user.hasSecondFactor(), Unproved: !user.Verified && user.PasswordHash != ""}, err
}

// SetPassword is [Store.ResetPassword] for a user who has no second factor.
func (s *Store) SetPassword(ctx context.Context, token, password string) (Session, error) {
	return s.ResetPassword(ctx, token, password, "")
}

// ResetPassword spends a link's token on a password, which also proves the address, and signs its user in. A user
// who has a second factor must give a code. A refusal spends neither the token nor the code.
func (s *Store) ResetPassword(ctx context.Context, token, password, code string) (Session, error) {
	user, err := s.tokenHolder(ctx, token, purposePassword)
	if err != nil {
		return Session{}, err
	}
	hash, err := s.hasher.hash(ctx, password)
	if err != nil {
		return Session{}, err
	}
	var session Session
	err = s.withCode(ctx, user, code, func(tx *gorm.DB) (err error) {
		if err := spendToken(tx, token); err != nil {
			return err
		}
		if err := s.prove(tx, user.ID); err != nil {
			return err
		}
		user.Verified = true
		session, err = s.replacePassword(tx, user, hash)
		return err
	})
	return session, err
}

// ChangePassword ends every session of a user who knows the current password, and opens a new one.
func (s *Store) ChangePassword(ctx context.Context, who UserID, current, password string) (Session, error) {
	user, err := s.confirm(ctx, who, current)
	if err != nil {
		return Session{}, err
	}
	hash, err := s.hasher.hash(ctx, password)
	if err != nil {
		return Session{}, err
	}
	var session Session
	err = s.db.In(ctx).Transaction(func(tx *gorm.DB) (err error) {
		session, err = s.replacePassword(tx, user, hash)
		return err
	})
	return session, err
}

// confirm loads a signed-in user who has typed the password again, so that a borrowed phone is not enough.
func (s *Store) confirm(ctx context.Context, who UserID, password string) (userRow, error) {
	user, err := loadUser(s.db.In(ctx), "id = ?", who)
	if err != nil {
		return userRow{}, err
	}
	return user, s.checkPassword(ctx, user, password, errWrongPassword, confirmations.For(limit.ID(who)))
}

// replacePassword also ends the user's sessions, password links and half-done sign-ins. It fails if the password
// has changed since user was read.
func (s *Store) replacePassword(tx *gorm.DB, user userRow, hash string) (Session, error) {
	err := database.Changed(tx.Exec(`UPDATE users SET password_hash = ? WHERE id = ? AND coalesce(password_hash, '') = ?`,
		hash, user.ID, user.PasswordHash))
	if errors.Is(err, fault.ErrNotFound) {
		return Session{}, errWrongPassword
	}
	err = errors.Join(err,
		tx.Exec(`DELETE FROM user_tokens WHERE user_id = ? AND purpose <> ?`, user.ID, purposeVerify).Error,
		endSessions(tx, user.ID, SessionID{}))
	if err == nil && user.PasswordHash != "" {
		err = s.notify(tx, user.User, passwordChangedLetter)
	}
	if err != nil {
		return Session{}, fmt.Errorf("set the password of %s: %w", user.ID, err)
	}
	user.PasswordHash = hash
	return s.openSession(tx, user)
}

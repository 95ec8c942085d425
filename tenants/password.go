package tenants

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
)

// PasswordTokenLife is how long a token for [Store.SetPassword] lasts.
const PasswordTokenLife = 7 * 24 * time.Hour

const purposePassword = "password"

// ErrBadToken reports a one-time token that is unknown, used or too old.
var ErrBadToken = fault.Invalid("token", lang.T(
	"This link has expired or has already been used.", "Ce lien a expiré ou a déjà été utilisé."))

var errWrongPassword = fault.Invalid("current_password", lang.T(
	"This is not your current password.", "Ce n’est pas votre mot de passe actuel."))

func (s *Store) issuePasswordToken(tx *gorm.DB, user UserID) (string, error) {
	token := rand.Text()
	return token, tx.Exec(`INSERT INTO user_tokens (user_id, hash, purpose, expires_at) VALUES (?, ?, ?, ?)`,
		user, digest(token), purposePassword, s.now().Add(PasswordTokenLife)).Error
}

// SetPassword spends a one-time token on a password, and signs its user in. A password that is refused leaves
// the token good.
func (s *Store) SetPassword(ctx context.Context, token, password string) (Session, error) {
	var user userRow
	err := s.db.In(ctx).Take(&user, "id = (SELECT user_id FROM user_tokens WHERE hash = ? AND purpose = ? AND expires_at > ?)",
		digest(strings.TrimSpace(token)), purposePassword, s.now()).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return Session{}, ErrBadToken
	}
	if err != nil {
		return Session{}, fmt.Errorf("look up a token: %w", err)
	}
	return s.replacePassword(ctx, user, password, ErrBadToken)
}

// ChangePassword ends every session of a user who knows the current password, and opens a new one.
func (s *Store) ChangePassword(ctx context.Context, who UserID, current, password string) (Session, error) {
	var user userRow
	if err := s.db.In(ctx).Take(&user, "id = ?", who).Error; err != nil {
		return Session{}, fmt.Errorf("load %s: %w", who, database.Found(err))
	}
	right, err := s.hasher.matches(ctx, current, user.PasswordHash)
	if err != nil {
		return Session{}, err
	}
	if !right {
		return Session{}, errWrongPassword
	}
	return s.replacePassword(ctx, user, password, errWrongPassword)
}

// replacePassword also ends the user's sessions and tokens. It returns overtaken if the password has changed
// since user was read, so of two requests that race with one token, one wins.
func (s *Store) replacePassword(ctx context.Context, user userRow, password string, overtaken error) (Session, error) {
	hash, err := s.hasher.hash(ctx, password)
	if err != nil {
		return Session{}, err
	}
	var session Session
	err = s.db.In(ctx).Transaction(func(tx *gorm.DB) error {
		err := database.Changed(tx.Exec(`UPDATE users SET password_hash = ? WHERE id = ? AND coalesce(password_hash, '') = ?`,
			hash, user.ID, user.PasswordHash))
		if err != nil {
			return err
		}
		err = errors.Join(
			tx.Exec(`DELETE FROM user_tokens WHERE user_id = ? AND purpose = ?`, user.ID, purposePassword).Error,
			tx.Exec(`DELETE FROM sessions WHERE user_id = ?`, user.ID).Error)
		if err != nil {
			return err
		}
		user.PasswordHash = hash
		session, err = s.openSession(tx, user)
		return err
	})
	if errors.Is(err, fault.ErrNotFound) {
		return Session{}, overtaken
	}
	if err != nil {
		return Session{}, fmt.Errorf("set the password of %s: %w", user.ID, err)
	}
	return session, nil
}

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

// A purpose is what a user's one-time token is good for. That of a link is also the path of its page.
type purpose string

const (
	purposePassword purpose = "password"
	purposeVerify   purpose = "verify"
	purposeCode     purpose = "code" // the password was right, and the second factor is next
)

// ErrBadToken reports a one-time token that is unknown, used or too old.
var ErrBadToken = fault.Invalid("token", lang.T(
	"This link has expired or has already been used.", "Ce lien a expiré ou a déjà été utilisé."))

func (s *Store) issueToken(tx *gorm.DB, user UserID, p purpose, life time.Duration) (string, error) {
	token := rand.Text()
	return token, tx.Exec(`INSERT INTO user_tokens (user_id, hash, purpose, expires_at) VALUES (?, ?, ?, ?)`,
		user, digest(token), p, s.now().Add(life)).Error
}

func (s *Store) issueLink(tx *gorm.DB, user UserID, p purpose, life time.Duration) (string, error) {
	token, err := s.issueToken(tx, user, p, life)
	return fmt.Sprintf("%s/%s/%s", s.PublicURL, p, token), err
}

// tokenHolder returns the user whom a token was issued to, or [ErrBadToken].
func (s *Store) tokenHolder(ctx context.Context, token string, p purpose) (userRow, error) {
	user, err := loadUser(s.db.In(ctx), "id = (SELECT user_id FROM user_tokens WHERE purpose = ? AND hash = ? AND expires_at > ?)",
		p, digest(strings.TrimSpace(token)), s.now())
	if errors.Is(err, fault.ErrNotFound) {
		return userRow{}, ErrBadToken
	}
	return user, err
}

// spendToken deletes a token. Of two requests that race with it, one gets [ErrBadToken].
func spendToken(tx *gorm.DB, token string) error {
	err := database.Changed(tx.Exec(`DELETE FROM user_tokens WHERE hash = ?`, digest(strings.TrimSpace(token))))
	if errors.Is(err, fault.ErrNotFound) {
		return ErrBadToken
	}
	return err
}

// PurgeExpired is the chore that deletes the sessions and tokens that have run out.
func (s *Store) PurgeExpired(ctx context.Context) error {
	return s.db.In(ctx).Exec(`WITH tokens AS (DELETE FROM user_tokens WHERE expires_at <= ?)
		DELETE FROM sessions WHERE expires_at <= ?`, s.now(), s.now()).Error
}

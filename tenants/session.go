package tenants

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/lang"
)

// SessionLife is how long a user stays signed in.
const SessionLife = 14 * 24 * time.Hour

// ErrNoSession reports a token that is missing, forged, expired or revoked.
var ErrNoSession = &fault.Error{Kind: fault.KindUnauthorized, Message: lang.T("Sign in to go on.", "Connectez-vous pour continuer.")}

// A Session is one user signed in on one device.
type Session struct {
	ID        SessionID
	User      User
	Token     string // the JWT, for the cookie
	ExpiresAt time.Time
}

// openSession opens one only if the user's password is still the one that was checked, so that a sign-in that
// races with a change of password does not outlive it.
func (s *Store) openSession(db *gorm.DB, user userRow) (Session, error) {
	now := s.now()
	session := Session{ID: id.New[SessionID](), User: user.User, ExpiresAt: now.Add(SessionLife).Truncate(time.Second)}
	opened := db.Exec(`INSERT INTO sessions (id, user_id, created_at, expires_at)
		SELECT ?, id, ?, ? FROM users WHERE id = ? AND password_hash = ? FOR SHARE`,
		session.ID, now, session.ExpiresAt, user.ID, user.PasswordHash)
	err := errors.Join(opened.Error, db.Exec(`DELETE FROM sessions WHERE user_id = ? AND expires_at <= ?`, user.ID, now).Error)
	if err != nil {
		return Session{}, fmt.Errorf("open a session: %w", err)
	}
	if opened.RowsAffected == 0 {
		return Session{}, ErrBadSignIn
	}
	session.Token, err = jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.RegisteredClaims{
		ID: session.ID.String(), Subject: user.ID.String(),
		IssuedAt: jwt.NewNumericDate(now), ExpiresAt: jwt.NewNumericDate(session.ExpiresAt),
	}).SignedString(s.sessionKey)
	return session, err
}

// Session returns the session that a token names, or [ErrNoSession]. It asks the database every time, so an
// ended session is refused at once by every process.
func (s *Store) Session(ctx context.Context, token string) (Session, error) {
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return s.sessionKey, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}), jwt.WithExpirationRequired(),
		jwt.WithStrictDecoding(), jwt.WithTimeFunc(s.clock))
	if err != nil {
		return Session{}, ErrNoSession
	}
	session := Session{ID: id.Parse[SessionID](claims.ID), Token: token, ExpiresAt: claims.ExpiresAt.UTC()}
	err = s.db.In(ctx).Take(&session.User, "id = (SELECT user_id FROM sessions WHERE id = ?)", session.ID).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return Session{}, ErrNoSession
	}
	if err != nil {
		return Session{}, fmt.Errorf("load session %s: %w", session.ID, err)
	}
	return session, nil
}

// SignOut ends a session. Ending it again changes nothing.
func (s *Store) SignOut(ctx context.Context, session SessionID) error {
	if err := s.db.In(ctx).Exec(`DELETE FROM sessions WHERE id = ?`, session).Error; err != nil {
		return fmt.Errorf("end session %s: %w", session, err)
	}
	return nil
}

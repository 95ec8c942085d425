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

// MaxSessions is how many devices a user can be signed in on. One more signs out the one unused for longest.
const MaxSessions = 50

// seenEvery keeps most requests from writing to their session.
const seenEvery = 5 * time.Minute

// ErrNoSession reports a token that is missing, forged, expired or revoked.
var ErrNoSession = &fault.Error{Kind: fault.KindUnauthorized, Message: lang.T("Sign in to go on.", "Connectez-vous pour continuer.")}

// A Session is one user signed in on one device.
type Session struct {
	ID        SessionID
	User      User
	Token     string // the JWT, for the cookie
	ExpiresAt time.Time
}

// openSession signs in a user whose password and second factor have just been checked.
func (s *Store) openSession(db *gorm.DB, user userRow) (Session, error) {
	now := s.now()
	session := Session{ID: id.New[SessionID](), User: user.User, ExpiresAt: now.Add(SessionLife).Truncate(time.Second)}
	client, _ := clientOf(db.Statement.Context)
	address, _ := client.Address.WithZone("").MarshalText() // It never fails, and no address gives no text.
	err := db.Transaction(func(tx *gorm.DB) error {
		if err := lockUnchanged(tx, user, ErrBadSignIn); err != nil {
			return err
		}
		return tx.Exec(`WITH idlest AS (DELETE FROM sessions WHERE id IN (
				SELECT id FROM sessions WHERE user_id = ? ORDER BY seen_at DESC, id DESC OFFSET ?))
			INSERT INTO sessions (id, user_id, name, address, created_at, seen_at, expires_at) VALUES (?, ?, ?, ?, ?, ?, ?)`,
			user.ID, MaxSessions-1, session.ID, user.ID, deviceName(client.Agent), string(address), now, now, session.ExpiresAt).Error
	})
	if err != nil {
		return Session{}, fmt.Errorf("open a session: %w", err)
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
	var row struct {
		User
		SeenAt time.Time
	}
	err = s.db.In(ctx).Table("sessions AS s").Select("u.id, u.email, u.language, u.created_at, u.verified, s.seen_at").
		Joins("JOIN users u ON u.id = s.user_id").Take(&row, "s.id = ?", session.ID).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return Session{}, ErrNoSession
	}
	if err == nil && s.now().Sub(row.SeenAt) >= seenEvery {
		err = s.db.In(ctx).Exec(`UPDATE sessions SET seen_at = ? WHERE id = ?`, s.now(), session.ID).Error
	}
	if err != nil {
		return Session{}, fmt.Errorf("load session %s: %w", session.ID, err)
	}
	session.User = row.User
	return session, nil
}

// SignOut ends a session. Ending it again changes nothing.
func (s *Store) SignOut(ctx context.Context, session SessionID) error {
	if err := s.db.In(ctx).Exec(`DELETE FROM sessions WHERE id = ?`, session).Error; err != nil {
		return fmt.Errorf("end session %s: %w", session, err)
	}
	return nil
}

// endSessions ends every session of a user but one, which may be none.
func endSessions(tx *gorm.DB, user UserID, except SessionID) error {
	return tx.Exec(`DELETE FROM sessions WHERE user_id = ? AND id IS DISTINCT FROM ?`, user, except).Error
}

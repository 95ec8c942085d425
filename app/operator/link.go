package operator

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/tenants"
)

// A Purpose is what a one-time link does. It is also the link's place under /operator.
type Purpose string

// The purposes.
const (
	Setup Purpose = "setup" // makes an operator
	Join  Purpose = "join"  // lets one person sign up, even if sign-up is closed
)

// How long a link works.
const (
	SetupLife = 24 * time.Hour
	JoinLife  = 14 * 24 * time.Hour
)

// LinkID identifies a link. It is not a secret.
type LinkID = id.ID[linkType]

type linkType struct{}

func (linkType) Prefix() string { return "lnk" }

// An Invitation is a link to sign up that has not been used.
type Invitation struct {
	ID        LinkID
	Note      string
	ExpiresAt time.Time
}

// SetupLink returns a URL that makes an operator of whoever opens it.
func (s *Service) SetupLink(ctx context.Context) (string, error) {
	return s.issue(ctx, Setup, "", SetupLife)
}

// Invite returns a URL at which one person can sign up. The note says for whom, and inviting again with the same
// note replaces the link.
func (s *Service) Invite(ctx context.Context, note string) (string, error) {
	note, err := fault.RequiredLine("note", note, tenants.MaxName)
	if err != nil {
		return "", err
	}
	return s.issue(ctx, Join, note, JoinLife)
}

func (s *Service) issue(ctx context.Context, purpose Purpose, note string, life time.Duration) (string, error) {
	token, now := rand.Text(), s.Now()
	err := s.DB.In(ctx).Exec(`WITH stale AS (DELETE FROM operator_links WHERE expires_at <= ? OR note <> '' AND note = ?)
		INSERT INTO operator_links (id, hash, purpose, note, expires_at) VALUES (?, ?, ?, ?, ?)`,
		now, note, id.New[LinkID](), digest(token), purpose, note, now.Add(life)).Error
	if err != nil {
		return "", fmt.Errorf("store a link: %w", err)
	}
	return s.PublicURL + "/operator/" + string(purpose) + "/" + token, nil
}

func digest(token string) []byte {
	sum := sha256.Sum256([]byte(strings.ToUpper(token)))
	return sum[:]
}

// Invitations lists the links to sign up that still work, the latest first.
func (s *Service) Invitations(ctx context.Context) (all []Invitation, err error) {
	err = s.DB.In(ctx).Table("operator_links").Order("id DESC").Find(&all, "purpose = ? AND expires_at > ?", Join, s.Now()).Error
	return all, err
}

// Withdraw ends an invitation. Withdrawing it again changes nothing.
func (s *Service) Withdraw(ctx context.Context, link LinkID) error {
	return s.DB.In(ctx).Exec(`DELETE FROM operator_links WHERE id = ?`, link).Error
}

const workingLink = ` FROM operator_links WHERE hash = ? AND purpose = ? AND expires_at > ?`

// CheckLink does not find a link that is unknown, used or expired.
func (s *Service) CheckLink(ctx context.Context, purpose Purpose, token string) error {
	return database.Changed(s.DB.In(ctx).Exec(`SELECT`+workingLink, digest(token), purpose, s.Now()))
}

func (s *Service) spend(tx *gorm.DB, purpose Purpose, token string) error {
	return database.Changed(tx.Exec(`DELETE`+workingLink, digest(token), purpose, s.Now()))
}

// Appoint spends a setup link on a user who has an account.
func (s *Service) Appoint(ctx context.Context, token string, user tenants.User) error {
	return s.DB.In(ctx).Transaction(func(tx *gorm.DB) error { return s.appoint(tx, token, user) })
}

// Enrol spends a setup link on a new account, which has no shop, and signs it in.
func (s *Service) Enrol(ctx context.Context, token string, user tenants.NewUser) (tenants.Session, error) {
	if err := s.CheckLink(ctx, Setup, token); err != nil {
		return tenants.Session{}, err
	}
	user.Verified = true
	return s.Tenants.Register(ctx, user, func(tx *gorm.DB, made tenants.User) error { return s.appoint(tx, token, made) })
}

// appoint also ends every other setup link: each start prints one until there is an operator, and they linger in logs.
func (s *Service) appoint(tx *gorm.DB, token string, user tenants.User) error {
	if err := tx.Exec(`LOCK TABLE operators IN SHARE ROW EXCLUSIVE MODE`).Error; err != nil {
		return err
	}
	if err := s.spend(tx, Setup, token); err != nil {
		return err
	}
	return errors.Join(
		tx.Exec(`DELETE FROM operator_links WHERE purpose = ?`, Setup).Error,
		tx.Exec(`INSERT INTO operators (user_id, created_at) VALUES (?, ?) ON CONFLICT DO NOTHING`, user.ID, s.Now()).Error)
}

// Admit spends an invitation on a new account and its first shop.
func (s *Service) Admit(ctx context.Context, token string, account tenants.NewAccount) (tenants.Session, error) {
	if err := s.CheckLink(ctx, Join, token); err != nil {
		return tenants.Session{}, err
	}
	return s.Tenants.SignUpInvited(ctx, account, func(tx *gorm.DB) error { return s.spend(tx, Join, token) })
}

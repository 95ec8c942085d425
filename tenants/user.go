package tenants

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/mail"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
)

// MaxEmail is the longest email address, in characters.
const MaxEmail = 254

// A User is a person who can sign in.
type User struct {
	ID        UserID
	Email     string
	Language  lang.Language
	CreatedAt time.Time
	// Verified says that the user has proved the address. Until then it may be someone else's: give the user
	// nothing for having it, and mail it no alert.
	Verified bool
}

type userRow struct {
	User
	PasswordHash string // empty until a password is set
	TOTPSecret   []byte `gorm:"column:totp_secret;->"`
	TOTPStep     int64  `gorm:"column:totp_step;->"`
}

func (userRow) TableName() string { return "users" }

func loadUser(db *gorm.DB, where string, args ...any) (user userRow, err error) {
	if err := db.Where(where, args...).Take(&user).Error; err != nil {
		return userRow{}, fmt.Errorf("load a user: %w", database.Found(err))
	}
	return user, nil
}

// userAt is for the operator, who may learn that an address has no account.
func (s *Store) userAt(ctx context.Context, typed string) (userRow, error) {
	email, err := cleanEmail("email", typed)
	if err != nil {
		return userRow{}, err
	}
	user, err := loadUser(s.db.In(ctx), "email = ?", email)
	if errors.Is(err, fault.ErrNotFound) {
		return userRow{}, fault.Invalid("email", lang.T("No user has this address.", "Aucun utilisateur n’a cette adresse."))
	}
	return user, err
}

// lockUnchanged holds a user's row until the transaction ends. It returns changed if the password or the second
// factor is no longer the one that was read, so that what races with a change of either does not outlive it.
func lockUnchanged(tx *gorm.DB, user userRow, changed error) error {
	current, err := loadUser(tx.Clauses(clause.Locking{Strength: "NO KEY UPDATE"}), "id = ?", user.ID)
	if err == nil && (current.PasswordHash != user.PasswordHash || !bytes.Equal(current.TOTPSecret, user.TOTPSecret)) {
		return changed
	}
	return err
}

// SetLanguage chooses the language of a user's pages and mail.
func (s *Store) SetLanguage(ctx context.Context, user UserID, language lang.Language) error {
	if language != lang.English && language != lang.French {
		return fault.Invalid("language", lang.T("Choose English or French.", "Choisissez l’anglais ou le français."))
	}
	return s.db.In(ctx).Exec(`UPDATE users SET language = ? WHERE id = ?`, language, user).Error
}

func cleanEmail(field, typed string) (string, error) {
	email, err := fault.RequiredLine(field, typed, MaxEmail)
	if err != nil {
		return "", err
	}
	email = strings.ToLower(email)
	if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email {
		return "", fault.Invalid(field, lang.T(
			"Give one email address, such as name@shop.example.", "Indiquez une seule adresse e-mail, comme nom@boutique.example."))
	}
	return email, nil
}

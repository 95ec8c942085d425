package tenants

import (
	"context"
	"errors"
	"fmt"
	"net/mail"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/lang"
)

// MaxEmail is the longest email address, in characters.
const MaxEmail = 254

// ErrBadSignIn stands for an unknown address and for a wrong password alike.
var ErrBadSignIn = &fault.Error{Kind: fault.KindUnauthorized, Message: lang.T(
	"The email address or the password is wrong.", "L’adresse e-mail ou le mot de passe est incorrect.")}

// A User is a person who can sign in.
type User struct {
	ID        UserID
	Email     string
	Language  lang.Language
	CreatedAt time.Time
}

type userRow struct {
	User
	PasswordHash string // empty until a password is set
}

func (userRow) TableName() string { return "users" }

// NewAccount is the sign-up form. Name is the shop's.
type NewAccount struct{ Email, Password, Name, Country string }

// SignUp makes an organisation, its first tenant and its owner, who is signed in. An address that is known is
// refused, even if its user has yet to set a password.
func (s *Store) SignUp(ctx context.Context, n NewAccount) (Session, Tenant, error) {
	email, err := cleanEmail("email", n.Email)
	if err != nil {
		return Session{}, Tenant{}, err
	}
	tenant, err := s.draft(n.Name, n.Country)
	if err != nil {
		return Session{}, Tenant{}, err
	}
	owner := userRow{User: User{ID: id.New[UserID](), Email: email, Language: tenant.Language, CreatedAt: tenant.CreatedAt}}
	if owner.PasswordHash, err = s.hasher.hash(ctx, n.Password); err != nil {
		return Session{}, Tenant{}, err
	}
	var session Session
	err = s.db.In(ctx).Transaction(func(tx *gorm.DB) error {
		if err := tx.Create(&owner).Error; err != nil {
			return err
		}
		if err := insertTenant(tx, &tenant, owner.ID); err != nil {
			return err
		}
		session, err = s.openSession(tx, owner)
		return err
	})
	if database.Violates(err, "users_email") {
		return Session{}, Tenant{}, fault.Conflict("email", lang.T(
			"This address already has an account: sign in instead.", "Cette adresse a déjà un compte : connectez-vous."))
	}
	if err != nil {
		return Session{}, Tenant{}, fmt.Errorf("sign up: %w", err)
	}
	return session, tenant, nil
}

// SignIn opens a session, or returns [ErrBadSignIn]. An unknown address costs the same work as a known one.
func (s *Store) SignIn(ctx context.Context, email, password string) (Session, error) {
	email, err := cleanEmail("email", email)
	if err != nil {
		return Session{}, ErrBadSignIn
	}
	var user userRow
	if err := s.db.In(ctx).Take(&user, "email = ?", email).Error; err != nil && !errors.Is(err, gorm.ErrRecordNotFound) {
		return Session{}, fmt.Errorf("look up a user: %w", err)
	}
	right, err := s.hasher.matches(ctx, password, user.PasswordHash)
	if err != nil {
		return Session{}, err
	}
	if !right {
		return Session{}, ErrBadSignIn
	}
	return s.openSession(s.db.In(ctx), user)
}

func cleanEmail(field, typed string) (string, error) {
	email, err := fault.Line(field, typed, MaxEmail)
	if err != nil {
		return "", err
	}
	if email == "" {
		return "", fault.Required(field)
	}
	email = strings.ToLower(email)
	if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email {
		return "", fault.Invalid(field, lang.T(
			"Give one email address, such as name@shop.example.", "Indiquez une seule adresse e-mail, comme nom@boutique.example."))
	}
	return email, nil
}

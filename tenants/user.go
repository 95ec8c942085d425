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

// ErrEmailTaken reports an address that already has a user.
var ErrEmailTaken = fault.Conflict("email", lang.T(
	"This address already has an account: sign in instead.", "Cette adresse a déjà un compte : connectez-vous."))

// ErrSignUpClosed reports that the operator admits people by invitation only.
var ErrSignUpClosed = &fault.Error{Kind: fault.KindForbidden, Message: lang.T(
	"Sign-up is by invitation only.", "L’inscription se fait uniquement sur invitation.")}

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
}

func (userRow) TableName() string { return "users" }

// NewAccount is the sign-up form. Name is the shop's.
type NewAccount struct{ Email, Password, Name, Country string }

// SignUp makes an organisation, its first tenant and its owner, who is signed in. An address that is known is
// refused, even if its user has yet to set a password.
func (s *Store) SignUp(ctx context.Context, n NewAccount) (Session, Tenant, error) {
	open, err := s.SignUpOpen(ctx)
	if err != nil {
		return Session{}, Tenant{}, err
	}
	if !open {
		return Session{}, Tenant{}, ErrSignUpClosed
	}
	tenant, err := s.draft(n.Name, n.Country)
	if err != nil {
		return Session{}, Tenant{}, err
	}
	session, err := s.Register(ctx, NewUser{Email: n.Email, Password: n.Password, Language: tenant.Language},
		func(tx *gorm.DB, owner User) error { return insertTenant(tx, &tenant, owner.ID) })
	return session, tenant, err
}

// NewUser describes a user who belongs to no organisation yet.
type NewUser struct {
	Email, Password string
	Language        lang.Language
	// Verified is for a person who came by a link that only the address's mailbox, or the operator, was given. A
	// link that an inviter could copy proves nothing: anyone can invite any address.
	Verified bool
}

// Register makes a user and signs them in, whether or not sign-up is open. It is for pages that a one-time link
// leads to. join runs in the same transaction, to spend that link and give what it offers; its error undoes all.
// An address that is known gives [ErrEmailTaken].
func (s *Store) Register(ctx context.Context, n NewUser, join func(tx *gorm.DB, user User) error) (Session, error) {
	email, err := cleanEmail("email", n.Email)
	if err != nil {
		return Session{}, err
	}
	user := userRow{User: User{ID: id.New[UserID](), Email: email, Language: n.Language, CreatedAt: s.now(), Verified: n.Verified}}
	if user.PasswordHash, err = s.hasher.hash(ctx, n.Password); err != nil {
		return Session{}, err
	}
	var session Session
	err = s.db.In(ctx).Transaction(func(tx *gorm.DB) error {
		if err := tx.Create(&user).Error; err != nil {
			return err
		}
		if err := join(tx, user.User); err != nil {
			return err
		}
		session, err = s.openSession(tx, user)
		return err
	})
	if database.Violates(err, "users_email") {
		return Session{}, ErrEmailTaken
	}
	if err != nil {
		return Session{}, fmt.Errorf("register a user: %w", err)
	}
	return session, nil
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

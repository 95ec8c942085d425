package tenants

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/limit"
)

// ErrEmailTaken reports an address that already has a user.
var ErrEmailTaken = fault.Conflict("email", lang.T(
	"This address already has an account: sign in instead.", "Cette adresse a déjà un compte : connectez-vous."))

// ErrSignUpClosed reports that the operator admits people by invitation only.
var ErrSignUpClosed = &fault.Error{Kind: fault.KindForbidden, Message: lang.T(
	"Sign-up is by invitation only.", "L’inscription se fait uniquement sur invitation.")}

// NewAccount is the sign-up form. Name is the shop's.
type NewAccount struct{ Email, Password, Name, Country string }

// SignUp makes an organisation, its first tenant and its owner, who is signed in. An address that is known is
// refused, even if its user has yet to set a password. That reveals it, so a client that has met too many is
// refused every address for a while.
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
	signUp, taken := fromClient(ctx, signUpsByClient), fromClient(ctx, takenByClient)
	if err := s.limits.Take(ctx, slices.Concat(signUp, taken)...); err != nil {
		return Session{}, Tenant{}, err
	}
	session, err := s.Register(ctx, NewUser{Email: n.Email, Password: n.Password, Language: tenant.Language},
		func(tx *gorm.DB, owner User) error { return insertTenant(tx, &tenant, owner.ID) })
	var unspent []limit.Use
	if err != nil {
		unspent = signUp
	}
	if !errors.Is(err, ErrEmailTaken) {
		unspent = append(unspent, taken...)
	}
	return session, tenant, cmp.Or(err, s.limits.Refund(ctx, unspent...))
}

// SignUpInvited is [Store.SignUp] for someone whom the operator invited, whether or not sign-up is open. spend uses
// up the invitation in the same transaction.
func (s *Store) SignUpInvited(ctx context.Context, n NewAccount, spend func(*gorm.DB) error) (Session, error) {
	tenant, err := s.draft(n.Name, n.Country)
	if err != nil {
		return Session{}, err
	}
	return s.Register(ctx, NewUser{Email: n.Email, Password: n.Password, Language: tenant.Language}, func(tx *gorm.DB, owner User) error {
		if err := spend(tx); err != nil {
			return err
		}
		return insertTenant(tx, &tenant, owner.ID)
	})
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
	user := userRow{ID: id.New[UserID](), Email: email, Language: n.Language, CreatedAt: s.now(), Verified: n.Verified}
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
		if !user.Verified {
			if err := mailOptional(s.mailLink(tx, user.User, verificationLetter, purposeVerify, VerificationLife)); err != nil {
				return err
			}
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

package tenants

import (
	"context"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/limit"
)

// ChallengeLife is how long a user has to give a code after the password.
const ChallengeLife = 10 * time.Minute

// ErrBadSignIn stands for an unknown address and for a wrong password alike.
var ErrBadSignIn = &fault.Error{Kind: fault.KindUnauthorized, Message: lang.T(
	"The email address or the password is wrong.", "L’adresse e-mail ou le mot de passe est incorrect.")}

// A Challenge is the error with which [Store.SignIn] answers the right password of a user who has a second factor.
type Challenge struct {
	Token string // for [Store.FinishSignIn]
}

func (Challenge) Error() string { return "a second factor is needed" }

// SignIn opens a session, or returns [ErrBadSignIn], a [Challenge] or a limit's refusal. An unknown address costs
// the same work, and meets the same limits, as a known one.
func (s *Store) SignIn(ctx context.Context, email, password string) (Session, error) {
	email, err := cleanEmail("email", email)
	if err != nil {
		return Session{}, ErrBadSignIn
	}
	user, err := loadUser(s.db.In(ctx), "email = ?", email)
	if err != nil && !errors.Is(err, fault.ErrNotFound) {
		return Session{}, err
	}
	if err := s.checkPassword(ctx, user, password, ErrBadSignIn, s.guess(ctx, email, user)...); err != nil {
		return Session{}, err
	}
	if !user.hasSecondFactor() {
		return s.openSession(s.db.In(ctx), user)
	}
	var challenge Challenge
	err = s.db.In(ctx).Transaction(func(tx *gorm.DB) (err error) {
		if err := lockUnchanged(tx, user, ErrBadSignIn); err != nil {
			return err
		}
		challenge.Token, err = s.issueToken(tx, user.ID, purposeCode, ChallengeLife)
		return err
	})
	if err != nil {
		return Session{}, err
	}
	return Session{}, challenge
}

// guess returns the limits that an attempt to sign in counts against.
func (s *Store) guess(ctx context.Context, email string, user userRow) []limit.Use {
	client, _ := clientOf(ctx)
	account := limit.Key(email)
	if subtle.ConstantTimeCompare([]byte(client.Pass), []byte(s.pass(user))) == 1 {
		return []limit.Use{guessesByKnownDevice.For(account)}
	}
	return slices.Concat(fromClient(ctx, guessesByClient), fromClient(ctx, guessesByClientAccount, account),
		[]limit.Use{guessesByAccount.For(account)})
}

// Pass returns a value for the browser of a user who has just signed in to keep, and to show as [Client.Pass]. It
// opens nothing: it only spares that browser the limits that strangers have spent, until the password changes.
func (s *Store) Pass(ctx context.Context, who UserID) (string, error) {
	user, err := loadUser(s.db.In(ctx), "id = ?", who)
	return s.pass(user), err
}

func (s *Store) pass(user userRow) string {
	return base64.RawURLEncoding.EncodeToString(s.box.Fingerprint("pass " + user.ID.String() + user.PasswordHash))
}

// FinishSignIn answers a [Challenge] with a code from the user's app or a recovery code. A challenge that is
// spent or too old gives [ErrBadToken].
func (s *Store) FinishSignIn(ctx context.Context, challenge, code string) (Session, error) {
	user, err := s.tokenHolder(ctx, challenge, purposeCode)
	if err != nil {
		return Session{}, err
	}
	var session Session
	err = s.withCode(ctx, user, code, func(tx *gorm.DB) (err error) {
		if err := spendToken(tx, challenge); err != nil {
			return err
		}
		session, err = s.openSession(tx, user)
		return err
	})
	return session, err
}

// Package tenants knows who is who: organisations, their tenants, the users who can reach them, and the API
// keys and sessions that prove it.
package tenants

import (
	"context"
	"crypto/sha256"
	"time"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/limit"
	"github.com/pokea-gateway/pokea/app/mail"
	"github.com/pokea-gateway/pokea/app/secret"
)

// MaxName is the longest name of a tenant or a key, in characters.
const MaxName = 100

// The ids of this package's records.
type (
	// OrganisationID identifies an organisation.
	OrganisationID = id.ID[organisationType]
	// UserID identifies a user.
	UserID = id.ID[userType]
	// KeyID identifies an API key. It is not a secret.
	KeyID = id.ID[keyType]
	// SessionID identifies a session. It is not a secret.
	SessionID = id.ID[sessionType]
)

type (
	organisationType struct{}
	userType         struct{}
	keyType          struct{}
	sessionType      struct{}
)

func (organisationType) Prefix() string { return "org" }
func (userType) Prefix() string         { return "usr" }
func (keyType) Prefix() string          { return "key" }
func (sessionType) Prefix() string      { return "ses" }

// A Store reads and writes this package's tables.
type Store struct {
	// Mail sends the links and notices of accounts, which lead to PublicURL.
	Mail      *mail.Sender
	PublicURL string
	// SignUpOpen says whether strangers may sign up. By default they may.
	SignUpOpen func(context.Context) (bool, error)

	db         *database.DB
	box        *secret.Box
	limits     *limit.Limiter
	clock      func() time.Time
	sessionKey []byte
	hasher     hasher
}

// New returns a Store.
func New(db *database.DB, box *secret.Box, now func() time.Time) *Store {
	return &Store{
		SignUpOpen: func(context.Context) (bool, error) { return true, nil },
		db:         db, box: box, clock: now, limits: &limit.Limiter{DB: db, Box: box, Now: now},
		sessionKey: box.Derive("sessions"), hasher: newHasher(),
	}
}

// now is the time as PostgreSQL will give it back.
func (s *Store) now() time.Time { return s.clock().UTC().Truncate(time.Microsecond) }

// digest is what is stored of a key or a token. Both hold 130 random bits, so a fast hash is enough.
func digest(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

func cleanName(typed string) (string, error) { return fault.RequiredLine("name", typed, MaxName) }

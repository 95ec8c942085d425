// Package simulate plays payments on test connections, with no provider account. Each provider's fake writes
// the callbacks and answers the look-ups, and everything after that is the real path.
package simulate

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"strconv"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/ingress"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/poll"
	"github.com/pokea-gateway/pokea/app/provider"
)

// A Simulator plays scenarios.
type Simulator struct {
	DB          *database.DB
	Connections *connection.Store
	Ledger      *ledger.Ledger
	Ingress     *ingress.Service
	Now         func() time.Time
	// Check looks a payment up at once, so that nobody has to wait for the schedule.
	Check func(context.Context, *payment.Payment) error

	connecting singleflight.Group
}

// Connect returns a test connection to a provider with made-up credentials, creating it if the tenant has none.
func (s *Simulator) Connect(ctx context.Context, scope payment.Scope, providerID string) (*connection.Connection, error) {
	if scope.Live {
		return nil, errLive
	}
	p, err := s.Connections.Provider(providerID)
	if err != nil {
		return nil, err
	}
	found, err, _ := s.connecting.Do(scope.Tenant.String()+string(p.Spec().ID), func() (any, error) {
		existing, err := s.Connections.List(ctx, scope)
		if err != nil {
			return nil, err
		}
		for _, c := range existing {
			if c.Simulated && c.Spec().ID == p.Spec().ID {
				return c, nil
			}
		}
		return s.Connections.Create(ctx, scope, providerID, connection.Changes{Settings: madeUpSettings(p), Simulated: true})
	})
	c, _ := found.(*connection.Connection)
	return c, err
}

func madeUpSettings(p provider.Provider) provider.Settings {
	settings := p.Fake().Settings(false, NewSerial())
	if _, polls := p.(provider.Poller); polls && p.Spec().API.TestURL == "" {
		settings[provider.BaseURL] = provider.FakeURL
	}
	return settings
}

// NewSerial returns the number that a fake derives a sale's ids from.
func NewSerial() string {
	var random [8]byte
	_, _ = rand.Read(random[:]) // It never fails.
	const first = 100_000_000_000
	return strconv.FormatUint(first+binary.BigEndian.Uint64(random[:])%(9*first), 10)
}

// backdated returns a Simulator whose clock stands at a time past, so that all it records bears that time.
func (s *Simulator) backdated(at time.Time) (past *Simulator, done func()) {
	now, log := func() time.Time { return at }, s.Ingress.Log
	books := &ledger.Ledger{DB: s.DB, Box: s.Ledger.Box, Now: now, Followers: s.Ledger.Followers}
	intake := ledger.NewIntake(books, log)
	polls := &poll.Service{DB: s.DB, Connections: s.Connections, Ledger: books, Log: log, Now: now, StandIn: s.StandIn}
	return &Simulator{
		DB: s.DB, Connections: s.Connections, Ledger: books, Now: now,
		Ingress: &ingress.Service{
			Connections: s.Connections, Ledger: books, Intake: intake, Box: s.Ingress.Box, Log: log, Now: now,
			Patience: s.Ingress.Patience, Full: s.Ingress.Full,
		},
		Check: func(ctx context.Context, p *payment.Payment) error {
			_, err := polls.Check(ctx, p)
			return err
		},
	}, intake.Close
}

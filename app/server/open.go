// Package server wires Pokea together, for the command and for tests.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"time"

	"github.com/pokea-gateway/pokea/app"
	"github.com/pokea-gateway/pokea/app/config"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/ingress"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/secret"
	"github.com/pokea-gateway/pokea/worker"
)

// Options are what a Server runs on. The config's DatabaseURL, RedisURL and SecretKey must be set.
type Options struct {
	config.Config
	Log *slog.Logger
	// KeepSchema refuses to upgrade a database that is in use, which could not be undone. It is for commands.
	KeepSchema bool
	// These have defaults, and are for tests.
	Now      func() time.Time
	Sweep    time.Duration
	Patience time.Duration
	// Without names chores that are not to run.
	Without []string
}

// A Server is one process's services.
type Server struct {
	*app.Services
	DB *database.DB

	options Options
	redis   *redisUses
	intake  *ledger.Intake
	// chores are the worker's periodic jobs, by name.
	chores map[string]func(context.Context) error
}

// Open connects to PostgreSQL, migrates it and builds the services. It does not need Redis to be up.
func Open(ctx context.Context, o Options) (_ *Server, err error) {
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.Sweep == 0 {
		o.Sweep = worker.DefaultSweep
	}
	if o.Patience == 0 {
		o.Patience = ingress.DefaultPatience
	}
	s := &Server{options: o}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	if err := s.connectRedis(); err != nil {
		return nil, err
	}
	if s.DB, err = database.Open(ctx, o.DatabaseURL); err != nil {
		return nil, fmt.Errorf("DATABASE_URL: cannot connect; check that PostgreSQL is running and that the URL names it: %w", err)
	}
	if err := s.migrate(ctx); err != nil {
		return nil, err
	}
	box, err := secret.Unlock(ctx, s.DB.Gorm, *o.SecretKey)
	if err != nil {
		return nil, err
	}
	return s, s.wire(box)
}

// SecretKey returns the key in use, which is the settings' or the data folder's.
func (s *Server) SecretKey() secret.Key { return *s.options.SecretKey }

// Close commits the callbacks that are waiting, and disconnects.
func (s *Server) Close() {
	if s.intake != nil {
		s.intake.Close()
	}
	if s.DB != nil {
		s.DB.Close()
	}
	if s.redis != nil {
		_ = s.redis.close() // Redis holds nothing that must last.
	}
}

// WithClock opens a second Server on the same data, for the demo to play its past on. Its commits do not wait for
// the disk.
func (s *Server) WithClock(ctx context.Context, now func() time.Time) (*Server, error) {
	address, err := url.Parse(s.options.DatabaseURL)
	if err != nil {
		return nil, errors.New("the demo's database has no URL")
	}
	query := address.Query()
	query.Set("synchronous_commit", "off")
	address.RawQuery = query.Encode()
	options := s.options
	options.Now, options.DatabaseURL = now, address.String()
	return Open(ctx, options)
}

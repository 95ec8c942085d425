// Package server wires Pokea together, for the command and for tests.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pokea-gateway/pokea/app"
	"github.com/pokea-gateway/pokea/app/config"
	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/gap"
	"github.com/pokea-gateway/pokea/app/ingress"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/outbound"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/poll"
	"github.com/pokea-gateway/pokea/app/provider/all"
	"github.com/pokea-gateway/pokea/app/secret"
	"github.com/pokea-gateway/pokea/app/simulate"
	"github.com/pokea-gateway/pokea/app/task"
	"github.com/pokea-gateway/pokea/tenants"
	"github.com/pokea-gateway/pokea/worker"
)

// Options are what a Server runs on. The config's DatabaseURL, RedisURL and SecretKey must be set.
type Options struct {
	config.Config
	Log *slog.Logger
	// These have defaults, and are for tests.
	Now      func() time.Time
	Sweep    time.Duration
	Patience time.Duration
}

// A Server is one process's services.
type Server struct {
	*app.Services
	DB    *database.DB
	Redis redis.UniversalClient

	options Options
	queue   *task.Queue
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
	if s.Redis, err = task.Connect(o.RedisURL); err != nil {
		return nil, err
	}
	if s.DB, err = database.Open(ctx, o.DatabaseURL); err != nil {
		return nil, fmt.Errorf("DATABASE_URL: cannot connect; check that PostgreSQL is running and that the URL names it: %w", err)
	}
	if err := s.DB.Migrate(ctx); err != nil {
		return nil, err
	}
	box, err := secret.Unlock(ctx, s.DB.Gorm, *o.SecretKey)
	if err != nil {
		return nil, err
	}
	return s, s.wire(box)
}

func (s *Server) wire(box *secret.Box) error {
	o, db := s.options, s.DB
	guard := outbound.NewGuard(o.AllowNetworks)
	s.queue = task.NewQueue(s.Redis, o.Log)
	deliveries, err := delivery.NewStore(db, box, guard, s.queue, o.Now)
	if err != nil {
		return err
	}
	s.Services = &app.Services{
		PublicURL: o.PublicURL, Proxies: o.TrustedProxies, Log: o.Log, Now: o.Now, Box: box, Providers: all.Providers(),
		Tenants: tenants.New(db, box, o.Now), Ledger: &ledger.Ledger{DB: db, Box: box, Now: o.Now}, Deliveries: deliveries,
	}
	s.Connections = &connection.Store{
		DB: db, Box: box, Tenants: s.Tenants, Providers: s.Providers, Guard: guard, PublicURL: o.PublicURL, Now: o.Now,
	}
	s.intake = ledger.NewIntake(s.Ledger, o.Log)
	s.Ingress = &ingress.Service{
		Connections: s.Connections, Ledger: s.Ledger, Intake: s.intake, Box: box, Log: o.Log, Now: o.Now, Patience: o.Patience,
		Full: func(payment.Scope) bool { return false },
	}
	s.Simulator = &simulate.Simulator{
		DB: db, Connections: s.Connections, Ledger: s.Ledger, Ingress: s.Ingress, Now: o.Now,
		Check: func(ctx context.Context, p *payment.Payment) error {
			_, err := s.Polls.Check(ctx, p)
			return err
		},
	}
	s.Polls = &poll.Service{
		DB: db, Box: box, Guard: guard, Queue: s.queue, Connections: s.Connections, Ledger: s.Ledger, Log: o.Log, Now: o.Now,
		StandIn: s.Simulator.StandIn,
	}
	s.Gaps = &gap.Store{DB: db, Ledger: s.Ledger, Connections: s.Connections}
	s.Ledger.Followers = []ledger.Follower{s.Deliveries, s.Polls, s.Gaps}
	s.chores = map[string]func(context.Context) error{
		"deadlines": func(ctx context.Context) error { return s.Ledger.ReviewDue(ctx, s.Connections) },
	}
	return errors.Join(s.wireAccounts(), s.wireReconciliation(), s.wireReports(), s.wireAlerts(), s.wireOperator(), s.wireRetention())
}

// Close commits the callbacks that are waiting, and disconnects.
func (s *Server) Close() {
	if s.intake != nil {
		s.intake.Close()
	}
	if s.DB != nil {
		s.DB.Close()
	}
	if s.Redis != nil {
		_ = s.Redis.Close() // Redis holds nothing that must last.
	}
}

package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/gofiber/fiber/v2"
	"golang.org/x/sync/errgroup"

	"github.com/pokea-gateway/pokea/app/api"
	"github.com/pokea-gateway/pokea/app/edge"
	"github.com/pokea-gateway/pokea/ui"
)

// A Role is one of the jobs that a process can take.
type Role string

// The roles.
const (
	Web     Role = "web"     // the pages and the API
	Ingress Role = "ingress" // the callback URLs
	Worker  Role = "worker"  // deliveries, look-ups and scheduled work
)

// Roles lists every role.
func Roles() []Role { return []Role{Web, Ingress, Worker} }

const (
	shutdownGrace = 10 * time.Second
	probeTimeout  = time.Second
)

// Router returns the routes of the given roles.
func (s *Server) Router(roles []Role) *fiber.App {
	router := edge.New(s.Log)
	if slices.Contains(roles, Ingress) {
		s.Ingress.Mount(router, s.Proxies)
	}
	router.All("/c/*", func(*fiber.Ctx) error { return fiber.ErrNotFound }) // and never a page
	router.Get("/healthz", func(c *fiber.Ctx) error { return c.SendString("ok\n") })
	router.Get("/readyz", func(c *fiber.Ctx) error { return s.ready(c, roles) })
	if slices.Contains(roles, Web) {
		api.Mount(router, s.Services)
		ui.Mount(router, s.Services)
	}
	return router
}

// Serve runs the roles until ctx ends. It then answers the requests under way and finishes the deliveries in flight.
func (s *Server) Serve(ctx context.Context, listener net.Listener, roles []Role) error {
	if err := s.redis.ping(ctx); errors.Is(err, errRedisPassword) {
		return err
	} else if err != nil && ctx.Err() == nil {
		s.Log.Warn("REDIS_URL: Redis does not answer; check that it is running. Until it does, deliveries wait for the sweep", "error", err)
	}
	router := s.Router(roles)
	serveMetrics, err := s.measure(ctx, router, roles)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return serveMetrics(ctx) })
	group.Go(func() error {
		s.redis.enqueue(ctx)
		return nil
	})
	if slices.Contains(roles, Worker) {
		group.Go(func() error { return s.redis.work(ctx) })
	}
	group.Go(func() error {
		if err := router.Listener(listener); err != nil && ctx.Err() == nil {
			return fmt.Errorf("serve HTTP: %w", err)
		}
		return nil
	})
	group.Go(func() error {
		<-ctx.Done()
		if err := router.ShutdownWithTimeout(shutdownGrace); err != nil {
			s.Log.Warn("some connections were still open at shutdown", "error", err)
		}
		_ = listener.Close() // in case Fiber had not begun to listen
		return nil
	})
	return group.Wait()
}

// pingPostgres also fails on a server that only reads, such as a standby, since it could not store a callback.
func (s *Server) pingPostgres(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var readOnly bool
	err := s.DB.Pool.QueryRow(ctx, `SELECT current_setting('transaction_read_only')::boolean`).Scan(&readOnly)
	if readOnly {
		return errors.New("PostgreSQL is read-only")
	}
	return err
}

// ready says whether the process can do its job. Only a process that is nothing but a worker needs Redis for that:
// taking one that also has callback URLs out of service would lose callbacks.
func (s *Server) ready(c *fiber.Ctx, roles []Role) error {
	ctx := c.UserContext()
	var up struct {
		Ready    bool  `json:"ready"`
		Postgres bool  `json:"postgres"`
		Redis    *bool `json:"redis,omitzero"`
	}
	up.Postgres = s.pingPostgres(ctx) == nil
	if up.Ready = up.Postgres; slices.Contains(roles, Worker) {
		up.Redis = new(s.redis.ping(ctx) == nil)
		up.Ready = up.Postgres && (*up.Redis || len(roles) > 1)
	}
	if !up.Ready {
		c.Status(fiber.StatusServiceUnavailable)
	}
	return c.JSON(up)
}

package server

import (
	"context"
	"fmt"
	"net"

	"github.com/gofiber/fiber/v2"

	"github.com/pokea-gateway/pokea/app/metrics"
)

// measure starts counting if the settings ask for metrics, and returns what serves them. It must be called before
// the ledger's first transaction.
func (s *Server) measure(ctx context.Context, router *fiber.App, roles []Role) (serve func(context.Context) error, err error) {
	if s.options.MetricsAddr == "" {
		return func(context.Context) error { return nil }, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.options.MetricsAddr)
	if err != nil {
		return nil, fmt.Errorf("POKEA_METRICS_ADDR: %w; give each process a port of its own", err)
	}
	m := metrics.New(metrics.Sources{
		Operator: s.Operator, Pool: s.DB.Pool, PingPostgres: s.pingPostgres, PingRedis: s.redis.ping, Log: s.Log, Now: s.Now,
	})
	for _, role := range roles {
		m.Runs(string(role))
	}
	s.Ledger.Followers = append(s.Ledger.Followers, m)
	router.Server().Handler = m.TimeCallbacks(router.Server().Handler)
	s.Log.Info("serving metrics", "address", listener.Addr().String())
	return func(ctx context.Context) error { return m.Serve(ctx, listener) }, nil
}

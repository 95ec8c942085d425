package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"

	"github.com/pokea-gateway/pokea/app/config"
	"github.com/pokea-gateway/pokea/app/local"
	"github.com/pokea-gateway/pokea/app/server"
)

type serveCommand struct {
	Role []server.Role `enum:"web,ingress,worker" default:"web,ingress,worker" help:"The roles to run."`
}

func (serveCommand) Help() string {
	return "Examples:\n\n  pokea serve\n  POKEA_ADDR=0.0.0.0:8080 POKEA_PUBLIC_URL=https://pay.example pokea serve --role ingress"
}

func (c *serveCommand) Run(ctx context.Context) error {
	cfg, err := config.Load(os.Getenv)
	if err != nil {
		return err
	}
	return listenAndServe(ctx, cfg, func(s *server.Server, listener net.Listener) error {
		s.Log.Info("serving", "address", listener.Addr().String(), "roles", c.Role)
		if slices.Contains(c.Role, server.Web) {
			fmt.Printf("Pokea is ready. Open %s/signup to create your shop.\n", cfg.PublicURL)
		}
		defer s.Log.Info("stopped")
		return s.Serve(ctx, listener, slices.Compact(slices.Sorted(slices.Values(c.Role))))
	})
}

// listenAndServe takes the address first, so that a clash is reported before anything is started.
func listenAndServe(ctx context.Context, cfg config.Config, serve func(*server.Server, net.Listener) error) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cfg.Addr)
	if err != nil {
		return fmt.Errorf("POKEA_ADDR: %w; stop what is using it, or set another, such as 127.0.0.1:8081", err)
	}
	defer func() { _ = listener.Close() }()
	return withServer(ctx, cfg, local.Start, func(s *server.Server) error { return serve(s, listener) })
}

package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"

	"github.com/pokea-gateway/pokea/app/config"
	"github.com/pokea-gateway/pokea/app/local"
	"github.com/pokea-gateway/pokea/app/server"
)

// listenAndServe takes the address first, so that a clash is reported before anything is started.
func listenAndServe(ctx context.Context, cfg config.Config, serve func(*server.Server, net.Listener) error) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cfg.Addr)
	if err != nil {
		return fmt.Errorf("POKEA_ADDR: %w; stop what is using it, or set another, such as 127.0.0.1:8081", err)
	}
	defer func() { _ = listener.Close() }()
	return open(ctx, server.Options{Config: cfg}, local.Start, func(s *server.Server) error { return serve(s, listener) })
}

// attach runs a command's work beside any running server.
func attach(ctx context.Context, work func(*server.Server) error) error {
	cfg, err := config.Load(os.Getenv)
	if err != nil {
		return err
	}
	return open(ctx, server.Options{Config: cfg, KeepSchema: true}, local.Attach, work)
}

// open starts what the settings leave unset, opens a server on it, and closes both after work.
func open(ctx context.Context, o server.Options, start local.Starter, work func(*server.Server) error) error {
	services, err := start(ctx, o.Config)
	if err != nil {
		return err
	}
	o.Log = slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: o.LogLevel}))
	defer func() {
		if err := services.Close(); err != nil {
			o.Log.Error("the built-in services did not stop cleanly", "error", err)
		}
	}()
	o.DatabaseURL, o.RedisURL, o.SecretKey = services.DatabaseURL, services.RedisURL, &services.SecretKey
	s, err := server.Open(ctx, o)
	if err != nil {
		return err
	}
	defer s.Close()
	return work(s)
}

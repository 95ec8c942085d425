package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"

	"github.com/pokea-gateway/pokea/app/config"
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
			if err := greet(ctx, s); err != nil {
				return err
			}
		}
		defer s.Log.Info("stopped")
		return s.Serve(ctx, listener, slices.Compact(slices.Sorted(slices.Values(c.Role))))
	})
}

// greet prints the next steps. The operator's link is a credential, so it goes to the terminal and not to the log.
func greet(ctx context.Context, s *server.Server) error {
	settings, err := s.Operator.Settings(ctx)
	if err != nil {
		return err
	}
	inUse, err := s.Tenants.Any(ctx)
	switch {
	case err != nil:
		return err
	case inUse:
		fmt.Printf("Pokea is ready at %s\n", s.PublicURL)
	case settings.OpenSignUp:
		fmt.Printf("Pokea is ready. Open %s/signup to create your shop.\n", s.PublicURL)
	default:
		fmt.Printf("Pokea is ready at %s. Sign-up is by invitation.\n", s.PublicURL)
	}
	if operators, err := s.Operator.Operators(ctx); err != nil || len(operators) > 0 {
		return err
	}
	link, err := s.Operator.SetupLink(ctx)
	if err == nil {
		fmt.Printf("To become its operator, open this link within a day. It works once: %s\n", link)
	}
	return err
}

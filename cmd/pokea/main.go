// Command pokea is the server, and the commands that go with it.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/pokea-gateway/pokea/app/config"
	"github.com/pokea-gateway/pokea/app/local"
	"github.com/pokea-gateway/pokea/app/server"
)

type commands struct {
	Serve  serveCommand `cmd:"" help:"Migrate the database and serve."`
	Tenant struct {
		Create tenantCreateCommand `cmd:"" help:"Create a tenant and print its API keys."`
	} `cmd:"" help:"Manage tenants."`
	User     userCommands     `cmd:"" help:"Help a user who cannot sign in."`
	Operator operatorCommands `cmd:"" help:"Look after the installation."`
	Listen   listenCommand    `cmd:"" help:"Forward a tenant's events to a URL on this machine."`
	Doctor   doctorCommand    `cmd:"" help:"Check the settings, the database, Redis, the clock and the public URL."`
	Backup   backupCommand    `cmd:"" help:"Write a backup of the database."`
	Restore  restoreCommand   `cmd:"" help:"Restore a backup into an empty database."`
	Version  versionCommand   `cmd:"" help:"Print the version."`
	Simulate simulateCommand  `cmd:"" help:"Play a test payment on a running server."`
	Demo     demoCommand      `cmd:"" help:"Serve three shops with simulated traffic, apart from your own data."`
}

func grammar() []kong.Option {
	return []kong.Option{
		kong.Name("pokea"), kong.ConfigureHelp(kong.HelpOptions{Compact: true}), kong.PostBuild(addExamples),
		kong.Description("Turns African payment providers' callbacks into one signed event for each real change. Settings come from the environment."),
	}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	server.TuneRuntime()
	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}
	command := kong.Parse(&commands{}, append(grammar(), kong.BindTo(ctx, (*context.Context)(nil)))...)
	if err := command.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "pokea:", err)
		os.Exit(1)
	}
}

type starter func(context.Context, config.Config) (*local.Services, error)

// withServer starts what the settings leave unset, opens a server on it, and closes both after work.
func withServer(ctx context.Context, cfg config.Config, start starter, work func(*server.Server) error) error {
	services, err := start(ctx, cfg)
	if err != nil {
		return err
	}
	log := slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: cfg.LogLevel}))
	defer func() {
		if err := services.Close(); err != nil {
			log.Error("the embedded services did not stop cleanly", "error", err)
		}
	}()
	cfg.DatabaseURL, cfg.RedisURL, cfg.SecretKey = services.DatabaseURL, services.RedisURL, &services.SecretKey
	s, err := server.Open(ctx, server.Options{Config: cfg, Log: log})
	if err != nil {
		return err
	}
	defer s.Close()
	return work(s)
}

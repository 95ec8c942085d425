// Command pokea is the server, and the commands that go with it.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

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
		kong.Name("pokea"), kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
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

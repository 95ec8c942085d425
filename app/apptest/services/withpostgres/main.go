// Command withpostgres runs a command, such as go test, beside a throwaway PostgreSQL, and then says what the
// tests had to leave out.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/pokea-gateway/pokea/app/apptest/services"
	"github.com/pokea-gateway/pokea/app/local/postgres"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: withpostgres COMMAND [ARGUMENT...]")
		os.Exit(2)
	}
	if err := run(exec.Command(os.Args[1], os.Args[2:]...)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(cmd *exec.Cmd) error {
	// Ctrl-C reaches the command too. This process stays to clear up.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := besidePostgres(ctx, cmd)
	missing := services.LeftOut()
	for _, sentence := range missing {
		fmt.Fprintln(os.Stderr, "Left out:", sentence)
	}
	if len(missing) > 0 && services.InCI() {
		return errors.Join(err, errors.New("with CI=true nothing may be left out"))
	}
	return err
}

func besidePostgres(ctx context.Context, cmd *exec.Cmd) (err error) {
	if os.Getenv(services.DatabaseVariable) != "" {
		return cmd.Run()
	}
	supervisor, err := services.Supervisor()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "pokea-test-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	server, err := postgres.Start(ctx, postgres.Options{
		Dir: dir + "/postgres", Password: rand.Text(), Supervisor: supervisor,
		Parameters: map[string]string{
			"fsync": "off", "full_page_writes": "off", "wal_level": "minimal", "max_wal_senders": "0", "max_connections": "600",
		},
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	cmd.Env = append(os.Environ(), services.DatabaseVariable+"="+server.URL)
	return cmd.Run()
}

// Command bench runs a command beside a new PostgreSQL that is as durable as the one that Pokea starts for itself.
// run.sh gives it the benchmarks. Those in this folder have the build tag "bench", so that tests do not link them.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/pokea-gateway/pokea/app/apptest/services"
	"github.com/pokea-gateway/pokea/app/local/postgres"
)

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: bench COMMAND [ARGUMENT...]")
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(program string, args []string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// At this level a table that is filled by the transaction that emptied it skips the log, which halves the time
	// to seed. Ordinary commits are logged and flushed as ever.
	options := postgres.Options{Password: rand.Text(), Parameters: map[string]string{"wal_level": "minimal", "max_wal_senders": "0"}}
	if options.Supervisor, err = services.Supervisor(); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "pokea-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	options.Dir = dir + "/postgres"
	server, err := postgres.Start(ctx, options)
	if err != nil {
		return err
	}
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), services.DatabaseVariable+"="+server.URL), os.Stdout, os.Stderr
	return errors.Join(cmd.Run(), server.Close())
}

package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"

	"github.com/pokea-gateway/pokea/app/config"
	"github.com/pokea-gateway/pokea/app/demo"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/server"
)

const demoDays = 30

type demoCommand struct {
	Language lang.Language `enum:"en,fr" default:"en" help:"The language of the pages: en or fr."`
}

func (demoCommand) Help() string {
	return "It runs on a PostgreSQL of its own in a temporary folder, which it removes when it stops. Of the settings it reads " +
		"only POKEA_ADDR, POKEA_PUBLIC_URL and POKEA_LOG_LEVEL.\n\nExample:\n\n  POKEA_ADDR=127.0.0.1:8081 pokea demo --language fr"
}

func (c *demoCommand) Run(ctx context.Context) (err error) {
	folder, err := os.MkdirTemp("", "pokea-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	cfg, err := demoConfig(folder, os.Getenv)
	if err != nil {
		return err
	}
	err = listenAndServe(ctx, cfg, func(s *server.Server, listener net.Listener) error {
		fmt.Printf("Playing %d days of payments in three shops…\n", demoDays)
		d, err := demo.Start(ctx, s, demo.Options{Days: demoDays, Language: c.Language})
		if err != nil {
			return err
		}
		defer d.Close()
		fmt.Printf("\nThe demo is ready. Sign in at %s/signin\n\n  Email     %s\n  Password  %s\n\n"+
			"Ctrl-C stops it and discards its data.\n", cfg.PublicURL, demo.Email, d.Password)
		ctx, stop := context.WithCancel(ctx)
		var trickling sync.WaitGroup
		defer trickling.Wait()
		defer stop()
		trickling.Go(func() { d.Trickle(ctx) })
		return s.Serve(ctx, listener, server.Roles())
	})
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil // It was stopped before it was ready.
	}
	return err
}

// demoConfig leaves out every setting that could lead to real data or to a mail server.
func demoConfig(folder string, getenv func(string) string) (config.Config, error) {
	settings := map[string]string{"POKEA_DATA_DIR": folder, "POKEA_ALLOW_NETWORKS": demo.Loopback.String()}
	for _, name := range []string{"POKEA_ADDR", "POKEA_PUBLIC_URL", "POKEA_LOG_LEVEL"} {
		settings[name] = getenv(name)
	}
	return config.Load(func(name string) string { return settings[name] })
}

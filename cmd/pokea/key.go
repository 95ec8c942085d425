package main

import (
	"context"
	"fmt"
	"os"

	"github.com/pokea-gateway/pokea/app/config"
	"github.com/pokea-gateway/pokea/app/local"
	"github.com/pokea-gateway/pokea/app/secret"
	"github.com/pokea-gateway/pokea/app/server"
)

type addKeyCommand struct{}

func (addKeyCommand) Help() string {
	return "It prints the new key: give it to each process as POKEA_SECRET_KEY, then run retire-keys with it. " +
		"If the present key is the data folder's, the new one is written there instead.\n\nExample:\n\n  pokea operator add-key"
}

func (addKeyCommand) Run(ctx context.Context) error {
	cfg, err := config.Load(os.Getenv)
	if err != nil {
		return err
	}
	return attach(ctx, func(s *server.Server) error {
		next := secret.NewKey()
		if err := secret.AddKey(ctx, s.DB.Gorm, s.SecretKey(), next); err != nil {
			return err
		}
		if cfg.SecretKey != nil {
			fmt.Println(next.Reveal())
			return nil
		}
		kept, err := local.ReplaceKey(cfg.DataDir, s.SecretKey(), next)
		if err == nil {
			fmt.Printf("The data folder has a new key. Back it up, then run: pokea operator retire-keys\nEarlier backups need the old one, now in %s\n", kept)
		}
		return err
	})
}

type retireKeysCommand struct{}

func (retireKeysCommand) Help() string { return "Example:\n\n  pokea operator retire-keys" }

func (retireKeysCommand) Run(ctx context.Context) error {
	return attach(ctx, func(s *server.Server) error {
		retired, err := secret.RetireKeys(ctx, s.DB.Gorm, s.SecretKey())
		if err == nil {
			fmt.Printf("Keys retired: %d. Only this one now opens the database.\n", retired)
		}
		return err
	})
}

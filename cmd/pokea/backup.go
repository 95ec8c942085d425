package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pokea-gateway/pokea/app/backup"
	"github.com/pokea-gateway/pokea/app/config"
)

type backupCommand struct {
	File string `arg:"" help:"The new file to write, or - for standard output."`
}

func (backupCommand) Help() string {
	return "It works beside a running server. The backup does not hold the secret key, and cannot be restored without it." +
		"\n\nExample:\n\n  pokea backup pokea-$(date +%F).dump"
}

func (c *backupCommand) Run(ctx context.Context) error {
	cfg, err := config.Load(os.Getenv)
	if err != nil {
		return err
	}
	if c.File == "-" {
		return backup.Write(ctx, cfg, os.Stdout)
	}
	if err := backup.WriteFile(ctx, cfg, c.File); err != nil {
		return err
	}
	key := "POKEA_SECRET_KEY"
	if cfg.SecretKey == nil {
		key = filepath.Join(cfg.DataDir, "secret.key")
	}
	fmt.Printf("Wrote %s. Restoring it needs %s, which it does not hold: keep a copy of that somewhere else.\n", c.File, key)
	return nil
}

type restoreCommand struct {
	File string `arg:"" help:"A file that pokea backup wrote."`
}

func (restoreCommand) Help() string {
	return "It needs a new database or data folder, and the secret key of the backup's time: in POKEA_SECRET_KEY, or as secret.key " +
		"in the data folder.\n\nExample:\n\n  POKEA_DATA_DIR=restored POKEA_SECRET_KEY=$(cat secret.key) pokea restore pokea.dump"
}

func (c *restoreCommand) Run(ctx context.Context) error {
	cfg, err := config.Load(os.Getenv)
	if err != nil {
		return err
	}
	if err := backup.Restore(ctx, cfg, c.File); err != nil {
		return err
	}
	fmt.Println("Restored. Start pokea serve with the same settings.\n" +
		"Payments since the backup are unknown here, and may be announced again under new event ids: warn merchants first.")
	return nil
}

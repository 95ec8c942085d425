// Package backup dumps and restores Pokea's database, built in or not, with PostgreSQL's own programs. A backup
// never holds the secret key.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/pokea-gateway/pokea/app/config"
	"github.com/pokea-gateway/pokea/app/local"
)

// Write writes one moment of the database, in pg_dump's custom format. A server can go on working meanwhile.
func Write(ctx context.Context, cfg config.Config, out io.Writer) error {
	if cfg.DatabaseURL == "" {
		if state, err := local.Inspect(ctx, cfg); err != nil {
			return fmt.Errorf("POKEA_DATA_DIR %s: %w", cfg.DataDir, err)
		} else if !state.Exists {
			return fmt.Errorf("there is no database in %s: use the server's user and settings", cfg.DataDir)
		}
	}
	return withTarget(ctx, cfg, local.Attach, func(t target) error {
		if t.Schema == 0 {
			return errors.New("the database has none of Pokea's tables: use the server's settings")
		}
		return t.run(ctx, out, "pg_dump", "--format=custom", "--dbname="+t.url)
	})
}

// WriteFile writes a backup to a new file that only its owner can read. The file is whole, or not there.
func WriteFile(ctx context.Context, cfg config.Config, path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already: name a new file", path)
	}
	partial, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial.Name()) }() // It is gone already if all went well.
	if err := errors.Join(Write(ctx, cfg, partial), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}

package server

import (
	"context"
	"fmt"
	"time"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/secret"
)

// migrate makes the schema of a new database, and upgrades that of one in use unless the options forbid it.
func (s *Server) migrate(ctx context.Context) error {
	// The data key is made after the first migration, so a database that another process is still making has none.
	if keys, err := s.DB.Pool.Exec(ctx, secret.SealedKeysSQL); err != nil || keys.RowsAffected() == 0 {
		return s.DB.Migrate(ctx)
	}
	found, err := database.Inspect(ctx, s.options.DatabaseURL)
	if err != nil {
		return err
	}
	_ = found.Close(ctx) // It has only read.
	switch {
	case found.Schema >= found.Known:
		return s.DB.Migrate(ctx) // which refuses a newer schema
	case s.options.KeepSchema:
		return fmt.Errorf("the database has schema %d, and this Pokea needs %d: take a backup, then start this version's pokea serve, which upgrades it",
			found.Schema, found.Known)
	}
	began := time.Now()
	s.options.Log.Info("upgrading the schema", "from", found.Schema, "to", found.Known)
	if err := s.DB.Migrate(ctx); err != nil {
		return err
	}
	s.options.Log.Info("the schema is upgraded", "seconds", time.Since(began).Seconds())
	return nil
}

package database

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/pressly/goose/v3"

	"github.com/pokea-gateway/pokea/migrations"
)

// An Inspection is one connection, which leaves nothing behind even on a pooler, and what it found.
type Inspection struct {
	*pgx.Conn
	Major int
	// Schema is the last migration applied, or zero, and Known the last that this Pokea has.
	Schema, Known int64
	// Pooled reports something such as PgBouncer on the way, and Prepares that the URL lets Pokea name statements.
	Pooled, Prepares bool
}

// Inspect connects without migrating. The caller closes the connection.
func Inspect(ctx context.Context, url string) (*Inspection, error) {
	pool, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config := pool.ConnConfig
	i := &Inspection{Prepares: config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement}
	config.DefaultQueryExecMode, config.ConnectTimeout = pgx.QueryExecModeExec, cmp.Or(config.ConnectTimeout, 5*time.Second)
	if i.Conn, err = pgx.ConnectConfig(ctx, config); err != nil {
		return nil, err
	}
	if err := i.read(ctx); err != nil {
		_ = i.Close(ctx)
		return nil, fmt.Errorf("read the server's version and schema: %w", err)
	}
	return i, nil
}

func (i *Inspection) read(ctx context.Context) error {
	names, _ := fs.Glob(migrations.Files, "*.sql") // The pattern is well formed.
	var err error
	if i.Known, err = goose.NumericComponent(names[len(names)-1]); err != nil {
		return err
	}
	var process int64
	var migrated bool
	err = i.QueryRow(ctx, `SELECT current_setting('server_version_num')::int / 10000, pg_backend_pid(),
		to_regclass('goose_db_version') IS NOT NULL`).Scan(&i.Major, &process, &migrated)
	i.Pooled = process != int64(i.PgConn().PID()) // A pooler makes up the process id that it announces.
	if err != nil || !migrated {
		return err
	}
	return i.QueryRow(ctx, `SELECT coalesce(max(version_id), 0) FROM goose_db_version`).Scan(&i.Schema)
}

// Package database opens PostgreSQL and brings its schema up to date.
package database

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/migrations"
)

// defaultPoolSize applies unless the URL sets pool_max_conns.
const defaultPoolSize = 16

// A DB is one pool of connections. Most code reaches it through GORM; batches that are written many times a
// second use Pool, to send several statements in one round trip.
type DB struct {
	Gorm *gorm.DB
	Pool *pgxpool.Pool
}

// Open connects, and fails if the server does not answer.
func Open(ctx context.Context, url string) (*DB, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultPoolSize
	}
	config.MaxConns = max(config.MaxConns, 2) // Migrate holds its lock on one connection and works on another.
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 5 * time.Second
	}
	config.AfterConnect = func(_ context.Context, conn *pgx.Conn) error {
		utc := &pgtype.TimestamptzCodec{ScanLocation: time.UTC}
		conn.TypeMap().RegisterType(&pgtype.Type{Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: utc})
		lendBuffer(conn.TypeMap())
		return nil
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := pool.Ping(ctx); err != nil {
		pool.Close()
		return nil, err
	}
	orm, err := gorm.Open(postgres.New(postgres.Config{Conn: replanning{stdlib.OpenDBFromPool(pool), pool}}), &gorm.Config{
		Logger:                 logger.Discard, // It would log values, secrets among them.
		SkipDefaultTransaction: true,
		DisableAutomaticPing:   true,
	})
	if err != nil {
		pool.Close()
		return nil, err
	}
	return &DB{Gorm: orm, Pool: pool}, nil
}

// In returns GORM bound to a context.
func (db *DB) In(ctx context.Context) *gorm.DB { return db.Gorm.WithContext(ctx) }

// Uninterrupted returns the context for a statement that takes or gives back a lease. A cancelled statement may still
// commit, which would leave a lease that nobody knows they hold, and the work waiting until it runs out.
func Uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
}

// Close waits for queries under way, then closes the pool.
func (db *DB) Close() {
	if sql, err := db.Gorm.DB(); err == nil {
		_ = sql.Close() // It holds no connection of its own.
	}
	db.Pool.Close()
}

// Migrate applies the migrations that are missing. Processes that start together take turns.
func (db *DB) Migrate(ctx context.Context) error {
	sql, err := db.Gorm.DB()
	if err != nil {
		return err
	}
	migrator, err := goose.NewProvider(goose.DialectPostgres, sql, migrations.Files)
	if err != nil {
		return fmt.Errorf("read migrations: %w", err)
	}
	// The lock belongs to a transaction, not a session, so that it also holds behind a pooler.
	return pgx.BeginFunc(ctx, db.Pool, func(turn pgx.Tx) error {
		if _, err := turn.Exec(ctx, `SELECT pg_advisory_xact_lock(0, 0)`); err != nil {
			return fmt.Errorf("wait for other processes to migrate: %w", err)
		}
		if _, err := migrator.Up(ctx); err != nil {
			return fmt.Errorf("migrate: %w", err)
		}
		current, known, err := migrator.GetVersions(ctx)
		if err == nil && current > known {
			return fmt.Errorf("the database has schema %d, and this Pokea knows only %d: run a newer one", current, known)
		}
		return err
	})
}

// Found turns a missing row into fault.ErrNotFound.
func Found(err error) error {
	if errors.Is(err, gorm.ErrRecordNotFound) || errors.Is(err, pgx.ErrNoRows) {
		return fault.ErrNotFound
	}
	return err
}

// Changed is Found for an update or a delete that should have touched a row.
func Changed(result *gorm.DB) error {
	if result.Error == nil && result.RowsAffected == 0 {
		return fault.ErrNotFound
	}
	return result.Error
}

// Violates reports whether err is a violation of the named unique index or constraint.
func Violates(err error, constraint string) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && e.ConstraintName == constraint
}

// Unavailable reports whether err means that PostgreSQL could not be reached or could not work in time, as
// opposed to its refusing a statement.
func Unavailable(err error) bool {
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && !connecting {
		// Connection exceptions, insufficient resources, operator intervention, failing storage, a standby that cannot
		// write, a deadlock, and a lock that did not come.
		return slices.Contains([]string{"08", "53", "57", "58"}, e.Code[:2]) || slices.Contains([]string{"25006", "40P01", "55P03"}, e.Code)
	}
	_, network := errors.AsType[net.Error](err)
	return connecting || network || pgconn.SafeToRetry(err) || errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, context.DeadlineExceeded)
}

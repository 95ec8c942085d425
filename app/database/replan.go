package database

import (
	"context"
	"database/sql"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// replanning keeps this process serving after a newer one has added a column. Each connection remembers the columns of
// its statements, and would otherwise fail once for every statement that selects them all.
type replanning struct {
	*sql.DB
	pool *pgxpool.Pool
}

func (r replanning) GetDBConn() (*sql.DB, error) { return r.DB, nil }

// QueryContext is not used inside a transaction, so a statement that was refused can be sent again.
func (r replanning) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	rows, err := r.DB.QueryContext(ctx, query, args...)
	// The first code is for a prepared statement, and the second for one that was only described.
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && (refusal.Code == "0A000" || refusal.Code == "08P01") {
		r.pool.Reset()
		return r.DB.QueryContext(ctx, query, args...)
	}
	return rows, err
}

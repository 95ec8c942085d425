package database

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Counts reads a query whose rows are a key and a number.
func Counts[K comparable](ctx context.Context, db *DB, sql string, args ...any) (map[K]int, error) {
	rows, err := db.Pool.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	var key K
	var count int
	counts := map[K]int{}
	_, err = pgx.ForEachRow(rows, []any{&key, &count}, func() error {
		counts[key] = count
		return nil
	})
	return counts, err
}

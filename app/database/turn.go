package database

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// A Turn is periodic work that one process at a time does for the whole installation.
type Turn struct {
	Name  string
	Every time.Duration
}

// turnLease bounds a turn, and is how long the others wait for a process that died during one.
const turnLease = 2 * time.Minute

// Take runs work if the turn is due and nobody else has it. When it is not due it costs one read by key.
func (t Turn) Take(ctx context.Context, db *DB, now time.Time, work func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	taking, cancel := Uninterrupted(ctx)
	defer cancel()
	taken, err := db.Pool.Exec(taking, `INSERT INTO turns AS t (name, due_at, leased_until)
		SELECT $1, $3, now() + $4 WHERE NOT EXISTS (SELECT FROM turns WHERE name = $1 AND (due_at > $2 OR leased_until > now()))
		ON CONFLICT (name) DO UPDATE SET due_at = excluded.due_at, leased_until = excluded.leased_until
		WHERE t.due_at <= $2 AND (t.leased_until > now()) IS NOT TRUE`, t.Name, now, now.Add(t.Every), turnLease)
	if err != nil || taken.RowsAffected() == 0 {
		return err
	}
	working, cancel := context.WithTimeout(ctx, turnLease-10*time.Second)
	defer cancel()
	if err = work(working); err != nil {
		err = fmt.Errorf("%s: %w", t.Name, err)
	}
	// A turn cut short by a shutdown is due again at once.
	releasing, cancel := Uninterrupted(ctx)
	defer cancel()
	_, released := db.Pool.Exec(releasing, `UPDATE turns SET leased_until = NULL, due_at = CASE WHEN $2 THEN $3 ELSE due_at END
		WHERE name = $1`, t.Name, ctx.Err() != nil, now)
	return errors.Join(err, released)
}

package database

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// A Pipeline is a transaction whose statements travel together: one round trip to begin and read, and one to
// write and commit. It is for statements that find rows by key.
type Pipeline struct {
	conn  *pgx.Conn
	batch *pgx.Batch
}

// A plan made while a table was small would go on scanning it as it grows, so scans are ruled out, and one plan
// then serves every call. The timeouts keep a stalled process from holding locks that others need.
const pipelineSettings = `SELECT set_config('enable_seqscan', 'off', true), set_config('enable_hashjoin', 'off', true),
	set_config('enable_mergejoin', 'off', true), set_config('jit', 'off', true),
	set_config('plan_cache_mode', 'force_generic_plan', true),
	set_config('lock_timeout', '10s', true), set_config('idle_in_transaction_session_timeout', '15s', true)`

// Pipeline runs work in a transaction, then sends what it left queued and commits.
func (db *DB) Pipeline(ctx context.Context, work func(*Pipeline) error) error {
	conn, err := db.Pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release() // The pool closes a connection that is still in a transaction.
	p := &Pipeline{conn: conn.Conn(), batch: &pgx.Batch{}}
	p.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	p.Queue(pipelineSettings)
	if err = work(p); err == nil {
		p.Queue("COMMIT")
		err = p.Flush(ctx)
	}
	if err != nil && p.conn.PgConn().TxStatus() != 'I' {
		_, _ = p.conn.Exec(ctx, "ROLLBACK")
	}
	return err
}

// Queue adds a statement to the next round trip.
func (p *Pipeline) Queue(sql string, args ...any) *pgx.QueuedQuery {
	return p.batch.Queue(sql, args...)
}

// Flush sends the queued statements and runs their callbacks.
func (p *Pipeline) Flush(ctx context.Context) error {
	batch := p.batch
	p.batch = &pgx.Batch{}
	return p.conn.SendBatch(ctx, batch).Close()
}

// Collect queues a query whose rows are appended to into when it is sent.
func Collect[T any](p *Pipeline, into *[]T, scan pgx.RowToFunc[T], sql string, args ...any) {
	p.Queue(sql, args...).Query(func(rows pgx.Rows) (err error) {
		*into, err = pgx.AppendRows(*into, rows, scan)
		return err
	})
}

// Scan queues a query whose one row is read into some variables when it is sent.
func Scan(p *Pipeline, into []any, sql string, args ...any) {
	p.Queue(sql, args...).QueryRow(func(row pgx.Row) error { return row.Scan(into...) })
}

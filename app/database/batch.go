package database

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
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

// A Column turns one field of many rows into one array parameter.
type Column[Row any] struct {
	name, sqlType string
	values        func([]Row) any
}

// Col declares a Column.
func Col[Row, V any](name, sqlType string, value func(Row) V) Column[Row] {
	return Column[Row]{name: name, sqlType: sqlType, values: func(rows []Row) any {
		values := make(pgtype.FlatArray[V], len(rows)) // pgx would walk a plain slice by reflection.
		for i, row := range rows {
			values[i] = value(row)
		}
		return values
	}}
}

// Columns send any number of rows in one statement.
type Columns[Row any] []Column[Row]

// Names lists the columns, separated by commas.
func (columns Columns[Row]) Names() string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.name
	}
	return strings.Join(names, ", ")
}

// Unnest is SQL for the rows as a table of the given name. It takes the first parameters of its statement.
// In a select list the arrays are read in step; in a FROM clause each would first be copied into a table of its own.
func (columns Columns[Row]) Unnest(alias string) string {
	arrays := make([]string, len(columns))
	for i, column := range columns {
		arrays[i] = fmt.Sprintf("unnest($%d::%s[])", i+1, column.sqlType)
	}
	return fmt.Sprintf("(SELECT %s) AS %s (%s)", strings.Join(arrays, ", "), alias, columns.Names())
}

// Insert is SQL that inserts the rows, in order.
func (columns Columns[Row]) Insert(table string) string {
	return fmt.Sprintf("INSERT INTO %s (%s) SELECT * FROM %s", table, columns.Names(), columns.Unnest("r"))
}

// Update is SQL that rewrites the rows, which its first keys columns identify.
func (columns Columns[Row]) Update(table string, keys int) string {
	var match, set []string
	for i, column := range columns {
		if i < keys {
			match = append(match, fmt.Sprintf("t.%s = r.%[1]s", column.name))
		} else {
			set = append(set, fmt.Sprintf("%s = r.%[1]s", column.name))
		}
	}
	return fmt.Sprintf("UPDATE %s t SET %s FROM %s WHERE %s",
		table, strings.Join(set, ", "), columns.Unnest("r"), strings.Join(match, " AND "))
}

// Args returns the parameters for [Columns.Unnest], followed by more.
func (columns Columns[Row]) Args(rows []Row, more ...any) []any {
	args := make([]any, 0, len(columns)+len(more))
	for _, column := range columns {
		args = append(args, column.values(rows))
	}
	return append(args, more...)
}

// Queue adds a statement built on the columns to a pipeline, unless there are no rows.
func (columns Columns[Row]) Queue(p *Pipeline, sql string, rows []Row, more ...any) {
	if len(rows) > 0 {
		p.Queue(sql, columns.Args(rows, more...)...)
	}
}

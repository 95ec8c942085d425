package report

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

// foldBatch is the number of ledger transactions that one transaction folds.
const foldBatch = 1000

// Fold brings the daily sums up to date with every transaction that had committed when it was called.
func (s *Store) Fold(ctx context.Context) error {
	var last *int64
	err := s.DB.Pool.QueryRow(ctx, `SELECT max(id) FROM figure_changes`).Scan(&last)
	for more := last != nil; more && err == nil; {
		err = s.write(ctx, func(sql *database.Pipeline) (err error) {
			more, err = foldSome(ctx, sql, *last)
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("fold figures: %w", err)
	}
	return nil
}

// write runs work as the only writer of daily sums. Its commit need not wait for the disk: one that a crash undoes
// leaves its changes to be folded again.
func (s *Store) write(ctx context.Context, work func(*database.Pipeline) error) error {
	return s.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		sql.Queue(`SELECT pg_advisory_xact_lock('daily_figures'::regclass::int4, 0), set_config('synchronous_commit', 'off', true)`)
		return work(sql)
	})
}

func foldSome(ctx context.Context, sql *database.Pipeline, last int64) (more bool, err error) {
	var rows [][]byte
	database.Collect(sql, &rows, pgx.RowTo[[]byte], `DELETE FROM figure_changes WHERE id = ANY(ARRAY(
		SELECT id FROM figure_changes WHERE id <= $1 ORDER BY id LIMIT $2)) RETURNING entries`, last, foldBatch)
	if err := sql.Flush(ctx); err != nil || len(rows) == 0 {
		return false, err
	}
	entries, err := unpack(slices.Concat(rows...))
	if err != nil {
		return false, err
	}
	zones, err := zonesOf(ctx, sql, entries)
	if err != nil {
		return false, err
	}
	changes := sheet{}
	for i, e := range entries {
		if zone := zones[e.Connection]; zone != nil { // Otherwise its tenant has been erased.
			changes.enter(&entries[i], zone)
		}
	}
	return len(rows) == foldBatch, changes.post(ctx, sql)
}

// zonesOf returns the time zone of each connection that the entries name.
func zonesOf(ctx context.Context, sql *database.Pipeline, entries []entry) (map[payment.ConnectionID]*time.Location, error) {
	zones := map[payment.ConnectionID]*time.Location{}
	for _, e := range entries {
		zones[e.Connection] = nil
	}
	sql.Queue(`SELECT c.id, t.time_zone FROM connections c JOIN tenants t ON t.id = c.tenant_id WHERE c.id = ANY($1)`,
		slices.Collect(maps.Keys(zones)),
	).Query(func(rows pgx.Rows) error {
		var connection payment.ConnectionID
		var tenant tenants.Tenant
		_, err := pgx.ForEachRow(rows, []any{&connection, &tenant.TimeZone}, func() error {
			zones[connection] = tenant.Zone()
			return nil
		})
		return err
	})
	return zones, sql.Flush(ctx)
}

var keyColumns = database.Columns[*sums]{
	database.Col("connection_id", "uuid", func(r *sums) payment.ConnectionID { return r.connection }),
	database.Col("day", "date", func(r *sums) time.Time { return r.day.Start(time.UTC) }),
	database.Col("currency", "text", func(r *sums) string { return string(r.currency) }),
}

var sumColumns = func() database.Columns[*sums] {
	columns := append(slices.Clone(keyColumns), database.Col("delays", "bytea", func(r *sums) []byte { return pack(r.delays[:]) }))
	for m, name := range measureColumns {
		columns = append(columns, database.Col(name, "int8", func(r *sums) int64 { return r.tally[m] }))
	}
	return columns
}()

var (
	selectSums = `SELECT ` + sumColumns.Names() + ` FROM daily_figures `
	selectKeys = selectSums + `JOIN ` + keyColumns.Unnest("r") + ` USING (` + keyColumns.Names() + `)`
	upsertSums = fmt.Sprintf(`%s ON CONFLICT (%s) DO UPDATE SET (delays, %s) = (excluded.delays, excluded.%s)`, sumColumns.Insert("daily_figures"),
		keyColumns.Names(), strings.Join(measureColumns[:], ", "), strings.Join(measureColumns[:], ", excluded."))
)

// scanSums reads a row of selectSums.
func scanSums(row pgx.CollectableRow) (*sums, error) {
	var (
		r      sums
		date   time.Time
		packed []byte
	)
	if err := row.Scan(r.tally.targets(&r.connection, &date, (*string)(&r.currency), &packed)...); err != nil {
		return nil, err
	}
	r.day = DayOf(date, time.UTC)
	_, err := binary.Decode(packed, binary.LittleEndian, r.delays[:])
	return &r, err
}

// post adds the sheet to the stored sums.
func (s sheet) post(ctx context.Context, sql *database.Pipeline) error {
	rows := slices.Collect(maps.Values(s))
	var stored []*sums
	database.Collect(sql, &stored, scanSums, selectKeys, keyColumns.Args(rows)...)
	if err := sql.Flush(ctx); err != nil {
		return err
	}
	for _, was := range stored {
		s[was.key].tally.add(&was.tally)
		s[was.key].delays.add(&was.delays)
	}
	sumColumns.Queue(sql, upsertSums, rows)
	return nil
}

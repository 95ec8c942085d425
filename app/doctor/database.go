package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/local/postgres"
	"github.com/pokea-gateway/pokea/app/secret"
)

// Due times are written by one machine's clock and read by another's, and merchants check our signatures' times.
const (
	noticeableDrift = 2 * time.Second
	harmfulDrift    = 30 * time.Second
)

func (r *Report) database(ctx context.Context, url string, key secret.Key, now func() time.Time) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	db, err := database.Inspect(ctx, url)
	if err != nil {
		r.fail("database", err.Error(), "start PostgreSQL, and check the host, user, password and database in DATABASE_URL")
		return
	}
	defer func() { _ = db.Close(ctx) }()
	if seen := fmt.Sprint("PostgreSQL ", db.Major); db.Major < postgres.OldestMajor {
		r.fail("database", seen, fmt.Sprintf("upgrade to %d or later", postgres.OldestMajor))
	} else {
		r.ok("database", seen)
	}
	if db.Pooled && db.Prepares {
		r.warn("database", "it is behind a pooler, and Pokea will prepare statements",
			"add default_query_exec_mode=cache_describe to DATABASE_URL, unless this is PgBouncer 1.21 or later with max_prepared_statements above 0")
	}
	r.durability(ctx, db)
	r.schema(db)
	if db.Schema > 0 {
		r.key(ctx, db, key)
	}
	r.clock(ctx, db, now)
}

func (r *Report) unread(subject string, err error) {
	r.fail(subject, err.Error(), "check that PostgreSQL is well, and that DATABASE_URL names the user that owns Pokea's tables")
}

func (r *Report) durability(ctx context.Context, db *database.Inspection) {
	found := len(*r)
	for _, setting := range []struct{ name, bad, harm, fix string }{
		{"fsync", "off", "a power cut can destroy the database", "set fsync = on in postgresql.conf"},
		{"full_page_writes", "off", "a power cut can corrupt the database", "set full_page_writes = on in postgresql.conf"},
		{"synchronous_commit", "off", "a crash loses callbacks that were answered 200", "set synchronous_commit = on, for the server, the database and the user"},
		{"transaction_read_only", "on", "no callback can be stored", "point DATABASE_URL at the primary, and turn default_transaction_read_only off"},
	} {
		var value string
		if err := db.QueryRow(ctx, `SELECT current_setting($1)`, setting.name).Scan(&value); err != nil {
			r.unread("durability", err)
			return
		}
		if value == setting.bad {
			r.fail("durability", setting.name+" is "+value+", so "+setting.harm, setting.fix)
		}
	}
	if len(*r) == found {
		r.ok("durability", "a commit is on disk before it is answered")
	}
}

func (r *Report) schema(db *database.Inspection) {
	seen := fmt.Sprintf("it is at %d, and this Pokea's is %d", db.Schema, db.Known)
	switch {
	case db.Schema == 0:
		r.warn("schema", "the database has none of Pokea's tables", "pokea serve makes them; if you expected data, check DATABASE_URL")
	case db.Schema < db.Known:
		r.warn("schema", seen, "take a backup; pokea serve then migrates it")
	case db.Schema > db.Known:
		r.fail("schema", seen, "run the newer Pokea that migrated it")
	default:
		r.ok("schema", "up to date")
	}
}

func (r *Report) key(ctx context.Context, db *database.Inspection, key secret.Key) {
	rows, _ := db.Query(ctx, secret.SealedKeysSQL) // CollectRows reports its error.
	switch sealed, err := pgx.CollectRows(rows, pgx.RowTo[[]byte]); {
	case err != nil:
		r.unread("key", err)
	case len(sealed) == 0:
		r.ok("key", "nothing is encrypted yet")
	case secret.Fits(key, sealed):
		r.ok("key", "it opens the database")
	default:
		r.fail("key", "it does not open the database", "set POKEA_SECRET_KEY to the key that the database was set up with, or was given since")
	}
}

func (r *Report) clock(ctx context.Context, db *database.Inspection, now func() time.Time) {
	var theirs time.Time
	before := now()
	if err := db.QueryRow(ctx, `SELECT clock_timestamp()`).Scan(&theirs); err != nil {
		r.unread("clock", err)
		return
	}
	// Only what the round trip cannot explain counts.
	drift := max(0, before.Sub(theirs), theirs.Sub(now()))
	seen, fix := fmt.Sprint(drift.Round(time.Second), " from the database's"), "run NTP on both machines (timedatectl set-ntp true)"
	switch {
	case drift > harmfulDrift:
		r.fail("clock", seen, fix)
	case drift > noticeableDrift:
		r.warn("clock", seen, fix)
	default:
		r.ok("clock", "it agrees with the database's")
	}
}

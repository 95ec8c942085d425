package backup

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/pokea-gateway/pokea/app/config"
	"github.com/pokea-gateway/pokea/app/local"
	"github.com/pokea-gateway/pokea/app/secret"
)

// Readers of the feed hold cursors from after the backup, and would skip new events that took those positions again.
// No installation makes an event a microsecond, so the time in microseconds is past any position ever given out.
const skipAheadSQL = `SELECT setval(s, greatest(nextval(s), (extract(epoch FROM now()) * 1e6)::bigint))
	FROM pg_get_serial_sequence('events', 'position') s`

// Restore puts a backup into an empty database, whole or not at all. The settings must give the backup's secret key.
func Restore(ctx context.Context, cfg config.Config, path string) error {
	if _, err := os.Stat(path); err != nil {
		return err
	}
	return withTarget(ctx, cfg, local.Start, func(t target) error {
		var used bool
		if err := t.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = ANY(current_schemas(false)))`).Scan(&used); err != nil {
			return err
		}
		if used {
			return errors.New("the database is not empty, so nothing was restored: name a new one in DATABASE_URL, or a new POKEA_DATA_DIR")
		}
		if err := t.checkKey(ctx, path); err != nil {
			return err
		}
		if err := t.run(ctx, io.Discard, "pg_restore", "--single-transaction", "--dbname="+t.url, "--", path); err != nil {
			return fmt.Errorf("nothing was restored: %w", err)
		}
		for _, statement := range []string{skipAheadSQL, `ANALYZE`} {
			if _, err := t.Exec(context.WithoutCancel(ctx), statement); err != nil {
				return fmt.Errorf("the restore is unfinished, so do it again in a new database: %w", err)
			}
		}
		return nil
	})
}

// byteaCell is how COPY writes bytes.
var byteaCell = regexp.MustCompile(`\t\\\\x([0-9a-f]+)\t`)

func (t target) checkKey(ctx context.Context, path string) error {
	var table strings.Builder
	if err := t.run(ctx, &table, "pg_restore", "--data-only", "--table=data_keys", "--file=-", "--", path); err != nil {
		return fmt.Errorf("%s cannot be read as a backup: %w", path, err)
	}
	var sealed [][]byte
	for _, match := range byteaCell.FindAllStringSubmatch(table.String(), -1) {
		key, _ := hex.DecodeString(match[1]) // A damaged one fits no key.
		sealed = append(sealed, key)
	}
	if len(sealed) == 0 {
		return fmt.Errorf("%s is not a backup of Pokea", path)
	}
	if !secret.Fits(t.key, sealed) {
		return errors.New("the secret key does not open this backup, so nothing was restored: set POKEA_SECRET_KEY to the key " +
			"that was in use when it was made, or copy the secret.key of that time into the data folder")
	}
	return nil
}

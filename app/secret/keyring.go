package secret

import (
	"context"
	"errors"
	"fmt"

	"gorm.io/gorm"
)

// ErrWrongKey reports a POKEA_SECRET_KEY that the database was not set up with.
var ErrWrongKey = errors.New("POKEA_SECRET_KEY is not the key that this database was set up with: " +
	"set it to that key, without which the stored credentials cannot be read")

// Unlock returns the Box for a database's data. That data is sealed under a key of its own, made on first use
// and stored sealed under the operator's key, so a wrong POKEA_SECRET_KEY is caught at start.
func Unlock(ctx context.Context, db *gorm.DB, operator Key) (*Box, error) {
	outer, fresh := NewBox(operator), NewKey()
	var rows []struct{ Sealed []byte }
	err := db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		return errors.Join(
			tx.Exec(`LOCK TABLE data_keys IN EXCLUSIVE MODE`).Error,
			tx.Exec(`INSERT INTO data_keys (sealed) SELECT ? WHERE NOT EXISTS (SELECT FROM data_keys)`,
				outer.Seal(fresh[:], [16]byte{})).Error,
			tx.Raw(`SELECT sealed FROM data_keys`).Scan(&rows).Error)
	})
	if err != nil {
		return nil, fmt.Errorf("load the data key: %w", err)
	}
	for _, row := range rows {
		if key, err := outer.Open(row.Sealed, [16]byte{}); err == nil {
			return NewBox(Key(key)), nil
		}
	}
	return nil, ErrWrongKey
}

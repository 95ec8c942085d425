package secret

import (
	"context"
	"errors"
	"fmt"

	"gorm.io/gorm"
)

// ErrWrongKey reports a POKEA_SECRET_KEY that the database was not set up with.
var ErrWrongKey = errors.New("POKEA_SECRET_KEY is not the key that this database was set up with, or was given since: " +
	"set it to that key, without which the stored credentials cannot be read")

// Unlock returns the Box for a database's data. That data is sealed under a key of its own, made on first use
// and stored sealed under the operator's key, so a wrong POKEA_SECRET_KEY is caught at start.
func Unlock(ctx context.Context, db *gorm.DB, operator Key) (*Box, error) {
	data := NewKey()
	err := withRing(ctx, db, func(tx *gorm.DB, keys ring) (err error) {
		if len(keys) == 0 {
			return insertKey(tx, operator, data)
		}
		_, data, err = keys.open(operator)
		return err
	})
	if err != nil {
		return nil, err
	}
	return NewBox(data), nil
}

// A ring is the data key, sealed under each operator key, oldest first.
type ring []struct {
	Position int64
	Sealed   []byte
}

// withRing runs work in a transaction that has the ring to itself.
func withRing(ctx context.Context, db *gorm.DB, work func(*gorm.DB, ring) error) error {
	return db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		var keys ring
		err := errors.Join(
			tx.Exec(`LOCK TABLE data_keys IN EXCLUSIVE MODE`).Error,
			tx.Raw(`SELECT position, sealed FROM data_keys ORDER BY position`).Scan(&keys).Error)
		if err != nil {
			return fmt.Errorf("load the data key: %w", err)
		}
		return work(tx, keys)
	})
}

// open returns an operator key's place on the ring, and the data key.
func (r ring) open(operator Key) (int, Key, error) {
	outer := NewBox(operator)
	for i, row := range r {
		if data, err := outer.Open(row.Sealed, [16]byte{}); err == nil {
			return i, Key(data), nil
		}
	}
	return 0, Key{}, ErrWrongKey
}

func insertKey(tx *gorm.DB, operator, data Key) error {
	return tx.Exec(`INSERT INTO data_keys (sealed) SELECT ?`, NewBox(operator).Seal(data[:], [16]byte{})).Error
}

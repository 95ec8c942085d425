package secret

import (
	"context"
	"errors"

	"gorm.io/gorm"
)

// ErrNotNewest guards against retiring the new key with the old one.
var ErrNotNewest = errors.New("POKEA_SECRET_KEY is not the newest key: give every process the newest, then run this with it; if the newest is lost, add another")

// AddKey lets a second operator key unlock the data, so that processes can move to it one at a time.
func AddKey(ctx context.Context, db *gorm.DB, current, next Key) error {
	return withRing(ctx, db, func(tx *gorm.DB, keys ring) error {
		_, data, err := keys.open(current)
		if err != nil {
			return err
		}
		return insertKey(tx, next, data)
	})
}

// RetireKeys stops every operator key but the newest, which must be the one given, from unlocking the data. It
// returns how many there were.
func RetireKeys(ctx context.Context, db *gorm.DB, newest Key) (retired int, err error) {
	err = withRing(ctx, db, func(tx *gorm.DB, keys ring) error {
		if retired, _, err = keys.open(newest); err != nil {
			return err
		}
		if retired != len(keys)-1 {
			return ErrNotNewest
		}
		return tx.Exec(`DELETE FROM data_keys WHERE position < ?`, keys[retired].Position).Error
	})
	return retired, err
}

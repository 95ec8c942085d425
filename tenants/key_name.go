package tenants

import (
	"context"
	"fmt"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
)

// RenameKey changes the name of a key that still works.
func (s *Store) RenameKey(ctx context.Context, scope payment.Scope, key KeyID, name string) error {
	name, err := cleanName(name)
	if err != nil {
		return err
	}
	if err := database.Changed(keysOf(s.db.In(ctx), scope).Where("id = ?", key).Update("name", name)); err != nil {
		return fmt.Errorf("rename %s: %w", key, err)
	}
	return nil
}

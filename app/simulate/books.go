package simulate

import (
	"context"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Book puts a sale in the books of a test connection's fake provider, and tells Pokea nothing.
func (s *Simulator) Book(ctx context.Context, c *connection.Connection, sale provider.Sale) error {
	if c.Scope.Live {
		return errLive
	}
	return s.record(ctx, c, sale)
}

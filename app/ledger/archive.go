package ledger

import (
	"context"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
)

// WholeCallbacks lists all of a connection's callbacks with their requests, oldest first.
func (l *Ledger) WholeCallbacks(ctx context.Context, c payment.ConnectionID, paging database.Paging) (database.Page[Callback], error) {
	after, err := database.Position[payment.CallbackID](paging)
	if err != nil {
		return database.Page[Callback]{}, err
	}
	var rows []Callback
	err = database.Where(l.DB.In(ctx).Where("connection_id = ?", c), database.If("id > ?", after)).Order("id").Limit(paging.Fetch()).Find(&rows).Error
	return database.NewPage(paging, rows, func(c *Callback) payment.CallbackID { return c.ID }, func(c *Callback) Callback { return *c }), err
}

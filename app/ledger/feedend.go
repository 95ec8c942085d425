package ledger

import (
	"context"
	"fmt"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
)

// FeedEnd returns the cursor after which [Ledger.Feed] has only the events that are yet to commit.
func (l *Ledger) FeedEnd(ctx context.Context, scope payment.Scope) (cursor string, err error) {
	var last []int64
	err = l.DB.In(ctx).Raw(`SELECT position FROM events WHERE tenant_id = ? AND live = ? ORDER BY position DESC LIMIT 1`,
		scope.Tenant, scope.Live).Scan(&last).Error
	if err != nil {
		return "", fmt.Errorf("find the end of the feed: %w", err)
	}
	itself := func(position *int64) int64 { return *position }
	return database.NewPage(database.Paging{}, last, itself, itself).Next, nil
}

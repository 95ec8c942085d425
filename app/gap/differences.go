package gap

import (
	"context"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
)

// Differences is [Store.List] for the gaps that are about money, which are those that the figures count. An
// undelivered event is not one.
func (s *Store) Differences(ctx context.Context, scope payment.Scope, f Filter, paging database.Paging) (database.Page[Gap], error) {
	narrowed := Store{DB: &database.DB{Gorm: s.DB.Gorm.Where("kind <> ?", payment.GapUndelivered)}}
	return narrowed.List(ctx, scope, f, paging)
}

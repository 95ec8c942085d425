package delivery

import (
	"context"
	"time"
)

// NextDue returns when the first of some endpoints' deliveries is due, and which endpoint's that is. One that is on
// its way is still due. The time is zero if none is.
func (s *Store) NextDue(ctx context.Context, endpoints []EndpointID) (EndpointID, time.Time, error) {
	var next struct {
		EndpointID EndpointID
		DueAt      time.Time
	}
	err := s.db.In(ctx).Raw(`SELECT endpoint_id, due_at FROM deliveries WHERE endpoint_id IN ? AND due_at IS NOT NULL ORDER BY due_at LIMIT 1`,
		endpoints).Scan(&next).Error
	return next.EndpointID, next.DueAt, err
}

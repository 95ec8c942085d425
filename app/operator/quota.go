package operator

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/payment"
)

// fullLifetime is how old a process's list of full scopes may get, by the real clock, before it is read again.
const fullLifetime = time.Second

type fullScopes struct {
	scopes atomic.Pointer[map[payment.Scope]bool]
	// reading is set from the start of a read until its result is too old.
	reading atomic.Bool
}

// Full reports, with no I/O, whether a scope has used up its quota. It answers from memory and has that refreshed
// in the background, so it also works in a process that runs no chores. In doubt, a scope is not full.
func (s *Service) Full(scope payment.Scope) bool {
	if !s.full.reading.Load() && s.full.reading.CompareAndSwap(false, true) {
		go s.readFull()
	}
	scopes := s.full.scopes.Load()
	return scopes != nil && (*scopes)[scope]
}

// readFull goes on for as long as any scope is full. If it waited to be asked, the first callback after a quota was
// raised would be refused.
func (s *Service) readFull() {
	defer s.full.reading.Store(false)
	for more := true; more; time.Sleep(fullLifetime) {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		rows, _ := s.DB.Pool.Query(ctx, `SELECT tenant_id, live FROM storage WHERE bytes >= quota`) // ForEachRow reports its error.
		scopes, scope := map[payment.Scope]bool{}, payment.Scope{}
		_, err := pgx.ForEachRow(rows, []any{&scope.Tenant, &scope.Live}, func() error {
			scopes[scope] = true
			return nil
		})
		if cancel(); err != nil {
			s.Log.Debug("the storage quotas could not be read", "error", err)
		}
		s.full.scopes.Store(&scopes)
		more = len(scopes) > 0
	}
}

// SetQuota gives a tenant a live quota of its own, from [ParseSize], or with zero returns it to the installation's.
func (s *Service) SetQuota(ctx context.Context, tenant payment.TenantID, quota Size) error {
	if quota == 0 {
		return s.DB.In(ctx).Exec(`DELETE FROM quotas WHERE tenant_id = ?`, tenant).Error
	}
	return s.DB.In(ctx).Exec(`INSERT INTO quotas (tenant_id, bytes) VALUES (?, ?)
		ON CONFLICT (tenant_id) DO UPDATE SET bytes = excluded.bytes`, tenant, quota).Error
}

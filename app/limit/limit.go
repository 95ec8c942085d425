package limit

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/secret"
)

// purgeBatch bounds one run of [Limiter.Purge].
const purgeBatch = 5000

// A Limiter counts in PostgreSQL. It stores keyed hashes, not addresses.
type Limiter struct {
	DB  *database.DB
	Box *secret.Box
	Now func() time.Time
}

// Take counts all of the uses or none. A refusal is a fault of kind KindLimited that says how long to wait, and
// does not lengthen that wait.
func (l *Limiter) Take(ctx context.Context, uses ...Use) error {
	return l.TakeIn(l.DB.In(ctx), uses...)
}

// TakeIn is Take as part of a transaction, which a refusal leaves usable.
func (l *Limiter) TakeIn(tx *gorm.DB, uses ...Use) error {
	if len(uses) == 0 {
		return nil
	}
	now := l.Now().Truncate(time.Microsecond)
	// Rows are locked in one order, so that two takers cannot deadlock.
	uses = slices.SortedFunc(slices.Values(uses), func(a, b Use) int { return strings.Compare(a.name, b.name) })
	return tx.Transaction(func(tx *gorm.DB) error {
		var longest time.Duration
		for _, use := range uses {
			var fullAt time.Time
			step := use.rule.step()
			err := tx.Raw(`INSERT INTO limits AS l (full_at, key) VALUES (?, ?)
				ON CONFLICT (key) DO UPDATE SET full_at = greatest(l.full_at + ? * interval '1 microsecond', excluded.full_at)
				RETURNING full_at`, now.Add(step), l.Box.Fingerprint(use.name), step.Microseconds()).Scan(&fullAt).Error
			if err != nil {
				return fmt.Errorf("count a use of %s: %w", use.rule.Name, err)
			}
			longest = max(longest, use.rule.wait(fullAt.Add(-step), now))
		}
		if longest > 0 {
			return exceeded{longest}
		}
		return nil
	})
}

// Refund gives back uses that were taken. Taking first and refunding a success counts only failures, and lets no
// crowd of simultaneous attempts through.
func (l *Limiter) Refund(ctx context.Context, uses ...Use) error {
	for _, use := range uses {
		err := l.DB.In(ctx).Exec(`UPDATE limits SET full_at = full_at - ? * interval '1 microsecond' WHERE key = ?`,
			use.rule.step().Microseconds(), l.Box.Fingerprint(use.name)).Error
		if err != nil {
			return fmt.Errorf("refund a use of %s: %w", use.rule.Name, err)
		}
	}
	return nil
}

// Purge is the chore that forgets keys whose uses have all come back.
func (l *Limiter) Purge(ctx context.Context) error {
	return l.DB.In(ctx).Exec(`DELETE FROM limits WHERE key = ANY (ARRAY(
		SELECT key FROM limits WHERE full_at < ? ORDER BY full_at LIMIT ? FOR UPDATE SKIP LOCKED))`, l.Now(), purgeBatch).Error
}

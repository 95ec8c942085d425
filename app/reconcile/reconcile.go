// Package reconcile compares Pokea's books with providers' listings and statements.
//
// A listing or a statement is a book, and both take one path. Intake matches each line to the ledger without a lock
// and stores it. The few lines that are at odds with the ledger are then reviewed under the tenant's lock, where a
// listing's are applied and a statement's open gaps. Last come the payments that the books leave out, and the days'
// totals. Gaps and totals follow from the stored lines alone, so any run can be repeated, and undoing a statement
// is deleting its lines.
package reconcile

import (
	"context"
	"log/slog"
	"time"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/gap"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/period"
	"github.com/pokea-gateway/pokea/app/poll"
	"github.com/pokea-gateway/pokea/app/secret"
)

const (
	day   = 24 * time.Hour
	drift = payment.Drift
	// keptMonths is the shortest time for which payments' ids are kept. An older line may have been announced.
	keptMonths = 13
)

// A Service reconciles.
type Service struct {
	DB          *database.DB
	Box         *secret.Box
	Connections *connection.Store
	Ledger      *ledger.Ledger
	Polls       *poll.Service
	Gaps        *gap.Store
	Log         *slog.Logger
	Now         func() time.Time
	// Full reports whether a scope has used up its storage quota.
	Full func(payment.Scope) bool
	// GiveWay waits for a burst of callbacks.
	GiveWay func(context.Context)
}

// An audit is the work of one run, or of one person's verdict, on one connection.
type audit struct {
	*Service
	*connection.Connection
	now time.Time
	// floor is where history ends.
	floor  time.Time
	result Result
	// touched holds the time of every line stored and all time covered.
	touched period.Period
}

func (s *Service) audit(c *connection.Connection) *audit {
	now := s.Now().UTC().Truncate(time.Microsecond)
	// Providers give whole seconds.
	return &audit{Service: s, Connection: c, now: now, floor: later(c.StartsAt.Truncate(time.Second), horizon(now))}
}

func horizon(now time.Time) time.Time { return now.AddDate(0, -keptMonths, 0) }

// listing is the source of the connection's listings.
func (a *audit) listing() gap.Source { return gap.Source(a.ID) }

func (a *audit) touch(from, to time.Time) {
	if a.touched.From.IsZero() || from.Before(a.touched.From) {
		a.touched.From = from
	}
	a.touched.To = later(a.touched.To, to)
}

// conclude draws the consequences of the lines stored. Payments from before the given time can be found missing.
func (a *audit) conclude(ctx context.Context, before time.Time) error {
	if a.touched.From.IsZero() {
		return nil
	}
	if err := a.review(ctx, widen(a.touched, 2*day)); err != nil {
		return err
	}
	near := widen(a.touched, day)
	if err := a.findAbsent(ctx, period.Period{From: later(near.From, a.floor), To: earlier(near.To, before)}); err != nil {
		return err
	}
	return a.total(ctx, near)
}

func widen(p period.Period, by time.Duration) period.Period {
	return period.Period{From: p.From.Add(-by), To: p.To.Add(by)}
}

func later(x, y time.Time) time.Time {
	if y.After(x) {
		return y
	}
	return x
}

func earlier(x, y time.Time) time.Time {
	if y.Before(x) {
		return y
	}
	return x
}

package reconcile

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
)

const (
	lease       = 20 * time.Second
	maxAttempts = 5
	// A process makes this many listings and imports at once, but only one import of a large file, for its memory.
	maxListings = 8
	maxImports  = 2
	largeFile   = 2 << 20
)

var errGaveUp = fault.Conflict("", lang.T(
	"Pokea could not finish this, through a fault of its own. Try again.",
	"Pokea n’a pas pu terminer, en raison d’une erreur interne. Réessayez."))

// A connection has one run at a time. A unique index settles a race for it.
const claimSQL = `UPDATE runs SET state = 'running', attempts = attempts + 1, leased_until = now() + ?::interval WHERE id = (
	SELECT id FROM runs r WHERE state IN ('queued', 'running') AND (kind = 'statement') = ? AND (? OR size < ?)
		AND (state = 'running' AND leased_until < now()
			OR state = 'queued' AND NOT EXISTS (SELECT FROM runs WHERE connection_id = r.connection_id AND state = 'running'))
	ORDER BY slot IS NOT NULL, id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING *`

// List is the chore that makes the daily, hourly and manual runs that are queued.
func (s *Service) List(ctx context.Context) error { return s.work(ctx, false, maxListings) }

// Import is the chore that imports and undoes the statements that are queued.
func (s *Service) Import(ctx context.Context) error { return s.work(ctx, true, maxImports) }

// work claims runs until none is waiting or under way.
func (s *Service) work(ctx context.Context, statements bool, limit int) (err error) {
	ended := make(chan Run, limit)
	active, large := 0, false
	for {
		if active < limit && err == nil {
			var run Run
			if run, err = s.claim(ctx, statements, !large); err == nil && !run.ID.IsZero() {
				active, large = active+1, large || run.Size >= largeFile
				go func() {
					s.perform(ctx, &run)
					ended <- run
				}()
				continue
			}
		}
		if active == 0 {
			return err
		}
		select {
		case run := <-ended:
			active, large = active-1, large && run.Size < largeFile
		case <-time.After(time.Second / 2):
		}
	}
}

// claim leases the next run. It returns the zero Run when there is none.
func (s *Service) claim(ctx context.Context, statements, large bool) (run Run, err error) {
	if err := ctx.Err(); err != nil {
		return run, err
	}
	ctx, cancel := database.Uninterrupted(ctx)
	defer cancel()
	err = s.DB.In(ctx).Raw(claimSQL, lease, statements, large, largeFile).Scan(&run).Error
	if database.Violates(err, "runs_one_at_a_time") {
		return Run{}, nil
	}
	return run, err
}

// held selects a run while its lease is still this worker's.
func (s *Service) held(ctx context.Context, run *Run) *gorm.DB {
	return s.DB.In(ctx).Model(&Run{}).Where("id = ? AND state = 'running' AND attempts = ?", run.ID, run.Attempts)
}

// perform makes one attempt at a run. After a failure of Pokea's own, or a kill, the lease runs out and the run is
// made again from its start.
func (s *Service) perform(ctx context.Context, run *Run) {
	working, stop := context.WithCancel(ctx)
	defer stop()
	go s.keepLease(working, stop, Run{ID: run.ID, Attempts: run.Attempts})
	err := s.attempt(working, run)

	ending, cancel := database.Uninterrupted(ctx)
	defer cancel()
	switch {
	case err == nil:
		err = s.finish(ending, run)
	case ctx.Err() != nil:
		err = s.held(ending, run).Updates(&Run{State: Queued}).Error
	}
	if err != nil {
		s.Log.Error("a reconciliation run failed", "run", run.ID, "attempt", run.Attempts, "error", err)
	}
}

func (s *Service) keepLease(ctx context.Context, lost func(), run Run) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(lease / 4):
		}
		if renewed := s.held(ctx, &run).Update("leased_until", gorm.Expr("now() + ?::interval", lease)); errors.Is(database.Changed(renewed), fault.ErrNotFound) {
			lost()
		}
	}
}

func (s *Service) attempt(ctx context.Context, run *Run) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	// Get reads past the cache, so that a run that follows a change of settings sees it.
	c, err := s.Connections.Get(ctx, run.scope(), run.ConnectionID)
	if errors.Is(err, fault.ErrNotFound) {
		c, err = s.Connections.ByID(ctx, run.ConnectionID)
	}
	if err != nil && run.Attempts <= maxAttempts {
		return err
	}
	switch {
	case err != nil, run.Attempts > maxAttempts && run.Kind != Statement, run.Attempts > 2*maxAttempts:
		run.State, run.Result.Error = Failed, errGaveUp
		return nil
	case run.UndoneBy != "":
		run.State = Undone
		return s.audit(c).withdraw(ctx, run)
	case run.Attempts > maxAttempts:
		run.State, run.Result.Error = Failed, errGaveUp
		return s.audit(c).withdraw(ctx, run)
	case run.Kind == Statement:
		return s.audit(c).importStatement(ctx, run)
	}
	return s.audit(c).list(ctx, run)
}

func (s *Service) finish(ctx context.Context, run *Run) error {
	run.FinishedAt = new(s.Now())
	return s.DB.In(ctx).Transaction(func(tx *gorm.DB) error {
		saved := tx.Model(run).Where("state = 'running' AND attempts = ?", run.Attempts).
			Select("state", "finished_at", "starts", "ends", "result", "mapping").Updates(run)
		if err := database.Changed(saved); err != nil || run.Kind != Statement || run.Result.Preview != nil {
			return err
		}
		return tx.Exec(`DELETE FROM statement_parts WHERE run_id = ?`, run.ID).Error
	})
}

// countGaps notes the open gaps of the time that a run is about.
func (a *audit) countGaps(ctx context.Context, from, to time.Time) error {
	return a.DB.Pool.QueryRow(ctx, `SELECT count(*) FROM gaps WHERE connection_id = $1 AND state = 'open' AND occurred_at >= $2 AND occurred_at < $3`,
		a.ID, from, to).Scan(&a.result.Gaps)
}

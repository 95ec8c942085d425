package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/gap"
	"github.com/pokea-gateway/pokea/app/payment"
)

const intakeBatch = 2000

// An intake matches and stores one book's lines. It changes no payment and takes no lock. While one batch is being
// stored, the next is read and matched.
type intake struct {
	*audit
	ctx     context.Context
	storing *errgroup.Group
	source  gap.Source
	rules   payment.Rules
	batch   []*line
	// progress, if set, is called after each batch.
	progress func() error
}

func (a *audit) intake(ctx context.Context, source gap.Source) *intake {
	in := &intake{audit: a, source: source, rules: a.Book().Rules}
	in.storing, in.ctx = errgroup.WithContext(ctx)
	in.storing.SetLimit(1)
	return in
}

// add takes a clean observation with the time of its line, which may be zero.
func (in *intake) add(o payment.Observation, at time.Time) error {
	in.result.Lines++
	in.queue(o, at)
	if o.Status == payment.Reversed && !o.PaidAt.IsZero() {
		// One line stands for both the payment and its reversal.
		o.Status = payment.Succeeded
		in.queue(o, at)
	}
	if len(in.batch) < intakeBatch {
		return nil
	}
	return in.flush()
}

func (in *intake) queue(o payment.Observation, at time.Time) {
	in.batch = append(in.batch, &line{
		at: at, key: keyOf(in.rules, &o), status: o.Status, source: in.source,
		connection: in.ID, says: o, gross: o.Amount, fee: o.Fee,
	})
}

// close stores what is left. Its error comes before any that a failed store made the reader return.
func (in *intake) close() error {
	err := in.flush()
	return cmp.Or(in.storing.Wait(), err)
}

func (in *intake) flush() error {
	lines := in.batch
	if in.batch = nil; len(lines) == 0 {
		return nil
	}
	var keys []payment.Key
	for _, l := range lines {
		keys = append(keys, in.rules.Keys(&l.says)...)
	}
	named, err := in.Ledger.Named(in.ctx, in.Book(), keys)
	if err != nil {
		return err
	}
	seen := make(map[place]bool, len(lines))
	lines = slices.DeleteFunc(lines, func(l *line) bool {
		if !in.sort(l, named) || seen[l.place] {
			return true
		}
		seen[l.place] = true
		in.touch(l.at, l.at.Add(time.Second))
		return false
	})
	in.storing.Go(func() error {
		return in.DB.Pipeline(in.ctx, func(sql *database.Pipeline) error {
			lineColumns.Queue(sql, storeLines, lines)
			return nil
		})
	})
	if in.progress != nil {
		if err := in.progress(); err != nil {
			return fmt.Errorf("record progress: %w", err)
		}
	}
	return nil
}

// sort decides whether a line is at odds with the ledger, and reports whether it is worth keeping.
func (in *intake) sort(l *line, named map[payment.Key]*payment.Payment) (keep bool) {
	o := &l.says
	var p *payment.Payment
	whole := true // every id names this one payment
	for _, key := range in.rules.Keys(o) {
		p = cmp.Or(p, named[key])
		whole = whole && named[key] != nil && named[key].ID == p.ID
	}
	old := !l.at.IsZero() && l.at.Before(in.floor)
	if p == nil {
		if old {
			in.result.History++
		}
		l.at, l.atOdds = cmp.Or(l.at, in.now), true
		// A statement's payouts are withdrawals, unless Pokea knows them.
		return !old && l.movesMoney() && (l.listed() || o.Kind != payment.KindPayout)
	}

	in.result.Matched++
	if l.at = cmp.Or(l.at, p.Time()); o.Status == payment.Unknown && p.Paid() {
		l.status = payment.Succeeded // Paystack's line for a payment that was refunded
	}
	l.match(p)
	if l.status == payment.Reversed {
		in.touch(p.Time(), p.Time().Add(time.Second)) // A listing may have counted the reversal on that day.
	}
	l.atOdds = !old && (!p.MergedInto.IsZero() || disagreement(o, p).Kind != "" ||
		l.listed() && (teaches(o, p) || !whole && o.Status == payment.Succeeded))
	return l.atOdds || (l.movesMoney() || p.Paid()) && !l.at.Before(horizon(in.now))
}

package reconcile

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pokea-gateway/pokea/app/gap"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// A reviewer decides what follows from each line that is at odds with the ledger.
type reviewer struct {
	*audit
	account payment.Connection
	// accepting says that a person is about to accept the lines, which is worth a wider search for lookalikes.
	accepting bool
	// renames says that the listing may use other ids than the callbacks, so its unknown lines need a person.
	renames bool
	// paired holds the payments that a statement's line stands for although they share no id.
	paired map[payment.ID]payment.Key

	// These are of the batch in hand.
	unlisted       map[payment.Money][]*payment.Payment
	book           *payment.Book
	raised, closed []*gap.Gap
	changed        []*line
}

func (a *audit) reviewer(ctx context.Context) (r *reviewer, err error) {
	r = &reviewer{audit: a, account: a.Book(), paired: map[payment.ID]payment.Key{}}
	if renamer, ok := a.Provider.(provider.Renamer); ok {
		var prefix string
		if prefix, r.renames = renamer.OtherIDs(a.Account); !r.renames {
			r.renames, err = a.Ledger.HasIDsLike(ctx, a.Book(), prefix)
		}
	}
	return r, err
}

// judge reviews lines, which are in order of time, in one transaction.
func (r *reviewer) judge(ctx context.Context, batch []*dispute) (err error) {
	if r.unlisted, err = r.unlistedNear(ctx, batch); err != nil {
		return err
	}
	ahead := make([]payment.Observation, len(batch))
	for i, d := range batch {
		ahead[i] = d.says
	}
	return r.Ledger.Update(ctx, r.Book(), ahead, func(tx *ledger.Tx, book *payment.Book) error {
		r.book, r.raised, r.closed, r.changed = book, nil, nil, nil
		for _, d := range batch {
			o := d.says
			if d.reversed && o.Status == payment.Succeeded {
				o.Status = payment.Reversed // Money that has gone back is never announced as paid.
			}
			if found := book.Find(&o); len(found) > 0 {
				paid := max(0, slices.IndexFunc(found, func(p payment.Payment) bool { return p.Paid() }))
				r.known(d, &o, found[paid])
			} else {
				r.unknown(d, &o)
			}
		}
		gap.Close(tx.SQL, r.closed, tx.Now)
		gap.Raise(tx.SQL, r.raised)
		lineColumns.Queue(tx.SQL, storeLines, r.changed)
		return nil
	})
}

// known handles a line that names a payment. A listing is believed, and a statement only compared.
func (r *reviewer) known(d *dispute, o *payment.Observation, p payment.Payment) {
	r.keepOnly(d, "")
	var differs payment.Gap
	if !d.at.Before(r.floor) {
		if d.listed() && o.Status.Final() {
			p = r.apply(o, p.Paid())
		}
		differs = disagreement(o, &p)
	}
	retried := d.paid && !d.movesMoney() // A failed try and the success can have one id.
	if retried || differs.Kind == payment.GapAmountDiffers && (d.listed() || slices.ContainsFunc(p.Gaps(), isAmount)) {
		differs = payment.Gap{} // The ledger opens the gap of an amount that it knows.
	}
	// A disagreement about the success is over once the payment is paid, or once its money has gone back.
	if d.reversed || p.Paid() && (d.movesMoney() || retried) {
		r.closed = append(r.closed, &gap.Gap{ConnectionID: r.ID, Kind: payment.GapStatusDiffers, Subject: p.ID.String()})
	}
	if differs.Kind != "" {
		g := gap.About(&p, differs, r.now)
		if g.Source, g.Line = d.source, o; o.Status == payment.Reversed {
			g.Subject = gap.ReversalSubject(p.ID)
		}
		r.raised = append(r.raised, g)
	}
	d.match(&p)
	d.atOdds = differs.Kind != ""
	r.changed = append(r.changed, &d.line)
}

func isAmount(g payment.Gap) bool { return g.Kind == payment.GapAmountDiffers }

// apply gives a listing's line to the ledger, and returns its payment.
func (r *reviewer) apply(o *payment.Observation, wasPaid bool) payment.Payment {
	p, _ := r.book.Payment(r.book.Apply(o, time.Time{}).Payment)
	if !wasPaid && p.Kind == payment.KindPayment && p.Status == payment.Succeeded && p.Source == payment.FromListing {
		r.result.Recovered++
	}
	return p
}

// unknown handles a line that names no payment.
func (r *reviewer) unknown(d *dispute, o *payment.Observation) {
	// A line with no time may be history.
	believed := d.listed() && o.Placement == payment.PlaceAnywhere && !o.PaidAt.IsZero() && !r.renames
	sale := o.Kind == payment.KindPayment && o.Status == payment.Succeeded
	var twin *payment.Payment
	var free bool
	if sale {
		twin, free = r.lookalike(d)
	}
	switch {
	case d.at.Before(r.floor) || !d.movesMoney():
		r.keepOnly(d, "")
	case sale && slices.Contains(d.raised, payment.GapPossibleDuplicate):
		r.raise(d, payment.GapPossibleDuplicate, twin) // The doubt is a person's to lift.
	case free && !d.listed():
		r.paired[twin.ID] = d.key
		r.keepOnly(d, "")
	case twin != nil:
		r.raise(d, payment.GapPossibleDuplicate, twin)
	case believed:
		r.known(d, o, r.apply(o, false))
	case sale:
		r.raise(d, payment.GapMissingHere, nil)
	default:
		r.keepOnly(d, "")
	}
}

// raise opens a gap about a line that has no payment.
func (r *reviewer) raise(d *dispute, kind payment.GapKind, twin *payment.Payment) {
	r.keepOnly(d, kind)
	g := &gap.Gap{
		ID: id.New[gap.ID](), TenantID: r.Scope.Tenant, Live: r.Scope.Live, ConnectionID: r.ID, Kind: kind, Subject: string(d.key),
		TransactionID: cmp.Or(d.says.TransactionID, payment.TransactionID(d.says.Receipt)),
		Amount:        d.says.Amount.MinorOrNull(), Currency: d.says.Amount.Currency,
		OccurredAt: d.at, OpenedAt: r.now, State: gap.Open, Source: d.source, Line: &d.says,
	}
	if twin != nil {
		g.PaymentID = twin.ID
	}
	r.raised = append(r.raised, g)
}

// keepOnly closes the gaps about a line's key, but for one kind.
func (r *reviewer) keepOnly(d *dispute, kind payment.GapKind) {
	for _, raised := range d.raised {
		if raised != kind && d.movesMoney() {
			r.closed = append(r.closed, &gap.Gap{ConnectionID: r.ID, Kind: raised, Subject: string(d.key)})
		}
	}
}

package ui

import (
	"cmp"
	"slices"
	"time"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/gap"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/period"
)

var (
	gapStates = []gap.State{gap.Open, gap.Accepted, gap.Dismissed, gap.Closed}
	gapKinds  = append(payment.MoneyGapKinds(), payment.GapUndelivered)
)

// moneyGaps stands, in the filter, for every kind that the figures count.
const moneyGaps = "money"

// A gapSide is what one party's records say.
type gapSide struct {
	payment.Facts
	status payment.Status
	at     time.Time
	link   string
}

func sideOf(p *payment.Payment) *gapSide {
	s := &gapSide{Facts: p.Facts, status: p.Status, at: p.Time(), link: "/payments/" + p.ID.String()}
	s.Amount, s.Reference = p.Gross(), p.OrderReference()
	return s
}

// A comparedGap is a gap with its two sides. A nil side has no record.
type comparedGap struct {
	gap.Gap
	ours, theirs *gapSide
}

func (r *request) compare(gaps []gap.Gap) ([]comparedGap, error) {
	var ids []payment.ID
	for _, g := range gaps {
		ids = append(ids, g.PaymentID, g.Resembles)
	}
	payments, err := r.Ledger.PaymentsByID(r.ctx, ids)
	compared := make([]comparedGap, len(gaps))
	for i, g := range gaps {
		c := comparedGap{Gap: g}
		if g.Line != nil {
			c.theirs = &gapSide{Facts: g.Line.Facts, status: g.Line.Status, at: g.Line.PaidAt}
		}
		if j := slices.IndexFunc(payments, func(p payment.Payment) bool { return p.ID == g.PaymentID }); j >= 0 {
			p := &payments[j]
			c.ours = sideOf(p)
			if g.Source.IsZero() {
				c.theirs = &gapSide{Facts: p.Facts, status: p.Reported.Status, at: p.PaidAt}
				c.theirs.Amount = cmp.Or(p.Listed, p.Gross())
			}
			if g.Source.IsZero() && g.Kind == payment.GapAmountDiffers && !p.Listed.Known() {
				c.ours.Amount = cmp.Or(p.Price(), p.Gross())
			}
		}
		if j := slices.IndexFunc(payments, func(p payment.Payment) bool { return p.ID == g.Resembles }); j >= 0 && c.ours != nil {
			c.ours.status = c.theirs.status
			c.ours, c.theirs = sideOf(&payments[j]), c.ours
		}
		compared[i] = c
	}
	return compared, err
}

// gapList is one page of the gaps that a filter lets through.
type gapList struct {
	page        database.Page[gap.Gap]
	gaps        []comparedGap
	filter      gap.Filter
	kind        string // as chosen: a kind, moneyGaps or nothing
	totals      []gap.Total
	connections []option
}

func (l *gapList) narrowed() bool { return l.kind != "" || l.filter != gap.Filter{State: gap.Open} }

func listGaps(r *request) (err error) {
	l := &gapList{filter: gap.Filter{
		State: gap.State(cmp.Or(r.query("state"), string(gap.Open))), Connection: id.Parse[payment.ConnectionID](r.query("connection")),
	}}
	if !slices.Contains(gapStates, l.filter.State) {
		l.filter.State = gap.Open
	}
	if kind := payment.GapKind(r.query("kind")); slices.Contains(gapKinds, kind) {
		l.filter.Kind, l.kind = kind, string(kind)
	} else if kind == moneyGaps {
		l.filter.NotKind, l.kind = payment.GapUndelivered, moneyGaps
	}
	if p, known := r.Providers.Find(payment.ProviderID(r.query("provider"))); known {
		l.filter.Provider = p.Spec().ID
	}
	if l.filter.Period, err = period.Parse(r.query("from"), r.query("to"), r.Shop.Zone()); r.blame(err) {
		l.filter.Period = period.Period{}
	}
	if l.page, err = r.Gaps.List(r.ctx, r.Scope, l.filter, r.paging()); err != nil {
		return err
	}
	if l.gaps, err = r.compare(l.page.Data); err != nil {
		return err
	}
	if !l.narrowed() {
		if l.totals, err = r.Gaps.Totals(r.ctx, r.Scope); err != nil {
			return err
		}
	}
	connections, err := r.Connections.List(r.ctx, r.Scope)
	if err != nil {
		return err
	}
	l.connections = []option{{Label: r.T("gaps.any")}}
	for _, c := range connections {
		l.connections = append(l.connections, option{Value: c.ID.String(), Label: c.Title()})
	}
	return r.render(gapsPage(r, l))
}

// gapOptions labels values with the messages that have a prefix.
func gapOptions[T ~string](r *request, prefix string, values []T) (options []option) {
	for _, value := range values {
		options = append(options, option{Value: string(value), Label: r.T(prefix + string(value))})
	}
	return options
}

func (r *request) resolution() gap.Resolution {
	return gap.Resolution{Action: gap.Action(r.field("action")), Person: r.Session.User.Email, Note: r.field("note")}
}

func resolveGaps(r *request) error {
	var ids []gap.ID
	for _, text := range r.fields(cmp.Or(r.field("which"), "gap")) {
		ids = append(ids, id.Parse[gap.ID](text))
	}
	settled, err := r.Gaps.ResolveAll(r.ctx, r.Scope, ids, r.resolution())
	if r.blame(err) {
		return listGaps(r)
	} else if err != nil {
		return err
	}
	if len(ids) == 1 {
		r.subject = ids[0].String()
	}
	return r.done(r.here("after", ""), r.N("gaps.settled", settled))
}

func showGap(r *request) error {
	g, err := r.Gaps.Get(r.ctx, r.Scope, id.Parse[gap.ID](r.param("id")))
	if err != nil {
		return err
	}
	compared, err := r.compare([]gap.Gap{g})
	if err != nil {
		return err
	}
	return r.render(gapPage(r, &compared[0]))
}

func resolveGap(r *request) error {
	g, err := r.Gaps.Resolve(r.ctx, r.Scope, id.Parse[gap.ID](r.param("id")), r.resolution())
	if r.blame(err) {
		return showGap(r)
	} else if err != nil {
		return err
	}
	return r.done("/gaps/"+g.ID.String(), r.N("gaps.settled", 1))
}

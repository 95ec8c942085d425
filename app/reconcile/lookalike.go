package reconcile

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/period"
)

// unlistedNear returns, by amount, the paid payments that no line names and that could be one of the given lines.
func (a *audit) unlistedNear(ctx context.Context, batch []*dispute) (map[payment.Money][]*payment.Payment, error) {
	found := map[payment.Money][]*payment.Payment{}
	var window period.Period
	var amounts []int64
	search := func() error {
		if len(amounts) == 0 {
			return nil
		}
		return a.eachUnlisted(ctx, window, amounts, func(payments []payment.Payment) error {
			for i := range payments {
				p := &payments[i]
				found[p.Gross()] = append(found[p.Gross()], p)
			}
			return nil
		})
	}
	// Lines whose surroundings overlap share one search.
	for _, d := range batch {
		if !d.payment.IsZero() || d.status != payment.Succeeded || d.says.Kind != payment.KindPayment {
			continue
		}
		if from := d.at.Add(-drift - payment.DefaultLifetime); from.After(window.To) {
			if err := search(); err != nil {
				return nil, err
			}
			window.From, amounts = from, nil
		}
		if window.To = d.at.Add(drift + time.Second); !slices.Contains(amounts, d.says.Amount.Minor) {
			amounts = append(amounts, d.says.Amount.Minor)
		}
	}
	return found, search()
}

// lookalike returns the nearest payment that a line could be under another id. free says that the two have no ids
// to compare, and that no other line stands for the payment.
func (r *reviewer) lookalike(d *dispute) (twin *payment.Payment, free bool) {
	o := &d.says
	for _, p := range r.unlisted[o.Amount] {
		// With no time of its own, a payment is dated from its registration.
		if after := d.at.Sub(p.Time()); after < -drift || after > drift && (!p.PaidAt.IsZero() || after > drift+payment.DefaultLifetime) {
			continue
		}
		if d.listed() && p.Half == payment.PushHalf {
			continue // The ledger links a listing's line to its push.
		}
		ours, theirs := payment.FoldReference(p.OrderReference()), payment.FoldReference(o.Reference)
		sameOrder := theirs != "" && (ours == theirs || string(p.TransactionID) == o.Reference)
		sameSort := shareForm(formsOf(&p.Facts), formsOf(&o.Facts))
		if !sameOrder && (sameSort || contradict(ours, theirs) || contradict(p.Payer.Phone, o.Payer.Phone)) {
			continue
		}
		available := !sameSort && (r.paired[p.ID] == "" || r.paired[p.ID] == d.key)
		if twin == nil || available && !free || available == free && d.at.Sub(p.Time()).Abs() < d.at.Sub(twin.Time()).Abs() {
			twin, free = p, available
		}
	}
	return twin, free
}

func contradict[T ~string](x, y T) bool { return x != "" && y != "" && x != y }

var idPrefix = regexp.MustCompile(`^[a-z][a-z0-9]{0,3}[_-]`)

// formsOf returns the sorts of id that a payment or a line has: a prefix such as "cos-", digits alone, or whichever
// separators it uses. Two different ids of one sort are two payments; ids of two sorts say nothing.
func formsOf(f *payment.Facts) (forms []string) {
	for _, text := range []string{string(f.TransactionID), string(f.Receipt)} {
		switch prefix := idPrefix.FindString(strings.ToLower(text)); {
		case text == "":
		case prefix != "":
			forms = append(forms, prefix)
		case strings.Trim(text, "0123456789") == "":
			forms = append(forms, "digits")
		default:
			separator := strings.IndexAny(text, "._-/")
			forms = append(forms, "text"+text[max(separator, 0):separator+1])
		}
	}
	return forms
}

func shareForm(x, y []string) bool {
	return slices.ContainsFunc(x, func(form string) bool { return slices.Contains(y, form) })
}

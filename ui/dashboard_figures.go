package ui

import (
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/report"
)

// A figureName is one of the five figures. It is also its class, and part of its messages' keys.
type figureName string

const (
	collectedFigure  figureName = "collected"
	duplicatesFigure            = figureName(ledger.FigureDuplicates)
	lateFigure                  = figureName(ledger.FigureLate)
	lostFigure                  = figureName(ledger.FigureLost)
	gapsFigure       figureName = "gaps"
)

var watchedFigures = []figureName{duplicatesFigure, lateFigure, lostFigure, gapsFigure}

// A shownFigure is one figure of one slice.
type shownFigure struct {
	report.Figure
	name figureName
	of   *slice
}

func (s *slice) figure(name figureName) shownFigure {
	f := shownFigure{name: name, of: s}
	switch name {
	case collectedFigure:
		f.Figure = s.Collected
	case duplicatesFigure:
		f.Figure = s.Duplicates
	case lateFigure:
		f.Figure = s.Late.Figure
	case lostFigure:
		f.Figure = s.Lost
	case gapsFigure:
		f.Figure = report.Figure{Count: s.Gaps.Count, Rate: s.Gaps.Rate, Amounts: s.Gaps.Amounts}
	}
	return f
}

// unreconciled reports whether the figure is a gap of which nothing is known, which is never shown as zero.
func (f shownFigure) unreconciled() bool {
	return f.name == gapsFigure && !f.of.Gaps.Reconciled && f.Count == 0
}

// rows is the address of what the figure counts.
func (f shownFigure) rows() string {
	switch {
	case f.name == collectedFigure:
		return f.of.link("/payments", "status", string(payment.Succeeded))
	case f.unreconciled():
		return "/reconciliation"
	case f.name == gapsFigure:
		return f.of.link("/gaps", "kind", moneyGaps)
	}
	return f.of.link("/payments", "figure", string(f.name))
}

func (f shownFigure) headline(r *request) []string {
	if f.unreconciled() {
		return []string{r.T("dashboard.unreconciled")}
	}
	return r.amounts(f.Amounts)
}

// counted is the count with its noun: "11 payments".
func (f shownFigure) counted(r *request) string {
	if f.name == gapsFigure {
		return r.N("dashboard.count.gaps", int(f.Count))
	}
	return r.N("dashboard.count.payments", int(f.Count))
}

// brief is the figure in one line.
func (f shownFigure) brief(r *request) string {
	text := strings.Join(f.headline(r), " + ")
	if f.Count > 0 {
		text += " · " + f.counted(r)
	}
	return text
}

// meaning says what the figure is, or why it is not known.
func (f shownFigure) meaning(r *request) string {
	list := func(amounts report.Amounts) string { return strings.Join(r.amounts(amounts), " + ") }
	switch gaps := f.of.Gaps; {
	case f.name == lateFigure && f.Of == 0 && f.of.Duplicates.Of > 0:
		return r.T("dashboard.late.untimed")
	case f.name != gapsFigure:
		return r.T("dashboard.meaning." + string(f.name))
	case !gaps.Reconciled:
		return r.T("dashboard.gaps.no_books")
	case len(gaps.Unreconciled) > 0:
		return r.T("dashboard.gaps.some_books", "Books", list(gaps.Books), "Rest", list(gaps.Unreconciled))
	default:
		return r.T("dashboard.gaps.books", "Books", list(gaps.Books))
	}
}

func (r *request) seconds(n *int64) string { return r.duration(time.Duration(*n) * time.Second) }

// bucketLabel names one bucket of the histogram of delays.
func (r *request) bucketLabel(buckets []report.Bucket, i int) string {
	switch i {
	case 0:
		return r.T("dashboard.delays.first", "To", r.seconds(buckets[i].UpTo))
	case len(buckets) - 1:
		return r.T("dashboard.delays.last", "From", r.seconds(buckets[i-1].UpTo))
	}
	return r.T("dashboard.delays.between", "From", r.seconds(buckets[i-1].UpTo), "To", r.seconds(buckets[i].UpTo))
}

func isLateBucket(b report.Bucket) bool {
	return b.UpTo == nil || time.Duration(*b.UpTo)*time.Second > payment.LateAfter
}

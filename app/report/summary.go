package report

import "github.com/pokea-gateway/pokea/app/payment"

// A Summary is a report's five figures.
type Summary struct {
	Collected  Figure     `json:"collected" doc:"Succeeded payments, of those that have an outcome."`
	Duplicates Figure     `json:"duplicates" doc:"Payments with a repeated callback, of those with any. The money is each succeeded one's amount, once."`
	Late       LateFigure `json:"late" doc:"Payments whose first final callback came over 5 minutes after them, of those whose delay is known."`
	Lost       Figure     `json:"lost" doc:"Succeeded payments that had no callback, of all that succeeded."`
	Gaps       GapFigure  `json:"gaps" doc:"Open gaps, undelivered aside."`
}

// A LateFigure also says how long callbacks took.
type LateFigure struct {
	Figure
	P50       *int64   `json:"p50_seconds" doc:"Half of the known delays are within this. It is rounded up, and null if none is known."`
	P95       *int64   `json:"p95_seconds" doc:"The same for 95% of them."`
	Histogram []Bucket `json:"histogram" nullable:"false"`
}

// A GapFigure sets the open gaps against the providers' books.
type GapFigure struct {
	Count        int64    `json:"count"`
	Rate         *float64 `json:"rate" doc:"amounts over books, in the currency where that is highest. Null if no books cover the days, or the gaps' currency."`
	Amounts      Amounts  `json:"amounts" doc:"The money at stake."`
	Reconciled   bool     `json:"reconciled" doc:"Whether a listing or a statement covers any of the days."`
	Books        Amounts  `json:"books" doc:"What those show as collected."`
	Unreconciled Amounts  `json:"unreconciled" doc:"What was collected on the days of a connection that none covers."`
}

// Summary sums the report.
func (r Report) Summary() Summary {
	figures, gaps := newFigures(), GapFigure{Amounts: Amounts{}, Books: Amounts{}, Unreconciled: Amounts{}}
	var took delays
	byCurrency := map[payment.Currency]*tally{}
	for _, l := range r {
		if byCurrency[l.currency] == nil {
			byCurrency[l.currency] = &tally{}
		}
		byCurrency[l.currency].add(&l.tally)
		took.add(&l.delays)
		gaps.add(l)
	}
	for currency, sum := range byCurrency {
		figures.add(currency, sum)
	}
	gaps.Rate = gaps.rate()
	return Summary{
		Collected: figures.Collected, Duplicates: figures.Duplicates, Lost: figures.Lost, Gaps: gaps,
		Late: LateFigure{figures.Late, took.within(50, figures.Late.Of), took.within(95, figures.Late.Of), took.histogram()},
	}
}

func (g *GapFigure) add(l *line) {
	g.Count += l.books.Gaps
	g.Amounts.add(l.currency, l.books.GapAmount)
	if l.books.Reconciled {
		g.Reconciled = true
		g.Books.add(l.currency, l.books.Collected)
	} else {
		g.Unreconciled.add(l.currency, l.tally[collectedAmount])
	}
}

func (g *GapFigure) rate() *float64 {
	if !g.Reconciled {
		return nil
	}
	worst := 0.0
	for currency, atStake := range g.Amounts {
		rate := ratio(atStake, g.Books[currency])
		if rate == nil {
			return nil
		}
		worst = max(worst, *rate)
	}
	return &worst
}

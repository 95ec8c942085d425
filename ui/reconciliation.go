package ui

import (
	"cmp"
	"context"
	"io"
	"net/url"
	"slices"
	"time"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/edge"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/period"
	"github.com/pokea-gateway/pokea/app/reconcile"
	"github.com/pokea-gateway/pokea/app/reconcile/tieout"
	"github.com/pokea-gateway/pokea/app/report"
	"github.com/pokea-gateway/pokea/tenants"
)

func reconciliationRoutes() []Route {
	return []Route{
		get("/reconciliation", tenants.View, showCalendars),
		get("/reconciliation/tie-out.csv", tenants.Export, exportTieOut(tieout.CSV)).audited("tieout.export"),
		get("/reconciliation/tie-out.xlsx", tenants.Export, exportTieOut(tieout.XLSX)).audited("tieout.export"),
		get("/reconciliation/:id", tenants.View, showBooks),
		post("/reconciliation/:id/run", tenants.Reconcile, "reconciliation.run", startRun),
		get("/gaps", tenants.View, listGaps),
		post("/gaps", tenants.Reconcile, "gap.resolve", resolveGaps),
		get("/gaps/:id", tenants.View, showGap),
		post("/gaps/:id", tenants.Reconcile, "gap.resolve", resolveGap),
		get("/statements", tenants.View, listStatements),
		post("/connections/:id/statements", tenants.Reconcile, "statement.upload", uploadStatement),
		get("/statements/:id", tenants.View, showStatement),
		post("/statements/:id/mapping", tenants.Reconcile, "statement.map", mapStatement),
		post("/statements/:id/undo", tenants.Reconcile, "statement.undo", undoStatement),
	}
}

const monthLayout = "2006-01"

// booksDays returns the day or the month that the URL names, by default this month.
func (r *request) booksDays() report.Days {
	if day, err := time.Parse(time.DateOnly, r.query("day")); err == nil && day.Year() >= 2000 {
		return report.Days{First: report.DayOf(day, time.UTC), Last: report.DayOf(day, time.UTC)}
	}
	month, err := time.Parse(monthLayout, r.query("month"))
	if err != nil || month.Year() < 2000 {
		now := r.Now().In(r.Shop.Zone())
		month = time.Date(now.Year(), now.Month(), 1, 0, 0, 0, 0, time.UTC)
	}
	return report.Days{First: report.DayOf(month, time.UTC), Last: report.DayOf(month.AddDate(0, 1, 0), time.UTC) - 1}
}

// books is what the calendars and a connection's page show.
type books struct {
	days report.Days
	tieout.TieOut
	// only is set on a connection's own page.
	only    *connection.Connection
	runs    []reconcile.Run
	overdue int
}

func (b *books) start() time.Time { return b.days.First.Start(time.UTC) }

func (b *books) exportLink(format tieout.Format) string {
	query := url.Values{"month": {b.start().Format(monthLayout)}}
	if b.days.Len() == 1 {
		query = url.Values{"day": {b.days.First.String()}}
	}
	if b.only != nil {
		query.Set("connection", b.only.ID.String())
	}
	return "/reconciliation/tie-out." + string(format) + "?" + query.Encode()
}

func (r *request) books(only *connection.Connection) (b *books, err error) {
	b = &books{days: r.booksDays(), only: only}
	var c payment.ConnectionID
	if only != nil {
		c = only.ID
	}
	if b.TieOut, err = tieout.Read(r.ctx, r.Services, r.Shop, r.Scope.Live, c, b.days); err != nil {
		return nil, err
	}
	b.overdue, err = r.Reconcile.Overdue(r.ctx, r.Scope, c)
	return b, err
}

func showCalendars(r *request) error {
	b, err := r.books(nil)
	if err != nil {
		return err
	}
	connections, err := r.Connections.List(r.ctx, r.Scope)
	if err != nil {
		return err
	}
	for _, c := range connections {
		latest, err := r.Reconcile.Runs(r.ctx, r.Scope, c.ID, []reconcile.Kind{reconcile.Daily, reconcile.Hourly, reconcile.Manual}, database.Paging{Limit: 1})
		if err != nil {
			return err
		}
		b.runs = append(b.runs, latest.Data...)
	}
	return r.render(calendarsPage(r, b, connections))
}

// failureOf returns why a connection's latest run did not list all that it should have, if it did not.
func (b *books) failureOf(c payment.ConnectionID) *fault.Error {
	if i := slices.IndexFunc(b.runs, func(run reconcile.Run) bool { return run.ConnectionID == c }); i >= 0 {
		return b.runs[i].Result.Error
	}
	return nil
}

// booksConnection returns one of the shop's connections, even a deleted one, whose books stay.
func (r *request) booksConnection(c payment.ConnectionID) (*connection.Connection, error) {
	found, err := r.Connections.ByID(r.ctx, c)
	if err == nil && found.Scope != r.Scope {
		return nil, fault.ErrNotFound
	}
	return found, err
}

func (r *request) booksTitle(c payment.ConnectionID) string {
	if found, err := r.booksConnection(c); err == nil {
		return found.Title()
	}
	return c.String()
}

func showBooks(r *request) error {
	c, err := r.booksConnection(id.Parse[payment.ConnectionID](r.param("id")))
	if err != nil {
		return err
	}
	b, err := r.books(c)
	if err != nil {
		return err
	}
	runs, err := r.Reconcile.Runs(r.ctx, r.Scope, c.ID, []reconcile.Kind{reconcile.Daily, reconcile.Manual}, database.Paging{Limit: 7})
	if err != nil {
		return err
	}
	if b.runs = runs.Data; len(b.runs) > 0 && !b.runs[0].State.Over() && !r.posted() {
		r.refreshIn(3)
	}
	return r.render(booksPage(r, b))
}

func startRun(r *request) error {
	c, err := r.Connections.Get(r.ctx, r.Scope, id.Parse[payment.ConnectionID](r.param("id")))
	if err != nil {
		return err
	}
	days, err := period.Parse(r.field("from"), r.field("to"), r.Shop.Zone())
	if err == nil {
		_, err = r.Reconcile.Start(r.ctx, c, days, r.Session.User.Email)
	}
	if r.blame(err) {
		return showBooks(r)
	} else if err != nil {
		return err
	}
	return r.done("/reconciliation/"+c.ID.String(), r.T("books.run_started"))
}

func exportTieOut(format tieout.Format) func(*request) error {
	return func(r *request) error {
		days, language := r.booksDays(), r.Lang
		only := id.Parse[payment.ConnectionID](r.query("connection"))
		if only.IsZero() && r.query("connection") != "" {
			return fault.ErrNotFound
		}
		made, err := tieout.Read(r.ctx, r.Services, r.Shop, r.Scope.Live, only, days)
		if err != nil {
			return err
		}
		name := r.T("books.file") + "-" + days.First.String() + "-" + days.Last.String() + "." + string(format)
		return edge.Download(r.c, r.Log, name, format.ContentType(), func(_ context.Context, out io.Writer) error {
			return made.Write(out, format, language)
		})
	}
}

// A square is one day of a calendar. A zero day pads the first week.
type square struct {
	day     report.Day
	figures *tieout.Figures // nil if there is nothing to reconcile
}

// weeks lays a month out from Monday to Sunday.
func (b *books) weeks(a tieout.Account) [][]square {
	squares := make([]square, (b.start().Weekday()+6)%7)
	for day := b.days.First; day <= b.days.Last; day++ {
		s := square{day: day}
		if i := slices.IndexFunc(a.Days, func(row tieout.Row) bool { return row.Day == day }); i >= 0 {
			s.figures = &a.Days[i].Figures
		}
		squares = append(squares, s)
	}
	return slices.Collect(slices.Chunk(squares, 7))
}

// standing says how a day or a month stands: as a colour, as a sign for those who cannot tell colours, and in words.
func (r *request) standing(f *tieout.Figures) (t tone, sign, words string) {
	switch words = f.Reconciled.Label().In(r.Lang); {
	case f.Gaps > 0:
		return bad, "!", r.N("gaps.count", int(f.Gaps))
	case f.Reconciled == tieout.Whole:
		return good, "✓", words
	case f.Reconciled == tieout.Partial:
		return warning, "~", words
	}
	return neutral, "–", words
}

// booked writes an amount of the provider's books, or a dash if they do not give it.
func (r *request) booked(amount *int64, currency payment.Currency) string {
	if amount == nil {
		return "–"
	}
	return cmp.Or(r.money(payment.Money{Minor: *amount, Currency: currency}), "–")
}

func runTone(s reconcile.State) tone {
	return cmp.Or(map[reconcile.State]tone{reconcile.Done: good, reconcile.Partial: warning, reconcile.Failed: bad, reconcile.Undone: neutral}[s], info)
}

// runDays writes the days that a run is about.
func (r *request) runDays(run *reconcile.Run) string {
	if run.Starts == nil {
		return ""
	}
	zone := r.Shop.Zone()
	return r.dates(report.Days{First: report.DayOf(*run.Starts, zone), Last: report.DayOf(run.Ends.Add(-time.Microsecond), zone)})
}

package ui

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/report"
	"github.com/pokea-gateway/pokea/tenants"
)

func dashboardRoutes() []Route { return []Route{get("/dashboard", tenants.View, showDashboard)} }

const (
	usualDays      = 30
	thirteenMonths = 396
	mostDays       = 731
	// mostBars is the most days that get a bar each. A longer period has one a week.
	mostBars = 92
)

var presetDays = []int{1, 7, usualDays, 90, thirteenMonths}

// A slice is some days' figures, of one provider or of all.
type slice struct {
	report.Filter
	report.Summary
	blank bool // no payment, book or gap is known
}

func sliceOf(filter report.Filter, lines report.Report) slice {
	return slice{filter, lines.Summary(), len(lines) == 0}
}

// A dashboard is what /dashboard shows.
type dashboard struct {
	slice
	steps     []slice // oldest first
	weekly    bool
	providers []slice // the busiest first
	backlog   delivery.Backlog
	endpoints []delivery.Endpoint
}

func showDashboard(r *request) error {
	filter, err := r.dashboardFilter()
	if err != nil {
		if !r.blame(err) {
			return err
		}
		filter = report.Filter{Days: r.lastDays(usualDays)}
	}
	found, err := r.Reports.Read(r.ctx, r.Scope, filter)
	if err != nil {
		return err
	}
	d := newDashboard(filter, found)
	if d.blank && r.mistake == nil && r.query("from") == "" {
		payments, err := r.Ledger.Payments(r.ctx, r.Scope, ledger.Filter{}, database.Paging{Limit: 1})
		if err != nil {
			return err
		}
		if len(payments.Data) == 0 {
			return r.render(firstDashboardPage(r))
		}
	}
	if d.backlog, err = r.Deliveries.Backlog(r.ctx, r.Scope); err != nil {
		return err
	}
	if d.endpoints, err = r.Deliveries.Endpoints(r.ctx, r.Scope); err != nil {
		return err
	}
	return r.render(dashboardPage(r, d))
}

func (r *request) lastDays(n int) report.Days { return report.LastDays(r.Now(), n)(r.Shop.Zone()) }

// dashboardFilter reads from and to, or else days, which counts back from today so that a bookmark stays fresh.
func (r *request) dashboardFilter() (f report.Filter, err error) {
	if name := r.query("provider"); name != "" {
		p, err := r.Connections.Provider(name)
		if err != nil {
			return f, err
		}
		f.Provider = p.Spec().ID
	}
	from, to := r.query("from"), r.query("to")
	if from == "" && to == "" {
		days, err := strconv.Atoi(cmp.Or(r.query("days"), strconv.Itoa(usualDays)))
		if err != nil || days < 1 || days > mostDays {
			return f, fault.Invalid("days", lang.T("Choose from 1 to %d days.", "Choisissez de 1 à %d jours.").With(mostDays))
		}
		f.Days = r.lastDays(days)
		return f, nil
	}
	if f.Days, err = report.ParseDays(from, to, r.Shop.Zone()); err != nil {
		return f, err
	}
	if to == "" {
		f.Last = max(f.First, r.lastDays(1).Last)
	} else if from == "" {
		f.First = max(f.Last-usualDays+1, 0)
	}
	if f.Len() > mostDays {
		return f, fault.Invalid("from", lang.T("Choose a period of two years at most.", "Choisissez une période de deux ans au plus."))
	}
	return f, nil
}

func newDashboard(filter report.Filter, found report.Report) *dashboard {
	d := &dashboard{slice: sliceOf(filter, found), weekly: filter.Len() > mostBars}
	byDay, width := found.ByDay(), report.Day(1)
	if d.weekly {
		width = 7
	}
	// Weeks are counted back from the end, so that the latest is a whole one.
	for last := filter.Last; last >= filter.First; last -= width {
		step, lines := filter, report.Report{}
		step.Days = report.Days{First: max(last-width+1, filter.First), Last: last}
		for day := step.First; day <= last; day++ {
			lines = append(lines, byDay[day]...)
		}
		d.steps = append(d.steps, sliceOf(step, lines))
	}
	slices.Reverse(d.steps)
	for provider, lines := range found.ByProvider() {
		d.providers = append(d.providers, sliceOf(report.Filter{Days: filter.Days, Provider: provider}, lines))
	}
	slices.SortFunc(d.providers, func(a, b slice) int {
		return cmp.Or(cmp.Compare(b.Collected.Count, a.Collected.Count), cmp.Compare(a.Provider, b.Provider))
	})
	return d
}

// link returns the address of a list, narrowed to the slice and by further names and values.
func (s *slice) link(path string, pairs ...string) string {
	query := url.Values{"from": {s.First.String()}, "to": {s.Last.String()}}
	if s.Provider != "" {
		query.Set("provider", string(s.Provider))
	}
	for pair := range slices.Chunk(pairs, 2) {
		query.Set(pair[0], pair[1])
	}
	return path + "?" + query.Encode()
}

package api

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pokea-gateway/pokea/app/report"
)

// ReportFilter is the input of a report.
type ReportFilter struct {
	From       string `query:"from" doc:"The first day, in the tenant's time zone, such as 2027-01-01. By default the first with a payment."`
	To         string `query:"to" doc:"The last day, which is included."`
	Provider   string `query:"provider"`
	Connection string `query:"connection"`
	GroupBy    string `query:"group_by" enum:"day,provider,connection" doc:"Adds the same figures for each of these."`
}

// ReportSummary is the figures of a period.
type ReportSummary struct {
	report.Summary
	Groups []ReportGroup `json:"groups,omitzero" nullable:"false" doc:"Only with group_by. A group with no payment, book or gap is left out."`
}

// ReportGroup is the figures of one day, provider or connection.
type ReportGroup struct {
	Key string `json:"key" doc:"The day, the provider or the connection's id."`
	report.Summary
}

func (a *api) reports() {
	route(a, operation{"GET /v1/reports/summary", "getSummary", "Reports", "Get the dashboard's figures, by payment time", 0},
		func(ctx context.Context, who caller, in *ReportFilter) (out ReportSummary, err error) {
			filter, err := a.reportFilter(ctx, who, in)
			if err != nil {
				return out, err
			}
			found, err := a.Reports.Read(ctx, who.Scope, filter)
			if err != nil {
				return out, err
			}
			switch out.Summary = found.Summary(); in.GroupBy {
			case "day":
				out.Groups = reportGroups(found.ByDay())
			case "provider":
				out.Groups = reportGroups(found.ByProvider())
			case "connection":
				out.Groups = reportGroups(found.ByConnection())
			}
			return out, nil
		})
}

func (a *api) reportFilter(ctx context.Context, who caller, in *ReportFilter) (f report.Filter, err error) {
	if err := filterID("connection", in.Connection, &f.Connection); err != nil {
		return f, err
	}
	if in.Provider != "" {
		p, err := a.Connections.Provider(in.Provider)
		if err != nil {
			return f, err
		}
		f.Provider = p.Spec().ID
	}
	tenant, err := a.Tenants.Tenant(ctx, who.Scope.Tenant)
	if err != nil {
		return f, err
	}
	f.Days, err = report.ParseDays(in.From, in.To, tenant.Zone())
	return f, err
}

func reportGroups[K comparable](parts map[K]report.Report) []ReportGroup {
	groups := make([]ReportGroup, 0, len(parts))
	for key, part := range parts {
		groups = append(groups, ReportGroup{Key: fmt.Sprint(key), Summary: part.Summary()})
	}
	slices.SortFunc(groups, func(a, b ReportGroup) int { return strings.Compare(a.Key, b.Key) })
	return groups
}

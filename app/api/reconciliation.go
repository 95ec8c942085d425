package api

import (
	"bytes"
	"cmp"
	"context"
	"mime"
	"net/http"
	"time"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/reconcile"
	"github.com/pokea-gateway/pokea/app/reconcile/tieout"
	"github.com/pokea-gateway/pokea/app/report"
)

const reconciliationTag = "Reconciliation"

// Progress is what a run and a statement have in common.
type Progress struct {
	ID         reconcile.ID         `json:"id"`
	Connection payment.ConnectionID `json:"connection"`
	State      reconcile.State      `json:"state" enum:"queued,running,done,partial,failed,undone"`
	Error      string               `json:"error,omitzero" doc:"Why it is partial or failed."`
	From       *time.Time           `json:"from"`
	To         *time.Time           `json:"to"`
	CreatedAt  time.Time            `json:"created_at"`
	FinishedAt *time.Time           `json:"finished_at"`
	reconcile.Tally
}

func showProgress(r *reconcile.Run) Progress {
	p := Progress{
		ID: r.ID, Connection: r.ConnectionID, State: r.State, From: r.Starts, To: r.Ends, CreatedAt: r.CreatedAt, FinishedAt: r.FinishedAt, Tally: r.Result.Tally,
	}
	if r.Result.Error != nil {
		p.Error = r.Result.Error.Message.EN
	}
	return p
}

// A Reconciliation is one run: look-ups of what is open, and the provider's listing.
type Reconciliation struct {
	Progress
	Kind      reconcile.Kind `json:"kind" enum:"daily,hourly,manual"`
	Listed    bool           `json:"listed" doc:"False if the connection has no listing: its days then need a statement."`
	Cause     provider.Cause `json:"cause,omitzero" doc:"credentials, address, rate_limited, unavailable, unreadable or too_old."`
	Recovered int            `json:"recovered" doc:"Successes that the listing announced."`
	Rechecked int            `json:"rechecked" doc:"Open payments that were sent to be looked up."`
	Overdue   int            `json:"overdue" doc:"Payments that have been pending for over 48 hours."`
}

func showRun(r *reconcile.Run) Reconciliation {
	return Reconciliation{
		Progress: showProgress(r), Kind: r.Kind, Listed: r.Result.Listed, Cause: r.Result.Cause,
		Recovered: r.Result.Recovered, Rechecked: r.Result.Rechecked, Overdue: r.Result.Overdue,
	}
}

// RunFilter is the input of the lists of runs and of statements.
type RunFilter struct {
	database.Paging
	Connection string `query:"connection"`
}

func (a *api) runs(ctx context.Context, who caller, in *RunFilter, kinds ...reconcile.Kind) (database.Page[reconcile.Run], error) {
	var c payment.ConnectionID
	if err := filterID("connection", in.Connection, &c); err != nil {
		return database.Page[reconcile.Run]{}, err
	}
	return a.Reconcile.Runs(ctx, who.Scope, c, kinds, in.Paging)
}

// TieOutQuery is the input of the tie-out.
type TieOutQuery struct {
	From       string `query:"from" doc:"A day in the tenant's time zone. By default the first of this month."`
	To         string `query:"to" doc:"The last day. By default today."`
	Connection string `query:"connection"`
}

type file struct {
	ContentType string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

func (a *api) tieOut(ctx context.Context, who caller, in *TieOutQuery) (none tieout.TieOut, err error) {
	var c payment.ConnectionID
	if err := filterID("connection", in.Connection, &c); err != nil {
		return none, err
	}
	shop, err := a.Tenants.Tenant(ctx, who.Scope.Tenant)
	if err != nil {
		return none, err
	}
	days, err := report.ParseDays(cmp.Or(in.From, a.Now().In(shop.Zone()).Format("2006-01")+"-01"), in.To, shop.Zone())
	if err != nil {
		return none, err
	}
	return tieout.Read(ctx, a.Services, shop, who.Scope.Live, c, days)
}

func (a *api) reconciliation() {
	route(a, operation{"POST /v1/connections/{id}/reconcile", "reconcile", reconciliationTag, "Start a run; by default over yesterday and today", http.StatusCreated},
		func(ctx context.Context, who caller, in *struct {
			ByID
			Body *Between
		}) (none Reconciliation, err error) {
			c, err := a.connection(ctx, who, in.ID)
			if err != nil {
				return none, err
			}
			days, err := a.period(ctx, who, *cmp.Or(in.Body, &Between{}))
			if err != nil {
				return none, err
			}
			run, err := a.Reconcile.Start(ctx, c, days, who.person())
			return showRun(&run), err
		})
	route(a, operation{"GET /v1/reconciliations", "listReconciliations", reconciliationTag, "List runs, latest first", 0},
		func(ctx context.Context, who caller, in *RunFilter) (database.Page[Reconciliation], error) {
			page, err := a.runs(ctx, who, in, reconcile.Daily, reconcile.Hourly, reconcile.Manual)
			return database.MapPage(page, showRun), err
		})
	route(a, operation{"GET /v1/reconciliations/{id}", "getReconciliation", reconciliationTag, "Get a run", 0},
		func(ctx context.Context, who caller, in *ByID) (Reconciliation, error) {
			run, err := a.Reconcile.Run(ctx, who.Scope, id.Parse[reconcile.ID](in.ID))
			if run.Kind == reconcile.Statement {
				err = fault.ErrNotFound
			}
			return showRun(&run), err
		})
	route(a, operation{"GET /v1/reports/tie-out", "getTieOut", reconciliationTag, "Get the provider's figures by connection, currency and day", 0}, a.tieOut)
	for _, format := range []tieout.Format{tieout.CSV, tieout.XLSX} {
		name := "tie-out." + string(format)
		register(a, operation{"GET /v1/reports/" + name, "exportTieOut_" + string(format), reconciliationTag, "Download " + name, 0},
			func(ctx context.Context, who caller, in *struct {
				TieOutQuery
				Language lang.Language `query:"language" enum:"en,fr" default:"en" doc:"Of the titles and, in CSV, of the separators."`
			}) (*file, error) {
				made, err := a.tieOut(ctx, who, &in.TieOutQuery)
				var content bytes.Buffer
				if err == nil {
					err = made.Write(&content, format, in.Language)
				}
				return &file{format.ContentType(), mime.FormatMediaType("attachment", map[string]string{"filename": name}), content.Bytes()}, err
			})
	}
	a.statements()
}

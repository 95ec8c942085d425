package api

import (
	"context"

	"github.com/pokea-gateway/pokea/app/alert"
	"github.com/pokea-gateway/pokea/app/database"
)

// AlertFilter is the input of the list of alerts.
type AlertFilter struct {
	database.Paging
	State alert.State `query:"state" enum:"open,resolved" doc:"By default both."`
}

func (a *api) alerts() {
	route(a, operation{"GET /v1/alerts", "listAlerts", "Alerts", "List alerts, latest first", 0},
		func(ctx context.Context, who caller, in *AlertFilter) (database.Page[alert.Alert], error) {
			return a.Alerts.List(ctx, who.Scope, in.State, in.Paging)
		})
}

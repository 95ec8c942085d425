package api

import (
	"context"

	"github.com/pokea-gateway/pokea/app"
	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
)

// ByCallback is the input of a call on one callback.
type ByCallback struct {
	ByID
	Callback string `path:"callback"`
}

// onCallback adds a call on one of a connection's callbacks.
func onCallback[Out any](a *api, op operation, handle func(context.Context, caller, *connection.Connection, payment.CallbackID) (Out, error)) {
	route(a, op, func(ctx context.Context, who caller, in *ByCallback) (out Out, err error) {
		c, err := a.connection(ctx, who, in.ID)
		if err != nil {
			return out, err
		}
		return handle(ctx, who, c, id.Parse[payment.CallbackID](in.Callback))
	})
}

func (a *api) callbacks() {
	const tag = "Callbacks"
	route(a, operation{"GET /v1/connections/{id}/callbacks", "listCallbacks", tag, "List a connection's callbacks, latest first", 0},
		func(ctx context.Context, who caller, in *struct {
			ByID
			database.Paging
			State ledger.CallbackState `query:"state" enum:"applied,ignored,held,unplaced,unreadable,rejected,unsettled" doc:"unsettled stands for the four that can be run again."`
		}) (database.Page[ledger.Callback], error) {
			c, err := a.connection(ctx, who, in.ID)
			if err != nil {
				return database.Page[ledger.Callback]{}, err
			}
			return a.Ledger.Callbacks(ctx, c.ID, in.State, in.Paging)
		})
	onCallback(a, operation{"GET /v1/connections/{id}/callbacks/{callback}", "getCallback", tag, "Get a callback with its body", 0},
		func(ctx context.Context, _ caller, c *connection.Connection, callback payment.CallbackID) (step app.CallbackStep, err error) {
			if step.Callback, err = a.Ledger.Callback(ctx, c.ID, callback); err == nil {
				step.Body, err = a.Ingress.Body(c, step.Callback)
			}
			return step, err
		})
	onCallback(a, operation{"POST /v1/connections/{id}/callbacks/{callback}/rerun", "rerunCallback", tag, "Read a callback again under the present settings", 0},
		func(ctx context.Context, _ caller, c *connection.Connection, callback payment.CallbackID) (ledger.Callback, error) {
			return a.Ingress.Rerun(ctx, c, callback)
		})
	onCallback(a, operation{"POST /v1/connections/{id}/callbacks/{callback}/release", "releaseCallback", tag, "Vouch for a held callback", 0},
		func(ctx context.Context, who caller, c *connection.Connection, callback payment.CallbackID) (ledger.Callback, error) {
			return a.Ingress.Release(ctx, c, callback, who.person())
		})
}

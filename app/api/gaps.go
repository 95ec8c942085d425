package api

import (
	"context"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/gap"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/payment"
)

// GapFilter is the input of the list of gaps.
type GapFilter struct {
	database.Paging
	Between
	State      gap.State       `query:"state" enum:"open,closed,accepted,dismissed" doc:"By default open."`
	Kind       payment.GapKind `query:"kind" enum:"missing_here,missing_at_provider,amount_differs,status_differs,possible_duplicate,paid_twice,undelivered"`
	Connection string          `query:"connection"`
}

// Resolution is the body that settles a gap.
type Resolution struct {
	Action gap.Action `json:"action" enum:"accept,dismiss" doc:"accept takes the provider's side and announces what follows; dismiss changes no payment, but joins a held one to the one that it resembles."`
	Note   string     `json:"note,omitzero"`
}

// Resolutions is the body that settles several gaps.
type Resolutions struct {
	IDs []string `json:"ids" minItems:"1" maxItems:"500"`
	Resolution
}

// Settled is the answer to [Resolutions].
type Settled struct {
	Count int `json:"resolved" doc:"Gaps that were no longer open do not count."`
}

func (r Resolution) by(who caller) gap.Resolution {
	return gap.Resolution{Action: r.Action, Person: who.person(), Note: r.Note}
}

func (a *api) gaps() {
	route(a, operation{"GET /v1/gaps", "listGaps", reconciliationTag, "List gaps, latest first", 0},
		func(ctx context.Context, who caller, in *GapFilter) (none database.Page[gap.Gap], err error) {
			filter := gap.Filter{State: in.State, Kind: in.Kind}
			if err := filterID("connection", in.Connection, &filter.Connection); err != nil {
				return none, err
			}
			if filter.Period, err = a.period(ctx, who, in.Between); err != nil {
				return none, err
			}
			return a.Gaps.List(ctx, who.Scope, filter, in.Paging)
		})
	route(a, operation{"POST /v1/gaps/{id}/resolve", "resolveGap", reconciliationTag, "Accept or dismiss a gap", 0},
		func(ctx context.Context, who caller, in *struct {
			ByID
			Body Resolution
		}) (gap.Gap, error) {
			return a.Gaps.Resolve(ctx, who.Scope, id.Parse[gap.ID](in.ID), in.Body.by(who))
		})
	route(a, operation{"GET /v1/gaps/{id}", "getGap", reconciliationTag, "Get a gap", 0},
		func(ctx context.Context, who caller, in *ByID) (gap.Gap, error) {
			return a.Gaps.Get(ctx, who.Scope, id.Parse[gap.ID](in.ID))
		})
	route(a, operation{"POST /v1/gaps/resolve", "resolveGaps", reconciliationTag, "Accept or dismiss several gaps", 0},
		func(ctx context.Context, who caller, in *reply[Resolutions]) (settled Settled, err error) {
			ids := make([]gap.ID, len(in.Body.IDs))
			for i, text := range in.Body.IDs {
				if err := filterID("ids", text, &ids[i]); err != nil {
					return settled, err
				}
			}
			settled.Count, err = a.Gaps.ResolveAll(ctx, who.Scope, ids, in.Body.by(who))
			return settled, err
		})
}

package api

import (
	"context"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/lang"
)

// DeliveryFilter picks deliveries, by when their event was made.
type DeliveryFilter struct {
	Between
	State    delivery.State `query:"state" json:"state,omitzero" enum:"pending,delivered,dead,superseded"`
	Endpoint string         `query:"endpoint" json:"endpoint,omitzero"`
}

// Replay is the body that replays deliveries: those named, or else those that pass the filter.
type Replay struct {
	IDs []string `json:"ids,omitzero" maxItems:"5000"`
	DeliveryFilter
}

// Replayed is the answer to a replay.
type Replayed struct {
	Replayed int `json:"replayed" doc:"How many deliveries were put back."`
}

func (a *api) deliveryFilter(ctx context.Context, who caller, in DeliveryFilter) (filter delivery.Filter, err error) {
	if filter.Period, err = a.period(ctx, who, in.Between); err != nil {
		return filter, err
	}
	filter.State = in.State
	err = filterID("endpoint", in.Endpoint, &filter.Endpoint)
	return filter, err
}

func (a *api) deliveries() {
	const tag = "Deliveries"
	route(a, operation{"GET /v1/deliveries", "listDeliveries", tag, "List deliveries, latest first", 0},
		func(ctx context.Context, who caller, in *struct {
			database.Paging
			DeliveryFilter
		}) (database.Page[delivery.Delivery], error) {
			filter, err := a.deliveryFilter(ctx, who, in.DeliveryFilter)
			if err != nil {
				return database.Page[delivery.Delivery]{}, err
			}
			return a.Deliveries.Deliveries(ctx, who.Scope, filter, in.Paging)
		})
	route(a, operation{"GET /v1/deliveries/{id}", "getDelivery", tag, "Get a delivery with its attempts", 0},
		func(ctx context.Context, who caller, in *ByID) (delivery.Delivery, error) {
			return a.Deliveries.Delivery(ctx, who.Scope, id.Parse[delivery.ID](in.ID))
		})
	route(a, operation{"POST /v1/deliveries/replay", "replayDeliveries", tag, "Send deliveries again, under the same event ids", 0}, a.replay)
}

func (a *api) replay(ctx context.Context, who caller, in *reply[Replay]) (out Replayed, err error) {
	filtered := in.Body.DeliveryFilter != DeliveryFilter{}
	if filtered == (in.Body.IDs != nil) {
		return out, fault.Invalid("", lang.T("Give either ids, or any of state, endpoint, from and to.", "Indiquez soit ids, soit state, endpoint, from ou to."))
	}
	if filtered {
		filter, err := a.deliveryFilter(ctx, who, in.Body.DeliveryFilter)
		if err != nil {
			return out, err
		}
		out.Replayed, err = a.Deliveries.ReplayMatching(ctx, who.Scope, filter)
		return out, err
	}
	ids := make([]delivery.ID, len(in.Body.IDs))
	for i, text := range in.Body.IDs {
		ids[i] = id.Parse[delivery.ID](text)
	}
	out.Replayed, err = a.Deliveries.Replay(ctx, who.Scope, ids)
	return out, err
}

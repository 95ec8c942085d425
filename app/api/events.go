package api

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/payment"
)

// A FeedEvent is an event exactly as it is sent to endpoints.
type FeedEvent struct{ json.RawMessage }

// Schema implements huma.SchemaProvider.
func (FeedEvent) Schema(registry huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{eventSchema(registry, payment.PaymentSucceeded), eventSchema(registry, payment.ProviderNotice)}}
}

func eventSchema(registry huma.Registry, kind payment.EventType) *huma.Schema {
	if kind == payment.ProviderNotice {
		return registry.Schema(reflect.TypeFor[payment.Envelope[payment.Notice]](), true, "")
	}
	return registry.Schema(reflect.TypeFor[payment.Event](), true, "")
}

func (a *api) events() {
	const tag = "Events"
	route(a, operation{"GET /v1/events", "listEvents", tag, "Read the feed, oldest first; a cursor never skips an event", 0},
		func(ctx context.Context, who caller, in *struct {
			database.Paging
			Types []string `query:"type" doc:"Separated by commas. By default every type but provider.notice and alerts."`
		}) (database.Page[FeedEvent], error) {
			types, err := delivery.ParseEventTypes("type", in.Types)
			if err != nil {
				return database.Page[FeedEvent]{}, err
			}
			page, err := a.Ledger.Feed(ctx, who.Scope, types, in.Paging)
			return database.MapPage(page, func(body *json.RawMessage) FeedEvent { return FeedEvent{*body} }), err
		})

	document := a.huma.OpenAPI()
	document.Webhooks = map[string]*huma.PathItem{}
	for _, kind := range payment.EventTypes() {
		document.Webhooks[string(kind)] = &huma.PathItem{Post: &huma.Operation{
			Tags: []string{tag}, Summary: kind.Meaning().EN,
			RequestBody: &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{
				"application/json": {Schema: eventSchema(document.Components.Schemas, kind)},
			}},
			Responses: map[string]*huma.Response{"2XX": {Description: "Received. Any other answer is retried."}},
		}}
	}
}

package api

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pokea-gateway/pokea/app/alert"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/payment"
)

// FeedEnd stands in for a cursor, to start at the end of the feed.
const FeedEnd = "now"

const eventsTag = "Events"

// A FeedEvent is an event exactly as it is sent to endpoints.
type FeedEvent struct{ json.RawMessage }

// Schema implements huma.SchemaProvider.
func (FeedEvent) Schema(registry huma.Registry) *huma.Schema {
	return &huma.Schema{Description: "Each event exactly as it is sent to endpoints.", OneOf: []*huma.Schema{
		eventSchema(registry, payment.PaymentSucceeded), eventSchema(registry, payment.ProviderNotice), eventSchema(registry, payment.AlertOpened),
	}}
}

// EndpointTest is the data of an endpoint.test event.
type EndpointTest struct {
	Endpoint delivery.EndpointID `json:"endpoint"`
}

func eventSchema(registry huma.Registry, kind payment.EventType) *huma.Schema {
	shape := reflect.TypeFor[payment.Event]()
	switch kind {
	case payment.ProviderNotice:
		shape = reflect.TypeFor[payment.Envelope[payment.Notice]]()
	case payment.AlertOpened, payment.AlertResolved:
		shape = reflect.TypeFor[payment.Envelope[alert.EventData]]()
	case delivery.TestEvent:
		shape = reflect.TypeFor[payment.Envelope[EndpointTest]]()
	}
	return registry.Schema(shape, true, "")
}

// FeedFilter is the input of the feed.
type FeedFilter struct {
	database.Paging
	Types []string `query:"type" doc:"Separated by commas. By default every type but provider.notice and alerts."`
}

func (a *api) events() {
	route(a, operation{"GET /v1/events", "listEvents", eventsTag, "Read the feed, oldest first; a cursor never skips an event", 0}, a.feed)
	document := a.huma.OpenAPI()
	document.Paths["/v1/events"].Get.Description = "To leave out all that has happened so far, start with after=" + FeedEnd + "."
	document.Webhooks = map[string]*huma.PathItem{}
	for _, kind := range payment.EventTypes() {
		describeEvent(document, kind, kind.Meaning().EN)
	}
	describeEvent(document, delivery.TestEvent, "Someone asked for a test of the endpoint. It is sent once, and is not in the feed.")
}

func (a *api) feed(ctx context.Context, who caller, in *FeedFilter) (none database.Page[FeedEvent], err error) {
	types, err := delivery.ParseEventTypes("type", in.Types)
	if err != nil {
		return none, err
	}
	if in.After == FeedEnd {
		end, err := a.Ledger.FeedEnd(ctx, who.Scope)
		return database.Page[FeedEvent]{Data: []FeedEvent{}, Next: end}, err
	}
	page, err := a.Ledger.Feed(ctx, who.Scope, types, in.Paging)
	return database.MapPage(page, func(body *json.RawMessage) FeedEvent { return FeedEvent{*body} }), err
}

func describeEvent(document *huma.OpenAPI, kind payment.EventType, meaning string) {
	header := func(name, description string) *huma.Param {
		return &huma.Param{Name: name, In: "header", Required: true, Description: description, Schema: &huma.Schema{Type: huma.TypeString}}
	}
	document.Webhooks[string(kind)] = &huma.PathItem{Post: &huma.Operation{
		Tags: []string{eventsTag}, Summary: meaning,
		Parameters: []*huma.Param{
			header("webhook-id", "The event's id, the same on every attempt and replay."),
			header("webhook-timestamp", "The time of this attempt, in Unix seconds."),
			header("webhook-signature", "Standard Webhooks signatures, separated by spaces. One of them must match."),
		},
		RequestBody: &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{
			"application/json": {Schema: eventSchema(document.Components.Schemas, kind)},
		}},
		Responses: map[string]*huma.Response{"2XX": {Description: "Received. Any other answer is retried."}},
	}}
}

package api

import (
	"context"
	"net/http"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/id"
)

// EndpointChanges is the body that creates or changes an endpoint.
type EndpointChanges struct {
	URL         *string            `json:"url,omitzero" doc:"Required on creating. HTTPS in live mode."`
	EventTypes  *[]string          `json:"event_types,omitzero" doc:"Empty for every type but provider.notice and alerts."`
	RetryDelays *delivery.Schedule `json:"retry_delays,omitzero" doc:"Seconds between one try and the next. By default ten retries over three days."`
	Paused      *bool              `json:"paused,omitzero"`
}

// EndpointWithSecret is an endpoint as it is shown when its secret is new.
type EndpointWithSecret struct {
	delivery.Endpoint
	SigningSecret string `json:"secret" doc:"For a Standard Webhooks library."`
}

func (a *api) withSecret(e delivery.Endpoint, err error) (EndpointWithSecret, error) {
	if err != nil {
		return EndpointWithSecret{}, err
	}
	secret, err := a.Deliveries.RevealSecret(e)
	return EndpointWithSecret{e, secret}, err
}

func endpointID(text string) delivery.EndpointID { return id.Parse[delivery.EndpointID](text) }

func (a *api) endpoints() {
	const tag = "Endpoints"
	route(a, operation{"POST /v1/endpoints", "createEndpoint", tag, "Add an endpoint", http.StatusCreated},
		func(ctx context.Context, who caller, in *reply[EndpointChanges]) (EndpointWithSecret, error) {
			return a.withSecret(a.Deliveries.CreateEndpoint(ctx, who.Scope, delivery.Changes(in.Body)))
		})
	route(a, operation{"GET /v1/endpoints", "listEndpoints", tag, "List endpoints, oldest first", 0},
		func(ctx context.Context, who caller, in *database.Paging) (database.Page[delivery.Endpoint], error) {
			all, err := a.Deliveries.Endpoints(ctx, who.Scope)
			if err != nil {
				return database.Page[delivery.Endpoint]{}, err
			}
			return pageOf(all, *in, func(e *delivery.Endpoint) string { return e.ID.String() }, func(e *delivery.Endpoint) delivery.Endpoint { return *e })
		})
	route(a, operation{"GET /v1/endpoints/{id}", "getEndpoint", tag, "Get an endpoint", 0},
		func(ctx context.Context, who caller, in *ByID) (delivery.Endpoint, error) {
			return a.Deliveries.Endpoint(ctx, who.Scope, endpointID(in.ID))
		})
	route(a, operation{"PATCH /v1/endpoints/{id}", "updateEndpoint", tag, "Change, pause or resume an endpoint", 0},
		func(ctx context.Context, who caller, in *struct {
			ByID
			Body EndpointChanges
		}) (delivery.Endpoint, error) {
			return a.Deliveries.UpdateEndpoint(ctx, who.Scope, endpointID(in.ID), delivery.Changes(in.Body))
		})
	routeEmpty(a, operation{"DELETE /v1/endpoints/{id}", "deleteEndpoint", tag, "Delete an endpoint", 0},
		func(ctx context.Context, who caller, in *ByID) error {
			return a.Deliveries.DeleteEndpoint(ctx, who.Scope, endpointID(in.ID))
		})
	route(a, operation{"POST /v1/endpoints/{id}/rotate-secret", "rotateEndpointSecret", tag, "Make a new secret; the old one signs too for 24 hours", 0},
		func(ctx context.Context, who caller, in *ByID) (EndpointWithSecret, error) {
			return a.withSecret(a.Deliveries.RotateSecret(ctx, who.Scope, endpointID(in.ID)))
		})
	route(a, operation{"POST /v1/endpoints/{id}/test", "testEndpoint", tag, "Send one signed endpoint.test event", 0},
		func(ctx context.Context, who caller, in *ByID) (delivery.Attempt, error) {
			return a.Deliveries.SendTest(ctx, who.Scope, endpointID(in.ID))
		})
}

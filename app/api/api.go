// Package api is the JSON API. Its OpenAPI document is generated from these handlers.
package api

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humafiber"
	"github.com/gofiber/fiber/v2"

	"github.com/pokea-gateway/pokea/app"
	"github.com/pokea-gateway/pokea/app/edge"
	"github.com/pokea-gateway/pokea/app/limit"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/period"
)

type api struct {
	*app.Services
	huma huma.API
}

// Mount adds the API, and its document at /openapi.json, to an app.
func Mount(router *fiber.App, services *app.Services) {
	config := huma.DefaultConfig("Pokea", "1")
	config.Info.Description = "One signed event for each real change to a payment. Amounts are in minor units."
	config.Servers = []*huma.Server{{URL: services.PublicURL}}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		"key":             {Type: "http", Scheme: "bearer", Description: "An API key. It belongs to one tenant and one mode, and so does all that it creates."},
		"organisationKey": {Type: "http", Scheme: "bearer", Description: "An organisation's key. It manages tenants, and can call nothing else."},
	}
	config.Security = []map[string][]string{{"key": {}}}
	config.CreateHooks, config.DocsPath, config.SchemasPath = nil, "", ""

	a := &api{Services: services}
	router.Use("/v1", newGate(services, keyRate, failureRate).admit, a.audit, asJSON)
	a.huma = humafiber.NewV2(router, config)
	a.connections()
	a.callbacks()
	a.endpoints()
	a.payments()
	a.events()
	a.deliveries()
	a.gaps()
	a.reconciliation()
	a.reports()
	a.alerts()
	a.tenants()
	router.Use("/v1", func(*fiber.Ctx) error {
		return fiber.NewError(fiber.StatusNotFound, "The API has no such call. See /openapi.json.")
	})
}

// Huma takes its form of error from this variable alone. Ours leaves out the values at fault, which may be secrets.
func init() {
	huma.NewError = func(status int, message string, errs ...error) huma.StatusError {
		problem := edge.NewProblem(status, message)
		for _, err := range errs {
			if detail, ok := errors.AsType[*huma.ErrorDetail](err); ok {
				_, field, _ := strings.Cut(detail.Location, ".")
				problem.Errors = append(problem.Errors, edge.Cause{Location: field, Message: detail.Message})
				problem.Detail += "; " + strings.TrimPrefix(field+": ", ": ") + detail.Message
			}
		}
		return problem
	}
}

// asJSON readies a body for Huma, which reads a stream. Every body is JSON, whatever curl -d calls it.
func asJSON(c *fiber.Ctx) error {
	if !c.Request().IsBodyStream() {
		body := c.Request().Body()
		if payment.TooDeep(body) {
			return fiber.NewError(fiber.StatusUnprocessableEntity, "The body is nested too deeply.")
		}
		c.Request().SetBodyStream(bytes.NewReader(body), len(body))
		c.Request().Header.SetContentType(fiber.MIMEApplicationJSON)
	}
	return c.Next()
}

// An operation is "METHOD /path", with what the reference says of it.
type operation struct {
	call, id, tag, summary string
	status                 int // of success, if not 200
}

// A reply is a body as Huma takes it, of an answer or of a request.
type reply[Body any] struct{ Body Body }

// route adds a call that answers with a body.
func route[In, Out any](a *api, op operation, handle func(context.Context, caller, *In) (Out, error)) {
	register(a, op, func(ctx context.Context, who caller, in *In) (*reply[Out], error) {
		out, err := handle(ctx, who, in)
		return &reply[Out]{out}, err
	})
}

// routeEmpty adds a call that answers 204.
func routeEmpty[In any](a *api, op operation, handle func(context.Context, caller, *In) error) {
	register(a, op, func(ctx context.Context, who caller, in *In) (*struct{}, error) {
		return &struct{}{}, handle(ctx, who, in)
	})
}

func register[In, Out any](a *api, op operation, handle func(context.Context, caller, *In) (*Out, error)) {
	method, path, _ := strings.Cut(op.call, " ")
	var security []map[string][]string
	if forOrganisations(path) {
		security = []map[string][]string{{"organisationKey": {}}}
	}
	huma.Register(a.huma, huma.Operation{
		Method: method, Path: path, OperationID: op.id, Tags: []string{op.tag}, Summary: op.summary, DefaultStatus: op.status,
		MaxBodyBytes: edge.MaxBody + 1, BodyReadTimeout: -1, Security: security,
	}, func(ctx context.Context, in *In) (*Out, error) {
		who, ok := ctx.Value(callerKey{}).(caller)
		if !ok {
			return nil, edge.NewProblem(http.StatusUnauthorized, "Send an API key.")
		}
		if err := a.ration(ctx, who, op.call); err != nil {
			return nil, a.explain(op, err)
		}
		out, err := handle(ctx, who, in)
		if err != nil {
			return nil, a.explain(op, err)
		}
		return out, nil
	})
}

func (a *api) explain(op operation, err error) error {
	problem := edge.Explain(a.Log, op.call, err)
	if wait := limit.RetryAfter(err); wait > 0 {
		return huma.ErrorWithHeaders(problem, http.Header{fiber.HeaderRetryAfter: {strconv.Itoa(wait)}})
	}
	return problem
}

// ByID is the input of a call on one record.
type ByID struct {
	ID string `path:"id"`
}

// Between is the input of a call that takes a period.
type Between struct {
	From string `query:"from" json:"from,omitzero" doc:"A day in the tenant's time zone, such as 2027-01-31, or an RFC 3339 time."`
	To   string `query:"to" json:"to,omitzero" doc:"The same; a day is included whole."`
}

func (a *api) period(ctx context.Context, who caller, between Between) (period.Period, error) {
	if between == (Between{}) {
		return period.Period{}, nil
	}
	tenant, err := a.Tenants.Tenant(ctx, who.Scope.Tenant)
	if err != nil {
		return period.Period{}, err
	}
	return period.Parse(between.From, between.To, tenant.Zone())
}

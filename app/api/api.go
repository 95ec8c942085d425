// Package api is the JSON API. Its OpenAPI document is generated from these handlers.
package api

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humafiber"
	"github.com/gofiber/fiber/v2"

	"github.com/pokea-gateway/pokea/app"
	"github.com/pokea-gateway/pokea/app/edge"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/period"
	"github.com/pokea-gateway/pokea/tenants"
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
		"key": {Type: "http", Scheme: "bearer", Description: "An API key. It belongs to one tenant and one mode, and so does all that it creates."},
	}
	config.Security = []map[string][]string{{"key": {}}}
	config.CreateHooks, config.DocsPath, config.SchemasPath = nil, "", ""

	a := &api{Services: services}
	router.Use("/v1", a.authenticate)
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

type callerKey struct{}

// A caller is the API key behind a request.
type caller struct{ tenants.Key }

// person is how the caller is named in what it accepts or releases.
func (c caller) person() string { return "API key " + strings.TrimSpace(c.Name+" …"+c.Ending) }

func (a *api) authenticate(c *fiber.Ctx) error {
	scheme, text, _ := strings.Cut(strings.TrimSpace(c.Get(fiber.HeaderAuthorization)), " ")
	key, err := tenants.Key{}, error(fiber.NewError(fiber.StatusUnauthorized, "Send an API key in the header Authorization: Bearer <key>."))
	if strings.EqualFold(scheme, "Bearer") {
		key, err = a.Tenants.Authenticate(c.UserContext(), strings.TrimSpace(text))
	}
	if err != nil {
		c.Set(fiber.HeaderWWWAuthenticate, "Bearer")
		return err
	}
	c.SetUserContext(context.WithValue(c.UserContext(), callerKey{}, caller{key}))
	c.Set(fiber.HeaderCacheControl, "no-store")
	if !c.Request().IsBodyStream() {
		body := c.Request().Body()
		if payment.TooDeep(body) {
			return fiber.NewError(fiber.StatusUnprocessableEntity, "The body is nested too deeply.")
		}
		// Huma reads a stream. Every body is JSON, whatever curl -d calls it.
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
	huma.Register(a.huma, huma.Operation{
		Method: method, Path: path, OperationID: op.id, Tags: []string{op.tag}, Summary: op.summary, DefaultStatus: op.status,
		MaxBodyBytes: edge.MaxBody + 1, BodyReadTimeout: -1,
	}, func(ctx context.Context, in *In) (*Out, error) {
		who, ok := ctx.Value(callerKey{}).(caller)
		if !ok {
			return nil, edge.NewProblem(http.StatusUnauthorized, "Send an API key.")
		}
		out, err := handle(ctx, who, in)
		if err != nil {
			return nil, edge.Explain(a.Log, op.call, err)
		}
		return out, nil
	})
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

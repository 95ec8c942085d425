package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/pokea-gateway/pokea/app"
	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/poll"
	"github.com/pokea-gateway/pokea/app/simulate"
)

// NewPayment is the body that registers a payment.
type NewPayment struct {
	Connection    string          `json:"connection"`
	TransactionID Text            `json:"transaction_id,omitzero" doc:"The provider's id. Without it, every attempt under the reference is expected."`
	Reference     Text            `json:"reference" doc:"Your own, for the order."`
	Amount        int64           `json:"amount" doc:"In minor units."`
	Currency      string          `json:"currency"`
	ExpiresAt     time.Time       `json:"expires_at,omitzero" doc:"By default in an hour. A payment can still succeed after it."`
	Details       Settings        `json:"details,omitzero" doc:"What the provider's look-up needs besides the id."`
	Metadata      json.RawMessage `json:"metadata,omitzero" doc:"A JSON object, returned in every event."`
}

// PaymentWithTimeline is a payment with all that happened to it.
type PaymentWithTimeline struct {
	payment.View
	Timeline []app.Step `json:"timeline" nullable:"false"`
}

// CheckedPayment is a payment with the answer that its provider has just given.
type CheckedPayment struct {
	payment.View
	LookUp poll.LookUp `json:"look_up"`
}

// NewSimulation is the body that plays a payment.
type NewSimulation struct {
	Connection string            `json:"connection,omitzero" doc:"A test connection."`
	Provider   string            `json:"provider,omitzero" doc:"In place of a connection: one with made-up credentials is used."`
	Scenario   simulate.Scenario `json:"scenario,omitzero" doc:"paid (the default), cancelled, timed_out, duplicated, late, lost, out_of_order or underpaid."`
	Amount     int64             `json:"amount,omitzero" doc:"In minor units."`
	Reference  Text              `json:"reference,omitzero"`
}

// PaymentFilter is the input of the list of payments.
type PaymentFilter struct {
	database.Paging
	Between
	Q          string             `query:"q" maxLength:"255" doc:"Any id, a reference, a phone number or an amount."`
	Kind       payment.Kind       `query:"kind" enum:"payment,refund,payout" doc:"By default payment, except in a search."`
	Status     payment.Status     `query:"status" enum:"pending,failed,cancelled,expired,mismatched,succeeded,reversed"`
	Connection string             `query:"connection"`
	Provider   payment.ProviderID `query:"provider" pattern:"^[a-z-]*$"`
	Figure     ledger.Figure      `query:"figure" enum:"duplicates,late,lost,unconfirmed" doc:"The payments behind one of the report's figures."`
}

func (a *api) payment(ctx context.Context, who caller, text string) (payment.Payment, error) {
	return a.Ledger.Payment(ctx, who.Scope, id.Parse[payment.ID](text))
}

func (a *api) payments() {
	const tag = "Payments"
	route(a, operation{"POST /v1/payments", "registerPayment", tag, "Register a payment that you have started", http.StatusCreated}, a.registerPayment)
	route(a, operation{"GET /v1/payments", "listPayments", tag, "List or search payments, latest first", 0}, a.listPayments)
	route(a, operation{"GET /v1/payments/{id}", "getPayment", tag, "Get a payment with its timeline", 0},
		func(ctx context.Context, who caller, in *ByID) (PaymentWithTimeline, error) {
			p, err := a.payment(ctx, who, in.ID)
			if err != nil {
				return PaymentWithTimeline{}, err
			}
			timeline, err := a.Timeline(ctx, &p)
			return PaymentWithTimeline{p.View(), timeline}, err
		})
	route(a, operation{"POST /v1/payments/{id}/check", "checkPayment", tag, "Look a payment up at its provider now", 0},
		func(ctx context.Context, who caller, in *ByID) (CheckedPayment, error) {
			p, err := a.payment(ctx, who, in.ID)
			if err != nil {
				return CheckedPayment{}, err
			}
			answer, err := a.Polls.Check(ctx, &p)
			if err != nil {
				return CheckedPayment{}, err
			}
			p, err = a.payment(ctx, who, in.ID)
			return CheckedPayment{p.View(), answer}, err
		})
	route(a, operation{"POST /v1/simulations", "simulatePayment", tag, "Play a payment in test mode", http.StatusCreated}, a.simulatePayment)
}

var errNoConnection = &fault.Error{Kind: fault.KindNotFound, Field: "connection", Message: lang.T(
	"This key's tenant has no such connection in this mode.", "La boutique de cette clé n’a pas cette connexion dans ce mode.")}

func (a *api) registerPayment(ctx context.Context, who caller, in *reply[NewPayment]) (payment.View, error) {
	c, err := a.Connections.ByID(ctx, connectionID(in.Body.Connection))
	if errors.Is(err, fault.ErrNotFound) || err == nil && (c.Scope != who.Scope || c.Deleted) {
		return payment.View{}, errNoConnection
	} else if err != nil {
		return payment.View{}, err
	}
	if a.Ingress.Full(c.Scope) {
		return payment.View{}, fault.ErrFull
	}
	p, err := a.Ledger.Register(ctx, c, ledger.Terms{
		TransactionID: string(in.Body.TransactionID.Text), Reference: string(in.Body.Reference.Text), Amount: in.Body.Amount,
		Currency: in.Body.Currency, ExpiresAt: in.Body.ExpiresAt, Details: in.Body.Details.Settings, Metadata: in.Body.Metadata,
	})
	return p.View(), err
}

func (a *api) listPayments(ctx context.Context, who caller, in *PaymentFilter) (none database.Page[payment.View], err error) {
	filter := ledger.Filter{Kind: in.Kind, Status: in.Status, Provider: in.Provider, Figure: in.Figure}
	if err := filterID("connection", in.Connection, &filter.Connection); err != nil {
		return none, err
	}
	if filter.Period, err = a.period(ctx, who, in.Between); err != nil {
		return none, err
	}
	if in.Q != "" {
		tenant, err := a.Tenants.Tenant(ctx, who.Scope.Tenant)
		if err != nil {
			return none, err
		}
		filter.Search = ledger.Search{Text: in.Q, Country: tenant.Country, Currency: tenant.Currency}
	}
	page, err := a.Ledger.Payments(ctx, who.Scope, filter, in.Paging)
	return database.MapPage(page, (*payment.Payment).View), err
}

func (a *api) simulatePayment(ctx context.Context, who caller, in *reply[NewSimulation]) (payment.View, error) {
	var c *connection.Connection
	var err error
	if in.Body.Connection != "" {
		c, err = a.connection(ctx, who, in.Body.Connection)
	} else {
		c, err = a.Simulator.Connect(ctx, who.Scope, in.Body.Provider)
	}
	if err != nil {
		return payment.View{}, err
	}
	p, err := a.Simulator.Run(ctx, c, simulate.Play{Scenario: in.Body.Scenario, Amount: in.Body.Amount, Reference: string(in.Body.Reference.Text)})
	return p.View(), err
}

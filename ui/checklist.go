package ui

import (
	"context"
	"io"
	"slices"

	"github.com/a-h/templ"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/simulate"
	"github.com/pokea-gateway/pokea/tenants"
)

// setup is how far a shop has come in the current mode.
type setup struct {
	paid      bool // a payment has succeeded
	ownServer bool // it has an endpoint other than the practice one
	live      bool // it has a live connection
}

// checklist leads a new shop to its first event. It draws nothing once that is behind, or for a role that could not
// follow it.
func checklist(r *request) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		if !r.can(tenants.Configure) {
			return nil
		}
		s, err := r.setup()
		if err != nil || s.paid && (r.Scope.Live || s.ownServer || s.live) {
			return err
		}
		return checklistCard(r, s).Render(ctx, w)
	})
}

func (r *request) setup() (setup, error) {
	events, err := r.Ledger.Feed(r.ctx, r.Scope, []payment.EventType{payment.PaymentSucceeded}, database.Paging{Limit: 1})
	if err != nil {
		return setup{}, err
	}
	if len(events.Data) > 0 && r.Scope.Live {
		return setup{paid: true}, nil
	}
	endpoints, err := r.Deliveries.Endpoints(r.ctx, r.Scope)
	if err != nil {
		return setup{}, err
	}
	connections, err := r.Connections.List(r.ctx, payment.Scope{Tenant: r.Shop.ID, Live: true})
	return setup{
		paid: len(events.Data) > 0, live: len(connections) > 0,
		ownServer: slices.ContainsFunc(endpoints, func(e delivery.Endpoint) bool { return !e.Practice() }),
	}, err
}

// tryPayment makes whatever a test payment still lacks, a simulated account and somewhere to deliver, then plays one.
func tryPayment(r *request) error {
	c, err := r.Simulator.Connect(r.ctx, r.Scope, r.field("provider"))
	if err != nil {
		return err
	}
	endpoints, err := r.Deliveries.Endpoints(r.ctx, r.Scope)
	if err != nil {
		return err
	}
	if len(endpoints) == 0 {
		if _, err := r.Deliveries.CreateEndpoint(r.ctx, r.Scope, delivery.Changes{URL: new(delivery.PracticeURL)}); err != nil {
			return err
		}
	}
	p, err := r.Simulator.Run(r.ctx, c, simulate.Play{Scenario: simulate.Paid})
	if err != nil {
		return err
	}
	return r.showSimulated(p)
}

// providersByCountry splits the providers into those known to run in the shop's country and the others. In each,
// experimental ones come last.
func (r *request) providersByCountry() (near, far []*provider.Spec) {
	for _, experimental := range []bool{false, true} {
		for _, p := range r.Providers {
			switch spec := p.Spec(); {
			case spec.Experimental != experimental:
			case slices.Contains(spec.Countries, r.Shop.Country):
				near = append(near, spec)
			default:
				far = append(far, spec)
			}
		}
	}
	return near, far
}

func (r *request) providerOptions() (options []option) {
	for _, spec := range slices.Concat(r.providersByCountry()) {
		options = append(options, option{Value: string(spec.ID), Label: spec.Name})
	}
	return options
}

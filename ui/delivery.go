package ui

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/tenants"
)

// watchFor is how long after a delivery falls due its page goes on refreshing.
const watchFor = 30 * time.Second

// endpointsByID are a scope's endpoints, less the deleted ones.
type endpointsByID map[delivery.EndpointID]delivery.Endpoint

func loadEndpointsByID(r *request) (endpointsByID, error) {
	endpoints, err := r.Deliveries.Endpoints(r.ctx, r.Scope)
	all := endpointsByID{}
	for _, e := range endpoints {
		all[e.ID] = e
	}
	return all, err
}

func (all endpointsByID) oldestFirst() []delivery.EndpointID {
	return slices.SortedFunc(maps.Keys(all), func(a, b delivery.EndpointID) int { return slices.Compare(a[:], b[:]) })
}

// host names an endpoint in a sentence.
func (all endpointsByID) host(r *request, endpoint delivery.EndpointID) string {
	if e, exists := all[endpoint]; exists {
		return r.endpointTitle(e)
	}
	return r.T("deliveries.endpoint_deleted")
}

// address tells an endpoint from others on its host, for a role that may see its URL.
func (all endpointsByID) address(r *request, endpoint delivery.EndpointID) string {
	if address, err := url.Parse(all[endpoint].URL); err == nil && r.can(tenants.Configure) {
		return all.host(r, endpoint) + strings.TrimSuffix(address.Path, "/")
	}
	return all.host(r, endpoint)
}

// troubled reports whether a delivery needs more than a moment to arrive.
func (all endpointsByID) troubled(d *delivery.Delivery) bool {
	_, failing := d.Failing(all[d.EndpointID])
	return failing || d.State == delivery.Pending && all[d.EndpointID].Paused
}

// advice says why a troubled delivery has not arrived, and what to do.
func (all endpointsByID) advice(r *request, d *delivery.Delivery) string {
	attempt, failing := d.Failing(all[d.EndpointID])
	switch {
	case all[d.EndpointID].Paused && attempt.Failure != delivery.FailureGone:
		return r.T("deliveries.paused")
	case failing && attempt.Failure == "":
		return r.T("deliveries.spared")
	}
	return r.failure(attempt)
}

// outlook says what will become of a delivery.
func (all endpointsByID) outlook(r *request, d *delivery.Delivery) string {
	switch {
	case d.State != delivery.Pending:
		return r.T("deliveries.outlook." + string(d.State))
	case all[d.EndpointID].Paused:
		return r.T("deliveries.outlook.paused")
	case d.DueAt == nil:
		return r.T("deliveries.outlook.in_line")
	case d.DueAt.After(r.Now()):
		return r.T("deliveries.outlook.retry", "When", r.relative(*d.DueAt), "Time", r.time(*d.DueAt))
	}
	return r.T("deliveries.outlook.sending")
}

// watchDeliveries refreshes the page while one of them is being sent.
func watchDeliveries(r *request, all endpointsByID, deliveries ...delivery.Delivery) {
	for _, d := range deliveries {
		if d.DueAt != nil && !all[d.EndpointID].Paused && !d.DueAt.After(r.Now()) && r.Now().Sub(*d.DueAt) < watchFor {
			r.refreshIn(2)
		}
	}
}

func deliveryTone(state delivery.State) tone {
	return map[delivery.State]tone{delivery.Pending: info, delivery.Delivered: good, delivery.Dead: bad, delivery.Superseded: neutral}[state]
}

// attemptOutcome is the shortest name for what came of an attempt.
func attemptOutcome(r *request, a delivery.Attempt) string {
	if a.Status != 0 {
		return r.T("deliveries.http", "Status", a.Status)
	}
	return r.T("deliveries.short." + string(a.Failure))
}

func showDelivery(r *request) error {
	d, err := r.Deliveries.Delivery(r.ctx, r.Scope, id.Parse[delivery.ID](r.param("id")))
	if err != nil {
		return err
	}
	if !d.PaymentID.IsZero() {
		return r.redirect("/payments/" + d.PaymentID.String())
	}
	endpoints, err := loadEndpointsByID(r)
	if err != nil {
		return err
	}
	watchDeliveries(r, endpoints, d)
	return r.render(deliveryPage(r, endpoints, &d))
}

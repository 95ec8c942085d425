package ui

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/period"
)

const (
	// everyState stands in the URL for no state, since the default is dead.
	everyState = "all"
	// maxDeliveryCount is where counting stops, so that a long outage does not slow the page.
	maxDeliveryCount = 10_000
)

// A deliveryList is the deliveries that the URL or the form asks for.
type deliveryList struct {
	endpoints endpointsByID
	state     criterion
	criteria  []criterion
	filter    delivery.Filter

	page     database.Page[delivery.Delivery]
	payments map[payment.ID]*payment.Payment
	counts   map[string]int // of the dead and the pending
}

// readDeliveryFilter reads state, endpoint, from and to. The list can be drawn even if they are refused.
func readDeliveryFilter(r *request, read func(name string) string) (list *deliveryList, err error) {
	list = &deliveryList{}
	if list.endpoints, err = loadEndpointsByID(r); err != nil {
		return list, err
	}
	list.state.field = field{Name: "state", Value: cmp.Or(strings.ToLower(read("state")), string(delivery.Dead))}
	for _, state := range []delivery.State{delivery.Dead, delivery.Pending, delivery.Delivered, delivery.Superseded, everyState} {
		list.state.offer(string(state), r.T("deliveries.tab."+string(state)))
	}
	endpoint := r.criterion("endpoint", r.T("deliveries.endpoint"))
	endpoint.Value = strings.ToLower(read("endpoint"))
	list.filter.Endpoint = id.Parse[delivery.EndpointID](endpoint.Value)
	for _, e := range append(list.endpoints.oldestFirst(), list.filter.Endpoint) {
		endpoint.offer(e.String(), list.endpoints.address(r, e))
	}
	list.criteria = append([]criterion{endpoint}, r.periodCriteria(read)...)
	if err := checkCriteria([]criterion{list.state, endpoint}); err != nil {
		return list, err
	}
	if list.state.Value != everyState {
		list.filter.State = delivery.State(list.state.Value)
	}
	list.filter.Period, err = period.Parse(read("from"), read("to"), r.Shop.Zone())
	return list, err
}

func listDeliveries(r *request) error {
	list, err := readDeliveryFilter(r, r.query)
	if err == nil {
		err = list.load(r)
	}
	if err != nil {
		return r.invalid(err, deliveriesPage(r, list))
	}
	return r.render(deliveriesPage(r, list))
}

func (list *deliveryList) load(r *request) (err error) {
	if list.page, err = r.Deliveries.Deliveries(r.ctx, r.Scope, list.filter, r.paging()); err != nil {
		return err
	}
	ids := make([]payment.ID, len(list.page.Data))
	for i, d := range list.page.Data {
		ids[i] = d.PaymentID
	}
	payments, err := r.Ledger.PaymentsByID(r.ctx, ids)
	list.payments, list.counts = map[payment.ID]*payment.Payment{}, map[string]int{}
	for i, p := range payments {
		list.payments[p.ID] = &payments[i]
	}
	for _, state := range []delivery.State{delivery.Dead, delivery.Pending} {
		filter := list.filter
		filter.State = state
		count, failure := r.Deliveries.Replayable(r.ctx, r.Scope, filter, maxDeliveryCount)
		list.counts[string(state)], err = count, errors.Join(err, failure)
	}
	return errors.Join(err, r.Deliveries.WithAttempts(r.ctx, list.page.Data))
}

func (list *deliveryList) count(r *request, state string) string {
	if list.counts[state] == maxDeliveryCount {
		return r.number(maxDeliveryCount) + "+"
	}
	return r.number(list.counts[state])
}

// troubles says each reason once for each endpoint, however many rows share it.
func (list *deliveryList) troubles(r *request, endpoint delivery.EndpointID) (advice []string) {
	for _, d := range list.page.Data {
		if d.EndpointID != endpoint || !list.endpoints.troubled(&d) {
			continue
		}
		if text := list.endpoints.advice(r, &d); !slices.Contains(advice, text) {
			advice = append(advice, text)
		}
	}
	return advice
}

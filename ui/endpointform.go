package ui

import (
	"slices"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
)

// customSchedule stands for a schedule that was set through the API, and that the form leaves alone.
const customSchedule = "custom"

type retryPreset struct {
	name     string
	schedule delivery.Schedule
}

var retryPresets = []retryPreset{
	{"patient", delivery.DefaultSchedule()}, {"five", delivery.FiveTriesSchedule()}, {"quick", delivery.QuickSchedule()},
}

func presetName(s delivery.Schedule) string {
	for _, preset := range retryPresets {
		if slices.Equal(preset.schedule, s) {
			return preset.name
		}
	}
	return customSchedule
}

func (r *request) scheduleOption(s delivery.Schedule) option {
	delays := make([]string, len(s))
	for i, seconds := range s {
		delays[i] = r.duration(time.Duration(seconds) * time.Second)
	}
	o := option{Value: presetName(s), Label: r.T("endpoints.schedule_" + presetName(s)), Help: r.T("endpoints.no_retry")}
	if len(s) > 0 {
		o.Help = r.T("endpoints.delays", "Delays", strings.Join(delays, ", "))
	}
	return o
}

func (r *request) scheduleOptions(current delivery.Schedule) (options []option) {
	for _, preset := range retryPresets {
		options = append(options, r.scheduleOption(preset.schedule))
	}
	if presetName(current) == customSchedule {
		options = append(options, r.scheduleOption(current))
	}
	return options
}

// typesTaken spells out the types that an endpoint with this filter receives.
func typesTaken(filter []payment.EventType) (names []string) {
	for _, kind := range payment.EventTypes() {
		if slices.Contains(filter, kind) || len(filter) == 0 && !kind.OptIn() {
			names = append(names, string(kind))
		}
	}
	return names
}

func (r *request) eventTypeOptions() (options []option) {
	for _, kind := range payment.EventTypes() {
		options = append(options, option{Value: string(kind), Label: string(kind), Help: kind.Meaning().In(r.Lang)})
	}
	return options
}

func (r *request) readEndpoint() (delivery.Changes, error) {
	address, types := strings.TrimSpace(r.field("url")), r.fields("event_types")
	if !strings.Contains(address, ":/") && strings.Contains(address, ".") {
		address = "https://" + address
	}
	if len(types) == 0 {
		return delivery.Changes{}, fault.Invalid("event_types", lang.T("Choose at least one type.", "Choisissez au moins un type."))
	}
	if slices.Equal(types, typesTaken(nil)) {
		types = nil // which also takes the types that later versions add
	}
	changes := delivery.Changes{URL: &address, EventTypes: &types}
	for _, preset := range retryPresets {
		if preset.name == r.field("retry_delays") {
			changes.RetryDelays = &preset.schedule
		}
	}
	return changes, nil
}

func newEndpoint(r *request) error { return r.render(newEndpointPage(r)) }

func createEndpoint(r *request) error {
	var e delivery.Endpoint
	changes, err := r.readEndpoint()
	if err == nil {
		e, err = r.Deliveries.CreateEndpoint(r.ctx, r.Scope, changes)
	}
	if err != nil {
		return r.invalid(err, newEndpointPage(r))
	}
	r.subject = e.ID.String()
	return r.done(endpointPath(e), r.T("endpoints.created"))
}

func editEndpoint(r *request, e delivery.Endpoint) error { return r.render(editEndpointPage(r, e)) }

func updateEndpoint(r *request, e delivery.Endpoint) error {
	changes, err := r.readEndpoint()
	if err == nil {
		_, err = r.Deliveries.UpdateEndpoint(r.ctx, r.Scope, e.ID, changes)
	}
	if err != nil {
		return r.invalid(err, editEndpointPage(r, e))
	}
	return r.done(endpointPath(e), r.T("common.saved"))
}

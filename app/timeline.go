package app

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/poll"
)

// A Step is one thing that happened to a payment. The field that its Kind names is set.
type Step struct {
	At           time.Time         `json:"at"`
	Kind         StepKind          `json:"kind" enum:"registration,callback,look_up,event"`
	Registration *RegistrationStep `json:"registration,omitzero"`
	Callback     *CallbackStep     `json:"callback,omitzero"`
	LookUp       *poll.LookUp      `json:"look_up,omitzero"`
	Event        *EventStep        `json:"event,omitzero"`
}

// A StepKind says what a Step is.
type StepKind string

// The kinds of step.
const (
	StepRegistration StepKind = "registration"
	StepCallback     StepKind = "callback"
	StepLookUp       StepKind = "look_up"
	StepEvent        StepKind = "event"
)

// A RegistrationStep is what the merchant registered.
type RegistrationStep struct {
	Reference string        `json:"reference"`
	Price     payment.Money `json:"price"`
	ExpiresAt time.Time     `json:"expires_at"`
}

// A CallbackStep is a callback with its body.
type CallbackStep struct {
	ledger.Callback
	Body string `json:"body" doc:"As it came, less its secrets."`
}

// An EventStep is an event with its deliveries and their attempts.
type EventStep struct {
	ID         payment.EventID     `json:"id"`
	Type       payment.EventType   `json:"type"`
	Body       json.RawMessage     `json:"body"`
	Deliveries []delivery.Delivery `json:"deliveries" nullable:"false"`
}

// Timeline returns all that happened to a payment, oldest first.
func (s *Services) Timeline(ctx context.Context, p *payment.Payment) ([]Step, error) {
	c, err := s.Connections.ByID(ctx, p.Connection)
	if err != nil {
		return nil, err
	}
	family, err := s.Ledger.Family(ctx, p.ID)
	if err != nil {
		return nil, err
	}
	callbacks, callbacksErr := s.Ledger.CallbacksOf(ctx, family)
	lookUps, lookUpsErr := s.Polls.LookUpsOf(ctx, family)
	events, eventsErr := s.Ledger.EventsOf(ctx, family)
	deliveries, deliveriesErr := s.Deliveries.DeliveriesOf(ctx, family)
	if err := errors.Join(callbacksErr, lookUpsErr, eventsErr, deliveriesErr); err != nil {
		return nil, err
	}

	steps := []Step{}
	if r := p.Registration; r != nil {
		steps = append(steps, Step{At: r.At, Kind: StepRegistration, Registration: &RegistrationStep{r.Reference, r.Price, r.Deadline}})
	}
	for _, callback := range callbacks {
		body, err := s.Ingress.Body(c, callback)
		if err != nil {
			return nil, err
		}
		steps = append(steps, Step{At: callback.ReceivedAt, Kind: StepCallback, Callback: &CallbackStep{callback, body}})
	}
	for _, lookUp := range lookUps {
		steps = append(steps, Step{At: lookUp.At, Kind: StepLookUp, LookUp: &lookUp})
	}
	for _, event := range events {
		step := &EventStep{ID: event.ID, Type: event.Type, Body: event.Body, Deliveries: []delivery.Delivery{}}
		for _, d := range deliveries {
			if d.EventID == event.ID {
				step.Deliveries = append(step.Deliveries, d)
			}
		}
		steps = append(steps, Step{At: event.At, Kind: StepEvent, Event: step})
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return a.At.Compare(b.At) })
	return steps, nil
}

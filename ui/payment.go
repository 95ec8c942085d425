package ui

import (
	"errors"
	"slices"
	"time"

	"github.com/pokea-gateway/pokea/app"
	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/poll"
)

// A paymentStory is all that is known of one payment.
type paymentStory struct {
	*payment.Payment
	connection *connection.Connection
	steps      []app.Step
	nextLookUp time.Time
	endpoints  endpointsByID
	// paidInstead is another payment under the same reference that succeeded, if this one did not.
	paidInstead *payment.Payment
}

func paymentOfPath(r *request) (payment.Payment, error) {
	return r.Ledger.Payment(r.ctx, r.Scope, id.Parse[payment.ID](r.param("id")))
}

func showPayment(r *request) error {
	p, err := paymentOfPath(r)
	if err != nil {
		return err
	}
	s := &paymentStory{Payment: &p}
	var failures [5]error
	s.connection, failures[0] = r.Connections.ByID(r.ctx, p.Connection)
	s.steps, failures[1] = r.Timeline(r.ctx, &p)
	s.nextLookUp, failures[2] = r.Polls.NextLookUp(r.ctx, p.ID)
	s.endpoints, failures[3] = loadEndpointsByID(r)
	s.paidInstead, failures[4] = otherSuccess(r, &p)
	if err := errors.Join(failures[:]...); err != nil {
		return err
	}
	for _, step := range s.steps {
		if step.Event != nil {
			watchDeliveries(r, s.endpoints, step.Event.Deliveries...)
		}
	}
	return r.render(paymentPage(r, s))
}

// otherSuccess looks for the attempt that paid an order, since a payer who fails often tries again.
func otherSuccess(r *request, p *payment.Payment) (found *payment.Payment, err error) {
	reference := p.OrderReference()
	if p.Paid() || p.Kind != payment.KindPayment || reference == "" {
		return found, nil
	}
	filter := ledger.Filter{Text: reference, Kind: payment.KindPayment, Status: payment.Succeeded}
	page, err := r.Ledger.Payments(r.ctx, r.Scope, filter, database.Paging{Limit: pageSize})
	if i := slices.IndexFunc(page.Data, func(other payment.Payment) bool { return other.OrderReference() == reference }); i >= 0 {
		found = &page.Data[i]
	}
	return found, err
}

func (s *paymentStory) checkable() bool {
	_, able := s.connection.Poller()
	return able && !s.connection.Deleted
}

func checkPayment(r *request) error {
	p, err := paymentOfPath(r)
	if err != nil {
		return err
	}
	answer, err := r.Polls.Check(r.ctx, &p)
	switch mistake, refused := fault.As(err); {
	case refused:
		r.flash(warning, mistake.Message.In(r.Lang))
	case err != nil:
		return err
	case answer.Cause != "":
		r.flash(warning, lookUpOutcome(r, &answer))
	default:
		r.flash(info, lookUpOutcome(r, &answer))
	}
	return r.redirect("/payments/" + p.ID.String())
}

func lookUpOutcome(r *request, l *poll.LookUp) string {
	switch {
	case l.Cause != "":
		return r.cause(l.Cause)
	case l.Status == "":
		return r.T("timeline.look_up_later")
	}
	return r.T("timeline.look_up_says", "Status", r.status(l.Status))
}

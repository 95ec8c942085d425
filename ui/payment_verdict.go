package ui

import (
	"slices"
	"strings"

	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

// A paymentVerdict answers "I paid but got nothing": did the money come, and does the merchant's site know?
type paymentVerdict struct {
	tone      tone
	headline  string
	sentences []string
	// resend are the deliveries that would tell the site.
	resend []delivery.ID
	// fix is the page on which the trouble can be mended, if there is one.
	fix option
}

func (v *paymentVerdict) say(sentences ...string) { v.sentences = append(v.sentences, sentences...) }

func (s *paymentStory) verdict(r *request) *paymentVerdict {
	v := &paymentVerdict{tone: statusTone(s.Status)}
	values := []any{"Provider", s.connection.Spec().Name, "Amount", r.money(s.Gross()), "Price", r.money(s.Price()), "Time", r.time(s.Time())}
	switch situation := s.situation(); {
	case s.Kind != payment.KindPayment:
		v.headline = r.T("criteria.set", "Name", r.T("payments.kind."+string(s.Kind)), "Value", r.status(s.Status))
	case situation == "succeeded" && s.Proof == payment.ByPerson:
		v.headline = r.T("verdict.succeeded")
		v.say(r.T("verdict.accepted.why", values...))
	default:
		v.headline = r.T("verdict." + situation)
		v.say(r.T("verdict."+situation+".why", values...))
		if situation != string(s.Status) {
			v.tone = warning
		}
	}
	if len(s.Gaps()) > 0 {
		v.fix = option{Value: "/gaps", Label: r.T("verdict.see_gaps")}
	}
	s.judgeDeliveries(r, v)
	if s.PaidTwice {
		v.say(r.T("verdict.paid_twice"))
	}
	if other := s.paidInstead; other != nil {
		v.say(r.T("verdict.paid_instead", "Amount", r.money(other.Gross()), "Time", r.time(other.Time())))
		v.fix = option{Value: "/payments/" + other.ID.String(), Label: r.T("verdict.see_paid")}
	}
	return v
}

// situation is the payment's status, unless that alone would mislead.
func (s *paymentStory) situation() string {
	switch {
	case s.Status == payment.Succeeded, s.Status == payment.Reversed:
	case s.Hold == payment.HoldAsDuplicate:
		return "duplicate"
	case s.Hold == payment.HoldForPush:
		return "twin"
	case s.Unconfirmed() && !s.Paid():
		return "unconfirmed"
	case s.Reason == payment.ReasonDeadline && !s.Reported.Status.Final():
		return "deadline"
	}
	return string(s.Status)
}

// judgeDeliveries says whether the event that gave the present status has reached the merchant.
func (s *paymentStory) judgeDeliveries(r *request, v *paymentVerdict) {
	var latest, upToLatest []delivery.Delivery
	announced := false
	for _, step := range s.steps {
		if step.Event != nil && step.Event.Type != payment.PaymentUpdated {
			announced, latest, upToLatest = true, step.Event.Deliveries, append(upToLatest, step.Event.Deliveries...)
		}
	}
	var reached []string
	var delivered []delivery.ID
	realSite := false
	for _, d := range latest {
		if e := s.endpoints[d.EndpointID]; d.State == delivery.Delivered {
			reached, delivered = append(reached, s.endpoints.host(r, d.EndpointID)), append(delivered, d.ID)
			realSite = realSite || !e.Practice()
		}
	}
	// The first that is open is the head of its line, and holds up the others.
	stuck := slices.IndexFunc(upToLatest, func(d delivery.Delivery) bool { return d.State == delivery.Pending || d.State == delivery.Dead })
	paid := s.Kind == payment.KindPayment && s.Status == payment.Succeeded
	conclude := func(t tone, outcome string) {
		if paid {
			v.tone, v.headline = t, r.T("verdict.paid."+outcome)
		}
	}
	switch {
	case stuck >= 0:
		d := &upToLatest[stuck]
		if len(reached) > 0 {
			v.say(r.T("verdict.reached", "Site", strings.Join(reached, ", ")))
		}
		if !s.endpoints.troubled(d) {
			conclude(info, "sending")
			v.say(s.endpoints.outlook(r, d))
			return
		}
		conclude(bad, "stuck")
		v.say(r.T("deliveries.not_reached", "Site", s.endpoints.host(r, d.EndpointID))+" "+s.endpoints.advice(r, d), s.endpoints.outlook(r, d))
		if v.resend = []delivery.ID{d.ID}; s.endpoints[d.EndpointID].Paused {
			v.resend = nil
		}
		v.fix = option{Value: "/endpoints/" + d.EndpointID.String(), Label: r.T("deliveries.see_endpoint")}
	case len(reached) > 0 && !realSite:
		conclude(good, "practice")
		v.say(r.T("verdict.practice"))
		if r.can(tenants.Configure) {
			v.fix = option{Value: "/endpoints/new", Label: r.T("deliveries.add_endpoint")}
		}
	case len(reached) > 0:
		conclude(good, "told")
		if v.say(r.T("verdict.reached", "Site", strings.Join(reached, ", "))); paid {
			v.resend = delivered
			v.say(r.T("verdict.your_side"))
		}
	case announced && paid:
		conclude(warning, "untold")
		v.say(r.T("verdict.no_endpoint"))
		v.fix = option{Value: "/endpoints", Label: r.T("deliveries.see_endpoints")}
	}
}

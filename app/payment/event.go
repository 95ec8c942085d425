package payment

import (
	"encoding/json"
	"time"

	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/lang"
)

// An EventType says what happened.
type EventType string

// The event types.
const (
	PaymentSucceeded  EventType = "payment.succeeded"
	PaymentFailed     EventType = "payment.failed"
	PaymentCancelled  EventType = "payment.cancelled"
	PaymentExpired    EventType = "payment.expired"
	PaymentMismatched EventType = "payment.mismatched"
	PaymentReversed   EventType = "payment.reversed"
	PaymentUpdated    EventType = "payment.updated"
	RefundSucceeded   EventType = "refund.succeeded"
	PayoutSucceeded   EventType = "payout.succeeded"
	PayoutFailed      EventType = "payout.failed"
	PayoutReversed    EventType = "payout.reversed"
	// ProviderNotice passes on an authentic callback that is not about a payment.
	ProviderNotice EventType = "provider.notice"
	AlertOpened    EventType = "alert.opened"
	AlertResolved  EventType = "alert.resolved"
)

// EventTypes lists every type.
func EventTypes() []EventType {
	return []EventType{
		PaymentSucceeded, PaymentFailed, PaymentCancelled, PaymentExpired, PaymentMismatched, PaymentReversed,
		PaymentUpdated, RefundSucceeded, PayoutSucceeded, PayoutFailed, PayoutReversed, ProviderNotice, AlertOpened, AlertResolved,
	}
}

// Meaning says in a sentence what an event of this type tells the merchant.
func (t EventType) Meaning() lang.Text {
	return map[EventType]lang.Text{
		PaymentSucceeded:  lang.T("The payer paid. Made at most once for a payment.", "Le client a payé. Émis au plus une fois par paiement."),
		PaymentFailed:     lang.T("The payment failed. It can still succeed.", "Le paiement a échoué. Il peut encore réussir."),
		PaymentCancelled:  lang.T("The payer cancelled.", "Le client a annulé."),
		PaymentExpired:    lang.T("Time ran out. It can still succeed.", "Le délai est écoulé. Il peut encore réussir."),
		PaymentMismatched: lang.T("The payer paid too little, or in another currency.", "Le client a payé trop peu, ou dans une autre devise."),
		PaymentReversed:   lang.T("The provider took the money back.", "Le fournisseur a repris l’argent."),
		PaymentUpdated:    lang.T("A reference, amount or receipt was learned after the success.", "Une référence, un montant ou un reçu a été connu après le succès."),
		RefundSucceeded:   lang.T("A refund reached the payer.", "Un remboursement est parvenu au client."),
		PayoutSucceeded:   lang.T("A payout was made.", "Un versement a été effectué."),
		PayoutFailed:      lang.T("A payout failed.", "Un versement a échoué."),
		PayoutReversed:    lang.T("A payout came back.", "Un versement a été retourné."),
		ProviderNotice:    lang.T("Any other message from the provider. Sent only if asked for.", "Tout autre message du fournisseur. Envoyé seulement sur demande."),
		AlertOpened:       lang.T("Something needs attention. Sent only if asked for.", "Un incident demande votre attention. Envoyé seulement sur demande."),
		AlertResolved:     lang.T("An alert is over. Sent only if asked for.", "Un incident est terminé. Envoyé seulement sur demande."),
	}[t]
}

// OptIn reports whether events of this type go only to those who ask for it by name.
func (t EventType) OptIn() bool { return t == ProviderNotice || t == AlertOpened || t == AlertResolved }

// Supersedable reports whether a later event makes an unsent one of this type pointless.
func (t EventType) Supersedable() bool {
	return t == PaymentFailed || t == PaymentCancelled || t == PaymentExpired || t == PayoutFailed
}

// An Envelope is an event as the merchant receives it.
type Envelope[Data any] struct {
	ID        EventID   `json:"id"`
	Type      EventType `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Tenant    TenantID  `json:"tenant"`
	Livemode  bool      `json:"livemode"`
	Data      Data      `json:"data"`
}

// An Event announces one change to one payment.
type Event = Envelope[View]

// NewEnvelope makes an event that happens now.
func NewEnvelope[Data any](scope Scope, kind EventType, now time.Time, data Data) Envelope[Data] {
	return Envelope[Data]{
		ID: id.New[EventID](), Type: kind, Timestamp: now.UTC().Truncate(time.Second),
		Tenant: scope.Tenant, Livemode: scope.Live, Data: data,
	}
}

// A Notice is the data of a provider.notice event.
type Notice struct {
	Provider   ProviderID      `json:"provider"`
	Connection ConnectionID    `json:"connection"`
	Type       string          `json:"type" doc:"The provider's own name for it, if it gave one."`
	Body       json.RawMessage `json:"body" doc:"The provider's body, less its secrets."`
	VerifiedBy *Proof          `json:"verified_by"`
}

// told is the part of a success that the merchant is told again if it changes.
type told struct {
	reference string
	receipt   Receipt
	gross     Money
}

func (p *Payment) tells() told { return told{p.OrderReference(), p.Receipt, p.Gross()} }

// announce brings Status up to date and makes the event that says so.
func (b *Book) announce(p *page) {
	var kind EventType
	if due := p.due(b.now); p.Status.Before(due.Status) {
		p.Status, p.Reason, p.Source, p.Proof = due.Status, due.Reason, due.Source, due.Proof
		p.Credited = p.Credited || p.Status == Succeeded
		kind = eventFor(p.Kind, p.Status)
	} else if p.Kind == KindPayment && p.Status == Succeeded && p.told != p.tells() {
		kind = PaymentUpdated
	}
	p.told = p.tells()
	if kind != "" {
		p.Sequence++
		b.result.Events = append(b.result.Events, NewEnvelope(p.Scope, kind, b.now, p.View()))
	}
}

// eventFor returns the type that announces a status, or nothing: only a refund's success is announced.
func eventFor(kind Kind, status Status) EventType {
	switch {
	case kind == KindRefund && status != Succeeded:
		return ""
	case kind == KindPayout && status.Before(Succeeded):
		return PayoutFailed
	}
	return EventType(string(kind) + "." + string(status))
}

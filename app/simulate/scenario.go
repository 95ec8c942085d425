package simulate

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// A Scenario is one way for a payment to go.
type Scenario string

// The scenarios.
const (
	Paid       Scenario = "paid"
	Cancelled  Scenario = "cancelled"
	TimedOut   Scenario = "timed_out"
	Duplicated Scenario = "duplicated"   // the callback comes five times
	Late       Scenario = "late"         // the callback comes ten minutes after the payment, which polling finds first
	Lost       Scenario = "lost"         // no callback comes, and polling finds the payment
	OutOfOrder Scenario = "out_of_order" // the success is followed by the news of an earlier failed try
	Underpaid  Scenario = "underpaid"    // half of the price is paid
)

// Scenarios lists every scenario.
func Scenarios() []Scenario {
	return []Scenario{Paid, Cancelled, TimedOut, Duplicated, Late, Lost, OutOfOrder, Underpaid}
}

// Playable lists the scenarios that a connection can play: none if it is live.
func Playable(c *connection.Connection) []Scenario {
	return slices.DeleteFunc(Scenarios(), func(s Scenario) bool { return s.Refusal(c) != nil })
}

func parseScenario(typed Scenario) Scenario {
	words := strings.Fields(strings.ToLower(strings.ReplaceAll(string(typed), "-", " ")))
	return cmp.Or(Scenario(strings.Join(words, "_")), Paid)
}

// A script is what happens at the provider in a scenario.
type script struct {
	outcome   payment.Status
	callbacks []payment.Status
	delay     time.Duration // from the payment to its callbacks
}

func (s Scenario) script() script {
	paid := []payment.Status{payment.Succeeded}
	switch s {
	case Cancelled:
		return script{outcome: payment.Cancelled, callbacks: []payment.Status{payment.Cancelled}}
	case TimedOut:
		return script{outcome: payment.Expired, callbacks: []payment.Status{payment.Expired}}
	case Duplicated:
		return script{outcome: payment.Succeeded, callbacks: slices.Repeat(paid, 5)}
	case Late:
		return script{outcome: payment.Succeeded, callbacks: paid, delay: 10 * time.Minute}
	case Lost:
		return script{outcome: payment.Succeeded}
	case OutOfOrder:
		return script{outcome: payment.Succeeded, callbacks: []payment.Status{payment.Succeeded, payment.Failed, payment.Pending}}
	default:
		return script{outcome: payment.Succeeded, callbacks: paid}
	}
}

var errLive = fault.Invalid("connection", lang.T("Payments can be simulated only in test mode.", "Les paiements ne se simulent qu’en mode test."))

// Refusal returns, as a fault.Invalid, why a connection cannot play the scenario truthfully, or nil if it can.
func (s Scenario) Refusal(c *connection.Connection) error {
	if c.Scope.Live {
		return errLive
	}
	if !slices.Contains(Scenarios(), s) {
		return fault.Invalid("scenario", lang.T("Choose one of %v.", "Choisissez parmi %v.").With(Scenarios()))
	}
	_, polls := c.Poller()
	_, receives := c.Provider.(provider.Receiver)
	script := s.script()
	first := rehearse(c, script.outcome)
	var reason lang.Text
	switch {
	case s == Underpaid && c.Spec().NoAmount:
		reason = lang.T("%s does not say how much was paid, so an underpayment cannot be seen: events carry the registered amount.",
			"%s n’indique pas le montant payé : un paiement insuffisant ne se voit pas, et les événements portent le montant enregistré.")
	case !receives && (s == Duplicated || s == Late || s == OutOfOrder):
		reason = lang.T("%s sends no callbacks, so none can be repeated, late or out of order.",
			"%s n’envoie aucune notification : aucune ne peut être répétée, tardive ou dans le désordre.")
	case s == OutOfOrder && rehearse(c, payment.Failed) == unsent:
		reason = lang.T("%s calls back only for a success, so nothing can come out of order.",
			"%s ne notifie que les paiements réussis : rien ne peut arriver dans le désordre.")
	case s == Lost && !polls:
		reason = lang.T("This %s connection cannot look payments up, so a lost callback is found only in a statement.",
			"Cette connexion %s ne peut pas interroger le fournisseur : une notification perdue ne se retrouve que dans un relevé.")
	case s != Lost && first == refused:
		reason = lang.T("This %s connection would refuse the callback. Enter its webhook secret first.",
			"Cette connexion %s refuserait la notification. Saisissez d’abord le secret de son webhook.")
	case !polls && (first == hint || first == unsent && s != TimedOut):
		reason = lang.T("%s confirms this only when asked. Enter the connection’s API credentials first.",
			"%s ne le confirme que sur demande. Saisissez d’abord les identifiants d’API de la connexion.")
	default:
		return nil
	}
	return fault.Invalid("scenario", reason.With(c.Spec().Name))
}

// A reception is what a connection makes of its fake's callback.
type reception int

const (
	unsent reception = iota
	refused
	hint
	believed
)

// rehearse reads the callback for a status, and stores nothing.
func rehearse(c *connection.Connection, status payment.Status) reception {
	price := usualPrice(c)
	sale := c.Provider.Fake().Open(provider.Sale{
		Serial: NewSerial(), Reference: "TEST", Price: price, Amount: price, Status: status, At: c.CreatedAt,
	})
	callback, sent := c.Provider.Fake().Callback(c.Account, sale)
	receiver, receives := c.Provider.(provider.Receiver)
	if !sent || !receives {
		return unsent
	}
	proof, err := receiver.Verify(c.Account, &callback)
	if err != nil {
		return refused
	}
	if reading, _ := receiver.Read(c.Account, &callback, proof); reading.Observation == nil || reading.Observation.IsHint() {
		return hint
	}
	return believed
}

// endsInSilence reports whether nothing would tell a connection that a payer gave up.
func endsInSilence(c *connection.Connection) bool {
	_, polls := c.Poller()
	return c.Spec().NoExpiry || !polls && rehearse(c, payment.Expired) == unsent
}

// Package simulate plays payments on test connections, with no provider account. Each provider's fake writes
// the callbacks and answers the look-ups, and everything after that is the real path.
package simulate

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/ingress"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/ledger"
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
	Late       Scenario = "late"         // the callback comes ten minutes after the payment
	Lost       Scenario = "lost"         // no callback comes, and polling finds the payment
	OutOfOrder Scenario = "out_of_order" // the success is followed by the news of an earlier failed try
	Underpaid  Scenario = "underpaid"
)

// Scenarios lists every scenario.
func Scenarios() []Scenario {
	return []Scenario{Paid, Cancelled, TimedOut, Duplicated, Late, Lost, OutOfOrder, Underpaid}
}

// A Simulator plays scenarios.
type Simulator struct {
	DB          *database.DB
	Connections *connection.Store
	Ledger      *ledger.Ledger
	Ingress     *ingress.Service
	Now         func() time.Time
	// Check looks a payment up at once, so that nobody has to wait for the schedule.
	Check func(context.Context, *payment.Payment) error
}

// A Play is a scenario to run. Its other fields have defaults.
type Play struct {
	Scenario  Scenario
	Amount    int64 // in minor units of the connection's currency
	Reference string
	Phone     payment.Phone
}

// A script is what happens at the provider in a scenario.
type script struct {
	outcome   payment.Status
	callbacks []payment.Status
	ago       time.Duration
	short     bool
}

func scriptOf(scenario Scenario) (script, bool) {
	paid := []payment.Status{payment.Succeeded}
	s, ok := map[Scenario]script{
		Paid:       {outcome: payment.Succeeded, callbacks: paid},
		Cancelled:  {outcome: payment.Cancelled, callbacks: []payment.Status{payment.Cancelled}},
		TimedOut:   {outcome: payment.Expired, callbacks: []payment.Status{payment.Expired}},
		Duplicated: {outcome: payment.Succeeded, callbacks: slices.Repeat(paid, 5)},
		Late:       {outcome: payment.Succeeded, callbacks: paid, ago: 10 * time.Minute},
		Lost:       {outcome: payment.Succeeded},
		OutOfOrder: {outcome: payment.Succeeded, callbacks: []payment.Status{payment.Succeeded, payment.Failed, payment.Pending}},
		Underpaid:  {outcome: payment.Succeeded, callbacks: paid, short: true},
	}[scenario]
	return s, ok
}

var errLive = fault.Invalid("connection", lang.T("Payments can be simulated only in test mode.", "Les paiements ne se simulent qu’en mode test."))

// Connect returns a test connection to a provider with made-up credentials, creating it if the tenant has none.
func (s *Simulator) Connect(ctx context.Context, scope payment.Scope, providerID string) (*connection.Connection, error) {
	if scope.Live {
		return nil, errLive
	}
	p, err := s.Connections.Provider(providerID)
	if err != nil {
		return nil, err
	}
	existing, err := s.Connections.List(ctx, scope)
	if err != nil {
		return nil, err
	}
	for _, c := range existing {
		if c.Simulated && c.Spec().ID == p.Spec().ID {
			return c, nil
		}
	}
	return s.Connections.Create(ctx, scope, providerID, connection.Changes{Settings: p.Fake().Settings(false, NewSerial()), Simulated: true})
}

// NewSerial returns the number that a fake derives a sale's ids from.
func NewSerial() string {
	var random [8]byte
	_, _ = rand.Read(random[:]) // It never fails.
	const first = 100_000_000_000
	return strconv.FormatUint(first+binary.BigEndian.Uint64(random[:])%(9*first), 10)
}

// Run registers a payment on a test connection, plays a scenario, and returns the payment as it then stands.
func (s *Simulator) Run(ctx context.Context, c *connection.Connection, play Play) (payment.Payment, error) {
	if c.Scope.Live {
		return payment.Payment{}, errLive
	}
	scenario := Scenario(strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(strings.TrimSpace(string(play.Scenario)))))
	script, known := scriptOf(cmp.Or(scenario, Paid))
	if !known {
		return payment.Payment{}, fault.Invalid("scenario", lang.T("Choose one of %v.", "Choisissez parmi %v.").With(Scenarios()))
	}
	if err := playable(c, script); err != nil {
		return payment.Payment{}, err
	}

	sale := s.newSale(c, play, script)
	terms := ledger.Terms{
		TransactionID: string(sale.TransactionID), Reference: sale.Reference, Details: sale.Details,
		Amount: sale.Price.Minor, Currency: string(sale.Price.Currency),
	}
	if script.outcome != payment.Succeeded {
		terms.ExpiresAt = s.Now().Add(timeOut) // for the providers that never say that a payer gave up
	}
	if err := s.record(ctx, c, sale); err != nil {
		return payment.Payment{}, err
	}
	p, err := s.Ledger.Register(ctx, c, terms)
	if err != nil {
		return p, err
	}
	for _, status := range script.callbacks {
		sale.Status = status
		if callback, sent := c.Provider.Fake().Callback(c.Account, sale); sent {
			if _, err := s.Ingress.Receive(ctx, c, &callback); err != nil {
				return p, fmt.Errorf("send a simulated callback: %w", err)
			}
		}
	}
	if p, err = s.Ledger.Payment(ctx, c.Scope, p.ID); err != nil || p.Reported.Status.Final() {
		return p, err
	}
	if _, able := c.Poller(); able {
		if err := s.Check(ctx, &p); err != nil {
			return p, err
		}
	}
	return s.Ledger.Payment(ctx, c.Scope, p.ID)
}

// timeOut is the deadline of a simulated payment that is not paid.
const timeOut = 5 * time.Second

func (s *Simulator) newSale(c *connection.Connection, play Play, script script) provider.Sale {
	serial := NewSerial()
	usual, _ := payment.ParseMoney("5000", c.Account.Currency)
	price := payment.Money{Minor: cmp.Or(play.Amount, usual.Minor), Currency: c.Account.Currency}
	sale := provider.Sale{
		Serial: serial, Reference: cmp.Or(strings.TrimSpace(play.Reference), "TEST-"+serial[:7]), Price: price, Amount: price,
		Phone: cmp.Or(play.Phone, payment.ExamplePhone(c.Account.Country)), Status: script.outcome, At: s.Now().Add(-script.ago).UTC().Truncate(time.Second),
	}
	if script.short {
		sale.Amount.Minor /= 2
	}
	return c.Provider.Fake().Open(sale)
}

// playable refuses a scenario that this connection could only get wrong.
func playable(c *connection.Connection, script script) error {
	_, polls := c.Poller()
	if len(script.callbacks) == 0 && !polls {
		return fault.Invalid("scenario", lang.T(
			"This connection cannot look payments up, so a lost callback is found only in a statement.",
			"Cette connexion ne peut pas interroger le fournisseur : une notification perdue ne se retrouve que dans un relevé."))
	}
	return nil
}

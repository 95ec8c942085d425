package simulate

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// A Play is a scenario to run. Every field has a default.
type Play struct {
	Scenario  Scenario
	Amount    int64 // in minor units of the connection's currency
	Reference string
	Phone     payment.Phone
	// At plays it in the past, to make a history: the payment, its callbacks and its events bear this time.
	// Listings reach it only if the connection's StartsAt is earlier.
	At time.Time
}

// Run registers a payment on a test connection, plays a scenario to its end, and returns the payment.
func (s *Simulator) Run(ctx context.Context, c *connection.Connection, play Play) (p payment.Payment, err error) {
	play.Scenario = parseScenario(play.Scenario)
	if err := play.Scenario.Refusal(c); err != nil {
		return p, err
	}
	if play.Scenario == Underpaid && play.Amount == 1 {
		return p, fault.Invalid("amount", lang.T("Give at least 2, so that less can be paid.", "Indiquez au moins 2, pour qu’on puisse payer moins."))
	}
	if s.Ingress.Full(c.Scope) {
		return p, fault.ErrFull
	}
	if !play.At.IsZero() && play.At.Before(s.Now()) {
		past, done := s.backdated(play.At)
		defer done()
		s = past
	}
	sale, script := s.newSale(c, play), play.Scenario.script()
	if p, err = s.open(ctx, c, sale); err != nil {
		return p, err
	}
	if script.delay > 0 {
		if p, err = s.confirm(ctx, c, p.ID); err != nil {
			return p, err
		}
	}
	for _, status := range script.callbacks {
		sale.Status = status
		if callback, sent := c.Provider.Fake().Callback(c.Account, sale); sent {
			if _, err := s.Ingress.Receive(ctx, c, &callback); err != nil {
				return p, fmt.Errorf("send a simulated callback: %w", err)
			}
		}
	}
	return s.confirm(ctx, c, p.ID)
}

func usualPrice(c *connection.Connection) payment.Money {
	price, _ := payment.ParseMoney("5000", c.Account.Currency) // A connection's currency is a known one.
	return price
}

func (s *Simulator) newSale(c *connection.Connection, play Play) provider.Sale {
	serial, script, price, country := NewSerial(), play.Scenario.script(), usualPrice(c), c.Account.Country
	price.Minor = cmp.Or(play.Amount, price.Minor)
	if served := c.Spec().Countries; len(served) == 1 {
		country = served[0]
	}
	sale := provider.Sale{
		Serial: serial, Reference: cmp.Or(strings.TrimSpace(play.Reference), "TEST-"+serial), Price: price, Amount: price,
		Phone: cmp.Or(play.Phone, payment.ExamplePhone(country)), Status: script.outcome, At: s.Now().Add(-script.delay).UTC().Truncate(time.Second),
	}
	if play.Scenario == Underpaid {
		sale.Amount.Minor /= 2
	}
	return c.Provider.Fake().Open(sale)
}

var errReferenceTaken = fault.Conflict("reference", lang.T(
	"This provider takes each reference once, and a payment already has this one.",
	"Ce fournisseur n’accepte chaque référence qu’une fois, et un paiement porte déjà celle-ci."))

// open registers a sale and only then puts it in the fake's books, so that a listing never finds a refused one.
func (s *Simulator) open(ctx context.Context, c *connection.Connection, sale provider.Sale) (p payment.Payment, err error) {
	terms := ledger.Terms{
		TransactionID: string(sale.TransactionID), Reference: sale.Reference, Details: sale.Details,
		Amount: sale.Price.Minor, Currency: string(sale.Price.Currency),
	}
	if sale.Status == payment.Expired && endsInSilence(c) {
		terms.ExpiresAt = s.Now()
	}
	if terms.TransactionID == terms.Reference {
		if err := s.refuseTaken(ctx, c, sale); err != nil {
			return p, err
		}
	}
	if p, err = s.Ledger.Register(ctx, c, terms); err != nil {
		return p, err
	}
	return p, s.record(ctx, c, sale)
}

// refuseTaken keeps a play from settling a payment that it did not start.
func (s *Simulator) refuseTaken(ctx context.Context, c *connection.Connection, sale provider.Sale) error {
	if _, err := fault.Line("reference", sale.Reference, payment.MaxText); err != nil {
		return err
	}
	return s.Ledger.Update(ctx, c.Book(), nil, func(_ *ledger.Tx, book *payment.Book) error {
		if len(book.Find(&payment.Observation{TransactionID: sale.TransactionID})) > 0 {
			return errReferenceTaken
		}
		return nil
	})
}

// confirm makes now the look-up that a payment is waiting for, if any, and returns the payment.
func (s *Simulator) confirm(ctx context.Context, c *connection.Connection, id payment.ID) (payment.Payment, error) {
	p, err := s.Ledger.Payment(ctx, c.Scope, id)
	if _, polls := c.Poller(); err != nil || !polls || p.Reported.Status.Final() {
		return p, err
	}
	if err := s.Check(ctx, &p); err != nil {
		return p, err
	}
	return s.Ledger.Payment(ctx, c.Scope, id)
}

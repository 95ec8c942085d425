package demo

import (
	"context"
	"fmt"
	"time"

	"github.com/pokea-gateway/pokea/app"
	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/simulate"
)

const (
	// checkout is the time from a shop's starting a payment to the payer's finishing it.
	checkout = 10 * time.Second
	// firstLookUp is the time from then to Pokea's asking the provider, if no callback has come.
	firstLookUp = 30*time.Second - checkout
)

// The share of orders that meet each mishap. They are above what shops report, so that a month shows several.
const (
	unpaidShare   = 0.07
	repeatedShare = 0.03
	lateShare     = 0.035
	lostShare     = 0.02
)

// An order is one sale on one connection.
type order struct {
	till    *connection.Connection
	sale    provider.Sale
	payment payment.ID
}

// order plans all that happens to one order, which the payer finishes at a time.
func (p *plan) order(shop *shop, at time.Time) {
	till := shop.tills[0]
	if p.chance(0.35) {
		till = shop.tills[1]
	}
	o := p.draft(shop, till, at)
	p.add(at.Add(-checkout), o.register)
	p.add(at, o.book)
	if p.chance(unpaidShare) {
		o.sale.Status = []payment.Status{payment.Failed, payment.Cancelled, payment.Expired}[p.random.IntN(3)]
		p.add(at.Add(payment.DefaultLifetime), func(ctx context.Context, s *app.Services) error { return s.Ledger.ReviewDue(ctx, s.Connections) })
	}
	delay := p.around(float64(4*time.Second), 1.3)
	if p.chance(lateShare) {
		delay = p.around(float64(20*time.Minute), 0.9)
	}
	heard := at.Add(time.Duration(delay))
	lost := p.chance(lostShare)
	if lost || heard.Sub(at) > firstLookUp {
		p.add(at.Add(firstLookUp), o.confirm)
	}
	if lost {
		return
	}
	p.add(heard, o.notify, o.confirm)
	if p.chance(repeatedShare) {
		for repeat := range 1 + p.random.IntN(4) {
			p.add(heard.Add(time.Minute<<repeat), o.notify)
		}
	}
}

func (p *plan) draft(shop *shop, till *connection.Connection, at time.Time) *order {
	p.orders++
	price := payment.Money{Minor: (1 + int64(p.around(float64(shop.basket), 0.5))/shop.round) * shop.round, Currency: till.Account.Currency}
	example := payment.ExamplePhone(shop.country)
	phone := example[:len(example)-3] + payment.Phone(fmt.Sprintf("%03d", p.orders*37%1000))
	o := &order{till: till, sale: till.Provider.Fake().Open(provider.Sale{
		Serial: simulate.NewSerial(), Reference: fmt.Sprintf("WEB-%d", 10_000+p.orders), Price: price, Amount: price,
		Phone: phone, Status: payment.Succeeded, At: at.UTC().Truncate(time.Second),
	})}
	if _, lists := till.Lister(); !lists {
		p.unlisted = append(p.unlisted, o)
	}
	return o
}

func (o *order) register(ctx context.Context, s *app.Services) error {
	p, err := s.Ledger.Register(ctx, o.till, ledger.Terms{
		TransactionID: string(o.sale.TransactionID), Reference: o.sale.Reference, Details: o.sale.Details,
		Amount: o.sale.Price.Minor, Currency: string(o.sale.Price.Currency),
	})
	o.payment = p.ID
	return err
}

func (o *order) book(ctx context.Context, s *app.Services) error {
	return s.Simulator.Book(ctx, o.till, o.sale)
}

func (o *order) notify(ctx context.Context, s *app.Services) (err error) {
	if callback, sent := o.till.Provider.Fake().Callback(o.till.Account, o.sale); sent {
		_, err = s.Ingress.Receive(ctx, o.till, &callback)
	}
	return err
}

// confirm makes the look-up that the payment is waiting for, if any.
func (o *order) confirm(ctx context.Context, s *app.Services) error {
	p, err := s.Ledger.Payment(ctx, o.till.Scope, o.payment)
	if err == nil && !p.Reported.Status.Final() {
		_, err = s.Polls.Check(ctx, &p)
	}
	return err
}

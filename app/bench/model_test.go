//go:build bench

package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/server"
)

const (
	day = 24 * time.Hour
	// History ends before the days that a daily run lists, since the fake providers' books do not hold its copies.
	// It starts a little over 13 months ago, which leaves a purge some days to remove.
	historyEnds, historyDays = 4, 396
	portfolio                = 40
	rarePayments             = 3
	// refusedPrice is the price of the sales whose events the model's merchant refuses.
	refusedPrice = 12_345
)

// usualProviders are those of every shop: two that sign, and one that only hints.
var usualProviders = []string{"wave", "paystack", "orange-webpay"}

const rareProvider = "paydunya"

// A shop has a history.
type shop struct {
	*apptest.Shop
	accounts []*apptest.Account // of the usual providers and then, if it is measured, of the rare one
	merchant *apptest.Merchant
	owner    *apptest.Visitor
	values   []*strings.Replacer // fill in a path
}

func furnish(bare *apptest.Shop, more ...string) *shop {
	s := &shop{Shop: bare, merchant: bare.Merchant(apptest.Object{"retry_delays": []int{}})}
	for _, name := range slices.Concat(usualProviders, more) {
		s.accounts = append(s.accounts, bare.Connect(name))
	}
	return s
}

func (s *site) historyStart() time.Time {
	return time.Now().UTC().Truncate(day).AddDate(0, 0, -historyEnds-historyDays)
}

// makeModel plays a shop's history through the callback URLs and the API. Every other shop's is a copy of it.
func (s *site) makeModel() *shop {
	s.Restart(server.Web, server.Ingress)
	model := furnish(s.Shop("SN"), rareProvider)
	model.merchant.AnswerWith(func(_ http.ResponseWriter, e payment.Event) int {
		if e.Data.Amount != nil && *e.Data.Amount == refusedPrice {
			return http.StatusBadGateway
		}
		return http.StatusOK
	})
	random, start := rand.New(rand.NewPCG(1, 2)), s.historyStart()
	for i := range *smallSize {
		s.ahead.Store(int64(time.Until(start.Add(time.Hour + historyDays*day/time.Duration(*smallSize)*time.Duration(i)))))
		if i < rarePayments {
			s.play(model.accounts[len(usualProviders)], 0, random)
		}
		s.play(model.accounts[[]int{0, 0, 0, 0, 0, 1, 1, 2}[random.IntN(8)]], i, random)
	}
	s.ahead.Store(0)
	s.Restart()
	s.settle()
	s.exec(`UPDATE attempts SET at = created_at FROM deliveries WHERE id = delivery_id`)
	s.exec(`VACUUM ANALYZE`)
	return model
}

// play makes one payment. Its number decides what goes wrong with it.
func (s *site) play(a *apptest.Account, i int, random *rand.Rand) {
	price, _ := payment.ParseMoney([]string{"500", "1000", "2000", "5000", "5000", fmt.Sprint(100 * (1 + random.IntN(900)))}[random.IntN(6)], a.Account.Currency)
	sale := provider.Sale{Price: price, Phone: payment.Phone(fmt.Sprintf("+22177%07d", 1_000_000+random.IntN(600)*9973)), At: s.Now().Truncate(time.Second)}
	callbacks := 1
	switch {
	case i%500 == 101:
		sale.Price.Minor = refusedPrice
	case i%500 == 202:
		sale.Amount = payment.Money{Minor: price.Minor / 2, Currency: price.Currency}
	case i%50 == 3:
		callbacks = 0
	case i%50 == 4:
		sale.At = sale.At.Add(-10 * time.Minute)
	case i%20 == 5:
		callbacks = 3
	case i%8 == 6:
		sale.Status = payment.Failed
	}
	sale = a.Sale(sale)
	registered := a.Register(sale)
	if callback, sent := a.Provider.Fake().Callback(a.Account, sale); sent {
		for range callbacks {
			a.Receive(callback).Want(http.StatusOK)
		}
	}
	p, err := s.Ledger.Payment(s.b.Context(), a.Scope, registered.ID)
	if err == nil && !p.Status.Final() {
		_, err = s.Polls.Check(s.b.Context(), &p)
	}
	apptest.Must(s.b, err)
}

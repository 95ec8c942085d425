//go:build bench

package main

import (
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/all"
	"github.com/pokea-gateway/pokea/app/simulate"
)

// clients is how many callbacks a burst has under way.
const clients = 32

// A listener is a merchant that says when a sale's success has reached it.
type listener struct {
	*apptest.Merchant
	shop    *apptest.Shop
	waiting sync.Map // of payments to channels
	delay   atomic.Int64
}

func listen(shop *apptest.Shop) *listener {
	l := &listener{shop: shop, Merchant: shop.Merchant(apptest.Object{"event_types": []payment.EventType{payment.PaymentSucceeded}})}
	l.AnswerWith(func(_ http.ResponseWriter, e payment.Event) int {
		if heard, found := l.waiting.LoadAndDelete(e.Data.ID); found {
			close(heard.(chan struct{}))
		}
		time.Sleep(time.Duration(l.delay.Load()))
		return http.StatusOK
	})
	return l
}

func (l *listener) leave() {
	l.shop.Call(http.MethodDelete, "/v1/endpoints/"+l.Endpoint.String(), nil).Want(http.StatusNoContent)
}

// requests times what is sent one at a time.
func (t *table) requests(subjects []subject) {
	wave, paystack := map[column]*apptest.Account{}, map[column]*apptest.Account{}
	for _, s := range subjects {
		s.toMerchant(s.column, s.shop.Shop)
		wave[s.column], paystack[s.column] = s.shop.Connect("wave"), s.shop.Connect("paystack")
	}
	t.sample("POST /v1/payments", quick, subjects, func(s subject, _ int) time.Duration {
		sale := wave[s.column].Sale(provider.Sale{At: s.Now()})
		defer wave[s.column].Notify(sale)
		return timed(func() { wave[s.column].Register(sale) })
	})
	for _, size := range []int{1 << 10, 16 << 10, 200 << 10} {
		t.sample(fmt.Sprintf("callback of %d KiB: acknowledged", size>>10), quick, subjects, func(s subject, _ int) time.Duration {
			callback := padded(paystack[s.column], size)
			return timed(func() { paystack[s.column].Receive(callback).Want(http.StatusOK) })
		})
	}
}

// bursts times what is sent all at once.
func (t *table) bursts(subjects []subject) {
	const rounds = 3
	wave, fresh, repeated := map[column]*apptest.Account{}, map[column][]float64{}, map[column][]float64{}
	for _, s := range subjects {
		wave[s.column] = s.shop.Connect("wave")
		s.slowMerchant(wave[s.column])
	}
	for range rounds {
		for _, s := range subjects {
			a := wave[s.column]
			fresh[s.column] = append(fresh[s.column], s.burst(*burstSize, a))
			s.settle()
			callback, _ := a.Provider.Fake().Callback(a.Account, a.Sale(provider.Sale{At: s.Now()}))
			repeated[s.column] = append(repeated[s.column], each(*burstSize, func(int) { a.Receive(callback).Want(http.StatusOK) }))
			s.settle()
		}
	}
	for _, s := range subjects {
		a := wave[s.column]
		t.put("burst of callbacks", pace, s.column, mean(fresh[s.column]))
		t.put("storm of duplicates of one payment", pace, s.column, mean(repeated[s.column]))
		t.put("a run that lists the bursts", aim{unit: "s", ratio: 2}, s.column, timed(func() {
			a.Shop.Post(a.Path()+"/reconcile", apptest.Object{}).Want(http.StatusCreated)
			s.await(`SELECT count(*) FROM runs WHERE connection_id = $1 AND state IN ('queued', 'running')`, a.ID)
		}).Seconds())
	}
}

func (s subject) slowMerchant(a *apptest.Account) {
	const backlog = 200
	s.settle()
	merchant := listen(a.Shop)
	defer merchant.leave()
	merchant.delay.Store(int64(200 * time.Millisecond))
	s.results.put(fmt.Sprint(backlog, " events to a merchant that takes 200 ms"), aim{unit: "s", ratio: 2}, s.column, timed(func() {
		s.burst(backlog, a)
		s.settle()
	}).Seconds())
}

// toMerchant times each provider's callback until the merchant has the event. For a hint that includes the look-up.
// Providers take turns, so that none is kept waiting by its rate limit.
func (s *site) toMerchant(c column, shop *apptest.Shop) {
	const rounds = 40
	merchant := listen(shop)
	defer merchant.leave()
	var accounts []*apptest.Account
	for _, p := range all.Providers() {
		if _, receives := p.(provider.Receiver); receives {
			accounts = append(accounts, shop.Connect(string(p.Spec().ID)))
		}
	}
	took := make([][]time.Duration, len(accounts))
	for range rounds + 1 {
		for i, a := range accounts {
			heard, sale := make(chan struct{}), a.Sale(provider.Sale{At: s.Now()})
			// It is registered long enough ago for the provider to allow a look-up.
			s.ahead.Add(-int64(a.Spec().API.Delay))
			merchant.waiting.Store(a.Register(sale).ID, heard)
			s.ahead.Add(int64(a.Spec().API.Delay))
			took[i] = append(took[i], timed(func() {
				a.Notify(sale).Want(http.StatusOK)
				select {
				case <-heard:
				case <-time.After(apptest.Patience):
					s.b.Fatal("the merchant never heard of a payment by ", a.Spec().ID)
				}
			}))
		}
	}
	for i, a := range accounts {
		s.results.putP95("callback to merchant: "+string(a.Spec().ID), steady, c, took[i][1:])
	}
}

// padded returns a Paystack success of about the given size, filled with digits that compress only by half.
func padded(a *apptest.Account, size int) provider.Callback {
	var filler strings.Builder
	for filler.Len() < size-200 {
		filler.WriteString(simulate.NewSerial())
	}
	body := fmt.Appendf(nil, `{"event":"charge.success","data":{"status":"success","reference":"%s","amount":500000,"currency":"XOF","log":"%s"}}`,
		simulate.NewSerial(), &filler)
	signature := hex.EncodeToString(provider.MAC(sha512.New, a.Account.Settings["secret_key"], body))
	return provider.Callback{Header: http.Header{"X-Paystack-Signature": {signature}}, Body: body}
}

// burst sends new payments, and returns the microseconds that each took to be acknowledged.
func (s *site) burst(n int, a *apptest.Account) float64 {
	callbacks := make([]provider.Callback, n)
	for i := range callbacks {
		callbacks[i], _ = a.Provider.Fake().Callback(a.Account, a.Sale(provider.Sale{At: s.Now()}))
	}
	return each(n, func(i int) { a.Receive(callbacks[i]).Want(http.StatusOK) })
}

func each(n int, send func(i int)) (microseconds float64) {
	return timed(func() { inParallel(clients, n, send) }).Seconds() * 1e6 / float64(n)
}

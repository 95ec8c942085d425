package chaos

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// An order is one payment's story at the provider, and what Pokea acknowledged of it.
type order struct {
	shop *shop
	sale provider.Sale
	// callbacks are the statuses sent, in the order in which they arrive. If there are none, the callback is lost.
	callbacks          []payment.Status
	register, retrying bool

	// owed is when Pokea answered something that binds it to announce the success: its callback, or a registration
	// that it can poll. It is zero if it never did.
	owed time.Time
}

// plan draws orders until they have enough callbacks between them.
func plan(dice *rand.Rand, shops []*shop, callbacks int) []*order {
	const paid, failed = payment.Succeeded, payment.Failed
	stories := [][]payment.Status{{paid}, {paid}, {paid}, {paid, paid}, {paid, paid, paid, paid}, {failed, paid}, {paid, failed}, {failed}}
	var orders []*order
	for callbacks > 0 {
		o := &order{shop: shops[dice.IntN(len(shops)-slowShops)], callbacks: stories[dice.IntN(len(stories))], retrying: dice.IntN(2) == 0}
		if dice.IntN(25) == 0 {
			o.shop = shops[len(shops)-1-dice.IntN(slowShops)]
		}
		status := failed
		if slices.Contains(o.callbacks, paid) {
			status = paid
		}
		if dice.IntN(50) == 0 {
			o.callbacks = nil
		}
		o.register = o.shop.provider.Spec().Registration.Needed || o.callbacks == nil
		price := payment.Money{Minor: int64(100 * (500 + len(orders))), Currency: o.shop.account.Currency}
		o.sale = o.shop.provider.Fake().Open(provider.Sale{
			Serial: fmt.Sprint(100_000_000_000 + len(orders)), Reference: fmt.Sprint("O", len(orders)), Price: price, Amount: price,
			Status: status, At: time.Now(),
		})
		o.callbacks = slices.DeleteFunc(slices.Clone(o.callbacks), func(status payment.Status) bool {
			_, sent := o.callback(status)
			return !sent
		})
		orders, callbacks = append(orders, o), callbacks-len(o.callbacks)
	}
	return orders
}

func (o *order) callback(status payment.Status) (provider.Callback, bool) {
	sale := o.sale
	sale.Status = status
	return o.shop.provider.Fake().Callback(o.shop.account, sale)
}

// A tally counts callbacks.
type tally struct{ sent, acknowledged, refused atomic.Int64 }

// play acts an order out. Half of the providers and backends try until they get through, and the rest try once.
func (c *cluster) play(o *order, count *tally) {
	s := o.shop
	o.sale.At = time.Now().Truncate(time.Second)
	s.sales.Put(o.sale)
	try := func(url string, header http.Header, body []byte) bool {
		for deadline := time.Now().Add(apptest.Patience); !call(http.MethodPost, c.anyIngress()+url, header, body, nil); time.Sleep(50 * time.Millisecond) {
			if count.refused.Add(1); !o.retrying || time.Now().After(deadline) {
				return false
			}
		}
		return true
	}
	known := !o.register
	if o.register {
		terms, _ := json.Marshal(apptest.Object{
			"connection": s.connection.ID, "transaction_id": o.sale.TransactionID, "reference": o.sale.Reference,
			"amount": o.sale.Price.Minor, "currency": o.sale.Price.Currency, "details": map[string]string(o.details()),
		})
		if known = try("/v1/payments", bearing(s.key), terms); known && s.polls && o.sale.Status == payment.Succeeded {
			o.owed = time.Now()
		}
	}
	for _, status := range o.callbacks {
		callback, _ := o.callback(status)
		header := callback.Header.Clone()
		if callback.From.IsValid() {
			header.Set("X-Forwarded-For", callback.From.String())
		}
		if count.sent.Add(1); try(path.Join(s.path, callback.Route), header, callback.Body) {
			if count.acknowledged.Add(1); known && status == payment.Succeeded && o.owed.IsZero() {
				o.owed = time.Now()
			}
		}
	}
}

func (o *order) details() provider.Settings {
	if o.sale.Details == nil {
		return provider.Settings{}
	}
	return o.sale.Details
}

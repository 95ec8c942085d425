package reconcile_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/api"
	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/reconcile"
)

const monthLength = 30 * day

var monthStart = yesterday.Add(12*time.Hour - monthLength)

// A month is 30 days of a Wave account. Two sales in each 250 go astray, in each way in turn, and the books also
// have fees, withdrawals, and payments that they date after a midnight which they came before.
type month struct{ size int }

// A plant is what is wrong with a sale.
type plant int

const (
	sound plant = iota
	neverSeen
	neverBooked
	otherAmount
	seenFailing
	reversedUnseen
	otherID // two lines could each be a payment that Pokea knows by another sort of id
	plants
)

func (m month) sale(n int) (sale, plant) {
	s := sale{n, monthStart.Add(time.Duration(n) * (monthLength / time.Duration(m.size))).Truncate(time.Second), 500 * (1 + rand.New(rand.NewPCG(7, uint64(n))).Int64N(40))}
	if n%125 != 62 || s.at.Sub(monthStart) < time.Hour || s.at.Sub(monthStart) > monthLength-time.Hour {
		return s, sound
	}
	return s, 1 + plant(n/125)%(plants-1)
}

// rows yields the statement's rows, the header first.
func (m month) rows(yield func(string) bool) {
	yield(waveHeader)
	for n := range m.size {
		s, wrong := m.sale(n)
		if next, _ := m.sale(n + 1); next.at.Day() != s.at.Day() && n+1 < m.size && wrong == sound {
			s.at = next.at.Truncate(day).Add(time.Second)
			yield(fmt.Sprintf("%s,T_W%d,merchant_sweep,-50000,-50000,0,XOF,,\n", s.at.Format(time.DateTime), n))
		}
		switch wrong {
		case neverBooked:
			continue
		case otherAmount:
			s.amount += 300
		case reversedUnseen:
			yield(fmt.Sprintf("%s,T_%d,api_checkout_reversal,-%d,-%[3]d,0,XOF,,\n", s.at.Add(time.Minute).Format(time.DateTime), n, s.amount))
		case otherID:
			yield(fmt.Sprintf("%s,T_X%d,merchant_payment,%d,%[3]d,0,XOF,order-%[2]d,\n", s.at.Add(time.Second).Format(time.DateTime), n, s.amount))
		default:
		}
		yield(s.row())
	}
}

// live puts Pokea's side of the month in the ledger, and returns the gaps that the statement should open.
func (m month) live(a account) (planted []string) {
	var seen []payment.Observation
	for n := range m.size {
		s, wrong := m.sale(n)
		o, kind, id, amount := s.paid(), payment.GapKind(""), s.id(), s.amount
		if next, _ := m.sale(n + 1); next.at.Day() != s.at.Day() && wrong == sound {
			o.PaidAt = next.at.Truncate(day).Add(-time.Second)
		}
		switch wrong {
		case neverSeen:
			kind = payment.GapMissingHere
		case neverBooked:
			kind = payment.GapMissingAtProvider
		case otherAmount:
			kind, amount = payment.GapAmountDiffers, 300
		case seenFailing:
			kind, o.Status = payment.GapStatusDiffers, payment.Failed
		case reversedUnseen:
			kind = payment.GapStatusDiffers
		case otherID:
			kind, id, o.TransactionID, o.Receipt = payment.GapPossibleDuplicate, fmt.Sprint("T_X", n), "", payment.Receipt(fmt.Sprint("b2b-", n))
		default:
		}
		if wrong != sound {
			planted = append(planted, fmt.Sprint(kind, " ", id, " ", amount))
		}
		if wrong != neverSeen {
			seen = append(seen, o)
		}
		if len(seen) == 2000 || n == m.size-1 {
			a.learn(seen...)
			seen = nil
		}
	}
	return planted
}

func TestAMonthShowsExactlyThePlantedGaps(t *testing.T) {
	t.Parallel()
	g := gateway(t)
	a, m := connect(t, g, "SN", "wave"), month{2500}
	planted := m.live(a)

	// The other two kinds come from Pokea's own records: an order paid twice, of which one event is a dead letter.
	a.Shop.Post("/v1/payments", apptest.Object{"connection": a.ID, "reference": "twice", "amount": 700, "currency": "XOF"})
	first, second := sale{-1, apptest.Epoch, 700}.paid(), sale{-2, apptest.Epoch, 700}.paid()
	first.Reference, second.Reference = "twice", "twice"
	a.learn(first)
	a.Shop.Merchant(apptest.Object{"retry_delays": []int{1}}).Answer(http.StatusInternalServerError)
	a.learn(second)
	g.Drain()
	g.Pass(10 * time.Second)
	a.passTo(apptest.Epoch.Add(2 * time.Minute))

	var file []byte
	for row := range m.rows {
		file = append(file, row...)
	}
	events := len(a.Shop.Feed())
	s := apptest.JSON[api.Statement](a.Shop.Post(a.Path()+"/statements", file))
	a.settle()
	a.Shop.Get("/v1/statements/"+s.ID.String()).Want(http.StatusOK, string(reconcile.Done), `"transfer":29`)
	a.wantGaps(append(planted, "paid_twice cos--2 700", "undelivered cos--2 700")...)
	a.wantEvents(events)
}

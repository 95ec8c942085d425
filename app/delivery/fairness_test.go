package delivery_test

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/payment"
)

func TestEndpointsThatHangUseOnlyTheirShare(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	stuck, healthy := newStage(t, gw), newStage(t, gw)
	var hanging atomic.Int64
	release := make(chan bool)
	defer close(release)
	hang := func(http.ResponseWriter, payment.Event) int {
		hanging.Add(1)
		<-release
		return http.StatusOK
	}
	othersFlow := func(id string, want int) {
		t.Helper()
		apptest.Eventually(t, "the endpoints to hang", func() bool { return hanging.Load() >= int64(want) })
		before := len(healthy.Events())
		healthy.happen(payment.Succeeded, id)
		apptest.Eventually(t, "the healthy tenant's event", func() bool { return len(healthy.Events()) > before })
		apptest.Equal(t, "requests in flight", hanging.Load(), int64(want))
	}
	stuck.AnswerWith(hang)
	stuck.happen(payment.Succeeded, numbered("A", 50)...)
	othersFlow("T1", delivery.MaxPerEndpoint)

	for range 7 {
		stuck.Shop.Merchant().AnswerWith(hang)
	}
	stuck.happen(payment.Succeeded, numbered("B", 50)...)
	othersFlow("T2", delivery.MaxPerTenant)
}

// openBreaker has 30 deliveries fail twice.
func openBreaker(t *testing.T, retryDelays ...int) *stage {
	t.Helper()
	s := newStage(t, apptest.New(t), retryDelays...)
	s.Answer(http.StatusServiceUnavailable)
	s.happen(payment.Succeeded, numbered("T", 30)...)
	s.Gateway.Drain()
	s.Gateway.Pass(6 * time.Second)
	s.waitForProbe()
	return s
}

// waitForProbe waits until the probe that is due has been made.
func (s *stage) waitForProbe() {
	s.t.Helper()
	apptest.Eventually(s.t, "a probe", func() bool {
		return s.Gateway.Count(`SELECT count(*) FROM endpoints WHERE probe_at > $1`, s.Gateway.Clock.Now()) == 1
	})
	s.Gateway.Drain()
}

func TestADeadEndpointIsProbedAndItsBacklogDrainsWhenItReturns(t *testing.T) {
	t.Parallel()
	s := openBreaker(t, 5, 60, 3600, 3600)
	before := len(s.Requests())
	s.happen(payment.Succeeded, numbered("U", 100)...)
	s.Gateway.Drain()
	for range 4 {
		s.Gateway.Clock.Advance(30 * time.Second)
		s.waitForProbe()
	}
	if probes := len(s.Requests()) - before; probes < 3 || probes > 4 {
		t.Fatalf("%d requests in two minutes, want one in each 30 s", probes)
	}
	s.Answer(http.StatusOK)
	s.Gateway.Clock.Advance(30 * time.Second)
	apptest.Eventually(t, "the backlog to drain", func() bool { return len(s.Events()) == 130 })
}

func TestBehindABreakerDeliveriesDieOnScheduleAndAReplayClosesIt(t *testing.T) {
	t.Parallel()
	s := openBreaker(t, 5, 600)
	for range 5 {
		s.Gateway.Clock.Advance(119 * time.Second)
		s.waitForProbe()
	}
	apptest.Equal(t, "dead before their time", len(s.deliveries(delivery.Dead)), 0)
	s.Gateway.Pass(70 * time.Second)
	apptest.Equal(t, "dead", len(s.deliveries(delivery.Dead)), 30)
	s.Answer(http.StatusOK)
	apptest.Equal(t, "replayed", s.replay(apptest.Object{"state": "dead"}), 30)
	apptest.Equal(t, "delivered", len(s.deliveries(delivery.Delivered)), 30)
}

func TestAFirstAttemptGoesAheadOfReplays(t *testing.T) {
	t.Parallel()
	s := newStage(t, apptest.New(t))
	s.happen(payment.Succeeded, numbered("T", 200)...)
	s.Gateway.Drain()
	s.patch(apptest.Object{"paused": true})
	s.replay(apptest.Object{"state": "delivered"})
	s.Gateway.Clock.Advance(time.Second)
	s.happen(payment.Failed, "new")
	fresh := make(chan bool)
	s.AnswerWith(func(_ http.ResponseWriter, event payment.Event) int {
		if event.Type == payment.PaymentFailed {
			close(fresh)
		}
		select { // No replay is answered first, so the new event has to be in the first round.
		case <-fresh:
		case <-time.After(10 * time.Second):
			t.Error("replays took all the room")
		}
		return http.StatusOK
	})
	s.patch(apptest.Object{"paused": false})
	apptest.Equal(t, "delivered", len(s.deliveries(delivery.Delivered)), 201)
}

package delivery_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/pokea-gateway/pokea/app/api"
	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/redistest"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/server"
	"github.com/pokea-gateway/pokea/app/task"
)

// A stage is a shop with one connection and one endpoint.
type stage struct {
	*apptest.Shop
	*apptest.Merchant
	t       testing.TB
	account *apptest.Account
}

func newStage(t testing.TB, gw *apptest.Gateway, retryDelays ...int) *stage {
	t.Helper()
	shop, fields := gw.Shop("SN"), apptest.Object{}
	if retryDelays != nil {
		fields["retry_delays"] = retryDelays
	}
	return &stage{t: t, Shop: shop, Merchant: shop.Merchant(fields), account: shop.Connect("wave")}
}

// happen gives each of some payments a status, in one transaction.
func (s *stage) happen(status payment.Status, transactions ...string) {
	s.t.Helper()
	all := make([]payment.Observation, len(transactions))
	for i, id := range transactions {
		all[i] = payment.Observation{
			Kind: payment.KindPayment, TransactionID: payment.TransactionID(id), Status: status, Proof: payment.BySignature,
		}
	}
	apptest.Must(s.t, s.Gateway.Ledger.Update(s.t.Context(), s.account.Book(), all, func(_ *ledger.Tx, book *payment.Book) error {
		for i := range all {
			book.Apply(&all[i], time.Time{})
		}
		return nil
	}))
}

func numbered(prefix string, n int) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = fmt.Sprint(prefix, i)
	}
	return ids
}

// deliveries drains, then lists the deliveries in a state or in any, oldest first.
func (s *stage) deliveries(state delivery.State) []delivery.Delivery {
	s.t.Helper()
	s.Gateway.Drain()
	all := apptest.List[delivery.Delivery](s.Shop, "/v1/deliveries?state="+string(state))
	slices.Reverse(all)
	return all
}

func (s *stage) wantStates(want ...delivery.State) {
	s.t.Helper()
	var got []delivery.State
	for _, d := range s.deliveries("") {
		got = append(got, d.State)
	}
	if !slices.Equal(got, want) {
		s.t.Fatalf("the deliveries are %v, want %v", got, want)
	}
}

func (s *stage) replay(body apptest.Object) int {
	s.t.Helper()
	return apptest.JSON[api.Replayed](s.Post("/v1/deliveries/replay", body)).Replayed
}

func (s *stage) path() string { return "/v1/endpoints/" + s.Endpoint.String() }

func (s *stage) patch(body apptest.Object) {
	s.t.Helper()
	s.Call(http.MethodPatch, s.path(), body).Want(http.StatusOK)
}

func TestRetriesFollowTheScheduleThenDieIntoTheArchiveUntilReplayed(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	s := newStage(t, gw)
	s.Answer(http.StatusInternalServerError)
	s.happen(payment.Succeeded, "T1")
	for i, seconds := range []int{5, 60, 300, 900, 3600, 3 * 3600, 8 * 3600, 12 * 3600, 24 * 3600, 24 * 3600} {
		d, delay := s.deliveries(delivery.Pending)[0], time.Duration(seconds)*time.Second
		apptest.Equal(t, "attempts", d.Attempts, i+1)
		if wait := d.DueAt.Sub(gw.Clock.Now()); wait < delay || wait > delay+delay/10 {
			t.Fatalf("retry %d comes after %v, want %v and up to a tenth more", i+1, wait, delay)
		}
		gw.Clock.Set(*d.DueAt)
	}
	dead := s.deliveries(delivery.Dead)[0]
	log := apptest.JSON[delivery.Delivery](s.Get("/v1/deliveries/" + dead.ID.String())).Log
	apptest.Equal(t, "attempts logged", len(log), 11)
	apptest.Equal(t, "last status", log[10].Status, http.StatusInternalServerError)
	inspector := asynq.NewInspectorFromRedisClient(redistest.Client(t, gw.Options.RedisURL))
	archived := func() bool {
		info, err := inspector.GetTaskInfo(task.DeadQueue, dead.ID.String())
		return err == nil && info.State == asynq.TaskStateArchived
	}
	apptest.Eventually(t, "the task to be archived", archived)

	s.Answer(http.StatusNoContent)
	gw.Pass(72 * time.Hour)
	s.WantEvents()
	apptest.Equal(t, "replayed", s.replay(apptest.Object{"state": "dead"}), 1)
	s.WantEvents(payment.PaymentSucceeded)
	apptest.Eventually(t, "the task to leave the archive", func() bool { return !archived() })
	for _, request := range s.Requests() {
		apptest.Equal(t, "body", string(request.Body), string(s.Requests()[0].Body))
	}
}

func TestAPaymentsEventsWaitBehindADeadOneAndOtherPaymentsDoNot(t *testing.T) {
	t.Parallel()
	s := newStage(t, apptest.New(t), 0)
	s.Answer(http.StatusBadGateway)
	s.happen(payment.Succeeded, "T1")
	s.wantStates(delivery.Dead)
	s.Answer(http.StatusOK)
	s.happen(payment.Reversed, "T1")
	s.happen(payment.Failed, "T2")
	s.wantStates(delivery.Dead, delivery.Pending, delivery.Delivered)
	s.replay(apptest.Object{"state": "dead"})
	s.WantEvents(payment.PaymentFailed, payment.PaymentSucceeded, payment.PaymentReversed)
}

func TestOnlyAnUnsentFailureIsSuperseded(t *testing.T) {
	t.Parallel()
	s := newStage(t, apptest.New(t))
	s.patch(apptest.Object{"paused": true})
	for _, status := range []payment.Status{payment.Failed, payment.Succeeded, payment.Reversed} {
		s.happen(status, "T1")
	}
	s.wantStates(delivery.Superseded, delivery.Pending, delivery.Pending)
	s.patch(apptest.Object{"paused": false})
	s.WantEvents(payment.PaymentSucceeded, payment.PaymentReversed)
	apptest.Equal(t, "events in the feed", len(s.Feed()), 3)
}

func TestAnEventWaitsForTheOneThatIsOnItsWay(t *testing.T) {
	t.Parallel()
	s := newStage(t, apptest.New(t))
	arrived, release := make(chan bool, 1), make(chan bool)
	s.AnswerWith(func(_ http.ResponseWriter, event payment.Event) int {
		if event.Type == payment.PaymentFailed {
			arrived <- true
			<-release
		}
		return http.StatusOK
	})
	s.happen(payment.Failed, "T1")
	<-arrived
	s.happen(payment.Succeeded, "T1")
	s.happen(payment.Reversed, "T2")
	apptest.Eventually(t, "the other payment's event", func() bool { return len(s.Events()) > 0 })
	close(release)
	s.WantEvents(payment.PaymentReversed, payment.PaymentFailed, payment.PaymentSucceeded)
}

func TestReplayingADeliveredEventResendsTheLaterOnesInOrder(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	s := newStage(t, gw)
	story := []payment.EventType{payment.PaymentFailed, payment.PaymentSucceeded, payment.PaymentReversed}
	for i, status := range []payment.Status{payment.Failed, payment.Succeeded, payment.Reversed} {
		s.happen(status, "T1")
		s.WantEvents(story[:i+1]...)
	}
	first := apptest.Object{"ids": []delivery.ID{s.deliveries("")[0].ID}}
	gw.Shop("SN").Post("/v1/deliveries/replay", first).Want(http.StatusNotFound)
	s.Post("/v1/deliveries/replay", apptest.Object{}).Want(http.StatusUnprocessableEntity)
	apptest.Equal(t, "replayed by id", s.replay(first), 3)
	s.WantEvents(slices.Repeat(story, 2)...)
	apptest.Equal(t, "replayed for another day", s.replay(apptest.Object{"from": "2027-01-05", "to": "2027-01-05"}), 0)
	apptest.Equal(t, "replayed for the day", s.replay(apptest.Object{"from": "2027-01-06", "to": "2027-01-06"}), 3)
	events := s.WantEvents(slices.Repeat(story, 3)...)
	apptest.Equal(t, "id", events[6].ID, events[0].ID)
}

func TestRedirectsAreNotFollowedRetryAfterIsHonouredAndGonePauses(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	s := newStage(t, gw)
	var followed atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { followed.Store(true) }))
	defer elsewhere.Close()
	answer := func(status int, header, value string) {
		s.AnswerWith(func(w http.ResponseWriter, _ payment.Event) int {
			w.Header().Set(header, value)
			return status
		})
	}
	answer(http.StatusTemporaryRedirect, "Location", elsewhere.URL)
	s.happen(payment.Succeeded, "T1")
	s.wantStates(delivery.Pending)
	apptest.Equal(t, "followed", followed.Load(), false)

	answer(http.StatusTooManyRequests, "Retry-After", "600")
	gw.Pass(6 * time.Second)
	apptest.Equal(t, "wait", s.deliveries("")[0].DueAt.Sub(gw.Clock.Now()), 10*time.Minute)

	s.Answer(http.StatusGone)
	gw.Pass(10 * time.Minute)
	s.Get(s.path()).Want(http.StatusOK, `"paused":true`, `"last_failure":"gone"`)
	s.Answer(http.StatusOK)
	gw.Pass(100 * time.Hour)
	s.wantStates(delivery.Pending)
	s.patch(apptest.Object{"paused": false})
	s.WantEvents(payment.PaymentSucceeded)
}

func TestBothSecretsSignForADayAfterARotation(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	s := newStage(t, gw)
	fresh := apptest.JSON[api.EndpointWithSecret](s.Post(s.path()+"/rotate-secret", nil)).SigningSecret
	s.happen(payment.Succeeded, "T1")
	s.WantEvents(payment.PaymentSucceeded) // under the old secret
	verifier, err := standardwebhooks.NewWebhook(fresh)
	apptest.Must(t, err)
	apptest.Must(t, verifier.VerifyIgnoringTimestamp(s.Requests()[0].Body, s.Requests()[0].Header))

	s.UseSecret(fresh)
	gw.Pass(delivery.SecretOverlap)
	s.Post(s.path()+"/test", nil).Want(http.StatusOK, `"status":200`)
	apptest.Equal(t, "signatures", len(strings.Fields(s.Requests()[1].Header.Get("Webhook-Signature"))), 1)
	apptest.Equal(t, "type", s.Requests()[1].Event.Type, delivery.TestEvent)
}

func TestATaskAloneIsEnough(t *testing.T) {
	t.Parallel()
	s := newStage(t, apptest.New(t, func(o *server.Options) { o.Sweep = time.Hour }))
	for i, id := range numbered("T", 3) {
		s.happen(payment.Succeeded, id)
		apptest.Eventually(t, "the delivery", func() bool { return len(s.Events()) == i+1 })
	}
}

func TestTheSweepAloneIsEnough(t *testing.T) {
	t.Parallel()
	s := newStage(t, apptest.New(t, func(o *server.Options) { o.RedisURL = "redis-socket://" + t.TempDir() + "/none" }))
	s.happen(payment.Succeeded, "T1")
	s.WantEvents(payment.PaymentSucceeded)
}

func TestTwoWorkersSendEachEventOnceAndInOrder(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	s := newStage(t, gw)
	gw.Sibling(server.Worker)
	for ids := range slices.Chunk(numbered("T", 150), 10) {
		s.happen(payment.Succeeded, ids...)
		s.happen(payment.Reversed, ids...)
	}
	gw.Drain()
	last := map[payment.ID]int{}
	for _, event := range s.Events() {
		last[event.Data.ID]++
		apptest.Equal(t, "sequence", event.Data.Sequence, last[event.Data.ID])
	}
	apptest.Equal(t, "events", len(s.Events()), 300)
}

func TestAPrivateAddressIsRefusedWhenTypedAndWhenDialled(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	s := newStage(t, gw)
	gw.Options.AllowNetworks = nil
	gw.Restart()
	s.Post("/v1/endpoints", apptest.Object{"url": s.URL}).Want(http.StatusUnprocessableEntity, "POKEA_ALLOW_NETWORKS")
	s.Post(s.path()+"/test", nil).Want(http.StatusOK, `"failure":"blocked"`)
	s.happen(payment.Succeeded, "T1")
	s.Get("/v1/deliveries/"+s.deliveries(delivery.Pending)[0].ID.String()).Want(http.StatusOK, `"failure":"blocked"`)
	apptest.Equal(t, "requests", len(s.Requests()), 0)
}

func TestAnEndlessReplyIsCutOffAndItsStatusStands(t *testing.T) {
	t.Parallel()
	s := newStage(t, apptest.New(t))
	endless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write([]byte(strings.Repeat("x\x00", 1000)))
		}
	}))
	defer endless.Close()
	s.patch(apptest.Object{"url": endless.URL})
	s.happen(payment.Succeeded, "T1")
	s.wantStates(delivery.Delivered)
}

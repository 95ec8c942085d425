package poll_test

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/server"
)

func (c till) registerPaid(n int) {
	c.t.Helper()
	for range n {
		c.Register(c.Sale(provider.Sale{}))
	}
}

// countTokens has the provider count the tokens that it gives.
func (c till) countTokens() *atomic.Int64 {
	var tokens atomic.Int64
	c.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isTokenRequest(r) {
			tokens.Add(1)
		}
		c.FakeAPI.ServeHTTP(w, r)
	}))
	return &tokens
}

func TestWorkersShareOnePaceAndOneToken(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	g.Sibling(server.Worker)
	c := connect(t, g.Shop("KE"), "mpesa")
	same := c.Connection.Account.Settings
	twin := connect(t, g.Shop("KE"), "mpesa", provider.Settings{"consumer_key": same["consumer_key"], "consumer_secret": same["consumer_secret"]})
	tokens, twinTokens := c.countTokens(), twin.countTokens()
	const payments = 20
	c.registerPaid(payments)
	start := time.Now()
	g.Pass(30 * time.Second)
	apptest.Equal(t, "events", len(c.Events()), payments)
	apptest.Equal(t, "one token and one look-up each", c.Calls.Load(), payments+1)
	// A slow machine only makes this longer. Eleven calls may go at once, and the other ten are a tenth of a second apart.
	if took := time.Since(start); took < time.Second {
		t.Errorf("21 calls took only %s", took)
	}

	twin.registerPaid(1)
	g.Pass(30 * time.Second)
	apptest.Equal(t, "tokens of another tenant with the same keys", twinTokens.Load(), 1)

	c.registerPaid(4)
	g.Pass(time.Hour - time.Minute)
	apptest.Equal(t, "tokens once the first has run out", tokens.Load(), 2)
}

func TestRefusedTokenIsReplacedOnce(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	c := connect(t, g.Shop("KE"), "mpesa")
	var tokens atomic.Int64
	refusal := c.sample("status-bad-token.json")
	c.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case isTokenRequest(r) && tokens.Add(1) == 1:
			_, _ = w.Write([]byte(`{"access_token":"cancelled","expires_in":"3599"}`))
		case r.Header.Get("Authorization") == "Bearer cancelled":
			w.WriteHeader(http.StatusNotFound)
			_, _ = w.Write(refusal)
		default:
			c.FakeAPI.ServeHTTP(w, r)
		}
	}))
	c.registerPaid(4)
	g.Pass(30 * time.Second)
	c.WantEvents(succeeded, succeeded, succeeded, succeeded)
	apptest.Equal(t, "tokens", tokens.Load(), 2)
}

func TestTooManyRequestsPausesTheAccount(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	for _, test := range []struct {
		provider, header, value, body string
		status                        int
		pause                         time.Duration
	}{
		{provider: "wave", status: 429, header: "Retry-After", value: "600", pause: 10 * time.Minute},
		{provider: "wave", status: 429, pause: 30 * time.Second},
		{provider: "paystack", status: 429, header: "X-Ratelimit-Reset", value: "45", pause: 45 * time.Second},
		{provider: "paystack", status: 429, header: "X-Ratelimit-Reset", value: "1799229600", pause: time.Minute},
		{provider: "mpesa", status: 500, body: `{"errorCode":"500.003.02","errorMessage":"Busy"}`, pause: 30 * time.Second},
	} {
		c := connect(t, g.Shop("KE"), test.provider)
		id := c.Register(c.Sale(provider.Sale{})).ID
		c.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if test.header != "" {
				w.Header().Set(test.header, test.value)
			}
			w.WriteHeader(test.status)
			_, _ = w.Write([]byte(test.body))
		}))
		before := time.Now()
		apptest.Equal(t, "cause", c.check(id).LookUp.Cause, provider.CauseRateLimited)
		apptest.Equal(t, test.provider+" paused for "+test.pause.String(), g.Count(`SELECT count(*) FROM provider_sessions
			WHERE connection_id = $1 AND next_call_at - $2::interval BETWEEN $3 AND now()`, c.ID, test.pause, before), 1)
		if test.pause < 10*time.Minute {
			continue
		}

		c.Serve(c.FakeAPI)
		apptest.Equal(t, "cause during the pause", c.check(id).LookUp.Cause, provider.CauseRateLimited)
		other := connect(t, g.Shop("SN"), "wave")
		other.registerPaid(1)
		g.Clock.Advance(30 * time.Second)
		apptest.Eventually(t, "another account's payment", func() bool { return len(other.Events()) == 1 })
		apptest.Equal(t, "calls", c.Calls.Load(), 1)
		apptest.Must(t, g.DB.Gorm.Exec(`UPDATE provider_sessions SET next_call_at = now() WHERE connection_id = ?`, c.ID).Error)
		c.WantEvents(succeeded)
	}
}

func TestSlowProviderDelaysNoOther(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("SN")
	slow, quick := connect(t, shop, "wave"), shop.Connect("paydunya")
	release := make(chan struct{})
	slow.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			slow.FakeAPI.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}))
	slow.registerPaid(10)
	g.Clock.Advance(30 * time.Second)
	apptest.Eventually(t, "the slow provider's lane to fill", func() bool { return slow.Calls.Load() >= 8 })
	quick.Notify(quick.Sale(provider.Sale{})).Want(http.StatusOK)
	apptest.Eventually(t, "the quick provider's payment", func() bool { return len(slow.Events()) == 1 })
	apptest.Equal(t, "its provider", slow.Events()[0].Data.Provider, payment.ProviderID("paydunya"))
	apptest.Equal(t, "calls in flight to one account", slow.Calls.Load(), 8)
	close(release)
	g.Drain()
	apptest.Equal(t, "events", len(slow.Events()), 11)
}

func TestBusyTenantsAnswersLeaveTheDatabaseToOthers(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	busy, other := connect(t, g.Shop("SN"), "wave"), connect(t, g.Shop("SN"), "paydunya")
	answers := int(g.DB.Pool.Config().MaxConns)
	busy.registerPaid(answers)
	apptest.Must(t, g.Ledger.Update(t.Context(), busy.Book(), nil, func(*ledger.Tx, *payment.Book) error {
		g.Clock.Advance(30 * time.Second)
		apptest.Eventually(t, "the answers", func() bool { return busy.Calls.Load() == int64(answers) })
		other.Notify(other.Sale(provider.Sale{})).Want(http.StatusOK)
		apptest.Eventually(t, "the other tenant's payment", func() bool { return len(other.Events()) == 1 })
		return nil
	}))
	g.Drain()
	apptest.Equal(t, "events", len(busy.Events()), answers)
}

func TestKilledWorkersLookUpIsTakenOver(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	c := connect(t, g.Shop("UG"), "mtn")
	c.registerPaid(1)
	g.Stop()
	g.Clock.Advance(30 * time.Second)
	g.Start(server.Web)
	apptest.Must(t, g.DB.Gorm.Exec(`UPDATE polls SET leased_until = now() + '200 ms'`).Error)
	apptest.Must(t, g.DB.Gorm.Exec(`INSERT INTO provider_sessions (connection_id, fetching_until) VALUES (?, now() + '400 ms')`, c.ID).Error)
	g.Sibling(server.Worker)
	c.WantEvents(succeeded)
}

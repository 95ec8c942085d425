package limit_test

import (
	"net/netip"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/limit"
	"github.com/pokea-gateway/pokea/app/server"
)

var rule = limit.Rule{Name: "knocks", Count: 3, Per: 30 * time.Minute}

// wantRule checks that take applies the rule above.
func wantRule(t *testing.T, clock *apptest.Clock, take func(limit.Key) error) {
	t.Helper()
	wait := func(key limit.Key, want ...int) {
		t.Helper()
		for _, seconds := range want {
			err := take(key)
			if limit.RetryAfter(err) != seconds || (err != nil) != fault.Is(err, fault.KindLimited) {
				t.Fatalf("got %v, want a wait of %d s", err, seconds)
			}
		}
	}
	wait("a", 0, 0, 0, 600, 600)
	wait("b", 0)
	apptest.Equal(t, "refusal", take("a").Error(), "Too many attempts. Try again in 10 min.")
	clock.Advance(9 * time.Minute)
	wait("a", 60)
	clock.Advance(time.Minute)
	wait("a", 0, 600)
	clock.Advance(24 * time.Hour)
	wait("a", 0, 0, 0, 600)
}

func TestLimiter(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	limiters, ctx := []*limit.Limiter{gw.Limits, gw.Sibling(server.Web).Limits}, t.Context()

	t.Run("uses come back one by one", func(t *testing.T) {
		wantRule(t, gw.Clock, func(key limit.Key) error { return gw.Limits.Take(ctx, rule.For(key)) })
	})
	t.Run("a crowd at two servers gets no more than one client", func(t *testing.T) {
		var passed atomic.Int64
		var crowd sync.WaitGroup
		pair := []limit.Use{rule.For("x"), rule.For("y")}
		for i := range 20 {
			crowd.Go(func() {
				if err := limiters[i%2].Take(ctx, pair[i%2], pair[1-i%2]); err == nil {
					passed.Add(1)
				} else if !fault.Is(err, fault.KindLimited) {
					t.Error(err)
				}
			})
		}
		crowd.Wait()
		apptest.Equal(t, "uses", passed.Load(), 3)
	})
	t.Run("a refusal takes nothing, and a refund gives one back", func(t *testing.T) {
		for range 4 {
			apptest.Equal(t, "wait", limit.RetryAfter(gw.Limits.Take(ctx, rule.For("fresh"), rule.For("x"))), 600)
		}
		apptest.Must(t, gw.Limits.Refund(ctx, rule.For("x")))
		apptest.Must(t, gw.Limits.Take(ctx, rule.For("fresh"), rule.For("x")))
		apptest.Equal(t, "wait", limit.RetryAfter(gw.Limits.Take(ctx, rule.For("x"))), 600)
	})
	t.Run("only keys with nothing spent are purged", func(t *testing.T) {
		gw.Clock.Advance(11 * time.Minute)
		apptest.Eventually(t, "a, x and y alone to be left", func() bool { return gw.Count(`SELECT count(*) FROM limits`) == 3 })
	})
}

func TestLocalRemembersWhoKeepsComingThroughACrowd(t *testing.T) {
	t.Parallel()
	clock := &apptest.Clock{}
	local := limit.NewLocal(rule, clock.Now)
	wantRule(t, clock, local.Take)
	for i := range 120_000 {
		if err := local.Take(limit.Key(strconv.Itoa(i))); err != nil || i%10_000 == 0 && local.Take("a") == nil {
			t.Fatalf("after %d other keys: %v", i, err)
		}
	}
}

func TestKeysNameOneSubscriberOrMailbox(t *testing.T) {
	t.Parallel()
	address := func(text string) limit.Key { return limit.Address(netip.MustParseAddr(text)) }
	apptest.Equal(t, "one /64", address("2001:db8:0:1::1"), address("2001:db8:0:1:ffff::2%eth0"))
	apptest.Equal(t, "two /64s", address("2001:db8:0:1::1") == address("2001:db8:0:2::1"), false)
	apptest.Equal(t, "mapped IPv4", address("::ffff:192.0.2.1"), address("192.0.2.1"))
	apptest.Equal(t, "two IPv4 addresses", address("192.0.2.1") == address("192.0.2.2"), false)
	apptest.Equal(t, "mailbox", limit.Email(" Awa+shop@Example.com"), limit.Email("awa@example.com"))
}

func BenchmarkLocal(b *testing.B) {
	local := limit.NewLocal(limit.Rule{Name: "calls", Count: 1e6, Per: time.Second}, time.Now)
	for b.Loop() {
		_ = local.Take("key")
	}
}

package chaos

import (
	"context"
	"flag"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/redistest"
)

var (
	seed      = flag.Uint64("seed", 1, "draws the orders and the faults")
	callbacks = flag.Int("callbacks", 700, "how many to send")
	faults    = flag.Int("faults", 7, "how many to cause; each kind comes once in every seven")
)

// A fault breaks something, calls during while it is broken, and mends it.
type fault struct {
	name  string
	cause func(c *cluster, pick int, during func())
}

func outage(of func(*cluster, int) *process) func(*cluster, int, func()) {
	return func(c *cluster, pick int, during func()) {
		p := of(c, pick)
		p.kill()
		during()
		p.start()
	}
}

var kinds = []fault{
	{"kill an ingress", outage(func(c *cluster, pick int) *process { return c.ingress[pick] })},
	{"kill a worker", outage(func(c *cluster, pick int) *process { return c.workers[pick] })},
	{"crash PostgreSQL", outage(func(c *cluster, _ int) *process { return c.postgres })},
	{"restart Redis", func(c *cluster, _ int, during func()) {
		old := c.primary()
		old.kill()
		during()
		for patience := 100; c.sentinel != nil && c.primary() == old && patience > 0; patience-- {
			time.Sleep(100 * time.Millisecond)
		}
		if c.primary() != old {
			c.t.Log("Sentinel failed over")
		}
		old.start()
	}},
	{"empty Redis", func(c *cluster, _ int, _ func()) {
		client := redistest.Client(c.t, c.redisURL)
		apptest.Eventually(c.t, "Redis to be emptied", func() bool { return client.FlushAll(c.t.Context()).Err() == nil })
	}},
	{"cut connections", func(c *cluster, _ int, _ func()) {
		for range 10 {
			for _, w := range c.wires {
				w.cut()
			}
			time.Sleep(30 * time.Millisecond)
		}
	}},
	{"rolling restart", func(c *cluster, _ int, _ func()) {
		for _, p := range []*process{c.ingress[0], c.workers[0], c.ingress[1], c.workers[1]} {
			p.end(syscall.SIGTERM)
			apptest.Equal(c.t, "exit status after SIGTERM", p.cmd.ProcessState.ExitCode(), 0)
			p.start()
		}
	}},
}

// slowShops come last. Each of their callbacks needs a look-up, at the provider's pace, so they get few.
const slowShops = 3

func (c *cluster) newShops() (shops []*shop) {
	for i, s := range []struct {
		provider, country string
		polls             bool
	}{
		{"paystack", "GH", true}, {"paystack", "CI", true}, {"wave", "SN", true}, {"wave", "CI", true}, {"mpesa", "KE", false},
		{"mpesa", "KE", true}, {"mtn", "UG", true}, {"orange-webpay", "ML", true},
	} {
		shops = append(shops, c.newShop(s.provider, s.country, s.polls, *seed+uint64(i)))
	}
	return shops
}

// playAll plays orders from 32 senders, spread over about the given time.
func (c *cluster) playAll(orders []*order, over time.Duration, count *tally) {
	const senders = 32
	var all sync.WaitGroup
	for sender := range senders {
		all.Go(func() {
			for i := sender; i < len(orders); i += senders {
				time.Sleep(rand.N(1 + 2*senders*over/time.Duration(len(orders))))
				c.play(orders[i], count)
			}
		})
	}
	all.Wait()
}

func TestNothingAcknowledgedIsLostDoubledOrReordered(t *testing.T) {
	t.Parallel()
	c, dice := newCluster(t), rand.New(rand.NewPCG(*seed, 0))
	shops := c.newShops()
	orders := plan(dice, shops, *callbacks)

	reading, stopReading := context.WithCancel(t.Context())
	var background sync.WaitGroup
	defer background.Wait()
	defer stopReading()
	for _, s := range shops {
		background.Go(func() {
			for ; reading.Err() == nil; time.Sleep(100 * time.Millisecond) {
				c.follow(s)
			}
		})
	}
	// Each fault strikes in the middle of its own share of the traffic.
	var count tally
	var schedule []int
	for i := range *faults {
		if len(schedule) == 0 {
			schedule = dice.Perm(len(kinds))
		}
		f, played := kinds[schedule[0]], make(chan bool)
		schedule = schedule[1:]
		share := orders[i*len(orders) / *faults : (i+1)*len(orders) / *faults]
		background.Go(func() {
			defer close(played)
			c.playAll(share, time.Second, &count)
		})
		time.Sleep(time.Duration(100+dice.IntN(500)) * time.Millisecond)
		t.Logf("fault %d: %s", i+1, f.name)
		down := time.Duration(dice.IntN(800)) * time.Millisecond
		f.cause(c, dice.IntN(2), func() { time.Sleep(down) })
		<-played
	}
	stopReading()
	background.Wait()

	// A lost callback is looked up after 30 s, and a dead process's leases last almost as long.
	var r report
	for whole, deadline := false, time.Now().Add(3*apptest.Patience); (!whole || r.findings != findings{}) && time.Now().Before(deadline); {
		time.Sleep(2*time.Second + time.Duration(*callbacks)*100*time.Microsecond)
		r, whole = c.check(shops, orders)
	}
	var kept int64
	apptest.Eventually(t, "PostgreSQL", func() bool { return c.admin.DB.Gorm.Table("callbacks").Count(&kept).Error == nil })
	t.Logf("%d faults; %d callbacks sent, %d acknowledged, %d kept; %d requests refused; %v",
		*faults, count.sent.Load(), count.acknowledged.Load(), kept, count.refused.Load(), r)
	apptest.Equal(t, "findings", r.findings, findings{})
	apptest.Equal(t, "every acknowledged callback kept", kept >= count.acknowledged.Load(), true)
	apptest.Equal(t, "most callbacks got through", count.acknowledged.Load() > count.sent.Load()/3 && r.events > len(orders)/3, true)
}

// With the sweep off, nothing stands behind Redis, so the checker must find a loss. Turning it on mends that.
func TestWithRedisDownCallbacksAreTakenAndOnlyTheSweepDeliversThem(t *testing.T) {
	t.Parallel()
	c := newCluster(t, sweepVariable+"=24h")
	shops := c.newShops()
	for _, p := range c.redis {
		p.kill()
	}
	var orders []*order
	for _, o := range plan(rand.New(rand.NewPCG(*seed, 0)), shops, 100) {
		if o.retrying = true; !o.register { // On a slow machine a commit can take too long, for want of CPU alone.
			orders = append(orders, o)
		}
	}
	var count tally
	c.playAll(orders, 0, &count)
	apptest.Equal(t, "acknowledged", count.acknowledged.Load(), count.sent.Load())

	const watch = 2 * time.Second
	all := slices.Concat(c.ingress, c.workers)
	var used time.Duration
	for _, sign := range []time.Duration{-1, 1} {
		for _, p := range all {
			cpu, _ := p.usage()
			used += sign * cpu
		}
		time.Sleep(-sign * watch)
	}
	t.Logf("%d requests refused; then four processes used %v of CPU in %v", count.refused.Load(), used, watch)
	apptest.Equal(t, "a process spins", used > watch/2, false)

	r, whole := c.check(shops, orders)
	t.Log("with no sweep:", r)
	apptest.Equal(t, "the checker finds the loss", whole && r.Lost > 0 && r.Undelivered > 0, true)

	c.env = c.env[1:]
	c.workers[0].kill()
	c.workers[0].start()
	apptest.Eventually(t, "the sweep to deliver everything", func() bool {
		time.Sleep(time.Second / 2)
		r, whole = c.check(shops, orders)
		return whole && r.findings == findings{}
	})
}

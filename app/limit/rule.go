// Package limit refuses what comes too often. A [Limiter] counts in PostgreSQL, so its limits hold across
// processes and with Redis down. A [Local] counts in memory, for paths that cannot afford a query.
//
//	var exports = limit.Rule{Name: "exports", Count: 20, Per: time.Hour}
//	err := s.Limits.Take(ctx, exports.For(limit.ID(tenant)))
package limit

import (
	"errors"
	"net/netip"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
)

// A Rule allows Count uses at once, and gives them back one by one over Per. Rules of one name share a count.
type Rule struct {
	Name  string
	Count int
	Per   time.Duration
}

// step is the time in which one use comes back.
func (r Rule) step() time.Duration {
	return (r.Per / time.Duration(r.Count)).Truncate(time.Microsecond)
}

// wait is how long until the next use, for a key whose uses will all be back at fullAt.
func (r Rule) wait(fullAt, now time.Time) time.Duration {
	return fullAt.Sub(now) - r.step()*time.Duration(r.Count-1)
}

// A Key is whom a rule counts.
type Key string

// ID counts a record, such as a tenant, a user or an API key.
func ID[I ~[16]byte](id I) Key {
	raw := [16]byte(id)
	return Key(raw[:])
}

// Address counts a client. IPv6 is counted by /64, since one subscriber has that many addresses.
func Address(client netip.Addr) Key {
	if client = client.Unmap(); client.Is6() {
		client = netip.PrefixFrom(client, 64).Masked().Addr()
	}
	return Key(client.AsSlice())
}

// Email counts a mailbox: Awa+1@shop.example is awa@shop.example.
func Email(address string) Key {
	name, domain, _ := strings.Cut(strings.ToLower(strings.TrimSpace(address)), "@")
	name, _, _ = strings.Cut(name, "+")
	return Key(name + "@" + domain)
}

// A Use is one count against a rule.
type Use struct {
	rule Rule
	name string
}

// For names whom the rule counts. With several keys it counts their combination.
func (r Rule) For(keys ...Key) Use {
	use := Use{rule: r, name: r.Name}
	for _, key := range keys {
		use.name += "\x00" + string(key)
	}
	return use
}

// exceeded is a fault of kind [fault.KindLimited].
type exceeded struct{ wait time.Duration }

func (e exceeded) Error() string { return e.Unwrap().Error() }

func (e exceeded) Unwrap() error {
	count, unit := roundUp(e.wait, time.Second), "s"
	switch {
	case e.wait > 2*time.Hour:
		count, unit = roundUp(e.wait, time.Hour), "h"
	case e.wait > time.Minute:
		count, unit = roundUp(e.wait, time.Minute), "min"
	}
	return &fault.Error{Kind: fault.KindLimited, Message: lang.T(
		"Too many attempts. Try again in %d %s.", "Trop de tentatives. Réessayez dans %d %s.").With(count, unit)}
}

func roundUp(d, unit time.Duration) int { return int((d + unit - 1) / unit) }

// RetryAfter returns the seconds to wait after a refusal, as the header of that name wants them, or 0 for any
// other error.
func RetryAfter(err error) int {
	refusal, _ := errors.AsType[exceeded](err)
	return roundUp(refusal.wait, time.Second)
}

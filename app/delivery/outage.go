package delivery

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/net/publicsuffix"

	"github.com/pokea-gateway/pokea/app/payment"
)

// lateEnough is how long after its event a retry must be due to make an outage. The first two of the default
// schedule come sooner, so a passing failure makes none.
const lateEnough = 2 * time.Minute

// Domain names what an endpoint shares with those that are likely to fail with it: its registered domain, so that
// awa.agence.sn goes with keur.agence.sn, or else its address and port.
func Domain(endpointURL string) string {
	address, err := url.Parse(strings.ToLower(endpointURL))
	if err != nil {
		return ""
	}
	if _, err := netip.ParseAddr(address.Hostname()); err != nil {
		if domain, err := publicsuffix.EffectiveTLDPlusOne(strings.TrimSuffix(address.Hostname(), ".")); err == nil {
			return domain
		}
	}
	return address.Host
}

// A Stall is an endpoint that lacks events because attempts failed.
type Stall struct {
	Tenant   payment.TenantID
	Endpoint EndpointID
	// Waiting counts its pending and dead deliveries, up to a ceiling.
	Waiting int
	// Since is when its run of failures began, and Last is how they fail. Both are zero if it has answered since.
	Since *time.Time
	Last  Attempt

	url     string
	serious bool
}

// An Outage is the stalled endpoints of one [Domain], the longest failing first.
type Outage struct {
	Domain string
	Stalls []Stall
}

// An endpoint that answers again is still stalled while older events wait for their retries, which can take a day.
const stallsSQL = `SELECT e.tenant_id, e.id, e.url, e.failing_since, e.last_failure,
	coalesce((SELECT status FROM attempts WHERE delivery_id = coalesce(retry.id, dead.id) ORDER BY number DESC LIMIT 1), 0),
	(SELECT count(*) FROM (SELECT FROM deliveries WHERE tenant_id = e.tenant_id AND live = e.live
		AND state IN ('pending', 'dead') AND endpoint_id = e.id LIMIT $3) some_of_them),
	dead.id IS NOT NULL OR e.failures >= 3 OR e.failures > 0 AND e.paused OR coalesce(retry.late, false)
FROM endpoints e
LEFT JOIN LATERAL (SELECT id FROM deliveries WHERE (tenant_id, live, state, endpoint_id) = (e.tenant_id, e.live, 'dead', e.id)
	ORDER BY created_at DESC LIMIT 1) dead ON true
LEFT JOIN LATERAL (SELECT id, tries > 0 AND NOT e.paused AS failed, tries > 0 AND NOT e.paused AND due_at >= created_at + $4 AS late
	FROM deliveries WHERE endpoint_id = e.id AND again AND due_at IS NOT NULL ORDER BY due_at DESC LIMIT 1) retry ON true
WHERE e.tenant_id = ANY($1) AND e.live = $2 AND e.deleted_at IS NULL
	AND (dead.id IS NOT NULL OR retry.failed OR retry.id IS NOT NULL AND e.failures > 0)
ORDER BY e.failing_since, e.id`

// Outages groups the stalled endpoints of many tenants in one mode, the widest outage first. One endpoint in lasting
// trouble makes an outage, which then takes in those of its domain that have only begun to fail.
func (s *Store) Outages(ctx context.Context, shops []payment.TenantID, live bool, ceiling int) ([]Outage, error) {
	rows, _ := s.db.Pool.Query(ctx, stallsSQL, shops, live, ceiling, lateEnough)
	stalls, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (s Stall, err error) {
		err = row.Scan(&s.Tenant, &s.Endpoint, &s.url, &s.Since, &s.Last.Failure, &s.Last.Status, &s.Waiting, &s.serious)
		return s, err
	})
	if err != nil {
		return nil, fmt.Errorf("find outages: %w", err)
	}
	byDomain := map[string][]Stall{}
	for _, stall := range stalls {
		domain := Domain(stall.url)
		byDomain[domain] = append(byDomain[domain], stall)
	}
	var outages []Outage
	for domain, stalls := range byDomain {
		if slices.ContainsFunc(stalls, func(s Stall) bool { return s.serious }) {
			outages = append(outages, Outage{domain, stalls})
		}
	}
	slices.SortFunc(outages, func(a, b Outage) int {
		return cmp.Or(cmp.Compare(len(b.Stalls), len(a.Stalls)), strings.Compare(a.Domain, b.Domain))
	})
	return outages, nil
}

// Diagnose explains why the outage lasts, and reports false if its endpoints answer again or were never tried.
func (o Outage) Diagnose() (Diagnosis, bool) {
	for _, stall := range o.Stalls {
		if last := stall.Last; last.Failure != "" && (!last.Failure.answered() || last.Status >= 300) {
			return last.Diagnose(), true
		}
	}
	return Diagnosis{}, false
}

// Recover replays all that a stalled endpoint has not received, and returns how many deliveries that is.
func (s *Store) Recover(ctx context.Context, scope payment.Scope, endpoint EndpointID) (total int, err error) {
	// The dead come last: once replayed they are pending, and would be counted again.
	for _, state := range []State{Pending, Dead} {
		replayed, err := s.ReplayMatching(ctx, scope, Filter{State: state, Endpoint: endpoint})
		if total += replayed; err != nil {
			return total, err
		}
	}
	return total, nil
}

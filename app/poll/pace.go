package poll

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/provider"
)

const (
	// defaultRate is the requests a minute made to an account whose provider publishes no limit.
	defaultRate = 600
	// maxBurst is the most calls that may go ahead of their turns: enough for a token and a few hints.
	maxBurst = 10
	// defaultBackoff follows a 429 that names no wait.
	defaultBackoff = 30 * time.Second
	// maxWait is the longest that a call waits for its turn before it fails as rate-limited.
	maxWait = 15 * time.Second
)

// A pace lets an account be called once per spacing, and lets a quiet one save up credit for a few calls at once.
type pace struct{ spacing, credit time.Duration }

// paceOf takes the burst out of the rate, so that no minute ever has more calls than the provider allows.
func paceOf(c *connection.Connection) pace {
	api, address := c.Spec().API, c.Account.Settings[provider.BaseURL]
	rate := api.TestRate
	// A sandbox's limit is the sandbox's own, and says nothing of another address.
	if c.Scope.Live || c.Simulated || address != "" && address != api.TestURL {
		rate = api.LiveRate
	}
	rate = cmp.Or(rate, defaultRate)
	burst := min(rate/20, maxBurst)
	spacing := time.Minute / time.Duration(rate-burst)
	return pace{spacing: spacing, credit: spacing * time.Duration(burst)}
}

// paced spreads an account's calls evenly, across processes, by booking each a turn in PostgreSQL.
type paced struct {
	service    *Service
	connection *connection.Connection
	network    *http.Client
	booked     int // turns that the caller has already waited for
}

func (p *paced) Do(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	if p.booked > 0 {
		p.booked--
	} else {
		wait, granted, err := p.service.book(ctx, p.connection, maxWait)
		if err != nil {
			return nil, provider.Fail(provider.CauseUnavailable, "Pokea could not reach its database")
		}
		if !granted {
			return nil, &provider.Error{Cause: provider.CauseRateLimited, Words: "Pokea is keeping to the provider's rate limit", RetryAfter: wait}
		}
		if !sleep(ctx, wait) {
			return nil, ctx.Err()
		}
	}
	response, err := p.network.Do(request)
	if err == nil && response.StatusCode == http.StatusTooManyRequests {
		p.service.backOff(ctx, p.connection, p.connection.Spec().API.RetryAfter(response.Header, p.service.Now()))
	}
	return response, err
}

// book takes the account's next turn if that is no further off than limit, and says how far off it is.
func (s *Service) book(ctx context.Context, c *connection.Connection, limit time.Duration) (wait time.Duration, granted bool, err error) {
	pace := paceOf(c)
	err = s.DB.Pool.QueryRow(ctx, `WITH booked AS (
		INSERT INTO provider_sessions AS s (connection_id, next_call_at) VALUES ($1, now() + $2::interval - $4::interval) ON CONFLICT (connection_id)
		DO UPDATE SET next_call_at = greatest(s.next_call_at, now() - $4::interval) + $2 WHERE s.next_call_at <= now() + $3
		RETURNING next_call_at - $2 - now() AS wait
	) SELECT wait, true FROM booked UNION ALL
	SELECT greatest(next_call_at, now()) - now(), false FROM provider_sessions WHERE connection_id = $1
	UNION ALL SELECT $2, false LIMIT 1`, c.ID, pace.spacing, limit, pace.credit).Scan(&wait, &granted)
	return wait, granted, err
}

// backOff keeps every process from calling an account that has said it is being called too often.
func (s *Service) backOff(ctx context.Context, c *connection.Connection, wait time.Duration) {
	_, err := s.DB.Pool.Exec(ctx, `UPDATE provider_sessions SET next_call_at = greatest(next_call_at, now() + $2) WHERE connection_id = $1`,
		c.ID, cmp.Or(wait, defaultBackoff))
	if err != nil {
		s.Log.Warn("a provider's request to slow down could not be stored", "connection", c.ID, "error", err)
	}
}

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, wait time.Duration) bool {
	if wait <= 0 {
		return ctx.Err() == nil
	}
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}

package poll

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/outbound"
	"github.com/pokea-gateway/pokea/app/provider"
)

const (
	// fetchLease covers waiting for a turn and then the request.
	fetchLease = maxWait + outbound.Timeout
	fetchPoll  = 50 * time.Millisecond
)

// shared keeps a connection's token in PostgreSQL. One process at a time gets a new one, since at Daraja each
// new token cancels the last.
type shared struct {
	service    *Service
	connection *connection.Connection
}

func (t *shared) Token(ctx context.Context, refused string, fetch func(context.Context) (provider.Token, error)) (string, error) {
	s, c := t.service, t.connection
	// A token belongs to the settings that got it, so that it is never sent to a new base_url.
	settings, err := json.Marshal(c.Account.Settings)
	if err != nil {
		return "", err
	}
	owner := s.Box.Fingerprint(string(settings))
	for {
		var sealed []byte
		var usable bool
		err := s.DB.Pool.QueryRow(ctx, `SELECT s.token, (s.token_for = $2 AND s.token_expires_at > $3) IS TRUE
			FROM (SELECT) one LEFT JOIN provider_sessions s ON s.connection_id = $1`, c.ID, owner, s.Now()).Scan(&sealed, &usable)
		if err != nil {
			return "", fmt.Errorf("load the token: %w", err)
		}
		if token, err := s.Box.Open(sealed, c.ID); usable && err == nil && string(token) != refused {
			return string(token), nil
		}
		// The turn is won only if the token is still the one just found wanting.
		taking, cancel := database.Uninterrupted(ctx)
		won, err := s.DB.Pool.Exec(taking, `INSERT INTO provider_sessions AS s (connection_id, fetching_until) VALUES ($1, now() + $3)
			ON CONFLICT (connection_id) DO UPDATE SET fetching_until = excluded.fetching_until
			WHERE (s.fetching_until > now()) IS NOT TRUE AND s.token IS NOT DISTINCT FROM $2`, c.ID, sealed, fetchLease)
		cancel()
		if err != nil {
			return "", fmt.Errorf("take the turn to get a token: %w", err)
		}
		if won.RowsAffected() > 0 {
			return t.renew(ctx, owner, fetch)
		}
		if !sleep(ctx, fetchPoll) {
			return "", provider.Fail(provider.CauseUnavailable, "no access token came in time")
		}
	}
}

func (t *shared) renew(ctx context.Context, owner []byte, fetch func(context.Context) (provider.Token, error)) (string, error) {
	s, c := t.service, t.connection
	token, failure := fetch(ctx)
	var sealed []byte
	if failure == nil {
		sealed = s.Box.Seal([]byte(token.Value), c.ID)
	}
	// It is given up a little early, so that it does not expire on the way.
	expires := s.Now().Add(token.Lifetime - min(token.Lifetime/10, time.Minute))
	releasing, cancel := database.Uninterrupted(ctx)
	defer cancel()
	_, err := s.DB.Pool.Exec(releasing, `UPDATE provider_sessions
		SET token = $2, token_for = $3, token_expires_at = $4, fetching_until = NULL WHERE connection_id = $1`, c.ID, sealed, owner, expires)
	if failure == nil && err != nil {
		return "", fmt.Errorf("keep the token: %w", err)
	}
	return token.Value, failure
}

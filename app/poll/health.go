package poll

import (
	"context"
	"time"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// A Verdict is what a provider says of a connection's credentials.
type Verdict struct {
	OK    bool           `json:"ok"`
	Cause provider.Cause `json:"cause,omitzero" doc:"credentials, address, rate_limited, unavailable or unreadable."`
	Words string         `json:"words,omitzero" doc:"The provider's own."`
	Since *time.Time     `json:"-"`
}

// Test tries a connection's credentials with a call that changes nothing. If they work, its open payments are
// looked up at once.
func (s *Service) Test(ctx context.Context, c *connection.Connection) (Verdict, error) {
	poller, able := c.Poller()
	if !able {
		return Verdict{}, ErrNoLookUp
	}
	client, err := s.Client(ctx, c)
	if err != nil {
		return Verdict{}, err
	}
	verdict := Verdict{OK: true}
	if err := poller.Probe(ctx, client); err != nil {
		failure := s.Explain(c, err)
		verdict = Verdict{Cause: failure.Cause, Words: failure.Words}
	} else if _, err := s.Recheck(ctx, c.ID); err != nil {
		return verdict, err
	}
	return verdict, s.noteRefusal(ctx, c.ID, verdict.Cause, verdict.Words)
}

// Standing returns the provider's refusal of a connection's credentials or of Pokea's address, if no call has
// succeeded since.
func (s *Service) Standing(ctx context.Context, c payment.ConnectionID) (Verdict, error) {
	var verdict Verdict
	err := s.DB.In(ctx).Raw(`SELECT refusal AS cause, refusal_words AS words, refused_since AS since
		FROM provider_sessions WHERE connection_id = ?`, c).Scan(&verdict).Error
	verdict.OK = verdict.Cause == ""
	return verdict, err
}

func refuses(cause provider.Cause) bool {
	return cause == provider.CauseCredentials || cause == provider.CauseAddress
}

// noteRefusal records what a call's outcome says of the credentials. An outage says nothing either way.
func (s *Service) noteRefusal(ctx context.Context, c payment.ConnectionID, cause provider.Cause, words string) (err error) {
	if refuses(cause) {
		_, err = s.DB.Pool.Exec(ctx, `UPDATE provider_sessions SET refusal = $2, refusal_words = $3, refused_since = coalesce(refused_since, $4)
			WHERE connection_id = $1 AND (refusal, refusal_words) <> ($2, $3)`, c, cause, words, s.Now())
	} else if cause == "" || cause == provider.CauseNotFound {
		_, err = s.DB.Pool.Exec(ctx, `UPDATE provider_sessions SET refusal = '', refusal_words = '', refused_since = NULL
			WHERE connection_id = $1 AND refusal <> ''`, c)
	}
	return err
}

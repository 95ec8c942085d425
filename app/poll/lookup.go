package poll

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// maxLookUps bounds what a payment's timeline shows.
const maxLookUps = 50

// A LookUp is what a provider answered about a payment, one or more times running.
type LookUp struct {
	At     time.Time      `json:"at"`
	LastAt time.Time      `json:"last_at"`
	Count  int            `json:"count" doc:"How many times running it gave this answer."`
	Status payment.Status `json:"status,omitzero" doc:"Absent if the look-up failed, or if the answer comes by callback."`
	Cause  provider.Cause `json:"cause,omitzero" doc:"Why it failed: credentials, address, rate_limited, not_found, unavailable or unreadable."`
	Words  string         `json:"words,omitzero" doc:"The provider's own."`
}

// LookUpsOf returns the latest look-ups of a payment's ledger.Family.
func (s *Service) LookUpsOf(ctx context.Context, family []payment.ID) ([]LookUp, error) {
	var rows []LookUp
	err := s.DB.In(ctx).Order("id DESC").Limit(maxLookUps).Find(&rows, "payment_id IN ?", family).Error
	return rows, err
}

// NextLookUp returns when a payment is next due to be looked up, or the zero time.
func (s *Service) NextLookUp(ctx context.Context, p payment.ID) (time.Time, error) {
	var row struct{ DueAt time.Time }
	err := s.DB.In(ctx).Raw(`SELECT due_at FROM polls WHERE payment_id = ? AND due_at IS NOT NULL`, p).Scan(&row).Error
	return row.DueAt, err
}

// ErrNoLookUp reports a check that cannot be made.
var ErrNoLookUp = fault.Invalid("", lang.T(
	"This cannot be looked up: the provider has no call for it, or the connection lacks its API credentials.",
	"Vérification impossible : le fournisseur ne la propose pas, ou il manque à la connexion ses identifiants d’API."))

// Check looks a payment up now, applies the answer and returns it. A provider's failure is an answer, not an error.
func (s *Service) Check(ctx context.Context, p *payment.Payment) (LookUp, error) {
	c, err := s.Connections.Get(ctx, p.Scope, p.Connection)
	if fault.Is(err, fault.KindNotFound) {
		return LookUp{}, ErrNoLookUp
	} else if err != nil {
		return LookUp{}, err
	}
	r, err := s.ask(ctx, c, p, 0)
	if errors.Is(err, provider.ErrCannotLookUp) {
		return LookUp{}, ErrNoLookUp
	} else if err != nil {
		return LookUp{}, err
	}
	return r.LookUp, s.record(ctx, c, r, nil)
}

// A reply is the outcome of asking about one payment.
type reply struct {
	LookUp
	about     *payment.Payment
	answer    provider.Answer
	simulated bool
}

// ask makes one look-up, of whose calls some are already booked. Its error is Pokea's own, or
// provider.ErrCannotLookUp; a provider's failure is in the reply.
func (s *Service) ask(ctx context.Context, c *connection.Connection, p *payment.Payment, booked int) (*reply, error) {
	poller, able := c.Poller()
	if !able || c.Deleted {
		return nil, provider.ErrLacksCredentials
	}
	query, err := s.Ledger.Query(p)
	if err != nil {
		return nil, err
	}
	client, err := s.client(ctx, c, p, booked)
	if err != nil {
		return nil, err
	}
	r := &reply{about: p}
	_, r.simulated = client.HTTP.(inProcess)
	r.answer, err = guarded(func() (provider.Answer, error) { return poller.LookUp(ctx, client, query) })
	if errors.Is(err, provider.ErrCannotLookUp) {
		return nil, err
	}
	for i := 0; err == nil && i < len(r.answer.Observations); i++ {
		o := &r.answer.Observations[i]
		o.Source, o.Proof, o.StatusIsHint = payment.FromPoll, payment.ByProviderAPI, false
		if unusable := o.Clean(); unusable != nil {
			err = provider.Fail(provider.CauseUnreadable, unusable.Error())
		} else if r.Status == "" || r.Status.Before(o.Status) {
			r.Status, r.Words = o.Status, o.Reason
		}
	}
	if err != nil {
		failure := s.Explain(c, err)
		r.answer, r.LookUp = provider.Answer{}, LookUp{Cause: failure.Cause, Words: failure.Words}
		if failure.Cause == provider.CauseRateLimited { // Daraja also says so without a 429.
			s.backOff(ctx, c, failure.RetryAfter)
		}
	}
	r.At = s.Now().UTC().Truncate(time.Microsecond)
	r.LastAt, r.Count = r.At, 1
	return r, nil
}

// guarded keeps a provider's bug from ending the process.
func guarded(call func() (provider.Answer, error)) (answer provider.Answer, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return call()
}

// Explain returns a failed call as it may be shown and stored.
func (s *Service) Explain(c *connection.Connection, err error) *provider.Error {
	failure, ok := errors.AsType[*provider.Error](err)
	if !ok {
		s.Log.Error("a call to a provider failed in Pokea", "connection", c.ID, "error", err)
		return &provider.Error{Cause: provider.CauseUnavailable, Words: "Pokea could not make the call"}
	}
	return &provider.Error{Cause: failure.Cause, Words: string(c.Hide([]byte(failure.Words))), RetryAfter: failure.RetryAfter}
}

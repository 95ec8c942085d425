// Package ingress takes providers' callbacks: it finds the connection, has the provider verify and read the
// request, and answers once the ledger has committed it.
package ingress

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/secret"
)

// DefaultPatience is how long a callback waits for its commit. MTN gives up after two seconds, and a busy server
// needs the rest to read the request and answer it.
const DefaultPatience = 1500 * time.Millisecond

// A Service receives callbacks, and runs stored ones again.
type Service struct {
	Connections *connection.Store
	Ledger      *ledger.Ledger
	Intake      *ledger.Intake
	Box         *secret.Box
	Log         *slog.Logger
	Now         func() time.Time
	Patience    time.Duration
	// Full reports, with no I/O, whether a scope has used up its storage quota.
	Full func(payment.Scope) bool

	rejections rejections
}

// Receive stores a callback and returns the body to answer with. If the callback cannot be believed it returns a
// [provider.ErrForged]; any other error means that it may not have been stored.
func (s *Service) Receive(ctx context.Context, c *connection.Connection, request *provider.Callback) ([]byte, error) {
	entry := s.read(c, request, ledger.Callback{ID: id.New[payment.CallbackID](), ReceivedAt: s.Now()}, false)
	if entry.refusal != nil && !s.rejections.keep(c.ID, len(request.Body)) {
		return nil, entry.refusal
	}
	if s.Full(c.Scope) {
		return nil, fault.ErrFull
	}
	accept := true
	if entry.question != nil {
		var err error
		if accept, err = s.Ledger.Expects(ctx, entry.Connection, entry.question.Reference); err != nil {
			return nil, err
		} else if !accept {
			entry.Callback.Reason, entry.Callback.Detail = ledger.ReasonRefused, payment.CleanText(entry.question.Reference)
		}
	}
	var err error
	if entry.Callback.Request, err = s.seal(request, entry.Callback.ID); err != nil {
		return nil, err
	}
	if err := s.Intake.Receive(&entry.Entry, s.Patience); err != nil {
		return nil, err
	}
	if entry.refusal != nil {
		return nil, entry.refusal
	}
	if replier, ok := c.Provider.(provider.Replier); ok {
		return replier.Reply(request, accept), nil
	}
	return nil, nil
}

type entry struct {
	ledger.Entry
	question *provider.Question
	refusal  error // why the sender is answered 401
}

// read decides what a request is. If released, a person vouches for it in place of the look-up that it waited for.
func (s *Service) read(c *connection.Connection, request *provider.Callback, record ledger.Callback, released bool) *entry {
	e := &entry{Connection: c.Book(), Callback: ledger.Callback{
		ID: record.ID, ConnectionID: c.ID, TenantID: c.Scope.Tenant, Live: c.Scope.Live, ReceivedAt: record.ReceivedAt, Duplicate: record.Duplicate,
	}}
	callback := &e.Callback
	reading, proof, err := s.translate(c, request, released)
	callback.Type = payment.CleanText(reading.Type)
	switch {
	case errors.Is(err, provider.ErrForged):
		e.refusal = err
		callback.State, callback.Reason = judge(err)
		return e
	case err != nil:
		callback.State, callback.Reason = ledger.Unreadable, ledger.ReasonUnreadable
		callback.Detail = payment.CleanText(string(c.Hide([]byte(err.Error()))))
		return e
	case reading.TestMode && c.Scope.Live:
		callback.State, callback.Reason = ledger.Ignored, ledger.ReasonTestMode
		return e
	}
	e.question = reading.Question
	if reading.Notice && proof != payment.Unproven && reading.Doubt == "" {
		e.Notice = notice(c, callback.Type, request.Body, proof)
	}
	o := reading.Observation
	if o == nil {
		callback.State, callback.Reason = ledger.Ignored, ledger.ReasonNotAPayment
		return e
	}

	e.Observation, callback.State, callback.Status = o, ledger.Applied, o.Status
	o.Source, o.Label = payment.FromCallback, cmp.Or(o.Label, callback.Type)
	_, canLookUp := c.Poller()
	switch {
	case released:
		o.Proof, o.StatusIsHint = payment.ByPerson, false
	case reading.Doubt != "":
		o.Proof, callback.State, callback.Reason = payment.Unproven, ledger.Held, ledger.CallbackReason(reading.Doubt)
	case o.IsHint() && !canLookUp && o.Status != payment.Pending:
		callback.State, callback.Reason = ledger.Held, ledger.ReasonNoLookUp
	}
	if !o.IsHint() {
		callback.VerifiedBy = o.Proof
	}
	return e
}

// judge says what becomes of a refused callback. One that came before its secret is not known to be wrong, so it is
// held: neither later forgeries nor retention then drop it. It still gets 401, so that the provider goes on trying.
func judge(refusal error) (ledger.CallbackState, ledger.CallbackReason) {
	switch cause, known := errors.AsType[provider.Refusal](refusal); {
	case !known:
		return ledger.Rejected, ledger.ReasonWrongSignature
	case cause == provider.RefusalNoSecret:
		return ledger.Held, ledger.CallbackReason(cause)
	default:
		return ledger.Rejected, ledger.CallbackReason(cause)
	}
}

// translate runs the provider's own code. Whatever that does with a strange body, the callback is still kept.
func (s *Service) translate(c *connection.Connection, request *provider.Callback, released bool) (reading provider.Reading, proof payment.Proof, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.Log.Error("a provider's reader panicked", "connection", c.ID, "provider", c.Spec().ID, "cause", cause)
			reading, err = provider.Reading{}, errors.New("the reader failed")
		}
	}()
	receiver, ok := c.Provider.(provider.Receiver)
	if !ok {
		return reading, proof, errors.New("this provider sends no callbacks")
	}
	if proof, err = receiver.Verify(c.Account, request); err != nil {
		return reading, proof, err
	}
	if released {
		proof = payment.ByPerson
	}
	if isJSON(request.Body) && payment.TooDeep(request.Body) {
		return reading, proof, fmt.Errorf("the body is nested more than %d levels deep", payment.MaxNesting)
	}
	if reading, err = receiver.Read(c.Account, request, proof); err == nil && reading.Observation != nil {
		err = reading.Observation.Clean()
	}
	return reading, proof, err
}

func isJSON(body []byte) bool {
	body = bytes.TrimSpace(body)
	return len(body) > 0 && (body[0] == '{' || body[0] == '[')
}

func notice(c *connection.Connection, kind string, body []byte, proof payment.Proof) *payment.Notice {
	body = bytes.ToValidUTF8(c.Redact(body), []byte("\uFFFD"))
	if !json.Valid(body) {
		body, _ = json.Marshal(string(body)) // A string always encodes.
	}
	return &payment.Notice{Provider: c.Spec().ID, Connection: c.ID, Type: kind, Body: body, VerifiedBy: &proof}
}

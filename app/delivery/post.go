package delivery

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/pokea-gateway/pokea/app/outbound"
	"github.com/pokea-gateway/pokea/app/payment"
)

// maxAnswer is how much of a reply is read. A longer one costs its connection, and nothing else.
const maxAnswer = 4 << 10

// A Failure is why an attempt failed: an outbound.Failure if there was no answer, or one of those below.
type Failure string

// The failures of an attempt that was answered.
const (
	FailureStatus   Failure = "status"
	FailureRedirect Failure = "redirect"
	FailureGone     Failure = "gone"
)

func (f Failure) answered() bool {
	return f == FailureStatus || f == FailureRedirect || f == FailureGone
}

// An Attempt is one request to an endpoint, and what came of it.
type Attempt struct {
	DeliveryID   ID        `json:"-"`
	Number       int       `json:"number"`
	At           time.Time `json:"at"`
	Milliseconds int       `json:"milliseconds"`
	Status       int       `json:"status,omitzero" doc:"The HTTP status; absent if there was no answer."`
	Failure      Failure   `json:"failure,omitzero" doc:"status, redirect, gone, timeout, tls, dns, refused, blocked or connection; absent on success."`
	Answer       string    `json:"answer" doc:"The start of the reply, or what went wrong."`

	retryAfter time.Duration
}

// post signs an event as Standard Webhooks says and sends it once.
func (s *Store) post(ctx context.Context, e *Endpoint, event payment.EventID, body []byte) Attempt {
	began := time.Now()
	attempt := Attempt{At: s.now().UTC()}
	response, err := s.request(ctx, e, event, body, attempt.At)
	if err != nil {
		attempt.Failure, attempt.Answer = Failure(outbound.Classify(err)), payment.CleanText(outbound.Describe(err))
		attempt.Milliseconds = int(time.Since(began).Milliseconds())
		return attempt
	}
	defer response.Body.Close()
	var answer strings.Builder
	if response.ContentLength != 0 {
		_, _ = io.CopyN(&answer, response.Body, maxAnswer) // The status has decided; a broken body changes nothing.
	}
	attempt.Status, attempt.Answer = response.StatusCode, payment.CleanText(answer.String())
	switch {
	case response.StatusCode/100 == 2:
	case response.StatusCode/100 == 3:
		attempt.Failure = FailureRedirect
	case response.StatusCode == http.StatusGone:
		attempt.Failure = FailureGone
	default:
		attempt.Failure, attempt.retryAfter = FailureStatus, outbound.RetryAfter(response.Header, attempt.At)
	}
	attempt.Milliseconds = int(time.Since(began).Milliseconds())
	return attempt
}

func (s *Store) request(ctx context.Context, e *Endpoint, event payment.EventID, body []byte, at time.Time) (*http.Response, error) {
	secrets := [][]byte{e.Secret}
	if e.OldSecretUntil != nil && at.Before(*e.OldSecretUntil) {
		secrets = append(secrets, e.OldSecret)
	}
	eventID := event.String()
	signatures := make([]string, len(secrets))
	for i, sealed := range secrets {
		key, err := s.box.Open(sealed, e.ID)
		if err != nil {
			return nil, fmt.Errorf("open the signing secret: %w", err)
		}
		signer, err := standardwebhooks.NewWebhookRaw(key)
		if err != nil {
			return nil, err
		}
		if signatures[i], err = signer.Sign(eventID, at, body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{
		"Content-Type":      {"application/json"},
		"User-Agent":        {"Pokea"},
		"Accept-Encoding":   {"identity"},
		"Webhook-Id":        {eventID},
		"Webhook-Timestamp": {strconv.FormatInt(at.Unix(), 10)},
		"Webhook-Signature": {strings.Join(signatures, " ")},
		// An entry with no value is not sent. It lets net/http try again if an idle connection had been closed.
		"Idempotency-Key": nil,
	}
	return s.clients[e.Live].Do(request)
}

// TestEvent is the type of what [Store.SendTest] sends. It is never a payment's, so no test can credit an order.
const TestEvent payment.EventType = "endpoint.test"

// SendTest sends an endpoint one signed event that is about nothing, and stores neither it nor the attempt.
func (s *Store) SendTest(ctx context.Context, scope payment.Scope, endpoint EndpointID) (Attempt, error) {
	e, err := s.Endpoint(ctx, scope, endpoint)
	if err != nil {
		return Attempt{}, err
	}
	event := payment.NewEnvelope(scope, TestEvent, s.now(), struct {
		Endpoint EndpointID `json:"endpoint"`
	}{e.ID})
	body, err := json.Marshal(event)
	if err != nil {
		return Attempt{}, err
	}
	attempt := s.post(ctx, &e, event.ID, body)
	attempt.Number = 1
	return attempt, nil
}

package apptest

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/pokea-gateway/pokea/app/api"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/payment"
)

// A Merchant is a backend behind one endpoint. It verifies each request with the stock Standard Webhooks library.
type Merchant struct {
	Endpoint delivery.EndpointID
	URL      string
	Secret   string

	gateway  *Gateway
	mu       sync.Mutex
	answer   func(http.ResponseWriter, payment.Event) int
	requests []Request
}

// A Request is one attempt, as the merchant saw and answered it.
type Request struct {
	Event  payment.Event
	Header http.Header
	Body   []byte
	Status int
}

// Merchant adds an endpoint, with any further fields of POST /v1/endpoints, that answers 200 until told otherwise.
func (s *Shop) Merchant(fields ...Object) *Merchant {
	g := s.Gateway
	g.tb.Helper()
	m := &Merchant{gateway: g}
	m.Answer(http.StatusOK)
	backend := httptest.NewServer(m)
	g.tb.Cleanup(func() {
		g.Stop() // first, so that no attempt finds the port closed or in other hands
		backend.Close()
	})
	body := Object{"url": backend.URL}
	for _, more := range fields {
		maps.Copy(body, more)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	made := JSON[api.EndpointWithSecret](s.Post("/v1/endpoints", body))
	m.Endpoint, m.URL, m.Secret = made.ID, made.URL, made.SigningSecret
	g.Logs.Forbid(m.Secret)
	return m
}

// Answer has the merchant give this status from now on.
func (m *Merchant) Answer(status int) {
	m.AnswerWith(func(http.ResponseWriter, payment.Event) int { return status })
}

// AnswerWith has a function choose each status. It may set headers, and may block.
func (m *Merchant) AnswerWith(answer func(http.ResponseWriter, payment.Event) int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.answer = answer
}

func (m *Merchant) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	secret, answer := m.Secret, m.answer
	m.mu.Unlock()
	request := Request{Header: r.Header}
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err == nil {
		request.Body, err = io.ReadAll(r.Body)
	}
	if err == nil {
		err = verifier.VerifyIgnoringTimestamp(request.Body, r.Header) // The timestamp is the fake clock's.
	}
	if err == nil {
		err = json.Unmarshal(request.Body, &request.Event)
	}
	if err != nil || r.Header.Get("Webhook-Id") != request.Event.ID.String() {
		m.gateway.tb.Errorf("the merchant got a request that is not a signed event (%v): %s", err, request.Body)
	}
	request.Status = answer(w, request.Event)
	m.mu.Lock()
	m.requests = append(m.requests, request)
	m.mu.Unlock()
	w.WriteHeader(request.Status)
}

// Requests returns every request answered so far.
func (m *Merchant) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Events returns the events that were answered with a 2xx, in order, repeats included.
func (m *Merchant) Events() []payment.Event {
	var events []payment.Event
	for _, request := range m.Requests() {
		if request.Status/100 == 2 {
			events = append(events, request.Event)
		}
	}
	return events
}

// WantEvents drains the gateway, then fails the test unless the merchant has taken exactly these types, in order.
func (m *Merchant) WantEvents(want ...payment.EventType) []payment.Event {
	m.gateway.tb.Helper()
	m.gateway.Drain()
	events := m.Events()
	got := make([]payment.EventType, len(events))
	for i, event := range events {
		got[i] = event.Type
	}
	if !slices.Equal(got, want) {
		m.gateway.tb.Fatalf("the merchant took %v, want %v", got, want)
	}
	return events
}

// UseSecret has the merchant verify with another secret.
func (m *Merchant) UseSecret(secret string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.Secret = secret
}

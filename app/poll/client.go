package poll

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/outbound"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Client returns a client for a connection's API. It passes the address guard, keeps to the account's rate
// limit together with every other process, and shares their token.
func (s *Service) Client(ctx context.Context, c *connection.Connection) (*provider.Client, error) {
	return s.client(ctx, c, nil, 0)
}

func (s *Service) client(ctx context.Context, c *connection.Connection, p *payment.Payment, booked int) (*provider.Client, error) {
	client := &provider.Client{Account: c.Account, Spec: c.Spec(), CallbackURLs: c.CallbackURLs(), Now: s.Now}
	fake, err := s.StandIn(ctx, c, p)
	if err != nil {
		return nil, err
	}
	if fake != nil {
		client.HTTP, client.Tokens = inProcess{fake}, unshared{}
		client.Settings = maps.Clone(c.Account.Settings)
		client.Settings[provider.BaseURL] = provider.FakeURL
		return client, nil
	}
	options := outbound.Options{Live: c.Scope.Live, IPv4Only: c.Spec().API.IPv4Only}
	for _, field := range c.Spec().Fields {
		if field.Type == provider.FieldCertificate {
			options.Certificates = c.Account.Settings[field.Name]
		}
	}
	network, err := s.clients.get(s.Guard, options)
	if err != nil {
		return nil, fmt.Errorf("make a client for %s: %w", c.ID, err)
	}
	client.HTTP, client.Tokens = &paced{service: s, connection: c, network: network, booked: booked}, &shared{service: s, connection: c}
	return client, nil
}

// clients keeps one pool of connections for each way of dialling.
type clients struct {
	mu        sync.Mutex
	byOptions map[outbound.Options]*http.Client
}

const maxClients = 1000

func (c *clients) get(guard *outbound.Guard, options outbound.Options) (*http.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if client, ok := c.byOptions[options]; ok {
		return client, nil
	}
	if c.byOptions == nil || len(c.byOptions) >= maxClients {
		c.byOptions = map[outbound.Options]*http.Client{}
	}
	client, err := guard.Client(options)
	if err == nil {
		c.byOptions[options] = client
	}
	return client, err
}

// inProcess hands requests to a fake provider, and dials nothing.
type inProcess struct{ fake http.Handler }

func (p inProcess) Do(request *http.Request) (_ *http.Response, err error) {
	defer func() {
		if cause := recover(); cause != nil { // as a server would
			err = fmt.Errorf("the simulated provider failed: %v", cause)
		}
	}()
	reply := httptest.NewRecorder()
	p.fake.ServeHTTP(reply, request)
	return reply.Result(), nil
}

// unshared gets a token each time, so that a fake's never replaces the real provider's.
type unshared struct{}

func (unshared) Token(ctx context.Context, _ string, fetch func(context.Context) (provider.Token, error)) (string, error) {
	token, err := fetch(ctx)
	return token.Value, err
}

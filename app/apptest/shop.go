package apptest

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"strings"

	"github.com/pokea-gateway/pokea/app/api"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

// A Shop is one tenant in one mode, with its API key.
type Shop struct {
	Gateway *Gateway
	Tenant  tenants.Tenant
	Scope   payment.Scope
	Key     string
	// Owner is the owner's email address, and PasswordToken lets the owner set a password.
	Owner, PasswordToken string

	otherKey string
}

// Shop creates a tenant in an organisation of its own, and returns its live mode.
func (g *Gateway) Shop(country string) *Shop {
	g.tb.Helper()
	owner := strings.ToLower(rand.Text()) + "@example.com"
	created, err := g.Tenants.CreateTenant(context.Background(), tenants.NewTenant{Name: "Shop " + country, Country: country, OwnerEmail: owner})
	Must(g.tb, err)
	g.Logs.Forbid(created.LiveKey, created.TestKey)
	return &Shop{
		Gateway: g, Tenant: created.Tenant, Scope: payment.Scope{Tenant: created.Tenant.ID, Live: true},
		Key: created.LiveKey, otherKey: created.TestKey, Owner: owner, PasswordToken: created.PasswordToken,
	}
}

// OtherMode returns the same tenant in test mode if s is live, and the other way round.
func (s *Shop) OtherMode() *Shop {
	other := *s
	other.Scope.Live, other.Key, other.otherKey = !s.Scope.Live, s.otherKey, s.Key
	return &other
}

// Call calls the API with the shop's key.
func (s *Shop) Call(method, path string, body any) Response {
	s.Gateway.tb.Helper()
	return Send(s.Gateway.tb, method, s.Gateway.URL+path, http.Header{"Authorization": {"Bearer " + s.Key}}, body)
}

// Get is Call for a GET.
func (s *Shop) Get(path string) Response {
	s.Gateway.tb.Helper()
	return s.Call(http.MethodGet, path, nil)
}

// Post is Call for a POST.
func (s *Shop) Post(path string, body any) Response {
	s.Gateway.tb.Helper()
	return s.Call(http.MethodPost, path, body)
}

// List reads every page of one of the API's lists.
func List[T any](s *Shop, path string) []T {
	s.Gateway.tb.Helper()
	address, err := url.Parse(path)
	Must(s.Gateway.tb, err)
	var all []T
	for query := address.Query(); ; {
		if !query.Has("limit") {
			query.Set("limit", "500")
		}
		page := JSON[database.Page[T]](s.Get(address.Path + "?" + query.Encode()))
		if all = append(all, page.Data...); !page.HasMore {
			return all
		}
		query.Set("after", page.Next)
	}
}

// Feed reads the shop's events.
func (s *Shop) Feed() []payment.Event {
	s.Gateway.tb.Helper()
	return List[payment.Event](s, "/v1/events")
}

// Search returns the payments that a text finds, or all if it is empty.
func (s *Shop) Search(text string) []payment.View {
	s.Gateway.tb.Helper()
	return List[payment.View](s, "/v1/payments?q="+url.QueryEscape(text))
}

// Payment reads a payment with its timeline.
func (s *Shop) Payment(id payment.ID) api.PaymentWithTimeline {
	s.Gateway.tb.Helper()
	return JSON[api.PaymentWithTimeline](s.Get("/v1/payments/" + id.String()))
}

package apptest

import (
	"context"
	"crypto/rand"
	"strings"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

// Actor is the shop's owner, who owns its whole organisation.
func (s *Shop) Actor() tenants.Actor {
	g := s.Gateway
	g.tb.Helper()
	by := tenants.Actor{Name: s.Owner}
	Must(g.tb, g.DB.Pool.QueryRow(context.Background(), `SELECT id FROM users WHERE email = $1`, s.Owner).Scan(&by.User))
	return by
}

// Sister adds a tenant to the shop's organisation, and returns its live mode.
func (s *Shop) Sister(name, country string) *Shop {
	g := s.Gateway
	g.tb.Helper()
	created, err := g.Tenants.AddTenant(context.Background(), s.Actor(), tenants.Addition{
		Organisation: s.Tenant.Organisation, Name: name, Country: country, WithKeys: true,
	})
	Must(g.tb, err)
	g.Logs.Forbid(created.LiveKey, created.TestKey)
	return &Shop{
		Gateway: g, Tenant: created.Tenant, Scope: payment.Scope{Tenant: created.Tenant.ID, Live: true},
		Key: created.LiveKey, otherKey: created.TestKey, Owner: s.Owner, PasswordToken: s.PasswordToken,
	}
}

// WithOrganisationKey returns the shop with a new key of its organisation in place of its own.
func (s *Shop) WithOrganisationKey() *Shop {
	g := s.Gateway
	g.tb.Helper()
	_, text, err := g.Tenants.CreateOrganisationKey(context.Background(), s.Actor(), s.Tenant.Organisation, "Provisioning")
	Must(g.tb, err)
	g.Logs.Forbid(text)
	other := *s
	other.Key = text
	return &other
}

// Newcomer returns a browser signed in to a new account, in English, that has no shop and an unverified address.
func (g *Gateway) Newcomer(email string) *Visitor {
	g.tb.Helper()
	user := tenants.NewUser{Email: email, Password: Password, Language: lang.English}
	session, err := g.Tenants.Register(context.Background(), user, func(*gorm.DB, tenants.User) error { return nil })
	Must(g.tb, err)
	return g.VisitorWith(session)
}

// Member returns a browser of someone who has a role in this shop alone, in the shop's mode and in English.
func (s *Shop) Member(role tenants.Role) *Visitor {
	g := s.Gateway
	g.tb.Helper()
	v := g.Newcomer(string(role) + "." + strings.ToLower(rand.Text()[:6]) + "@example.com")
	Must(g.tb, g.DB.Gorm.Exec(`INSERT INTO memberships (user_id, organisation_id, tenant_id, role, created_at) VALUES (?, ?, ?, ?, ?)`,
		v.Session.User.ID, s.Tenant.Organisation, s.Tenant.ID, role, g.Clock.Now()).Error)
	v.Switch(s)
	return v
}

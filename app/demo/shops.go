package demo

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/pokea-gateway/pokea/app"
	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

type shop struct {
	name, country, site string
	daily               float64 // orders on a usual day
	basket, round       int64   // the usual price, and what prices are a multiple of, in minor units
	providers           []string
	mishaps             map[int]mishap // by how many days ago

	tenant tenants.Tenant
	tills  []*connection.Connection
}

func newShops() []*shop {
	return []*shop{{
		name: "Épicerie du Baobab", country: "SN", site: "/baobab", daily: 36, basket: 9500, round: 250,
		providers: []string{"wave", "orange-sonatel"}, mishaps: map[int]mishap{2: unbooked, 9: underpaid, 17: unbooked},
	}, {
		name: "Pagnes de la Lagune", country: "CI", site: flakySite, daily: 12, basket: 18_000, round: 500,
		providers: []string{"wave", "cinetpay"}, mishaps: map[int]mishap{2: unheard, 12: unheard},
	}, {
		name: "Jacaranda Books", country: "KE", site: "/jacaranda", daily: 14, basket: 1600_00, round: 50_00,
		providers: []string{"mpesa", "paystack"},
	}}
}

// found creates the agency, its owner and its shops.
func (d *Demo) found(ctx context.Context, s *app.Services, language lang.Language) error {
	d.shops = newShops()
	first, err := s.Tenants.CreateTenant(ctx, tenants.NewTenant{Name: d.shops[0].name, Country: d.shops[0].country, OwnerEmail: Email})
	if err != nil {
		return err
	}
	session, err := s.Tenants.SetPassword(ctx, first.PasswordToken, d.Password)
	if err != nil {
		return err
	}
	owner, agency := tenants.Actor{User: session.User.ID, Name: Email}, first.Tenant.Organisation
	err = errors.Join(s.Tenants.SetLanguage(ctx, owner.User, language), s.Tenants.SignOut(ctx, session.ID),
		s.Tenants.RenameOrganisation(ctx, owner, agency, lang.T("Demo Agency", "Agence Démo").In(language)))
	if err != nil {
		return err
	}
	for i, shop := range d.shops {
		created := first
		if i > 0 {
			created, err = s.Tenants.AddTenant(ctx, owner, tenants.Addition{Organisation: agency, Name: shop.name, Country: shop.country, WithKeys: true})
			if err != nil {
				return err
			}
		}
		shop.tenant = created.Tenant
		if err := d.furnish(ctx, s, shop); err != nil {
			return err
		}
	}
	return nil
}

// furnish gives a shop simulated connections, whose providers answer inside the process, and an endpoint.
func (d *Demo) furnish(ctx context.Context, s *app.Services, shop *shop) error {
	scope := payment.Scope{Tenant: shop.tenant.ID}
	for _, provider := range shop.providers {
		till, err := s.Simulator.Connect(ctx, scope, provider)
		if err != nil {
			return err
		}
		shop.tills = append(shop.tills, till)
	}
	endpoint, err := s.Deliveries.CreateEndpoint(ctx, scope, delivery.Changes{
		URL: new(d.sites.URL + shop.site + "/webhooks"), RetryDelays: new(delivery.QuickSchedule()),
	})
	d.endpoints = append(d.endpoints, endpoint.ID)
	return err
}

// One site was down for some hours, which left dead letters. It is up again, so they can be replayed.
const (
	flakySite = "/lagune"
	outageAgo = 40 * time.Hour
	outage    = 16 * time.Hour
)

// sites are the shops' backends.
type sites struct {
	now  func() time.Time
	down time.Time
}

func (s *sites) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if since := s.now().Sub(s.down); r.URL.Path == flakySite+"/webhooks" && since >= 0 && since < outage {
		http.Error(w, "Service Unavailable", http.StatusServiceUnavailable)
	}
}

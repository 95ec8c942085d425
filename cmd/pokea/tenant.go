package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/server"
	"github.com/pokea-gateway/pokea/tenants"
)

type tenantCreateCommand struct {
	Name         string                 `required:"" help:"The shop's name."`
	Country      string                 `required:"" help:"Its country, such as SN or Kenya. It sets the currency, time zone and language."`
	Owner        string                 `required:"" placeholder:"EMAIL" help:"The owner's email address."`
	Organisation tenants.OrganisationID `placeholder:"ID" help:"An organisation to add the shop to. By default it gets its own."`
}

func (tenantCreateCommand) Help() string {
	return "It works beside a running server, given the same settings.\n\nExample:\n\n" +
		`  pokea tenant create --name "My shop" --country SN --owner owner@example.com`
}

func (c *tenantCreateCommand) Run(ctx context.Context) error {
	return attach(ctx, func(s *server.Server) error {
		created, err := s.Tenants.CreateTenant(ctx, tenants.NewTenant{Name: c.Name, Country: c.Country, OwnerEmail: c.Owner, Organisation: c.Organisation})
		if err != nil {
			return err
		}
		var out struct {
			ID           payment.TenantID       `json:"id"`
			Organisation tenants.OrganisationID `json:"organisation"`
			Keys         struct {
				Test string `json:"test"`
				Live string `json:"live"`
			} `json:"api_keys"`
			PasswordURL string `json:"set_password_url,omitzero"`
		}
		out.ID, out.Organisation, out.Keys.Test, out.Keys.Live = created.Tenant.ID, created.Tenant.Organisation, created.TestKey, created.LiveKey
		if created.PasswordToken != "" {
			out.PasswordURL = fmt.Sprintf("%s/password/%s", s.PublicURL, created.PasswordToken)
		}
		return json.NewEncoder(os.Stdout).Encode(out)
	})
}

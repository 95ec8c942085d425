package api

import (
	"context"
	"net/http"
	"time"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

// A Tenant is one shop.
type Tenant struct {
	ID           payment.TenantID       `json:"id"`
	Organisation tenants.OrganisationID `json:"organisation"`
	Name         string                 `json:"name"`
	Country      string                 `json:"country"`
	Currency     payment.Currency       `json:"currency"`
	TimeZone     string                 `json:"time_zone"`
	Language     lang.Language          `json:"language"`
	CreatedAt    time.Time              `json:"created_at"`
}

// NewTenant is the body that creates a tenant.
type NewTenant struct {
	Name     string `json:"name" doc:"Unique in the organisation, so a repeated call gets 409."`
	Country  string `json:"country,omitzero" doc:"Such as SN or Kenya. It sets the currency and the time zone. Required without copy_from."`
	Language string `json:"language,omitzero" doc:"en or fr. By default the country's."`
	Owner    string `json:"owner,omitzero" doc:"An email address to invite as the owner of this tenant alone."`
	CopyFrom string `json:"copy_from,omitzero" doc:"A tenant whose country, language and endpoints to start from. The endpoints are paused, with new secrets."`
}

// CreatedTenant is a new tenant with its first keys, which cannot be read again.
type CreatedTenant struct {
	Tenant
	Keys struct {
		Test string `json:"test"`
		Live string `json:"live"`
	} `json:"api_keys"`
	InvitationURL string `json:"invitation_url,omitzero" doc:"To pass to the owner, if this Pokea sends no mail."`
}

// TenantChanges is the body that changes a tenant.
type TenantChanges struct {
	Name     *string `json:"name,omitzero"`
	Language *string `json:"language,omitzero" doc:"en or fr."`
}

// A Key is one of a tenant's API keys.
type Key struct {
	ID         tenants.KeyID `json:"id"`
	Name       string        `json:"name"`
	Livemode   bool          `json:"livemode"`
	Ending     string        `json:"ending"`
	CreatedAt  time.Time     `json:"created_at"`
	LastUsedAt *time.Time    `json:"last_used_at"`
	Secret     string        `json:"secret,omitzero" doc:"The key itself, given only when it is made."`
}

// NewKey is the body that issues a key.
type NewKey struct {
	Name     string `json:"name"`
	Livemode bool   `json:"livemode"`
}

func showKey(k *tenants.Key) Key {
	return Key{ID: k.ID, Name: k.Name, Livemode: k.Scope.Live, Ending: k.Ending, CreatedAt: k.CreatedAt, LastUsedAt: k.LastUsedAt}
}

// onTenant adds a call on one of the organisation's tenants.
func onTenant[In interface{ tenantID() payment.TenantID }, Out any](a *api, op operation, handle func(context.Context, caller, tenants.Tenant, *In) (Out, error)) {
	route(a, op, func(ctx context.Context, who caller, in *In) (out Out, err error) {
		t, err := a.Tenants.TenantAt(ctx, tenants.Place{Organisation: who.Organisation, Tenant: (*in).tenantID()})
		if err != nil {
			return out, err
		}
		return handle(ctx, who, t, in)
	})
}

func (b ByID) tenantID() payment.TenantID { return id.Parse[payment.TenantID](b.ID) }

func (a *api) tenants() {
	const tag = "Tenants"
	route(a, operation{"POST /v1/tenants", "createTenant", tag, "Create a tenant with its first keys", http.StatusCreated}, a.createTenant)
	route(a, operation{"GET /v1/tenants", "listTenants", tag, "List the organisation's tenants, oldest first", 0},
		func(ctx context.Context, who caller, in *database.Paging) (database.Page[Tenant], error) {
			all, err := a.Tenants.TenantsOf(ctx, who.Organisation)
			if err != nil {
				return database.Page[Tenant]{}, err
			}
			return pageOf(all, *in, func(t *tenants.Tenant) string { return t.ID.String() }, func(t *tenants.Tenant) Tenant { return Tenant(*t) })
		})
	onTenant(a, operation{"GET /v1/tenants/{id}", "getTenant", tag, "Get a tenant", 0},
		func(_ context.Context, _ caller, t tenants.Tenant, _ *ByID) (Tenant, error) { return Tenant(t), nil })
	onTenant(a, operation{"PATCH /v1/tenants/{id}", "updateTenant", tag, "Change a tenant", 0},
		func(ctx context.Context, who caller, t tenants.Tenant, in *struct {
			ByID
			Body TenantChanges
		}) (Tenant, error) {
			t, err := a.Tenants.UpdateTenant(ctx, who.actor(), t.Place(), tenants.TenantChanges(in.Body))
			return Tenant(t), err
		})
	onTenant(a, operation{"POST /v1/tenants/{id}/keys", "createTenantKey", tag, "Issue an API key for a tenant", http.StatusCreated},
		func(ctx context.Context, who caller, t tenants.Tenant, in *struct {
			ByID
			Body NewKey
		}) (Key, error) {
			key, text, err := a.Tenants.IssueKey(ctx, who.actor(), t.Place(), in.Body.Livemode, in.Body.Name)
			shown := showKey(&key)
			shown.Secret = text
			return shown, err
		})
	onTenant(a, operation{"GET /v1/tenants/{id}/keys", "listTenantKeys", tag, "List a tenant's API keys in both modes, oldest first", 0},
		func(ctx context.Context, _ caller, t tenants.Tenant, in *struct {
			ByID
			database.Paging
		}) (database.Page[Key], error) {
			all, err := a.Tenants.KeysInBothModes(ctx, t.ID)
			if err != nil {
				return database.Page[Key]{}, err
			}
			return pageOf(all, in.Paging, func(k *tenants.Key) string { return k.ID.String() }, showKey)
		})
	routeEmpty(a, operation{"DELETE /v1/tenants/{id}/keys/{key}", "revokeTenantKey", tag, "Revoke one of a tenant's API keys", 0},
		func(ctx context.Context, who caller, in *struct {
			ByID
			Key string `path:"key"`
		}) error {
			return a.Tenants.WithdrawKey(ctx, who.actor(), tenants.Place{Organisation: who.Organisation, Tenant: in.tenantID()}, id.Parse[tenants.KeyID](in.Key))
		})
}

func (a *api) createTenant(ctx context.Context, who caller, in *reply[NewTenant]) (out CreatedTenant, err error) {
	created, err := a.AddShop(ctx, who.actor(), tenants.Addition{
		Organisation: who.Organisation, Name: in.Body.Name, Country: in.Body.Country, Language: in.Body.Language, Owner: in.Body.Owner, WithKeys: true,
	}, in.Body.CopyFrom)
	out.Tenant, out.Keys.Test, out.Keys.Live, out.InvitationURL = Tenant(created.Tenant), created.TestKey, created.LiveKey, created.InvitationURL
	return out, err
}

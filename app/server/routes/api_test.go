package routes_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/gofiber/fiber/v2"

	"github.com/pokea-gateway/pokea/app/apptest"
)

// bodies get a call past its schema, which is checked before the record is looked up. The rest send {}.
var bodies = map[string]string{
	"POST /v1/gaps/:id/resolve": `{"action": "dismiss"}`,
	"POST /v1/tenants/:id/keys": `{"name": "Walk", "livemode": true}`,
}

type keys struct{ none, revoked, own, otherMode, otherTenant, sister, organisation, otherOrganisation caller }

func calling(t *testing.T, name string, shop *apptest.Shop, key string) caller {
	return caller{name: name, blind: true, send: func(method, path string, route fiber.Route) apptest.Response {
		body, given := bodies[method+" "+route.Path]
		if !given && method != http.MethodGet {
			body = "{}"
		}
		return apptest.Send(t, method, shop.Gateway.URL+path, http.Header{"Authorization": {"Bearer " + key}}, body)
	}}
}

func newKeys(t *testing.T, shop, other *apptest.Shop) keys {
	old, text, err := shop.Gateway.Tenants.CreateKey(t.Context(), shop.Scope, "Old")
	apptest.Must(t, err)
	apptest.Must(t, shop.Gateway.Tenants.RevokeKey(t.Context(), shop.Scope, old.ID))
	k := keys{
		none:              calling(t, "a call with no key", shop, ""),
		revoked:           calling(t, "a revoked key", shop, text),
		own:               calling(t, "the tenant's key", shop, shop.Key),
		otherMode:         calling(t, "the other mode's key", shop, shop.OtherMode().Key),
		otherTenant:       calling(t, "another tenant's key", shop, other.Key),
		sister:            calling(t, "the key of a shop of the same organisation", shop, shop.Sister("Sister", "SN").Key),
		organisation:      calling(t, "the organisation's key", shop, shop.WithOrganisationKey().Key),
		otherOrganisation: calling(t, "another organisation's key", shop, other.WithOrganisationKey().Key),
	}
	k.own.blind, k.own.trusted, k.organisation.blind = false, true, false
	return k
}

func (k keys) trials(route fiber.Route) []trial {
	foreign := harmless
	if len(route.Params) > 0 {
		foreign = notFound
	}
	trials := []trial{{k.none, noKey, ""}, {k.revoked, noKey, ""}}
	if strings.HasPrefix(route.Path, "/v1/tenants") {
		return append(trials, trial{k.own, forbidden, ""}, trial{k.otherMode, forbidden, ""},
			trial{k.otherOrganisation, foreign, ""}, trial{k.organisation, served, ""})
	}
	return append(trials, trial{k.organisation, forbidden, ""}, trial{k.otherMode, foreign, ""},
		trial{k.otherTenant, foreign, ""}, trial{k.sister, foreign, ""}, trial{k.own, served, ""})
}

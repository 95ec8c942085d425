package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/api"
	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/provider"
)

func wantAudit(t *testing.T, shop *apptest.Shop, want ...string) {
	t.Helper()
	page, err := shop.Gateway.Tenants.AuditLog(t.Context(), shop.Tenant.ID, "", database.Paging{})
	apptest.Must(t, err)
	var got []string
	for _, e := range slices.Backward(page.Data) {
		name, _, _ := strings.Cut(e.Actor, " …")
		got = append(got, strings.TrimSpace(fmt.Sprint(name, " ", e.Address, " ", e.Action, " ", e.Subject)))
	}
	apptest.Equal(t, "audit log", strings.Join(got, "\n"), strings.Join(want, "\n"))
}

func TestAgenciesAndTheAuditLog(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)

	t.Run("an organisation's key manages tenants", func(t *testing.T) {
		agency := gw.Shop("SN").WithOrganisationKey()
		body := apptest.Object{"name": " Duka ", "country": "kenya", "owner": "Owner@Duka.example"}
		made := apptest.JSON[api.CreatedTenant](agency.Post("/v1/tenants", body).Want(201, `"currency":"KES"`, `"language":"en"`))
		agency.Post("/v1/tenants", body).Want(409, `"location":"name"`)
		agency.Post("/v1/tenants", apptest.Object{"name": "X"}).Want(422, `"location":"country"`)
		agency.Post("/v1/tenants", apptest.Object{"name": "X", "country": "SN", "owner": "nobody"}).Want(422, `"location":"owner"`)
		apptest.Equal(t, "tenants", len(apptest.List[api.Tenant](agency, "/v1/tenants?limit=1")), 2)
		gw.Visitor().Get(strings.TrimPrefix(made.InvitationURL, gw.URL)).Want(200, "owner@duka.example", "invites you to Duka")

		path, duka := "/v1/tenants/"+made.ID.String(), &apptest.Shop{Gateway: gw, Key: made.Keys.Live}
		duka.Tenant.ID = made.ID
		duka.Get("/v1/payments").Want(200)
		duka.Get("/V1/Tenants").Want(403)
		agency.Call(http.MethodPatch, path, apptest.Object{"language": "sw"}).Want(422, `"location":"language"`)
		agency.Call(http.MethodPatch, path, apptest.Object{"language": "FR"}).Want(200, `"name":"Duka"`, `"language":"fr"`)

		key := apptest.JSON[api.Key](agency.Post(path+"/keys", apptest.Object{"name": "Backend", "livemode": true}).Want(201, `"pokea_live_`))
		duka.Key = key.Secret
		duka.Get("/v1/payments").Want(200)
		keys := apptest.List[api.Key](agency, path+"/keys")
		apptest.Equal(t, "keys, and what is read back", fmt.Sprint(len(keys))+keys[2].Secret, "3")
		for range 2 {
			agency.Call(http.MethodDelete, path+"/keys/"+key.ID.String(), nil).Want(204)
		}
		duka.Get("/v1/payments").Want(401)
		const by = "Provisioning 127.0.0.1 "
		wantAudit(t, duka, by+"shop.create Duka", by+"invitation.create owner@duka.example", by+"shop.update Duka",
			by+"key.create "+key.ID.String(), by+"key.revoke "+key.ID.String())
	})

	t.Run("a copy has the endpoints, paused, and none of the secrets", func(t *testing.T) {
		model := gw.Shop("CI")
		model.Connect("wave")
		backend := model.Merchant(apptest.Object{"event_types": []string{"payment.succeeded"}, "retry_delays": []int{7}})
		model.Call(http.MethodPatch, "/v1/endpoints/"+backend.Endpoint.String(), apptest.Object{"url": backend.URL + "/hook?token=t0p"}).Want(200)
		agency := model.WithOrganisationKey()
		agency.Post("/v1/tenants", apptest.Object{"name": "Copy", "copy_from": gw.Shop("SN").Tenant.ID}).Want(422, `"location":"copy_from"`)
		made := apptest.JSON[api.CreatedTenant](agency.Post("/v1/tenants", apptest.Object{"name": "Copy", "copy_from": model.Tenant.ID}))
		copied := &apptest.Shop{Gateway: gw, Key: made.Keys.Live, Scope: model.Scope}
		copied.Scope.Tenant = made.ID
		endpoints, err := gw.Deliveries.Endpoints(t.Context(), copied.Scope)
		apptest.Must(t, err)
		e := endpoints[0]
		apptest.Equal(t, "copy", fmt.Sprintln(made.Country, e.URL, e.Paused, e.EventTypes, e.RetryDelays),
			fmt.Sprintln("CI", backend.URL+"/hook", true, "[payment.succeeded]", delivery.Schedule{7}))
		secret, err := gw.Deliveries.RevealSecret(e)
		apptest.Equal(t, "a secret of its own", err == nil && secret != backend.Secret, true)
		apptest.Equal(t, "connections", len(apptest.List[api.Connection](copied, "/v1/connections")), 0)
	})

	t.Run("changes are audited, but not traffic, reads or refusals", func(t *testing.T) {
		shop := gw.Shop("KE")
		account, backend := shop.Connect("paystack"), shop.Merchant()
		account.Register(account.Sale(provider.Sale{}))
		shop.Get(account.Path()).Want(200)
		shop.Call(http.MethodPatch, account.Path(), apptest.Object{"currency": "none"}).Want(422)
		shop.Post("/v1/endpoints/"+backend.Endpoint.String()+"/rotate-secret", nil).Want(200)
		shop.Call(http.MethodDelete, account.Path(), nil).Want(204)
		const by = "First key 127.0.0.1 "
		wantAudit(t, shop, by+"connection.create "+account.ID.String(), by+"endpoint.create "+backend.Endpoint.String(),
			by+"endpoint.rotate_secret "+backend.Endpoint.String(), by+"connection.delete "+account.ID.String())
	})

	t.Run("tests of endpoints are limited for each tenant", func(t *testing.T) {
		shop, other := gw.Shop("SN"), gw.Shop("SN")
		test := func(s *apptest.Shop) apptest.Response {
			return s.Post("/v1/endpoints/"+s.Merchant().Endpoint.String()+"/test", nil)
		}
		for range 59 {
			apptest.Must(t, gw.Ration(t.Context(), shop.Tenant.ID, "endpoint.test"))
		}
		test(shop).Want(200)
		apptest.Equal(t, "Retry-After", test(shop.OtherMode()).Want(429).Header.Get("Retry-After"), "10")
		test(other).Want(200)
	})
}

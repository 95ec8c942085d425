package api

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
	"time"

	"github.com/gofiber/fiber/v2"

	"github.com/pokea-gateway/pokea/app"
	"github.com/pokea-gateway/pokea/app/apptest/services"
	"github.com/pokea-gateway/pokea/app/edge"
	"github.com/pokea-gateway/pokea/app/limit"
	"github.com/pokea-gateway/pokea/app/secret"
	"github.com/pokea-gateway/pokea/tenants"
)

func TestKeysAreLimitedOneByOneAndAddressesOnlyWithoutAKey(t *testing.T) {
	t.Parallel()
	store := tenants.New(services.DB(t), secret.NewBox(secret.NewKey()), time.Now)
	shop, err := store.CreateTenant(t.Context(), tenants.NewTenant{Name: "Shop", Country: "SN", OwnerEmail: "a@shop.example"})
	if err != nil {
		t.Fatal(err)
	}
	twoADay := limit.Rule{Name: "calls", Count: 2, Per: 24 * time.Hour}
	router := edge.New(slog.New(slog.DiscardHandler))
	router.Use(newGate(&app.Services{Tenants: store, Proxies: edge.Proxies{netip.MustParsePrefix("0.0.0.0/32")}}, twoADay, twoADay).admit,
		func(c *fiber.Ctx) error { return c.SendStatus(http.StatusOK) })
	for i, call := range []struct {
		key, from string
		want      int
	}{
		{"", "192.0.2.1", 401}, {"pokea_live_wrong", "192.0.2.1", 401}, {"pokea_live_wrong", "192.0.2.1", 429}, {"", "192.0.2.2", 401},
		{shop.LiveKey, "192.0.2.1", 200}, {shop.LiveKey, "192.0.2.2", 200}, {shop.LiveKey, "192.0.2.3", 429}, {shop.TestKey, "192.0.2.1", 200},
	} {
		request := httptest.NewRequest(http.MethodGet, "/v1/payments", nil)
		request.Header = http.Header{"Authorization": {"Bearer " + call.key}, "X-Forwarded-For": {call.from}}
		response, err := router.Test(request, -1)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if wait := response.Header.Get("Retry-After"); response.StatusCode != call.want || (wait != "") != (call.want == 429) {
			t.Errorf("call %d got %d with Retry-After %q, want %d", i, response.StatusCode, wait, call.want)
		}
	}
}

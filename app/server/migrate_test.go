package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/services"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/server"
)

func TestACommandMakesASchemaButUpgradesNone(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t, func(o *server.Options) { o.DatabaseURL, o.KeepSchema = services.EmptyDatabase(t), true })
	gw.Sibling(server.Web).Shop("SN")

	const versions = `SELECT count(*) FROM goose_db_version`
	apptest.Must(t, gw.DB.Gorm.Exec(`DELETE FROM goose_db_version WHERE id = (SELECT max(id) FROM goose_db_version)`).Error)
	before := gw.Count(versions)
	if _, err := server.Open(t.Context(), gw.Options); err == nil || !strings.Contains(err.Error(), "take a backup") {
		t.Fatalf("on an older schema: %v", err)
	}
	apptest.Equal(t, "migrations applied", gw.Count(versions), before)
}

func TestAnOlderProcessServesOnAfterColumnsAreAdded(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	gw.Restart(server.Web, server.Ingress)
	shop := gw.Shop("SN")
	merchant, wave := shop.Merchant(), shop.Connect("wave")
	for table, path := range map[string]string{"endpoints": "/v1/endpoints", "events": "/v1/events", "tenants": "/v1/connections"} {
		shop.Get(path).Want(http.StatusOK)
		apptest.Must(t, gw.DB.Gorm.Exec(`ALTER TABLE `+table+` ADD COLUMN newer int`).Error)
		shop.Get(path).Want(http.StatusOK)
	}
	wave.Notify(wave.Sale(provider.Sale{})).Want(http.StatusOK)
	gw.Sibling(server.Worker)
	merchant.WantEvents(payment.PaymentSucceeded)
}

package server_test

import (
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/services"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

func TestACallbackBecomesOneSignedEvent(t *testing.T) {
	t.Parallel()
	shop := apptest.New(t).Shop("SN")
	merchant, wave := shop.Merchant(), shop.Connect("wave")
	sale := wave.Sale(provider.Sale{Reference: "order-1042"})
	wave.Notify(sale).Want(http.StatusOK)
	wave.Notify(sale).Want(http.StatusOK)

	event := merchant.WantEvents(payment.PaymentSucceeded)[0]
	apptest.Equal(t, "tenant", event.Tenant, shop.Tenant.ID)
	apptest.Equal(t, "reference", *event.Data.Reference, "order-1042")
	apptest.Equal(t, "amount", *event.Data.Amount, 5000)
	apptest.Equal(t, "proof", *event.Data.VerifiedBy, payment.BySignature)
	apptest.Equal(t, "the feed's event", shop.Feed()[0].ID, event.ID)
	apptest.Equal(t, "the payment found", shop.Search("order-1042")[0].ID, event.Data.ID)
	apptest.Equal(t, "steps: two callbacks and an event", len(shop.Payment(event.Data.ID).Timeline), 3)
}

func TestWithPostgreSQLDownACallbackGets503AndLaterItsEvent(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	gw.Logs.AllowErrors()
	shop := gw.Shop("SN")
	merchant, wave := shop.Merchant(), shop.Connect("wave")
	sale := wave.Sale(provider.Sale{})
	name := gw.DB.Pool.Config().ConnConfig.Database
	admin := services.Open(t, services.EmptyDatabase(t)).Gorm
	apptest.Must(t, admin.Exec(`ALTER DATABASE `+name+` ALLOW_CONNECTIONS false`).Error)
	apptest.Eventually(t, "every connection to end", func() bool {
		result := admin.Exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = ?`, name)
		return result.Error == nil && result.RowsAffected == 0
	})
	for range 3 {
		apptest.Equal(t, "Retry-After", wave.Notify(sale).Want(http.StatusServiceUnavailable).Header.Get("Retry-After"), "5")
	}
	shop.Get("/v1/events").Want(http.StatusServiceUnavailable)
	shop.Get("/readyz").Want(http.StatusServiceUnavailable)
	shop.Get("/healthz").Want(http.StatusOK)

	apptest.Must(t, admin.Exec(`ALTER DATABASE `+name+` ALLOW_CONNECTIONS true`).Error)
	apptest.Eventually(t, "a 200", func() bool { return wave.Notify(sale).Status == http.StatusOK })
	gw.DB.Pool.Reset() // for the test's own queries
	merchant.WantEvents(payment.PaymentSucceeded)
}

func TestShutdownFinishesTheDeliveryInFlight(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	shop := gw.Shop("SN")
	merchant, wave := shop.Merchant(), shop.Connect("wave")
	var stopped sync.WaitGroup
	address := strings.TrimPrefix(gw.URL, "http://")
	arrived, release := make(chan bool, 1), make(chan bool)
	merchant.AnswerWith(func(http.ResponseWriter, payment.Event) int {
		arrived <- true
		<-release
		return http.StatusOK
	})
	wave.Notify(wave.Sale(provider.Sale{})).Want(http.StatusOK)
	<-arrived
	idle, err := net.Dial("tcp", address)
	apptest.Must(t, err)
	_, _ = io.WriteString(idle, "GET /healthz HTTP/1.1\r\nHost: pokea\r\n\r\n")
	_, _ = idle.Read(make([]byte, 1))
	stopped.Go(gw.Stop)
	_, _ = io.Copy(io.Discard, idle) // Shutdown has begun once this is closed.
	close(release)
	stopped.Wait()
	gw.Start()
	merchant.WantEvents(payment.PaymentSucceeded)
	apptest.Equal(t, "recorded as delivered", gw.Count(`SELECT count(*) FROM deliveries WHERE state = 'delivered'`), 1)
}

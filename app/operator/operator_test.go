package operator_test

import (
	"errors"
	"fmt"
	"net/http"
	"path"
	"sync"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/operator"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/tenants"
)

func setupToken(t *testing.T, g *apptest.Gateway) string {
	t.Helper()
	link, err := g.Operator.SetupLink(t.Context())
	apptest.Must(t, err)
	g.Logs.Forbid(path.Base(link))
	return path.Base(link)
}

func enrol(t *testing.T, g *apptest.Gateway) tenants.Session {
	t.Helper()
	session, err := g.Operator.Enrol(t.Context(), setupToken(t, g), tenants.NewUser{Email: "boss@example.com", Password: apptest.Password, Language: lang.English})
	apptest.Must(t, err)
	return session
}

func TestSetupLinksMakeOneOperatorBetweenThem(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	expired := setupToken(t, g)
	g.Clock.Advance(operator.SetupLife)
	apptest.Equal(t, "an expired link is unknown", errors.Is(g.Operator.CheckLink(t.Context(), operator.Setup, expired), fault.ErrNotFound), true)
	invitation, err := g.Operator.Invite(t.Context(), "Awa")
	apptest.Must(t, err)

	var all sync.WaitGroup
	first := setupToken(t, g)
	for i, token := range []string{first, first, setupToken(t, g), path.Base(invitation)} {
		all.Go(func() {
			_, err := g.Operator.Enrol(t.Context(), token, tenants.NewUser{Email: fmt.Sprint(i, "@example.com"), Password: apptest.Password, Language: lang.English})
			if err != nil && !errors.Is(err, fault.ErrNotFound) || err == nil && i == 3 {
				t.Errorf("link %d gives %v", i, err)
			}
		})
	}
	all.Wait()
	emails, err := g.Operator.Operators(t.Context())
	apptest.Must(t, err)
	apptest.Equal(t, "operators", len(emails), 1)
	apptest.Equal(t, "users", g.Count(`SELECT count(*) FROM users`), 1)
	apptest.Must(t, g.Operator.Dismiss(t.Context(), " "+emails[0]))
	apptest.Equal(t, "dismissing again is refused", fault.Is(g.Operator.Dismiss(t.Context(), emails[0]), fault.KindInvalid), true)
}

func TestASuspendedShopsCallbacksAreKeptAndSentAfterwards(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("SN")
	wave, merchant := shop.Connect("wave"), shop.Merchant()
	apptest.Must(t, g.Operator.Suspend(t.Context(), shop.Tenant.ID, "Unpaid invoice"))
	pay(wave).Want(http.StatusOK)
	g.Clock.Advance(time.Hour)
	pay(wave).Want(http.StatusOK)
	merchant.WantEvents()
	health, err := g.Operator.Health(t.Context())
	apptest.Must(t, err)
	apptest.Equal(t, "backlog", health.Total(), operator.Backlog{Tenant: shop.Tenant.ID, Name: "Shop SN", Suspended: true, Pending: 2, Oldest: apptest.Epoch})

	apptest.Must(t, g.Operator.Reinstate(t.Context(), shop.Tenant.ID))
	merchant.WantEvents(payment.PaymentSucceeded, payment.PaymentSucceeded)
}

func TestProvidersErrorsAreCountedApartFromRefusedCredentials(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("NG")
	for _, status := range []int{http.StatusOK, http.StatusOK, http.StatusBadGateway, http.StatusUnauthorized} {
		paystack := shop.Connect("paystack")
		if status != http.StatusOK {
			paystack.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		}
		shop.Post("/v1/payments/"+paystack.Register(paystack.Sale(provider.Sale{})).ID.String()+"/check", nil)
	}
	health, err := g.Operator.Health(t.Context())
	apptest.Must(t, err)
	apptest.Equal(t, "providers", fmt.Sprint(health.Providers), "[{paystack 4 1 1}]")
}

func TestShopsAreListedWithTheirUsageAndFound(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("SN")
	wave := shop.Connect("wave")
	pay(wave)
	g.Clock.Set(time.Date(2027, time.March, 31, 12, 0, 0, 0, time.UTC))
	pay(wave)
	pay(wave)
	_, err := g.Tenants.CreateTenant(t.Context(), tenants.NewTenant{Name: "Épicerie 100%", Country: "CI", OwnerEmail: "koffi@example.com"})
	apptest.Must(t, err)

	for search, want := range map[string]string{
		"": "[Épicerie 100% Shop SN]", "EPICERIE": "[Épicerie 100%]", "%": "[Épicerie 100%]", "Koffi@": "[Épicerie 100%]",
		shop.Tenant.ID.String(): "[Shop SN]", "_": "[]",
	} {
		names := []string{}
		for paging, more := (database.Paging{Limit: 1}), true; more; {
			page, err := g.Operator.Shops(t.Context(), search, paging)
			apptest.Must(t, err)
			for _, found := range page.Data {
				names = append(names, found.Name)
			}
			paging.After, more = page.Next, page.HasMore
		}
		apptest.Equal(t, "found by "+search, fmt.Sprint(names), want)
	}
	found := shopOf(t, shop)
	apptest.Equal(t, "owner", found.Owner, shop.Owner)
	apptest.Equal(t, "payments by month", fmt.Sprint(len(found.Usage), found.Usage[0].Payments, found.Usage[1].Payments), "2 2 1")
}

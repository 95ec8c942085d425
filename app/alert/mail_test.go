package alert_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/alert"
	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/tenants"
)

func exec(t *testing.T, g *apptest.Gateway, sql string, args ...any) {
	t.Helper()
	_, err := g.DB.Pool.Exec(t.Context(), sql, args...)
	apptest.Must(t, err)
}

func verified(t *testing.T, shop *apptest.Shop) *apptest.Shop {
	t.Helper()
	exec(t, shop.Gateway, `UPDATE users SET verified = true WHERE email = $1`, shop.Owner)
	return shop
}

func prefer(t *testing.T, shop *apptest.Shop, p alert.Preferences) {
	t.Helper()
	var owner tenants.UserID
	apptest.Must(t, shop.Gateway.DB.Pool.QueryRow(t.Context(), `SELECT id FROM users WHERE email = $1`, shop.Owner).Scan(&owner))
	apptest.Must(t, shop.Gateway.Alerts.SetPreferences(t.Context(), owner, p))
}

// branch adds a shop with an owner of its own to another's organisation.
func branch(t *testing.T, agency *apptest.Shop, name, country string) *apptest.Shop {
	t.Helper()
	owner := strings.ReplaceAll(strings.ToLower(name), " ", "") + "@example.com"
	made, err := agency.Gateway.Tenants.CreateTenant(t.Context(),
		tenants.NewTenant{Name: name, Country: country, OwnerEmail: owner, Organisation: agency.Tenant.Organisation})
	apptest.Must(t, err)
	return &apptest.Shop{Gateway: agency.Gateway, Tenant: made.Tenant, Scope: payment.Scope{Tenant: made.Tenant.ID, Live: true}, Key: made.LiveKey, Owner: owner}
}

func wantText(t *testing.T, body string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(body), " "), part) {
			t.Errorf("the mail lacks %q:\n%s", part, body)
		}
	}
}

func TestFortyShopsInTroubleMakeOneMailForTheAgency(t *testing.T) {
	t.Parallel()
	box := apptest.NewMailbox(t)
	g := apptest.New(t, box.Option)
	agency := verified(t, g.Shop("KE"))
	var shops []*apptest.Shop
	for i := range 40 {
		shops = append(shops, branch(t, agency, fmt.Sprintf("Boutique %02d", i), "SN"))
		if forge(shops[i].Connect("wave")); i%10 == 9 {
			g.Watch(45 * time.Second)
		}
		if i < 3 {
			verified(t, shops[i])
		}
		if i == 10 { // after their notices were made
			prefer(t, shops[1], alert.Preferences{})
			exec(t, g, `DELETE FROM memberships WHERE tenant_id = $1`, shops[2].Tenant.ID)
		}
	}
	forge(agency.OtherMode().Connect("wave"))
	g.Watch(alert.Gathering)
	g.Watch(time.Hour)
	g.DrainMail()

	wantOpen(t, agency.OtherMode(), alert.CallbacksRejected)
	apptest.Equal(t, "the agency's mails", len(box.To(agency.Owner)), 1)
	grouped := box.Next(agency.Owner)
	apptest.Equal(t, "subject", grouped.Subject, "40 alerts in 40 shops")
	wantText(t, grouped.Body, "- Boutique 00: Callbacks rejected on Wave: 1 (since 6 Jan 2027, 10:00)", "- Boutique 39:", g.URL+"/alerts/mail")
	apptest.Equal(t, "advice", strings.Count(grouped.Body, "Their signature, secret or source address is wrong"), 1)
	own := box.Next(shops[0].Owner)
	wantText(t, own.Subject, "Boutique 00 : Notifications rejetées sur Wave : 1")
	apptest.Equal(t, "shops named to an owner", strings.Count(own.Body, "Boutique"), 1)
	for i, why := range []string{"who turned mails off", "who was removed", "who is not verified"} {
		apptest.Equal(t, "mails to an owner "+why, len(box.To(shops[i+1].Owner)), 0)
	}
}

func TestTheSummaryComesOnceEachMorningInTheShopsZone(t *testing.T) {
	t.Parallel()
	box := apptest.NewMailbox(t)
	g := apptest.New(t, box.Option)
	nairobi, uninterested := verified(t, g.Shop("KE")), verified(t, g.Shop("KE"))
	wave := branch(t, nairobi, "Dakar", "SN").Connect("wave")
	sale := wave.Sale(provider.Sale{})
	wave.Notify(sale)
	wave.Notify(sale)
	wave.Notify(wave.Sale(provider.Sale{}))
	g.Turn(alert.Summarising, g.Alerts.Summarise, 4*time.Hour)
	prefer(t, nairobi, alert.Preferences{Summary: true})
	at := func(hour, mails int) {
		t.Helper()
		g.Turn(alert.Summarising, g.Alerts.Summarise, time.Date(2027, time.January, 7, hour, 0, 0, 0, time.UTC).Sub(g.Clock.Now()))
		g.DrainMail()
		apptest.Equal(t, fmt.Sprint("mails by ", hour, ":00 UTC"), len(box.To(nairobi.Owner)), mails)
	}
	at(3, 0)
	at(4, 1)
	at(6, 1)
	at(7, 2)
	at(11, 2)
	wantText(t, box.Next(nairobi.Owner).Body, "Shop KE - No payment")
	dakar := box.Next(nairobi.Owner)
	wantText(t, dakar.Subject, "Dakar: summary of 6 Jan 2027")
	wantText(t, dakar.Body, "10 000 FCFA (payments: 2)", "sent on once: 1")
	apptest.Equal(t, "mails unasked for", len(box.To(uninterested.Owner)), 0)
}

package ui_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/tenants"
)

var (
	invitationLink  = regexp.MustCompile(`/invitations/[A-Z2-7]{26}`)
	organisationKey = regexp.MustCompile(`pokea_org_\w+`)
)

func TestTeamsWorkWithoutMail(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	shop := gw.Shop("KE")
	second := shop.Sister("Second", "KE")
	owner := shop.Visitor()

	owner.Get("/team").Submit("/team", "email", "nobody", "role", "finance").Want(422, "Give one email address")
	team := owner.Get("/team").Submit("/team", "email", "awa@duka.example", "role", "finance", "shops", second.Tenant.ID.String()).
		Want(200, "Copy the link below", "Waiting for an answer")
	link := invitationLink.FindString(team.Text())
	gw.Logs.Forbid(link)
	shop.Member(tenants.Owner).Get("/team").Want(200, "awa@duka.example").Lacks(link)
	owner.Get(link).Want(200, "You are signed in as "+shop.Owner)

	awa := gw.Visitor()
	offer := awa.Get(link).Want(200, "Shop KE invites you to Shop KE, Second, with the role “Finance”")
	offer.Submit("/join", "password", "short").Want(422, "at least 8")
	offer.Submit("/join", "password", apptest.Password).Want(200, "You have joined Shop KE", "Second")
	awa.Get(link).Want(404, "This link no longer works")
	awa.Get("/team").Want(403)

	members, err := gw.Tenants.Members(t.Context(), shop.Tenant.ID)
	apptest.Must(t, err)
	hers := members[slices.IndexFunc(members, func(m tenants.Member) bool { return m.Role == tenants.Finance })].ID.String()
	owner.Get("/team").Submit(hers+"/role", "role", "owner").Want(200, "The role was changed")
	awa.Get("/team").Want(200)
	owner.Get("/team").Submit(hers+"/remove").Want(200, "The member was removed").Lacks("awa@duka.example")
	awa.Get("/team?shop=" + shop.Tenant.ID.String()).Want(404)
	awa.Get("/shops").Want(200, "Second").Lacks(shop.Tenant.ID.String())

	owner.Get("/audit").Want(200, "Member removed awa@duka.example "+shop.Owner+" 127.0.0.1", "Role changed awa@duka.example · Owner",
		"Invitation accepted awa@duka.example · Finance awa@duka.example").Lacks(link)
	owner.Get("/audit?action=member.role").Want(200, "awa@duka.example · Owner").Lacks("· Finance")

	for range 59 {
		apptest.Must(t, gw.Ration(t.Context(), shop.Tenant.ID, "connection.test"))
	}
	connection := "/connections/" + shop.Connect("paystack").ID.String()
	owner.Post(connection + "/test").Want(200)
	owner.Post(connection+"/test").Want(429, "Try again in 10 s")
	owner.Get("/audit").Want(200, "Credentials tested", "API key First key")

	small := gw.Shop("SN")
	alone := small.Visitor()
	alone.Get("/audit").Want(200, "Rien n’a encore été enregistré")
	alone.Get("/team").Submit("/remove").Want(409, "dernier propriétaire")
	alone.Get("/team").Submit("/team", "email", "a@example.com").Submit("/withdraw").Want(200, "a été annulée")
	for range 25 {
		apptest.Must(t, gw.Tenants.Audit(t.Context(), small.Scope, tenants.Actor{Name: small.Owner}, "delivery.replay", ""))
	}
	alone.Get("/audit").Follow("Page suivante").Want(200, "Invitation annulée").Lacks("Page suivante")
}

func TestHandoverBetweenOrganisations(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	shop, theirs := gw.Shop("KE"), gw.Shop("NG")
	agency, receiver := shop.Visitor(), theirs.Visitor()
	account, backend := shop.Connect("paystack"), shop.Merchant()
	twin := theirs.Connect("paystack", provider.Settings{"secret_key": account.Account.Settings["secret_key"]})

	organisation := agency.Get("/organisation/"+shop.Tenant.Organisation.String()).Submit("/keys", "name", "Provisioning").Want(200, "Copy this key now")
	manager := &apptest.Shop{Gateway: gw, Key: organisationKey.FindString(organisation.Text())}
	path := "/v1/tenants/" + shop.Tenant.ID.String()
	manager.Get(path).Want(200)

	link := invitationLink.FindString(agency.Get("/settings").Submit("/handover", "email", theirs.Owner).Want(200).Text())
	offer := receiver.Get(link).Want(200, "offers to hand the shop Shop KE over to you")
	offer.Submit(link).Want(422, "Choose what becomes of the API keys")
	offer.Submit(link, "keys", "revoke").Want(409, "Your shop “Shop NG” has connected the same Paystack account")
	shop.Get(account.Path()).Want(200)

	theirs.Call(http.MethodDelete, twin.Path(), nil).Want(204)
	offer.Submit(link, "keys", "revoke")
	receiver.Get("/audit").Want(200, "Shop taken over", "API keys revoked at the handover", "Connection added")
	shop.Get(account.Path()).Want(401)
	shop.OtherMode().Get("/v1/payments").Want(401)
	manager.Get(path).Want(404)
	theirs.WithOrganisationKey().Get(path).Want(200)
	theirs.Post("/v1/connections", apptest.Object{"provider": "paystack", "settings": account.Account.Settings}).Want(409)
	account.Notify(account.Sale(provider.Sale{})).Want(200)
	backend.WantEvents(payment.PaymentSucceeded)

	agency.Get("/shops").Want(200, "You have no shop").Follow("Shop KE").Submit("/revoke").Want(200, "The key was revoked")
	manager.Get("/v1/tenants").Want(401)
}

func TestPortfolioPutsTheWorstShopFirst(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	calm := gw.Shop("KE")
	forged, down, short := calm.Sister("Forged", "SN"), calm.Sister("Zed down", "CI"), calm.Sister("Épicerie short", "CI")
	pay := func(s *apptest.Shop, providerID, reference string) *apptest.Account {
		account := s.Connect(providerID)
		account.Notify(account.Sale(provider.Sale{Reference: reference})).Want(200)
		return account
	}
	down.Merchant(apptest.Object{"retry_delays": []int{}}).Answer(500)
	pay(down, "wave", "order-7")
	pay(calm, "paystack", "ORDER-7")
	pay(calm.OtherMode(), "paystack", "only-a-test")
	pay(gw.Shop("GH"), "paystack", "order-7")
	pay(forged, "wave", "order-8").Receive(provider.Callback{Body: []byte(`{}`)}).Want(401)
	wave := short.Connect("wave")
	sale := wave.Sale(provider.Sale{Amount: payment.Money{Minor: 100, Currency: "XOF"}})
	wave.Register(sale)
	wave.Notify(sale).Want(200)
	gw.Drain()

	agency := calm.Visitor()
	page := agency.Get("/shops").Want(200, "Need attention 3 / 4", "Payments received 3", "Collected in XOF 10 000 FCFA", "Collected in KES", "1 dead letter")
	_, table, _ := strings.Cut(page.Text(), "Shop Collected State")
	if !regexp.MustCompile(`Zed down.* 1 dead letter .*Épicerie short.* 1 open gap .*Forged.* 1 callback held or rejected .*Shop KE.* Nothing to report`).MatchString(table) {
		t.Errorf("the table says: %s", table)
	}
	forged.Member(tenants.Viewer).Get("/shops").Want(200, "Need attention 1 / 1").Lacks("Zed down", "in KES")

	found := agency.Get("/shops/search?q=+Order-7").Want(200, "Zed down Succeeded", "Shop KE Succeeded").Lacks("Shop GH", "order-8")
	apptest.Equal(t, "payments found", strings.Count(found.Text(), "Succeeded"), 2)
	agency.Get("/shops/search?q="+string(sale.TransactionID)).Want(200, "Épicerie short Wrong amount")
	agency.Get("/shops/search?q=0"+strings.TrimPrefix(string(payment.ExamplePhone("KE")), "+254")).Want(200, "Shop KE Succeeded")
	agency.Get("/shops/search?q=epicerie").Want(200, "Shops Épicerie short")
	agency.Get("/shops/search?q=%00").Want(422)
	agency.Get("/shops/search?q=only-a-test").Want(200, "No match").Follow("Search test payments").Want(200, "Shop KE Succeeded")

	form := agency.Get("/shops/new")
	form.Submit("/shops/new", "name", "forged").Want(409, "already has a shop of this name")
	form.Submit("/shops/new", "name", "Fifth", "copy_from", down.Tenant.ID.String())
	agency.Get("/settings").Want(200, "Fifth", "Africa/Nairobi").Submit("/settings", "name", "<b>Cinq</b>").Want(200, "Changes saved", "<b>Cinq</b>")
}

package ui_test

import (
	"net/http"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/browser"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/ui"
)

func TestAnAgencyInvitesAnOwnerAndAnAccountantThenHandsTheShopOver(t *testing.T) {
	t.Parallel()
	box := apptest.NewMailbox(t)
	gw := apptest.New(t, box.Option)
	office := gw.Shop("KE")
	shop := office.Sister("Chez Awa", "SN")
	account, backend := shop.Connect("wave"), shop.Merchant()
	account.Notify(account.Sale(provider.Sale{})).Want(http.StatusOK)

	session := &http.Cookie{Name: ui.SessionCookie, Value: office.Visitor().Session.Token}
	agency := browser.Open(t, gw.URL, browser.Options{Width: browser.Desktop, Language: lang.English, Cookies: []*http.Cookie{session}})
	agency.Go("/shops?mode=live")
	agency.WaitFor("5 000 FCFA")
	agency.Check("shops")
	agency.Click("Chez Awa")
	agency.Go("/team")
	join := func(email, role string) *browser.Tab {
		agency.Fill("Email address", email)
		agency.Click(role)
		agency.Click("Invite")
		agency.WaitFor("An email is on its way to " + email)
		mail := box.Next(email)
		apptest.Equal(t, "subject", mail.Subject, "Invitation de Shop KE sur Pokea")
		tab := browser.Open(t, gw.URL, browser.Options{Width: browser.Phone, Language: lang.French, NoScript: true})
		tab.Go(mail.Link())
		tab.WaitFor("Shop KE vous invite dans Chez Awa")
		tab.Fill("Choisissez un mot de passe", apptest.Password)
		tab.Click("Créer mon compte et accepter")
		tab.WaitFor("Vous avez rejoint Shop KE")
		return tab
	}
	owner, accountant := join("awa@example.com", "Everything, including the team"), join("compta@example.com", "No secrets")
	apptest.Equal(t, "addresses proved by the mail", gw.Count(`SELECT count(*) FROM users WHERE verified AND email IN ('awa@example.com', 'compta@example.com')`), 2)
	accountant.Go("/team")
	accountant.WaitFor("Votre rôle dans cette boutique ne le permet pas")
	owner.Go("/team")
	owner.WaitFor("compta@example.com")
	owner.Check("team")

	agency.Go("/settings")
	agency.Fill("The receiver’s email address", "awa@example.com")
	agency.Click("Offer the shop")
	owner.Go(box.Next("awa@example.com").Link())
	owner.Click("Les conserver")
	owner.Click("compta@example.com")
	owner.Check("handover")
	owner.Click("Reprendre la boutique")
	owner.WaitFor("Chez Awa est maintenant à vous")
	owner.Go("/audit")
	owner.WaitFor("Boutique reprise")
	owner.Check("audit")

	agency.Go("/team?shop=" + shop.Tenant.ID.String())
	agency.WaitFor("Nothing here")
	account.Notify(account.Sale(provider.Sale{})).Want(http.StatusOK)
	backend.WantEvents(payment.PaymentSucceeded, payment.PaymentSucceeded)
	shop.Get(account.Path()).Want(http.StatusOK, account.CallbackURL(""))
	accountant.Go("/shops")
	accountant.WaitFor("10 000 FCFA")
}

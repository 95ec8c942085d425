package ui_test

import (
	"net/http"
	"net/url"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/server"
	"github.com/pokea-gateway/pokea/tenants"
)

const newPassword = "un tout nouveau mot de passe"

// oneTimePath returns a link's path, and fails the test if its token is ever logged.
func oneTimePath(t *testing.T, gw *apptest.Gateway, link string) string {
	t.Helper()
	address, err := url.Parse(link)
	apptest.Must(t, err)
	gw.Logs.Forbid(path.Base(address.Path))
	return address.Path
}

// operatorLink returns the path of a link that `pokea user` would print.
func operatorLink(t *testing.T, gw *apptest.Gateway, kind, email string) string {
	t.Helper()
	issue := gw.Tenants.PasswordLink
	if kind == "verify" {
		issue = gw.Tenants.VerificationLink
	}
	link, err := issue(t.Context(), email)
	apptest.Must(t, err)
	return oneTimePath(t, gw, link)
}

func wantNoReferer(t *testing.T, page apptest.Page) apptest.Page {
	t.Helper()
	apptest.Equal(t, "policy of "+page.Path, page.Header.Get("Referrer-Policy"), "strict-origin")
	return page
}

func askForReset(v *apptest.Visitor, email string) apptest.Page {
	return v.Get("/password").Submit("/password", "email", email)
}

func TestAccountsWithMail(t *testing.T) {
	t.Parallel()
	box := apptest.NewMailbox(t)
	gw := apptest.New(t, box.Option)
	nextLink := func(t *testing.T, email string) string { return oneTimePath(t, gw, box.Next(email).Link()) }

	t.Run("confirming an address takes its link and its password", func(t *testing.T) {
		const email = "awa@example.com"
		phone := newAccount(t, gw, email)
		phone.Get("/dashboard").Want(http.StatusOK, "open the link that we sent to "+email)
		phone.Get("/account/two-step").Want(http.StatusConflict, "Confirm your email address first")
		nextLink(t, email)
		for range 3 {
			phone.Get("/account").Submit("/verify").Want(http.StatusOK, "A link is on its way")
		}
		phone.Get("/account").Submit("/verify").Want(http.StatusTooManyRequests)
		link := nextLink(t, email)
		newAccount(t, gw, "other@example.com").Get(link).Submit(link).Want(http.StatusUnprocessableEntity, "for another account")

		signIn := wantNoReferer(t, gw.Visitor().Get(link).Want(http.StatusOK, "Sign in to confirm your address"))
		confirm := wantNoReferer(t, signIn.Submit("/signin", "email", email, "password", apptest.Password))
		phone.Get("/account").Want(http.StatusOK, "Not confirmed")
		confirm.Submit(link).Want(http.StatusOK, "Your address is confirmed").Lacks("open the link")
		phone.Get(link).Submit(link).Want(http.StatusOK, "Your address is confirmed")
	})

	t.Run("a reset works once, signs everyone else out and tells the owner", func(t *testing.T) {
		shop := gw.Shop("SN")
		thief, owner := shop.Visitor(), gw.Visitor()
		askForReset(owner, strings.ToUpper(shop.Owner))
		askForReset(owner, shop.Owner)
		link, spare := nextLink(t, shop.Owner), nextLink(t, shop.Owner)
		form := wantNoReferer(t, owner.Get(link).Want(http.StatusOK, shop.Owner))
		wantNoReferer(t, form.Submit(link, "password", "short").Want(http.StatusUnprocessableEntity, "at least 8"))
		wantAt(t, form.Submit(link, "password", newPassword), "/dashboard")
		wantSignedOut(t, thief)
		for _, spent := range []string{link, spare} {
			wantNoReferer(t, gw.Visitor().Post(spent, "password", "a third password").Want(http.StatusUnprocessableEntity, "no longer works"))
		}
		apptest.Equal(t, "notice", box.Next(shop.Owner).Subject, "Votre mot de passe Pokea a été modifié")
		signInAs(gw.Visitor(), shop.Owner, apptest.Password).Want(http.StatusUnauthorized)
		wantAt(t, signInAs(gw.Visitor(), shop.Owner, newPassword), "/dashboard")
	})

	t.Run("asking for resets reveals no account and floods no mailbox", func(t *testing.T) {
		servers, email := []*apptest.Gateway{gw, gw.Sibling(server.Web)}, gw.Shop("KE").Owner
		unknown := askForReset(gw.Visitor(), "nobody@example.com").Want(http.StatusOK, "If that address has an account")
		for i := range 4 {
			apptest.Equal(t, "answer", string(askForReset(servers[i%2].Visitor(), email).Body), string(unknown.Body))
		}
		gw.DrainMail()
		apptest.Equal(t, "mails", len(box.To(email))+len(box.To("nobody@example.com")), 3)
		link := nextLink(t, email)
		gw.Clock.Advance(tenants.ResetLife - time.Second)
		gw.Visitor().Get(link).Want(http.StatusOK)
		gw.Clock.Advance(time.Second)
		gw.Visitor().Get(link).Want(http.StatusUnprocessableEntity, "no longer works")
	})

	t.Run("signing up with another's address gains none of their shops", func(t *testing.T) {
		const email = "victim@example.com"
		squatter, victim := newAccount(t, gw, email), gw.Visitor()
		created, err := gw.Tenants.CreateTenant(t.Context(), tenants.NewTenant{Name: "Real shop", Country: "KE", OwnerEmail: email})
		apptest.Must(t, err)
		victim.Get(nextLink(t, email)) // Opening the confirmation that the squatter caused does no harm.
		squatter.Get("/account").Want(http.StatusOK, "Not confirmed").Lacks("Real shop")
		squatter.Get("/dashboard?shop=" + created.Tenant.ID.String()).Want(http.StatusNotFound)

		askForReset(victim, email)
		link := nextLink(t, email)
		victim.Get(link).Want(http.StatusOK, "never confirmed it").Submit(link, "password", newPassword).Want(http.StatusOK, "Real shop")
		wantSignedOut(t, squatter)
	})
}

func TestAccountsWithoutMail(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)

	t.Run("a new tenant's link sets its owner's password", func(t *testing.T) {
		link := oneTimePath(t, gw, "/password/"+gw.Shop("SN").PasswordToken)
		gw.Visitor().Get(link).Lacks("never confirmed").Submit(link, "password", newPassword).Want(http.StatusOK, "Votre mot de passe est enregistré", "Shop SN")
	})

	t.Run("the operator's link resets a password", func(t *testing.T) {
		old := newAccount(t, gw, "ali@example.com")
		gw.Visitor().Post("/password", "email", "ali@example.com").Want(http.StatusOK, "pokea user reset-link").Lacks("<form")
		link := operatorLink(t, gw, "password", " Ali@example.com")
		wantAt(t, gw.Visitor().Get(link).Submit(link, "password", newPassword), "/dashboard")
		wantSignedOut(t, old)
		_, err := gw.Tenants.PasswordLink(t.Context(), "nobody@example.com")
		apptest.Equal(t, "error", err.Error(), "email: No user has this address.")
	})

	t.Run("a second shop waits for the operator's confirmation, and the first stays open", func(t *testing.T) {
		v := newAccount(t, gw, "awa@example.com")
		_, err := gw.Tenants.CreateTenant(t.Context(), tenants.NewTenant{Name: "Second shop", Country: "KE", OwnerEmail: "awa@example.com"})
		apptest.Must(t, err)
		v.Get("/account").Want(http.StatusOK, "Duka", "pokea user verify-link").Lacks("Second shop")
		link := operatorLink(t, gw, "verify", "awa@example.com")
		v.Get(link).Submit(link).Want(http.StatusOK, "Duka", "Second shop")
		apptest.Equal(t, "mails", gw.Count(`SELECT count(*) FROM outbox`), 0)
	})

	t.Run("changing the password ends every other way in", func(t *testing.T) {
		shop := gw.Shop("KE")
		laptop, phone := shop.Visitor(), shop.Visitor()
		link, form := operatorLink(t, gw, "password", shop.Owner), laptop.Get("/account/password")
		form.Submit("/account/password", "current_password", "a guess", "password", newPassword).Want(http.StatusUnprocessableEntity, "not your current password")
		form.Submit("/account/password", "current_password", apptest.Password, "password", newPassword).Want(http.StatusOK, "Your password is changed")
		wantSignedOut(t, phone)
		wantSignedOut(t, gw.VisitorWith(laptop.Session))
		secondTap := gw.VisitorWith(laptop.Session)
		wantAt(t, secondTap.Post("/account/password", "email", shop.Owner, "password", apptest.Password), "/signin")
		secondTap.Post("/account/password", "email", shop.Owner, "password", newPassword).Want(http.StatusOK, "Your password is changed")
		gw.Visitor().Get(link).Want(http.StatusUnprocessableEntity)
	})

	t.Run("the language is the user's own", func(*testing.T) {
		shop := gw.Shop("KE")
		page := shop.Visitor().Get("/account")
		page.Submit("/account/language", "language", "xx").Want(http.StatusUnprocessableEntity, "Choose English or French")
		page.Submit("/account/language", "language", "fr").Want(http.StatusOK, "Mon compte")
		shop.Visitor().Get("/account").Want(http.StatusOK, "Mon compte")
	})

	t.Run("a user sees and signs out their own devices only", func(t *testing.T) {
		shop := gw.Shop("KE")
		laptop, tablet, phone := shop.Visitor(), shop.Visitor(), clientAt(gw, "192.0.2.7")
		phone.Header.Set("User-Agent", "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.0.0 Mobile Safari/537.36")
		signInAs(phone, shop.Owner, apptest.Password)
		gw.Clock.Advance(3 * time.Hour)
		signOutTablet := "/account/devices/" + tablet.Session.ID.String() + "/signout"
		gw.Shop("KE").Visitor().Post(signOutTablet)
		tablet.Get("/account").Want(http.StatusOK, "This device")

		page := laptop.Get("/account").Want(http.StatusOK, "Chrome · Android Since 6 Jan 2027 · seen 3 h ago 192.0.2.7", "seen just now")
		page.Submit(signOutTablet).Want(http.StatusOK, "Chrome · Android")
		wantSignedOut(t, tablet)
		page.Submit("/account/devices/signout").Want(http.StatusOK, "This device").Lacks("Android")
		wantSignedOut(t, phone)
	})
}

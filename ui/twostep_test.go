package ui_test

import (
	"bytes"
	"image/png"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/browser"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/server"
	"github.com/pokea-gateway/pokea/tenants"
)

var (
	setUpKey     = regexp.MustCompile(`\b[A-Z2-7]{32}\b`)
	recoveryCode = regexp.MustCompile(`\b[a-z2-7]{5}-[a-z2-7]{5}\b`)
)

const wrongCode = "This code is wrong or has been used"

// An authenticator is a user who has turned two-step sign-in on, and that user's app.
type authenticator struct {
	*apptest.Visitor
	t          *testing.T
	gw         *apptest.Gateway
	email, key string
	recovery   []string
}

func enrol(t *testing.T, gw *apptest.Gateway) *authenticator {
	t.Helper()
	shop := gw.Shop("KE")
	a, earlier := &authenticator{Visitor: shop.Visitor(), t: t, gw: gw, email: shop.Owner}, shop.Visitor()
	form := a.Get("/account/two-step")
	a.key = setUpKey.FindString(form.Text())
	earlier.Get("/account/two-step").Want(http.StatusOK).Lacks(a.key)
	a.recovery = recoveryCode.FindAllString(form.Submit("/account/two-step", "code", a.code(0), "current_password", apptest.Password).Text(), -1)
	apptest.Equal(t, "recovery codes", len(a.recovery), tenants.RecoveryCodes)
	gw.Logs.Forbid(append(a.recovery, a.key)...)
	wantSignedOut(t, earlier)
	return a
}

// code is what the app shows if its clock is some steps ahead.
func (a *authenticator) code(steps time.Duration) string {
	code, err := totp.GenerateCode(a.key, a.gw.Clock.Now().Add(steps*30*time.Second))
	apptest.Must(a.t, err)
	return code
}

// asked returns the form that asks a new browser for a code.
func (a *authenticator) asked(gw *apptest.Gateway) apptest.Page {
	a.t.Helper()
	v := gw.Visitor()
	form := v.Post("/signin", "email", a.email, "password", apptest.Password, "next", "/account")
	wantAt(a.t, form, "/signin/code?next=%2Faccount")
	wantSignedOut(a.t, v)
	return form
}

func giveCode(form apptest.Page, code string) apptest.Page {
	return form.Submit("/signin/code", "code", code)
}

func TestTwoStepSignIn(t *testing.T) {
	t.Parallel()
	box := apptest.NewMailbox(t)
	gw := apptest.New(t, box.Option)
	other := gw.Sibling(server.Web)

	t.Run("turning it on takes the password and a code", func(t *testing.T) {
		a := &authenticator{Visitor: gw.Shop("KE").Visitor(), t: t, gw: gw}
		form := a.Get("/account/two-step")
		a.key = setUpKey.FindString(form.Text())
		_, err := png.Decode(bytes.NewReader(a.Get("/account/two-step/qr.png").Body))
		apptest.Must(t, err)
		form.Submit("/account/two-step", "code", a.code(0), "current_password", "a guess").Want(http.StatusUnprocessableEntity, a.key)
		form.Submit("/account/two-step", "code", a.code(2), "current_password", apptest.Password).Want(http.StatusUnprocessableEntity, wrongCode)
		tap := func() string {
			return form.Submit("/account/two-step", "code", a.code(0), "current_password", apptest.Password).Want(http.StatusOK, "Recovery codes").Text()
		}
		apptest.Equal(t, "the answer to a second tap", tap(), tap())
		a.Get("/account/two-step").Lacks(a.key)
		a.Get("/account/two-step/qr.png").Want(http.StatusConflict)
	})

	t.Run("no code works twice, and none is stored in clear", func(t *testing.T) {
		a := enrol(t, gw)
		apptest.Equal(t, "notice", box.Next(a.email).Subject, "Two-step sign-in to Pokea was turned on")
		giveCode(a.asked(gw), a.code(0)).Want(http.StatusUnprocessableEntity, wrongCode)
		wantAt(t, giveCode(a.asked(gw), a.code(1)[:3]+" "+a.code(1)[3:]), "/account")
		form := a.asked(other)
		giveCode(form, a.code(1)).Want(http.StatusUnprocessableEntity, wrongCode)
		giveCode(form, strings.ToUpper(a.recovery[3])).Want(http.StatusOK, "9 recovery codes left")
		giveCode(a.asked(gw), a.recovery[3]).Want(http.StatusUnprocessableEntity, wrongCode)
		apptest.Equal(t, "secrets in clear", gw.Count(`SELECT count(*) FROM users JOIN recovery_codes ON user_id = id
			WHERE encode(totp_secret || hash, 'escape') ~* $1`, a.key+"|"+a.recovery[0][:5]+"-?"+a.recovery[0][6:]), 0)
	})

	t.Run("guesses are throttled across servers, and the question expires", func(t *testing.T) {
		a := enrol(t, gw)
		forms := []apptest.Page{a.asked(gw), a.asked(other)}
		for i := range 6 {
			giveCode(forms[i%2], a.code(-5)).Want(http.StatusUnprocessableEntity, wrongCode)
		}
		giveCode(a.asked(gw), a.code(1)).Want(http.StatusTooManyRequests, "Try again in 10 min")
		gw.Clock.Advance(tenants.ChallengeLife)
		giveCode(forms[0], a.code(0)).Want(http.StatusOK, "That sign-in has expired")
		wantAt(t, giveCode(a.asked(gw), a.code(-1)), "/account")
	})

	t.Run("a password link does not get round it", func(t *testing.T) {
		a := enrol(t, gw)
		halfway, v, link := a.asked(gw), gw.Visitor(), operatorLink(t, gw, "password", a.email)
		v.Post(link, "password", newPassword).Want(http.StatusUnprocessableEntity, "This is required")
		v.Post(link, "password", newPassword, "code", a.code(3)).Want(http.StatusUnprocessableEntity, wrongCode)
		v.Post(link, "password", "short", "code", a.code(1)).Want(http.StatusUnprocessableEntity, "at least 8")
		wantSignedOut(t, v)
		a.Get("/account").Want(http.StatusOK, a.email)
		wantAt(t, v.Get(link).Submit(link, "password", newPassword, "code", a.code(1)), "/dashboard")
		giveCode(halfway, a.recovery[0]).Want(http.StatusOK, "That sign-in has expired")
	})

	t.Run("new recovery codes, and turning it off, take both factors", func(t *testing.T) {
		a := enrol(t, gw)
		send := func(action, password, code string) apptest.Page {
			return a.Get("/account/two-step").Submit(action, "current_password", password, "code", code)
		}
		fresh := recoveryCode.FindString(send("/codes", apptest.Password, a.code(1)).Text())
		send("/off", apptest.Password, a.recovery[0]).Want(http.StatusUnprocessableEntity, wrongCode)
		send("/off", "a guess", fresh).Want(http.StatusUnprocessableEntity, "not your current password")
		send("/off", apptest.Password, fresh).Want(http.StatusOK, "Two-step sign-in is off")
		a.Get("/account/two-step").Want(http.StatusOK, "Set-up key").Lacks(a.key)
		wantAt(t, signInAs(gw.Visitor(), a.email, apptest.Password), "/dashboard")
	})

	t.Run("the operator can remove a lost one", func(t *testing.T) {
		a := enrol(t, gw)
		apptest.Must(t, gw.Tenants.RemoveSecondFactor(t.Context(), a.email))
		wantSignedOut(t, a.Visitor)
		wantAt(t, signInAs(gw.Visitor(), a.email, apptest.Password), "/dashboard")
		box.Next(a.email)
		apptest.Equal(t, "notice", box.Next(a.email).Subject, "Two-step sign-in to Pokea was turned off")
	})
}

func TestAnAccountsLifeInChromium(t *testing.T) {
	t.Parallel()
	box := apptest.NewMailbox(t)
	gw := apptest.New(t, box.Option)
	for country, options := range screens() {
		options.NoScript = true
		t.Run(country, func(t *testing.T) {
			t.Parallel()
			tab, a := browser.Open(t, gw.URL, options), &authenticator{t: t, gw: gw, email: strings.ToLower(country) + "@example.com"}
			// send checks a page, fills its fields in and clicks its button.
			send := func(name, english, french string, fields ...string) {
				t.Helper()
				tab.Check(name)
				for i := 0; i < len(fields); i += 2 {
					tab.Fill(fields[i], fields[i+1])
				}
				tab.Click(lang.T(english, french).In(options.Language))
			}
			tab.Go("/signup")
			send("signup", "Create my account", "Créer mon compte", "name", "Chez Awa", "country", country, "email", a.email, "password", apptest.Password)
			tab.Go(box.Next(a.email).Link())
			send("verify", "Confirm my address", "Confirmer mon adresse")
			tab.Go("/account")
			send("account", "Set up", "Configurer")
			a.key = setUpKey.FindString(tab.Text())
			send("two-step", "Turn on", "Activer", "code", a.code(0), "current_password", apptest.Password)
			recovery := recoveryCode.FindString(tab.Text())
			send("recovery-codes", "I have saved them", "Je les ai notés")

			tab = browser.Open(t, gw.URL, options)
			tab.Go("/signin")
			send("signin", "Sign in", "Se connecter", "email", a.email, "password", apptest.Password)
			send("signin-code", "Sign in", "Se connecter", "code", recovery)
			apptest.Equal(t, "page", tab.Path(), "/dashboard")
			tab.Go(operatorLink(t, gw, "password", a.email))
			send("password", "Save and sign in", "Enregistrer et me connecter", "password", newPassword, "code", a.code(1))
			apptest.Equal(t, "page", tab.Path(), "/dashboard")
		})
	}
}

package ui_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/server"
	"github.com/pokea-gateway/pokea/tenants"
)

const wrongPassword = "The email address or the password is wrong."

// clientAt is a signed-out browser that the trusted proxy says is at an address.
func clientAt(gw *apptest.Gateway, address string) *apptest.Visitor {
	v := gw.Visitor()
	v.Header.Set("X-Forwarded-For", address)
	return v
}

func signUpAs(v *apptest.Visitor, email, password string) apptest.Page {
	return v.Post("/signup", "email", email, "password", password, "name", "Duka", "country", "KE")
}

// newAccount returns the browser of someone who has just signed up.
func newAccount(t *testing.T, gw *apptest.Gateway, email string) *apptest.Visitor {
	t.Helper()
	v := gw.Visitor()
	wantAt(t, signUpAs(v, email, apptest.Password), "/dashboard")
	return v
}

func signInAs(v *apptest.Visitor, email, password string) apptest.Page {
	return v.Post("/signin", "email", email, "password", password)
}

func wantAt(t *testing.T, page apptest.Page, path string) {
	t.Helper()
	if page.Path != path {
		t.Fatalf("at %s with status %d, want %s: %s", page.Path, page.Status, path, page.Text())
	}
}

func wantSignedOut(t *testing.T, v *apptest.Visitor) {
	t.Helper()
	wantAt(t, v.Get("/account"), "/signin?next=%2Faccount")
}

func TestSignUp(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)

	t.Run("the browser suggests the country", func(t *testing.T) {
		for header, want := range map[string]string{"fr-FR,fr-CI;q=0.8": "CI", "sw,en-KE;q=0.5": "KE", "wo": "SN", "fr,en-US": "", ";;": ""} {
			v := gw.Visitor()
			v.Header.Set("Accept-Language", header)
			_, values := v.Get("/signup").Form("/signup")
			apptest.Equal(t, header, values.Get("country"), want)
		}
	})
	t.Run("the country sets currency, zone and language, and a second tap makes no second shop", func(t *testing.T) {
		for range 2 {
			v := gw.Visitor()
			form := v.Get("/signup").Submit("/signup", "email", "awa@example.com", "password", "court", "name", "Chez <b>Awa", "country", "SN")
			form.Want(http.StatusUnprocessableEntity, "Use at least 8 characters").Lacks("court", "<b>")
			wantAt(t, form.Submit("/signup", "password", apptest.Password), "/dashboard")
			v.Get("/account").Want(http.StatusOK, "Chez <b>Awa", "Mon compte", "Non confirmée")
		}
		apptest.Equal(t, "shops", gw.Count(`SELECT count(*) FROM tenants WHERE (currency, time_zone) = ('XOF', 'Africa/Dakar')`), 1)
	})
	t.Run("a client that tries taken addresses is soon told nothing", func(*testing.T) {
		for i := range 10 {
			signUpAs(clientAt(gw, fmt.Sprintf("2001:db8::%d", i+1)), "awa@example.com", "another password").Want(http.StatusConflict, "already has an account")
		}
		for _, email := range []string{"awa@example.com", "free@example.com"} {
			signUpAs(clientAt(gw, "2001:db8::ff"), email, "another password").Want(http.StatusTooManyRequests, "Try again in 6 min")
		}
	})
	t.Run("one client makes only so many accounts", func(t *testing.T) {
		for i := range 30 {
			wantAt(t, signUpAs(clientAt(gw, "192.0.2.1"), fmt.Sprintf("%d@example.com", i), apptest.Password), "/dashboard")
		}
		signUpAs(clientAt(gw, "192.0.2.1"), "more@example.com", apptest.Password).Want(http.StatusTooManyRequests)
		wantAt(t, signUpAs(clientAt(gw, "192.0.2.2"), "more@example.com", apptest.Password), "/dashboard")
	})
	t.Run("the operator can close it", func(t *testing.T) {
		gw.Tenants.SignUpOpen = func(context.Context) (bool, error) { return false, nil }
		gw.Visitor().Get("/signup").Want(http.StatusOK, "By invitation only").Lacks("<form")
		gw.Visitor().Get("/signin").Lacks("/signup")
		signUpAs(gw.Visitor(), "late@example.com", apptest.Password).Want(http.StatusForbidden, "By invitation only")
		apptest.Equal(t, "users", gw.Count(`SELECT count(*) FROM users WHERE email = 'late@example.com'`), 0)
	})
}

func TestSignInLeadsOnlyToOurOwnPages(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	v := newAccount(t, gw, "awa@example.com")
	for next, want := range map[string]string{"/account/password": "/account/password", "//elsewhere.example": "/dashboard"} {
		v.Get("/account").Submit("/signout").Want(http.StatusOK, "You are signed out")
		form := v.Get("/signin?next="+next).Submit("/signin", "email", " AWA@example.com", "password", "a guess")
		wantAt(t, form.Want(http.StatusUnauthorized, wrongPassword).Submit("/signin", "password", apptest.Password), want)
	}
	apptest.Equal(t, "sessions", gw.Count(`SELECT count(*) FROM sessions`), 1)
}

func TestTamperedUnsignedExpiredAndRevokedTokensAreRefused(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	other := gw.Sibling(server.Web)
	shop := gw.Shop("KE")
	first, second := shop.Visitor(), shop.Visitor()
	holding := func(token string) *apptest.Visitor { return other.VisitorWith(tenants.Session{Token: token}) }
	mine, theirs := strings.Split(first.Session.Token, "."), strings.Split(gw.Shop("KE").Visitor().Session.Token, ".")
	none := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none","typ":"JWT"}`))
	signature, err := jwt.SigningMethodHS256.Sign(mine[0]+"."+mine[1], []byte("another key"))
	apptest.Must(t, err)
	for _, parts := range [][]string{
		{mine[0], theirs[1], mine[2]}, {mine[0], mine[1], theirs[2]}, {mine[0], mine[1], ""}, {none, mine[1], ""},
		{mine[0], mine[1], base64.RawURLEncoding.EncodeToString(signature)},
	} {
		wantSignedOut(t, holding(strings.Join(parts, ".")))
	}

	holding(first.Session.Token).Get("/account").Want(http.StatusOK, shop.Owner)
	first.Get("/account").Submit("/signout")
	wantSignedOut(t, holding(first.Session.Token))

	holding(second.Session.Token).Get("/account").Want(http.StatusOK, shop.Owner)
	gw.Stop() // so that the token's own expiry refuses it, and not the purge of its row
	gw.Clock.Advance(tenants.SessionLife)
	wantSignedOut(t, holding(second.Session.Token))
	gw.Start()
	apptest.Eventually(t, "the purge", func() bool { return gw.Count(`SELECT count(*) FROM sessions`) == 0 })
}

func TestGuessingIsThrottledAcrossServersWithoutLockingTheOwnerOut(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	servers := []*apptest.Gateway{gw, gw.Sibling(server.Web)}
	const owner = "awa@example.com"
	phone := newAccount(t, gw, owner)
	phone.Get("/account").Submit("/signout")
	exhaust := func(address, email string) string {
		t.Helper()
		for i := range 10 {
			signInAs(clientAt(servers[i%2], address), email, "a guess").Want(http.StatusUnauthorized, wrongPassword)
		}
		return signInAs(clientAt(gw, address), email, apptest.Password).Want(http.StatusTooManyRequests, "Try again in 6 min").Text()
	}

	apptest.Equal(t, "the refusal for an unknown address", exhaust("192.0.2.1", "nobody@example.com"), exhaust("192.0.2.1", owner))
	wantAt(t, signInAs(clientAt(gw, "198.51.100.1"), owner, apptest.Password), "/dashboard")

	for _, address := range []string{"192.0.2.2", "192.0.2.3", "192.0.2.4"} {
		exhaust(address, owner)
	}
	signInAs(clientAt(servers[1], "198.51.100.1"), owner, apptest.Password).Want(http.StatusTooManyRequests, "Try again in 2 min")
	phone.Header.Set("X-Forwarded-For", "192.0.2.1") // the same mobile network as a stranger
	wantAt(t, signInAs(phone, owner, apptest.Password), "/dashboard")
	gw.Clock.Advance(90 * time.Second)
	wantAt(t, signInAs(clientAt(servers[1], "198.51.100.1"), owner, apptest.Password), "/dashboard")
}

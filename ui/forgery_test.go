package ui_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/server"
	"github.com/pokea-gateway/pokea/ui"
)

// behindProxy starts a gateway behind an HTTPS reverse proxy that rewrites Host, and returns a maker of its visitors.
func behindProxy(t *testing.T) (*apptest.Gateway, func() *apptest.Visitor) {
	t.Helper()
	proxy := httptest.NewUnstartedServer(nil)
	g := apptest.New(t, func(o *server.Options) { o.PublicURL = "https://" + proxy.Listener.Addr().String() })
	inner, err := url.Parse(g.URL)
	apptest.Must(t, err)
	proxy.Config.Handler = &httputil.ReverseProxy{Transport: apptest.HTTP.Transport, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(inner)
		r.SetXForwarded()
	}}
	proxy.StartTLS()
	t.Cleanup(proxy.Close)
	return g, func() *apptest.Visitor {
		v := g.Visitor()
		v.URL, v.Client.Transport = proxy.URL, proxy.Client().Transport
		return v
	}
}

func TestFormsAreTakenOnlyFromOurOwnPagesBehindAnHTTPSProxy(t *testing.T) {
	t.Parallel()
	g, visitor := behindProxy(t)
	const elsewhere = "https://elsewhere.example"

	v := visitor()
	v.Header = http.Header{}
	v.Client.CheckRedirect = apptest.HTTP.CheckRedirect
	signedUp := v.Post("/signup", "email", "wanjiru@example.com", "password", apptest.Password, "name", "Duka", "country", "KE").Want(http.StatusSeeOther)
	cookies := strings.ToLower(strings.Join(signedUp.Header.Values("Set-Cookie"), "\n"))
	if !regexp.MustCompile(`(?m)^__host-pokea_session=.*httponly; secure; samesite=lax`).MatchString(cookies) {
		t.Fatalf("a plain client that signs up gets the cookies %q", cookies)
	}
	form := v.Get("/keys").Want(http.StatusOK)

	for _, browser := range []struct {
		name   string
		header http.Header
		want   int
	}{
		{"recent", http.Header{"Sec-Fetch-Site": {"same-origin"}, "Origin": {g.PublicURL}}, http.StatusOK},
		{"old", http.Header{"Origin": {g.PublicURL}}, http.StatusOK},
		{"older", http.Header{"Referer": {g.PublicURL + "/keys"}}, http.StatusOK},
		{"recent, from elsewhere", http.Header{"Sec-Fetch-Site": {"cross-site"}, "Origin": {elsewhere}}, http.StatusForbidden},
		{"recent, from a subdomain", http.Header{"Sec-Fetch-Site": {"same-site"}}, http.StatusForbidden},
		{"old, from elsewhere", http.Header{"Origin": {elsewhere}}, http.StatusForbidden},
		{"old, from a sandbox", http.Header{"Origin": {"null"}}, http.StatusForbidden},
		{"old, from the Host that Pokea sees", http.Header{"Origin": {g.URL}}, http.StatusForbidden},
		{"old, from plain HTTP", http.Header{"Origin": {strings.Replace(g.PublicURL, "https", "http", 1)}}, http.StatusForbidden},
		{"older, from elsewhere", http.Header{"Referer": {elsewhere + "/" + g.PublicURL}}, http.StatusForbidden},
		{"silent", http.Header{}, http.StatusForbidden},
	} {
		browser.header.Set("Accept", "text/html")
		v.Header = browser.header
		apptest.Equal(t, browser.name, v.Post("/keys", "name", browser.name).Status, browser.want)
		made := g.Count(`SELECT count(*) FROM api_keys WHERE name = $1`, browser.name)
		apptest.Equal(t, browser.name+" made a key", made == 1, browser.want == http.StatusOK)
		if browser.want == http.StatusForbidden {
			stranger := visitor()
			stranger.Header = browser.header
			stranger.Post("/signin", "email", "wanjiru@example.com", "password", apptest.Password).Want(http.StatusForbidden, g.PublicURL)
		}
	}

	v.Header = http.Header{"Accept": {"text/html"}}
	for _, route := range ui.Routes() {
		if route.Method == http.MethodPost { // Uploads, whose bodies are streamed, are among them.
			v.Upload(route.Path, "file", "a.csv", []byte("a,b")).Want(http.StatusForbidden, "did not come from")
		}
	}
	form.Submit("/keys", "name", "By token").Want(http.StatusOK, "Your new key")
	other := visitor().Post("/signup", "email", "other@example.com", "password", apptest.Password, "name", "Other", "country", "KE")
	_, theirs := other.Form("/signout")
	form.Submit("/keys", "name", "Forged", "_token", theirs.Get("_token")).Want(http.StatusForbidden)
}

var freshKey = regexp.MustCompile(`pokea_(live|test)_[a-z0-9]{20,}`)

func TestAFormSentTwiceIsHandledOnce(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	v := g.Shop("KE").Visitor()
	form := v.Get("/keys")
	named := func(name string) int { return g.Count(`SELECT count(*) FROM api_keys WHERE name = $1`, name) }

	shown := make([]string, 5)
	var taps sync.WaitGroup
	for i := range shown {
		taps.Go(func() { shown[i] = freshKey.FindString(form.Submit("/keys", "name", "Till").Text()) })
	}
	taps.Wait()
	apptest.Equal(t, "keys made", named("Till"), 1)
	for _, key := range shown {
		apptest.Equal(t, "every tap shows the key", key != "" && key == shown[0], true)
	}
	apptest.Equal(t, "audit entries", g.Count(`SELECT count(*) FROM audit_entries WHERE action = 'key.create'`), 1)
	apptest.Equal(t, "copies in clear", g.Count(`SELECT count(*) FROM submissions WHERE position($1::bytea IN answer) > 0`, []byte(shown[0])), 0)

	form.Submit("/keys", "name", "Corrected after going back").Want(http.StatusOK)
	apptest.Equal(t, "keys made by the same form with other values", named("Corrected after going back"), 1)
	v.Get("/keys").Submit("/keys", "name", "Till").Want(http.StatusOK)
	apptest.Equal(t, "keys made by a fresh form with the same values", named("Till"), 2)

	rename := v.Get("/keys")
	for range 2 {
		rename.Submit("/rename", "name", "Site").Want(http.StatusOK, "Changes saved.")
	}
}

package browser_test

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest/browser"
	"github.com/pokea-gateway/pokea/app/apptest/services"
	"github.com/pokea-gateway/pokea/app/lang"
)

// site serves one body at /, and what it was sent at /echo.
func site(t *testing.T, body string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		shown := body
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", "style-src 'none'")
		if r.URL.Path == "/echo" {
			w.WriteHeader(http.StatusUnprocessableEntity)
			shown = html.EscapeString(fmt.Sprintln(r.FormValue("name"), r.FormValue("country"), r.Header.Get("Accept-Language"), r.Header.Get("Cookie")))
		}
		_, _ = fmt.Fprintf(w, `<!doctype html><html lang="en"><title>Test</title><link rel="icon" href="data:,"><main>%s</main>`, shown)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAFormIsFilledAndSentWithoutScripts(t *testing.T) {
	t.Parallel()
	tab := browser.Open(t, site(t, `<script>console.error("ran")</script><form method="post" action="/echo">
		<p><label>Votre nom <input name="name"></label>
		<p><label>Pays <select name="country"><option>CI<option value="SN">Sénégal</select></label>
		<p><button>Envoyer</button></form>`,
	), browser.Options{Width: browser.Phone, Language: lang.French, NoScript: true, Cookies: []*http.Cookie{{Name: "a", Value: "b"}}})
	tab.Go("/")
	tab.Check("form")
	tab.Fill("Votre nom", "Awa")
	tab.Fill("country", "Sénégal")
	tab.Click("Envoyer")
	if got := tab.Path() + " " + tab.Text(); got != "/echo Awa SN fr a=b" {
		t.Fatalf("got %q", got)
	}
}

type recorder struct {
	testing.TB
	errors strings.Builder
}

func (r *recorder) Errorf(format string, args ...any) { fmt.Fprintf(&r.errors, format+"\n", args...) }

func TestEachBrokenRuleFailsTheTest(t *testing.T) {
	t.Parallel()
	failures := &recorder{TB: t}
	tab := browser.Open(failures, site(t, `<script>console.error("oops"); missing()</script><p style="color: red">`+
		strings.Repeat("W", 80)+`<img src="`+site(t, "")+`/logo.png">`), browser.Options{Width: browser.Phone})
	tab.Go("/")
	tab.Check("broken")
	wanted := []string{"oops", "missing is not defined", "Content Security Policy", "another origin", "scrolls sideways"}
	if _, installed := services.Axe(t); installed {
		wanted = append(wanted, "image-alt")
	}
	for _, want := range wanted {
		if !strings.Contains(failures.errors.String(), want) {
			t.Errorf("nothing about %q in:\n%s", want, &failures.errors)
		}
	}
}

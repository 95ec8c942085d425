package ui_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/browser"
	"github.com/pokea-gateway/pokea/app/lang"
)

// A shopSite takes only events that are signed with the secret that its owner has given it.
type shopSite struct {
	verifier atomic.Pointer[standardwebhooks.Webhook]
	taken    atomic.Int64
}

func (s *shopSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if verifier := s.verifier.Load(); err != nil || verifier == nil || verifier.VerifyIgnoringTimestamp(body, r.Header) != nil {
		http.Error(w, "bad signature", http.StatusForbidden)
		return
	}
	s.taken.Add(1)
}

func TestAMerchantGoesFromSignUpToAReplayedDeadLetter(t *testing.T) {
	t.Parallel()
	t.Run("in French, on a phone without JavaScript", func(t *testing.T) {
		t.Parallel()
		merchantsJourney(t, browser.Options{Width: browser.Phone, Language: lang.French, NoScript: true}, "SN", "+221771234567", "77 123 45 67")
	})
	t.Run("in English, on a dark desktop", func(t *testing.T) {
		t.Parallel()
		merchantsJourney(t, browser.Options{Width: browser.Desktop, Language: lang.English, Dark: true}, "KE", "+254712345678", "0712 345 678")
	})
}

func merchantsJourney(t *testing.T, options browser.Options, country, phone, phoneAsTyped string) {
	site := &shopSite{}
	backend, paystack := httptest.NewServer(site), httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(backend.Close)
	t.Cleanup(paystack.Close)
	gw := apptest.New(t)
	tab := browser.Open(t, gw.URL, options)
	click := func(english, french string) { t.Helper(); tab.Click(lang.T(english, french).In(options.Language)) }
	see := func(page, english, french string) {
		t.Helper()
		tab.WaitFor(lang.T(english, french).In(options.Language))
		tab.Check("journey-" + page)
	}
	open := func(english, french string) {
		t.Helper()
		if options.Width == browser.Phone {
			tab.Click("Menu")
		}
		click(english, french)
	}
	simulate := func(reference, phone string) {
		t.Helper()
		click("Amount, reference and phone", "Montant, référence et téléphone")
		tab.Fill("reference", reference)
		tab.Fill("phone", phone)
		click("Send a test payment", "Envoyer un paiement de test")
		gw.Drain()
	}

	tab.Go("/")
	see("landing", "mobile money", "mobile money")
	click("Create an account", "Créer un compte")
	see("signup", "Create your account", "Créez votre compte")
	tab.Fill("name", "Chez Awa")
	tab.Fill("country", country)
	tab.Fill("email", "awa@example.com")
	tab.Fill("password", apptest.Password)
	click("Create my account", "Créer mon compte")
	see("checklist", "Get started", "Premiers pas")

	click("Add an endpoint", "Ajouter une destination")
	see("new-endpoint", "keep trying", "réessayer")
	tab.Fill("url", backend.URL)
	click("For a quarter of an hour", "Pendant un quart d’heure")
	click("Add the endpoint", "Ajouter la destination")
	click("Reveal the secret", "Afficher le secret")
	see("endpoint", "whsec_", "whsec_")
	verifier, err := standardwebhooks.NewWebhook(regexp.MustCompile(`whsec_[\w+/=]{20,}`).FindString(tab.Text()))
	apptest.Must(t, err)
	site.verifier.Store(verifier)

	open("Connections", "Connexions")
	see("connections", "No test connection", "Aucune connexion de test")
	click("Connect a provider", "Connecter un fournisseur")
	see("providers", "In your country", "Dans votre pays")
	tab.Click("Paystack")
	click("More settings", "Autres réglages")
	see("new-connection", "Steps to follow", "Étapes à suivre")
	tab.Fill("secret_key", " sk_test_0123456789abcdef0123456789abcdef01234567 ")
	tab.Fill("base_url", paystack.URL)
	click("Create the connection", "Créer la connexion")
	see("connection", "Simulate a payment", "Simuler un paiement")
	connection := tab.Path()
	simulate("FIRST", "")
	see("delivered", "Paid, and your site was told", "Payé, et votre site a été prévenu")
	apptest.Equal(t, "events taken", site.taken.Load(), 1)

	// The site loses its secret, and refuses the next payment until every retry is spent.
	site.verifier.Store(nil)
	tab.Go(connection)
	simulate("ORDER-1042", phone)
	for range 3 {
		gw.Pass(17 * time.Minute)
	}
	tab.Go("/dashboard")
	see("dashboard", "Dashboard", "Tableau de bord")
	open("Payments", "Paiements")
	see("payments", "FIRST", "FIRST")
	tab.Fill("q", phoneAsTyped)
	click("Search", "Rechercher")
	apptest.Equal(t, "another payer's payment is listed", strings.Contains(tab.Text(), "FIRST"), false)
	tab.Click("ORDER-1042")
	see("stuck", "Paid, but your site has not been told", "Payé, mais votre site n’a pas été prévenu")

	open("Deliveries", "Livraisons")
	see("dead-letters", "refused access (403)", "a refusé l’accès (403)")
	site.verifier.Store(verifier)
	click("Select ORDER-1042", "Sélectionner ORDER-1042")
	click("Replay the selection", "Renvoyer la sélection")
	see("replayed", "1 of 1 delivered", "1 livrée sur 1")
	click("Back to deliveries", "Retour aux livraisons")
	see("no-dead-letters", "No dead letters", "Aucune livraison en échec")
	apptest.Equal(t, "events taken", site.taken.Load(), 2)
}

package ui_test

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/browser"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/provider"
)

func TestAnAccountantClosesAWaveMonthOnAPhone(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("SN")
	a := shop.Connect("wave")
	shop.Call(http.MethodPatch, a.Path(), apptest.Object{"starts_at": apptest.Epoch.AddDate(0, -2, 0)}).Want(http.StatusOK)
	december := func(day int) time.Time { return time.Date(2026, time.December, day, 10, 0, 0, 0, time.UTC) }
	a.Notify(a.Sale(provider.Sale{Serial: "100000000001", At: december(4)}))
	a.Notify(a.Sale(provider.Sale{Serial: "100000000002", At: december(27)}))
	a.Notify(a.Sale(provider.Sale{Serial: "100000000003", At: december(33)}))
	saved := filepath.Join(t.TempDir(), "decembre.csv")
	apptest.Must(t, os.WriteFile(saved, []byte("Horodatage,Identifiant de transaction,Type de transaction,Montant net,Frais\n"+
		"2026-12-04 10:00:00,T_100000000001,api_checkout,4950,50\n2026-12-15 10:00:00,T_UNSEEN,api_checkout,4950,50\n"+
		"2026-12-27 10:00:00,T_100000000002,api_checkout,4950,50\n"), 0o600))

	address, err := url.Parse(g.URL)
	apptest.Must(t, err)
	tab := browser.Open(t, g.URL, browser.Options{Width: browser.Phone, Language: lang.French, Cookies: shop.Visitor().Client.Jar.Cookies(address)})
	upload := func(from, to, outcome, name string) {
		tab.Go("/statements")
		tab.Fill("file", saved)
		tab.Fill("from", from)
		tab.Fill("to", to)
		tab.Click("Importer")
		runsEnd(t, g)
		if path := tab.Path(); strings.HasPrefix(path, "/statements/") {
			tab.Go(path)
		}
		tab.WaitFor(outcome)
		tab.Check("month-" + name)
	}
	upload("2026-11-01", "2026-11-30", "sort de la période indiquée", "wrong-month")
	upload("", "", "ne précise pas sa période", "no-period")
	upload("2026-12-01", "", "le premier et le dernier jour", "one-end")
	apptest.Equal(t, "the day typed", tab.Value("from"), "2026-12-01")
	upload("2026-12-01", "2027-01-04", "Pokea a 1 paiement", "too-long")
	upload("2026-12-01", "2026-12-31", "1 écart", "imported")

	// The line that Pokea never saw is accepted, and its callback then comes under other ids.
	tab.Go("/gaps/" + apptest.List[struct{ ID string }](shop, "/v1/gaps")[0].ID)
	tab.Click("Accepter")
	late := a.Sale(provider.Sale{At: december(15), Reference: "commande-7"})
	late.Receipt = "TCN4Y4ZC3FM"
	a.Notify(late)
	tab.Go("/gaps/" + apptest.List[struct{ ID string }](shop, "/v1/gaps")[0].ID)
	tab.WaitFor("T_UNSEEN")
	tab.Check("month-held")
	tab.Click("Classer")
	tab.Go("/reconciliation?month=2026-12")
	tab.Check("month-whole")
	shop.Get("/v1/reports/tie-out.csv?from=2026-12-01&to=2026-12-31").Want(http.StatusOK, "Total,Wave,XOF,Reconciled,3,15000,150,0,14850,15000,0,0")
}

package ui_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/browser"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/provider"
)

func runsEnd(t *testing.T, g *apptest.Gateway) {
	apptest.Eventually(t, "runs to end", func() bool { return g.Count(`SELECT count(*) FROM runs WHERE state IN ('queued', 'running')`) == 0 })
}

// bookedAccount returns a Wave account with three of yesterday's payments, and a statement in no known layout that
// has one at another amount, lacks one and adds one.
func bookedAccount(shop *apptest.Shop) (*apptest.Account, string) {
	a := shop.Connect("wave")
	shop.Call(http.MethodPatch, a.Path(), apptest.Object{"starts_at": apptest.Epoch.AddDate(0, 0, -4)}).Want(http.StatusOK)
	for n := range 3 {
		a.Notify(a.Sale(provider.Sale{Serial: fmt.Sprint(100000000001 + n), At: apptest.Epoch.Add(time.Duration(n-24) * time.Hour)}))
	}
	return a, "Numéro;Date;Montant;Frais;Nom\nT_100000000001;2027-01-05 10:00;5 000;50;Awa\nT_100000000003;2027-01-05 12:00;4 500;45;Modou\n" +
		"T_UNSEEN;2027-01-05 13:00;12.500 FCFA;125;<b>Fatou</b>\n"
}

func TestAStatementIsUploadedMappedSettledExportedAndUndone(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("SN")
	v := shop.Visitor()
	v.Get("/reconciliation").Want(http.StatusOK, "Rien à rapprocher")
	a, file := bookedAccount(shop)
	v.Get("/reconciliation").Want(http.StatusOK, "Janvier 2027", "Non rapproché")

	action, _ := v.Get("/statements").Form("/statements")
	v.Upload(action, "file", "vide.csv", nil).Want(http.StatusUnprocessableEntity, "Le fichier est vide.")
	path := v.Upload(action, "file", "janvier.csv", []byte(file)).Want(http.StatusOK, "janvier.csv").Path
	runsEnd(t, g)
	mapping := v.Get(path).Want(http.StatusOK, "Colonnes à choisir", "T_UNSEEN")
	mapping.Submit("/mapping").Want(http.StatusUnprocessableEntity, "Choisissez la colonne de l’identifiant")
	mapping.Submit("/mapping", "mapping.receipt", "Numéro").Want(http.StatusOK)
	runsEnd(t, g)
	gaps := v.Get(path).Want(http.StatusOK, "3 écarts").Follow("Voir les écarts").Want(http.StatusOK, "Absent chez le fournisseur", "Montant différent", "Aucune trace")

	csv := string(v.Get("/reconciliation/tie-out.csv?day=2027-01-05").Body)
	if want := ";Wave;XOF;Rapproché en partie;3;22000;220;0;21780;15000;3;18000"; strings.Count(csv, want) != 2 {
		t.Errorf("the day and the total should each be %q: %s", want, csv)
	}
	book, err := excelize.OpenReader(bytes.NewReader(shop.Get("/v1/reports/tie-out.xlsx?from=2027-01-05&to=2027-01-05").Body))
	apptest.Must(t, err)
	rows, err := book.GetRows("Tie-out")
	apptest.Must(t, err)
	apptest.Equal(t, "the workbook's day", strings.Join(rows[1], "|"), "2027-01-05|Wave|XOF|Partly reconciled|3|22,000|220|0|21,780|15,000|3|18,000")

	gaps.Submit("/gaps", "action", "dismiss").Want(http.StatusUnprocessableEntity, "Choisissez de 1 à 500")
	unseen := apptest.List[struct{ ID string }](shop, "/v1/gaps?kind=missing_here")[0].ID
	v.Get("/gaps/"+unseen).Want(http.StatusOK, "<b>Fatou</b>").Submit(unseen, "action", "accept", "note", "Vu dans le portefeuille").
		Want(http.StatusOK, "Accepté", shop.Owner, "Vu dans le portefeuille")
	apptest.Equal(t, "the proof", fmt.Sprint(*shop.Feed()[3].Data.VerifiedBy), "manual")
	v.Get("/gaps").Submit("/gaps", "which", "shown", "action", "dismiss").Want(http.StatusOK, "2 écarts réglés", "Aucun écart ouvert")

	v.Get(path).Submit("/undo").Want(http.StatusOK)
	own := "/reconciliation/" + a.ID.String()
	v.Get(own).Submit("/run", "from", "2027-01-05", "to", "2027-01-01").Want(http.StatusUnprocessableEntity, "La fin ne doit pas")
	v.Get(own).Submit("/run").Want(http.StatusOK, "Le rapprochement est lancé")
	runsEnd(t, g)
	v.Get(path).Want(http.StatusOK, "a annulé cet import")
	v.Get(own).Want(http.StatusOK, "3 lignes lues")

	stranger := g.Shop("SN").Visitor()
	for _, page := range []string{path, own, "/gaps/" + unseen} {
		stranger.Get(page).Want(http.StatusNotFound)
	}
}

func TestTheReconciliationPagesFitAndAreAccessible(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	for _, options := range screens() {
		shop := g.Shop("SN")
		_, err := g.DB.Pool.Exec(t.Context(), `UPDATE users SET language = $1`, options.Language)
		apptest.Must(t, err)
		address, err := url.Parse(g.URL)
		apptest.Must(t, err)
		options.Cookies = shop.Visitor().Client.Jar.Cookies(address)
		tab := browser.Open(t, g.URL, options)
		check := func(path, name string) {
			tab.Go(path)
			tab.Check(name)
		}
		check("/gaps", "gaps-empty")
		a, file := bookedAccount(shop)
		shop.Post(a.Path()+"/reconcile", apptest.Object{"from": "2027-01-03", "to": "2027-01-03"})
		saved := filepath.Join(t.TempDir(), "janvier.csv")
		apptest.Must(t, os.WriteFile(saved, []byte(file), 0o600))
		check("/statements", "statements-empty")
		tab.Fill("file", saved)
		tab.Click(lang.T("Import", "Importer").In(options.Language))
		runsEnd(t, g)
		path := tab.Path()
		check(path, "statement-mapping")
		shop.Post("/v1"+path+"/mapping", apptest.Object{"receipt": "Numéro", "date": "Date", "gross": "Montant", "fee": "Frais", "name": "Nom"}).Want(http.StatusOK)
		runsEnd(t, g)
		check(path, "statement")
		check("/reconciliation", "reconciliation")
		check("/reconciliation/"+a.ID.String(), "books")
		check("/gaps", "gaps")
		check("/gaps/"+apptest.List[struct{ ID string }](shop, "/v1/gaps?kind=amount_differs")[0].ID, "gap")
	}
}

package ui_test

import (
	"bytes"
	"encoding/csv"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// sell has a sale's callback arrive, and returns the path of its payment's page.
func sell(account *apptest.Account, sale provider.Sale) string {
	sale = account.Sale(sale)
	account.Notify(sale).Want(http.StatusOK)
	return "/payments/" + account.Shop.Search(string(sale.TransactionID))[0].ID.String()
}

// payBill is an M-Pesa payment made from the phone's menu, in which the payer chooses the reference.
func payBill(account *apptest.Account, receipt, reference, name string) string {
	callback, _ := account.Provider.Fake().Callback(account.Account, provider.Sale{Status: payment.Failed})
	callback.Route, callback.Body = "confirmation", provider.FakeJSON(map[string]string{
		"TransactionType": "Pay Bill", "TransID": receipt, "TransTime": "20260314101522", "TransAmount": "1500.50", "MSISDN": "254712345678",
		"BusinessShortCode": account.Account.Settings["shortcode"], "BillRefNumber": reference, "FirstName": name,
	})
	account.Receive(callback).Want(http.StatusOK)
	return "/payments/" + account.Shop.Search(receipt)[0].ID.String()
}

var paymentLink = regexp.MustCompile(`class="row-link" href="/payments/pay_\w+">([^<]*)`)

func listedPayments(page apptest.Page) string {
	var names []string
	for _, match := range paymentLink.FindAllSubmatch(page.Body, -1) {
		names = append(names, string(match[1]))
	}
	return strings.Join(names, " ")
}

func exportedRows(t *testing.T, file apptest.Page, comma rune) [][]string {
	t.Helper()
	body, marked := bytes.CutPrefix(file.Body, []byte("\ufeff"))
	apptest.Equal(t, "byte order mark", marked, true)
	reader := csv.NewReader(bytes.NewReader(body))
	reader.Comma = comma
	rows, err := reader.ReadAll()
	apptest.Must(t, err)
	return rows
}

// copyPayments adds older copies of a shop's one payment, three to each second.
func copyPayments(tb testing.TB, shop *apptest.Shop, copies int) {
	_, err := shop.Gateway.DB.Pool.Exec(tb.Context(), `INSERT INTO payments SELECT copied.* FROM payments p, generate_series(1, $2) n,
		jsonb_populate_record(p, jsonb_build_object('id', gen_random_uuid(), 'reference', 'copy-' || n, 'reference_key', 'COPY' || n,
			'payer_phone', '+22177' || 2000000 + n, 'paid_at', p.paid_at - n / 3 * interval '1 s', 'occurred_at', p.paid_at - n / 3 * interval '1 s')) copied
		WHERE p.tenant_id = $1`, shop.Tenant.ID, copies)
	apptest.Must(tb, err)
}

func TestPaymentsAreFoundHoweverTheyAreTyped(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	shop := gw.Shop("SN")
	owner := shop.Visitor()
	owner.Get("/payments").Want(http.StatusOK, "Aucun paiement pour l’instant", "Connecter un fournisseur")
	paystack, wave := shop.Connect("paystack"), shop.Connect("wave")
	owner.Get("/payments").Want(http.StatusOK, "Voir l’URL de notification")

	yesterday := gw.Clock.Now().Add(-24 * time.Hour)
	page := sell(paystack, provider.Sale{Reference: "CMD-1", Phone: "+221771234567", Price: payment.Money{Minor: 12500, Currency: "XOF"}, At: yesterday})
	twice := wave.Sale(provider.Sale{Reference: "CMD-2"})
	wave.Notify(twice)
	wave.Notify(twice)
	gw.Clock.Advance(time.Second)
	wave.Register(wave.Sale(provider.Sale{Reference: "CMD-3", Status: payment.Pending}))

	for search, want := range map[string]string{
		"77 123 45 67": "CMD-1", "+221771234567": "CMD-1", "00221 77-123-45-67": "CMD-1", " cmd-1 ": "CMD-1", "12 500 FCFA": "CMD-1",
		strings.TrimPrefix(page, "/payments/"): "CMD-1", string(twice.TransactionID): "CMD-2", strings.ToLower(string(twice.Receipt)): "CMD-2",
		"5000": "CMD-3 CMD-2", "' OR 1=1 --\x00\xff": "",
	} {
		apptest.Equal(t, search, listedPayments(owner.Get("/payments?q="+url.QueryEscape(search)).Want(http.StatusOK)), want)
	}
	day := yesterday.Format(time.DateOnly)
	for query, want := range map[string]string{
		"": "CMD-3 CMD-2 CMD-1", "status=Pending": "CMD-3", "provider=paystack": "CMD-1", "connection=" + wave.ID.String(): "CMD-3 CMD-2",
		"figure=duplicates": "CMD-2", "figure=late": "CMD-1", "from=" + day + "&to=" + day: "CMD-1", "kind=refund": "", "q=5000&status=succeeded": "CMD-2",
	} {
		apptest.Equal(t, query, listedPayments(owner.Get("/payments?"+query).Want(http.StatusOK)), want)
		apptest.Equal(t, "rows exported for "+query, len(exportedRows(t, owner.Get("/payments.csv?"+query), ';'))-1, len(strings.Fields(want)))
	}
	for query, want := range map[string]string{
		"status=paid": "« paid » ne fait pas partie des choix", "connection=1": "ne fait pas partie des choix", "from=31/01/2027": "par l’année",
		"from=2027-02-01&to=2027-01-01": "La fin ne doit pas précéder", "q=" + strings.Repeat("9", 256): "au plus 255",
	} {
		owner.Get("/payments?"+query).Want(http.StatusUnprocessableEntity, want).Lacks("CMD-")
		owner.Get("/payments.csv?"+query).Want(http.StatusUnprocessableEntity, want)
	}

	for _, copied := range []string{"CMD-1.", "«+CMD-1+»,", "(77+123+45+67)."} {
		apptest.Equal(t, "found by "+copied, listedPayments(owner.Get("/payments?q="+copied)), "CMD-1")
		owner.Get("/shops/search?q="+copied).Want(http.StatusOK, "12 500 FCFA")
	}
	owner.Get("/payments?q=...").Want(http.StatusOK, "Aucun paiement ne correspond")

	none := owner.Get("/payments?q=CMD-1&status=failed").Want(http.StatusOK, "Aucun paiement ne correspond").Lacks("pour l’instant")
	apptest.Equal(t, "without the filter", listedPayments(none.Follow("Statut : Échoué")), "CMD-1")
	apptest.Equal(t, "in test mode", listedPayments(none.Follow("Chercher en mode test")), "")
	owner.Get(page).Want(http.StatusNotFound)
	gw.Shop("SN").Visitor().Get(page).Want(http.StatusNotFound)
}

func TestAPayersWordsStayText(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror=alert(1)>`
	gw := apptest.New(t)
	shop := gw.Shop("KE")
	owner, mpesa := shop.Visitor(), shop.Connect("mpesa")
	shop.Merchant()
	pages := []string{payBill(mpesa, "UCE0TEST01", "=cmd()", markup), payBill(mpesa, "UCE0TEST02", markup, "=cmd()")}

	for _, path := range append(pages, "/payments?q=0712+345678", "/payments?q="+url.QueryEscape(markup), "/deliveries?state=all") {
		if page := owner.Get(path).Want(http.StatusOK, markup, "=cmd()"); bytes.Contains(page.Body, []byte("<img")) {
			t.Errorf("%s holds the payer's markup", path)
		}
	}
	file := owner.Get("/payments?q=0712345678").Follow("Export CSV")
	apptest.Equal(t, "name", file.Header.Get("Content-Disposition"),
		"attachment; filename=payments-live-"+gw.Clock.Now().In(shop.Tenant.Zone()).Format(time.DateOnly)+".csv")
	rows := exportedRows(t, file, ',')
	apptest.Equal(t, "titles", strings.Join(rows[0][:11], "|"), "Date (Africa/Nairobi)|Type|Status|Amount|Fee|Currency|Reference|Receipt|Transaction|Phone|Name")
	apptest.Equal(t, "row", strings.Join(rows[1][:11], "|"), "2026-03-14 10:15:22|Payment|Succeeded|1500.50||KES|"+markup+"|UCE0TEST02||'+254712345678|'=cmd()")
	apptest.Equal(t, "reference", rows[2][6], "'=cmd()")
}

func TestListsAndExportsReachEveryPaymentOnce(t *testing.T) {
	t.Parallel()
	shop := apptest.New(t).Shop("SN")
	sell(shop.Connect("paystack"), provider.Sale{})
	copyPayments(t, shop, 1100)
	owner := shop.Visitor()

	for _, query := range []string{"", "?q=5000"} {
		rows, ids := exportedRows(t, owner.Get("/payments.csv"+query), ';')[1:], map[string]bool{}
		for _, row := range rows {
			ids[row[len(row)-1]] = true
		}
		apptest.Equal(t, "rows and ids", [2]int{len(rows), len(ids)}, [2]int{1101, 1101})
		second := strings.Fields(listedPayments(owner.Get("/payments" + query).Follow("Page suivante")))
		apptest.Equal(t, "first of the second page", second[0], rows[25][6])
	}
}

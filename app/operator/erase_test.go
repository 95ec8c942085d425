package operator_test

import (
	"archive/zip"
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
	"uuid"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/operator"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/server"
	"github.com/pokea-gateway/pokea/tenants"
)

// ofNoTenant are the tables that hold no tenant's data, besides those that hang from a user.
var ofNoTenant = []string{
	"goose_db_version", "data_keys", "turns", "installation", "meter_marks", "attempt_purge", "operator_links", "organisations", "users",
	"limits",         // keyed hashes, which expire
	"figure_changes", // emptied into daily_figures before the tenant goes
}

func TestErasureAccountsForEveryTable(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	cascading := func(root string) []string {
		return names(t, g, `WITH RECURSIVE reached AS (SELECT '`+root+`'::regclass::oid AS id
			UNION SELECT conrelid FROM reached JOIN pg_constraint ON confrelid = id AND confdeltype = 'c') SELECT id::regclass::text FROM reached`)
	}
	covered := cascading("tenants")
	for _, step := range operator.Steps {
		covered = append(covered, step.Table, step.Child)
	}
	shared := append(cascading("users"), ofNoTenant...)
	named := names(t, g, `SELECT table_name::text FROM information_schema.columns WHERE table_schema = 'public'
		AND column_name IN ('tenant_id', 'connection_id', 'payment_id', 'delivery_id', 'endpoint_id', 'event_id')`)
	for _, table := range names(t, g, allTables) {
		if !slices.Contains(covered, table) && (slices.Contains(named, table) || !slices.Contains(shared, table)) {
			t.Errorf("erasure leaves %s behind: add it to operator.Steps, give it a cascading foreign key, or list it in ofNoTenant", table)
		}
	}
}

// fill gives both modes of a shop rows in most tables, and returns one of its live connections.
func fill(shop *apptest.Shop) (mtn *apptest.Account) {
	for _, mode := range []*apptest.Shop{shop.OtherMode(), shop} {
		mode.Merchant().Answer(http.StatusInternalServerError)
		wave, orange := mode.Connect("wave"), mode.Connect("orange-webpay")
		short := wave.Sale(provider.Sale{Amount: payment.Money{Minor: 100, Currency: "XOF"}})
		wave.Register(short)
		wave.Notify(short)
		reconcileNow(wave)
		orange.Notify(orange.Sale(provider.Sale{})) // never registered, so unplaced
		mtn = mode.Connect("mtn")
		mtn.Register(mtn.Sale(provider.Sale{}))
		mtn.Register(mtn.Sale(provider.Sale{Status: payment.Pending}))
	}
	return mtn
}

func reconcileNow(account *apptest.Account) {
	account.Shop.Gateway.Clock.Advance(time.Minute)
	account.Shop.Post(account.Path()+"/reconcile", apptest.Object{})
}

func TestErasureLeavesNothingOfOneShopAndAllOfAnother(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	kept := g.Shop("SN")
	fill(kept)
	shop := g.Shop("CI")
	mtn := fill(shop)
	g.Pass(6 * time.Minute)
	awaitRuns(t, g)
	g.Measure(0)
	g.Watch(0)
	g.Drain()
	_, err := g.DB.Pool.Exec(t.Context(), `INSERT INTO payment_keys SELECT $1, n::text, $2, gen_random_uuid() FROM generate_series(1, 2500) n`, shop.Tenant.ID, mtn.ID)
	apptest.Must(t, err)
	ofShop := `tenant_id = '` + uuid.UUID(shop.Tenant.ID).String() + `'`
	traces := append(names(t, g, `SELECT id::text FROM connections WHERE `+ofShop+` UNION SELECT id::text FROM payments WHERE `+ofShop),
		uuid.UUID(shop.Tenant.ID).String(), uuid.UUID(shop.Tenant.Organisation).String(), shop.Tenant.Name, shop.Owner)
	for _, table := range []string{"attempts", "look_ups", "polls", "unplaced_observations", "gaps", "alerts", "book_lines"} {
		apptest.Equal(t, table+" has rows", g.Count(`SELECT count(*) FROM `+table) > 1, true)
	}
	before := export(t, kept)

	apptest.Equal(t, "another name is refused", fault.Is(g.Operator.Erase(t.Context(), shop.Tenant, "Shop SN", tenants.UserID{}), fault.KindInvalid), true)
	g.Restart(server.Web, server.Ingress)
	for range 2 {
		apptest.Must(t, g.Operator.Erase(t.Context(), shop.Tenant, " shop  ci ", tenants.UserID{}))
	}
	shop.Get("/v1/payments").Want(http.StatusUnauthorized)
	pay(mtn).Want(http.StatusNotFound)
	apptest.Must(t, g.Operator.Reinstate(t.Context(), shop.Tenant.ID))
	apptest.Equal(t, "it stays suspended", shopOf(t, shop).Since != nil, true)

	// One process deletes rows and stops; another finishes.
	g.Clock.Advance(operator.Settling)
	apptest.Must(t, g.Operator.EraseDue(t.Context()))
	apptest.Equal(t, "it is listed meanwhile", shopOf(t, shop).Erasing, true)
	after := export(t, kept)
	g.Restart()
	apptest.Eventually(t, "the erasure", func() bool { return g.Count(`SELECT count(*) FROM tenants`) == 1 })

	tables := dump(t, g)
	delete(tables, "meter_marks") // It may keep a payment's id, as a place in time.
	for table, rows := range tables {
		for _, trace := range traces {
			if bytes.Contains(rows, []byte(trace)) {
				t.Errorf("%s still holds %s", table, trace)
			}
		}
	}
	apptest.Equal(t, "stray attempts", g.Count(`SELECT count(*) FROM attempts WHERE delivery_id NOT IN (SELECT id FROM deliveries)`), 0)
	apptest.Equal(t, "organisations", g.Count(`SELECT count(*) FROM organisations`), 1)
	for name, content := range before {
		apptest.Equal(t, "the other shop's "+name, string(after[name]), string(content))
	}
}

func TestErasingOneOfAnAgencysShopsKeepsItsOwner(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	agency := g.Shop("SN")
	made, err := g.Tenants.CreateTenant(t.Context(),
		tenants.NewTenant{Name: "Branch", Country: "SN", OwnerEmail: "awa@example.com", Organisation: agency.Tenant.Organisation})
	apptest.Must(t, err)
	apptest.Must(t, g.Operator.Erase(t.Context(), made.Tenant, "Branch", tenants.UserID{}))
	apptest.Equal(t, "users", strings.Join(names(t, g, `SELECT email FROM users`), " "), agency.Owner)
	agency.Visitor().Get("/shops").Want(http.StatusOK, "Shop SN").Lacks("Branch")
}

func export(t *testing.T, shop *apptest.Shop) map[string][]byte {
	t.Helper()
	var archive bytes.Buffer
	apptest.Must(t, shop.Gateway.Operator.Export(t.Context(), shop.Tenant, &archive))
	reader, err := zip.NewReader(bytes.NewReader(archive.Bytes()), int64(archive.Len()))
	apptest.Must(t, err)
	files := map[string][]byte{}
	for _, entry := range reader.File {
		file, err := entry.Open()
		apptest.Must(t, err)
		files[entry.Name], err = io.ReadAll(file)
		apptest.Must(t, err)
	}
	return files
}

func TestAnExportHoldsEveryRecordOfOneShop(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("SN")
	pay(g.Shop("SN").Connect("wave"))
	pay(shop.OtherMode().Connect("wave"))
	shop.Merchant()
	wave := shop.Connect("wave")
	sale := wave.Sale(provider.Sale{Reference: "order-1042"})
	for range 101 { // more than a page of callbacks
		wave.Notify(sale)
	}
	g.Drain()
	shop.Call(http.MethodDelete, wave.Path(), nil).Want(http.StatusNoContent)

	files := export(t, shop)
	for name, want := range map[string]struct {
		lines int
		text  string
	}{
		"shop": {1, shop.Tenant.ID.String()}, "members": {1, shop.Owner}, "audit": {4, "connection.delete"},
		"live/connections": {1, `"deleted":true`}, "live/endpoints": {1, "http://127.0.0.1"}, "live/payments": {1, `"reference":"order-1042"`},
		"live/events": {1, "payment.succeeded"}, "live/callbacks": {101, "order-1042"}, "live/deliveries": {1, `"status":200`},
		"live/gaps": {}, "test/payments": {1, `"amount":5000`},
	} {
		content, there := files[name+".jsonl"]
		if !there || bytes.Count(content, []byte("\n")) != want.lines || !bytes.Contains(content, []byte(want.text)) {
			t.Errorf("%s should have %d lines and %q: %.600s", name, want.lines, want.text, content)
		}
	}
}

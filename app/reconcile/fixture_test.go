package reconcile_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/api"
	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/gap"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/reconcile"
	"github.com/pokea-gateway/pokea/app/reconcile/tieout"
	"github.com/pokea-gateway/pokea/app/server"
)

const day = 24 * time.Hour

// yesterday is noon, UTC, on the day before the clock's start.
var yesterday = apptest.Epoch.Add(-22 * time.Hour)

// An account is a connection whose history starts 40 days before the clock does.
type account struct {
	*apptest.Account
	tb testing.TB
	g  *apptest.Gateway
}

// gateway returns a Gateway that finds queued runs quickly.
func gateway(tb testing.TB) *apptest.Gateway {
	return apptest.New(tb, func(o *server.Options) {
		o.Sweep, o.Without = 40*time.Millisecond, []string{"retention"} // which would race with this package's own purge
	})
}

func connect(tb testing.TB, g *apptest.Gateway, country, providerID string, settings ...provider.Settings) account {
	a := account{g.Shop(country).Connect(providerID, settings...), tb, g}
	a.startAt(apptest.Epoch.Add(-40 * day))
	return a
}

func (a account) startAt(t time.Time) {
	a.Shop.Call(http.MethodPatch, a.Path(), apptest.Object{"starts_at": t}).Want(http.StatusOK)
}

// learn puts observations in the ledger as proven callbacks would.
func (a account) learn(all ...payment.Observation) {
	a.tb.Helper()
	for batch := range slices.Chunk(all, 2000) {
		for i := range batch {
			batch[i].Source, batch[i].Proof = payment.FromCallback, payment.BySignature
			apptest.Must(a.tb, batch[i].Clean())
		}
		apptest.Must(a.tb, a.g.Ledger.Update(a.tb.Context(), a.Book(), batch, func(_ *ledger.Tx, book *payment.Book) error {
			for i := range batch {
				book.Apply(&batch[i], a.g.Clock.Now())
			}
			return nil
		}))
	}
}

// settle waits until the connection's runs are over.
func (a account) settle() {
	a.tb.Helper()
	apptest.Eventually(a.tb, "runs to end", func() bool {
		return a.g.Count(`SELECT count(*) FROM runs WHERE connection_id = $1 AND state IN ('queued', 'running')`, a.ID) == 0
	})
}

// passTo moves the clock on, and waits for the runs that fall due.
func (a account) passTo(t time.Time) {
	a.tb.Helper()
	a.g.Clock.Set(t)
	apptest.Eventually(a.tb, "runs to be queued", func() bool {
		return a.g.Count(`SELECT count(*) FROM turns WHERE name = 'reconciliation' AND due_at > $1 AND leased_until IS NULL`, t) == 1
	})
	a.settle()
}

func (a account) reconcile(from, to time.Time) api.Reconciliation {
	a.tb.Helper()
	days := apptest.Object{"from": from.Format(time.DateOnly), "to": to.Format(time.DateOnly)}
	run := apptest.JSON[api.Reconciliation](a.Shop.Post(a.Path()+"/reconcile", days))
	a.settle()
	return apptest.JSON[api.Reconciliation](a.Shop.Get("/v1/reconciliations/" + run.ID.String()))
}

// after waits for the work that a call on a statement started.
func (a account) after(call apptest.Response) api.Statement {
	a.tb.Helper()
	s := apptest.JSON[api.Statement](call)
	a.settle()
	return apptest.JSON[api.Statement](a.Shop.Get("/v1/statements/" + s.ID.String()))
}

func (a account) upload(file string) api.Statement {
	a.tb.Helper()
	return a.after(a.Shop.Post(a.Path()+"/statements", file))
}

func (a account) mustImport(file string) api.Statement {
	a.tb.Helper()
	s := a.upload(file)
	apptest.Equal(a.tb, "the import ("+s.Error+")", s.State, reconcile.Done)
	return s
}

func (a account) undo(s api.Statement) {
	a.tb.Helper()
	apptest.Equal(a.tb, "the state", a.after(a.Shop.Post("/v1/statements/"+s.ID.String()+"/undo", nil)).State, reconcile.Undone)
}

func (a account) gaps() []gap.Gap { return apptest.List[gap.Gap](a.Shop, "/v1/gaps") }

// wantGaps checks the open gaps, each written "kind id amount".
func (a account) wantGaps(want ...string) []gap.Gap {
	a.tb.Helper()
	var got []string
	gaps := a.gaps()
	for _, g := range gaps {
		got = append(got, fmt.Sprint(g.Kind, " ", g.TransactionID, " ", *g.Amount))
	}
	sameSet(a.tb, "gaps", got, want)
	return gaps
}

// wantEvents checks the shop's events from the nth on, each written "type id learned_from verified_by".
func (a account) wantEvents(from int, want ...string) {
	a.tb.Helper()
	var got []string
	for _, e := range a.Shop.Feed()[from:] {
		got = append(got, fmt.Sprint(e.Type, " ", *e.Data.TransactionID, " ", *e.Data.LearnedFrom, " ", *e.Data.VerifiedBy))
	}
	sameSet(a.tb, "events", got, want)
}

func (a account) successes() int {
	return a.g.Count(`SELECT count(*) FROM events WHERE tenant_id = $1 AND type = 'payment.succeeded'`, a.Scope.Tenant)
}

func sameSet(tb testing.TB, what string, got, want []string) {
	tb.Helper()
	got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	if !slices.Equal(got, want) {
		tb.Fatalf("%s: got %d, want %d\ngot:  %.2000s\nwant: %.2000s", what, len(got), len(want), strings.Join(got, "; "), strings.Join(want, "; "))
	}
}

func (a account) resolve(g gap.Gap, action gap.Action) apptest.Response {
	return a.Shop.Post("/v1/gaps/"+g.ID.String()+"/resolve", apptest.Object{"action": action, "note": "checked"})
}

// tieOut returns the total of the days from and to, which must be of one account.
func (a account) tieOut(from, to time.Time) string {
	a.tb.Helper()
	made := apptest.JSON[tieout.TieOut](a.Shop.Get("/v1/reports/tie-out?from=" + from.Format(time.DateOnly) + "&to=" + to.Format(time.DateOnly)))
	apptest.Equal(a.tb, "accounts", len(made.Accounts), 1)
	f := made.Accounts[0].Total
	show := func(n *int64) string {
		if n == nil {
			return "?"
		}
		return fmt.Sprint(*n)
	}
	return fmt.Sprintf("%s: %s for %s - %s - %s = %s", f.Reconciled, show(f.Payments), show(f.Gross), show(f.Fees), show(f.Refunds), show(f.Net))
}

func francs(n int64) payment.Money { return payment.Money{Minor: n, Currency: "XOF"} }

const waveHeader = "Horodatage,Identifiant de transaction,Type de transaction,Montant net,Montant brut,Frais,Devise,Référence client,Identifiant de session API\n"

// A sale is one Wave checkout, on which Wave takes 1%.
type sale struct {
	n      int
	at     time.Time
	amount int64
}

func (s sale) id() string { return fmt.Sprint("cos-", s.n) }

func (s sale) row() string {
	return fmt.Sprintf("%s,T_%d,api_checkout,%d,%d,%d,XOF,order-%[2]d,cos-%[2]d\n", s.at.Format(time.DateTime), s.n, s.amount-s.amount/100, s.amount, s.amount/100)
}

func (s sale) seen(status payment.Status) payment.Observation {
	return payment.Observation{Status: status,
		TransactionID: payment.TransactionID(s.id()), Receipt: payment.Receipt(fmt.Sprint("T_", s.n)),
		Reference: fmt.Sprint("order-", s.n), Amount: francs(s.amount), PaidAt: s.at}
}

func (s sale) paid() payment.Observation { return s.seen(payment.Succeeded) }

func waveFile(sales ...sale) string {
	file := waveHeader
	for _, s := range sales {
		file += s.row()
	}
	return file
}

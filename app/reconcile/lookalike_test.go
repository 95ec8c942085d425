package reconcile_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/gap"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/reconcile/statement"
)

// acceptLine imports a file of one line of 5,000, which has a receipt alone, and accepts it.
func (a account) acceptLine(receipt, when string) {
	a.tb.Helper()
	a.resolve(a.importLine(receipt, when), gap.Accept).Want(http.StatusOK)
}

func (a account) importLine(receipt, when string) gap.Gap {
	a.tb.Helper()
	s := a.upload(fmt.Sprintf("Reçu;Quand;Combien\n%s;%s;5000\n", receipt, when))
	a.after(a.Shop.Post("/v1/statements/"+s.ID.String()+"/mapping", statement.Mapping{Receipt: "Reçu", Date: "Quand", Gross: "Combien"}))
	return a.gaps()[0]
}

func (a account) local(t time.Time) string { return t.In(a.Zone).Format(time.DateTime) }

// lookUp has a registered sale looked up, and waits for what follows.
func (a account) lookUp(s provider.Sale) {
	a.tb.Helper()
	p := a.Register(s)
	a.Shop.Post("/v1/payments/"+p.ID.String()+"/check", nil)
	a.g.Drain()
}

// wantHeld checks that the only gap is a held success, and that one success has been announced.
func (a account) wantHeld(id payment.TransactionID) gap.Gap {
	a.tb.Helper()
	apptest.Equal(a.tb, "successes", a.successes(), 1)
	gaps := a.gaps()
	apptest.Equal(a.tb, "gaps", len(gaps), 1)
	apptest.Equal(a.tb, "the gap", fmt.Sprint(gaps[0].Kind, " ", gaps[0].TransactionID), fmt.Sprint("possible_duplicate ", id))
	return gaps[0]
}

// v4Callback sends what Flutterwave's API v4 would for a sale, under an id of its own.
func (a account) v4Callback(s provider.Sale, id payment.TransactionID) {
	v4 := a.Connection.Account
	v4.Settings, s.TransactionID = provider.Settings{"secret_hash": v4.Settings["secret_hash"]}, id
	callback, _ := a.Provider.Fake().Callback(v4, s)
	a.Receive(callback).Want(http.StatusOK)
}

func TestALineIsNotAnnouncedAgainUnderOtherIDs(t *testing.T) {
	all := map[string]func(*testing.T, *apptest.Gateway){
		"a Wave checkout whose receipt is not the export's": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "SN", "wave")
			a.mustImport("Horodatage,Identifiant de transaction,Type de transaction,Montant net,Frais\n" + a.local(yesterday) + ",T_EXAMPLE2AAAA3BBB,api_checkout,4950,50\n")
			a.resolve(a.gaps()[0], gap.Accept).Want(http.StatusOK)
			late := a.Sale(provider.Sale{At: yesterday, Reference: "order-7"})
			late.Receipt = "TCN4Y4ZC3FM"
			a.Notify(late).Want(http.StatusOK)
			held, line := a.wantHeld(late.TransactionID), a.Shop.Feed()[0].Data
			a.Shop.Get("/v1/gaps/"+held.ID.String()).Want(http.StatusOK, `"resembles":"`+line.ID.String())

			a.resolve(held, gap.Dismiss).Want(http.StatusOK)
			a.Notify(late).Want(http.StatusOK)
			a.wantEvents(1, fmt.Sprint("payment.updated ", late.TransactionID, " statement manual"))
			apptest.Equal(t, "the order's payment", a.Shop.Search("order-7")[0].ID, line.ID)
			a.wantGaps()
		},

		"Airtel's listing, which gives receipts alone": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "KE", "airtel")
			s := a.Sale(provider.Sale{At: apptest.Epoch.Add(-time.Minute)})
			apptest.Equal(t, "recovered", a.reconcile(apptest.Epoch, apptest.Epoch).Recovered, 1)
			a.learn(payment.Observation{TransactionID: s.TransactionID, Status: payment.Succeeded})
			a.wantHeld(s.TransactionID)
			a.learn(observed(s), observed(a.Sale(provider.Sale{})))
			apptest.Equal(t, "successes", a.successes(), 2)
			a.wantGaps()
		},

		"a real second payment is announced when a person says so": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "BJ", "moov-benin")
			a.acceptLine("DCE0EXMPL2", a.local(apptest.Epoch.Add(-time.Minute)))
			s := a.Sale(provider.Sale{})
			a.lookUp(s)
			a.resolve(a.wantHeld(s.TransactionID), gap.Accept).Want(http.StatusOK)
			apptest.Equal(t, "successes", a.successes(), 2)
			a.wantGaps()
		},

		"today's payments are not held for yesterday's line": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "BJ", "moov-benin")
			a.acceptLine("DCE0EXMPL2", a.local(yesterday))
			a.lookUp(a.Sale(provider.Sale{}))
			apptest.Equal(t, "successes", a.successes(), 2)
			a.wantGaps()
		},

		"a line that has only a date": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "SN", "wave")
			a.acceptLine("88001", yesterday.Format(time.DateOnly))
			a.learn(hourly(5, 5000).paid())
			a.wantHeld("cos-5")
		},

		"a payment that was confirmed hours after its registration, before the line is accepted": func(t *testing.T, _ *apptest.Gateway) {
			g := gateway(t)
			a := connect(t, g, "BJ", "moov-benin")
			s := a.Sale(provider.Sale{Status: payment.Pending})
			a.Register(s)
			a.passTo(apptest.Epoch.Add(5 * time.Hour))
			missing := a.importLine("DCE0EXMPL2", a.local(apptest.Epoch.Add(4*time.Hour)))
			a.learn(payment.Observation{TransactionID: s.TransactionID, Status: payment.Succeeded})
			a.resolve(missing, gap.Accept).Want(http.StatusConflict)
			a.wantHeld("DCE0EXMPL2")
		},

		"a callback that lands while the line is being accepted": func(t *testing.T, _ *apptest.Gateway) {
			g := gateway(t)
			a := connect(t, g, "SN", "wave")
			missing := a.importLine("88001", a.local(yesterday))
			store := *g.Gaps
			store.Reconsider = func(ctx context.Context, c *connection.Connection, gaps []gap.Gap) error {
				defer a.learn(hourly(0, 5000).paid())
				return g.Gaps.Reconsider(ctx, c, gaps)
			}
			settled, err := store.ResolveAll(t.Context(), a.Scope, []gap.ID{missing.ID}, gap.Resolution{Action: gap.Accept})
			apptest.Must(t, err)
			apptest.Equal(t, "accepted", settled, 0)
			a.wantEvents(0, "payment.succeeded cos-0 callback signature")
			a.wantGaps()
		},
	}
	// Moov Benin, PayDunya and M-Pesa always confirm a payment with no receipt, and the others may leave theirs out.
	for id, country := range map[string]string{"moov-benin": "BJ", "moov-sahel": "BF", "orange-webpay": "CI", "mtn": "CI", "paydunya": "SN", "mpesa": "KE"} {
		all["a look-up with no receipt at "+id] = func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, country, id)
			paidAt := apptest.Epoch.Add(-20 * time.Minute) // which is beyond M-Pesa's twins
			a.acceptLine("DCE0EXMPL2", a.local(paidAt))
			s := a.Sale(provider.Sale{At: paidAt})
			a.Register(s)
			a.learn(payment.Observation{TransactionID: s.TransactionID, Status: payment.Succeeded})
			a.resolve(a.wantHeld(s.TransactionID), gap.Dismiss).Want(http.StatusOK)
			last := a.Shop.Feed()[1]
			apptest.Equal(t, "what follows", fmt.Sprint(last.Type, " ", *last.Data.Reference), "payment.updated "+s.Reference)
			apptest.Equal(t, "payments", len(a.Shop.Search("")), 1)
		}
	}
	scenarios(t, all)
}

func TestAFlutterwaveChargeIsAnnouncedOnceUnderItsTwoIDs(t *testing.T) {
	scenarios(t, map[string]func(*testing.T, *apptest.Gateway){
		"the first v4 callback, after the listing": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "NG", "flutterwave")
			s := a.Sale(provider.Sale{At: yesterday})
			apptest.Equal(t, "recovered", a.reconcile(yesterday, yesterday).Recovered, 1)
			a.v4Callback(s, "chg_one")
			a.resolve(a.wantHeld("chg_one"), gap.Dismiss).Want(http.StatusOK)
			a.v4Callback(s, "chg_one")
			a.reconcile(yesterday, yesterday)
			a.wantGaps()
			a.wantEvents(1)

			a.v4Callback(s, "chg_two")
			a.wantEvents(1, "payment.succeeded chg_two callback signature")
		},

		"a v4 callback, after a look-up by reference": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "NG", "flutterwave")
			s := a.Sale(provider.Sale{})
			s.TransactionID = ""
			a.lookUp(s)
			a.v4Callback(s, "chg_one")
			a.wantHeld("chg_one")
		},

		"a v3 callback, after the v4 one": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "NG", "flutterwave")
			s := a.Sale(provider.Sale{})
			a.v4Callback(s, "chg_one")
			a.Notify(s).Want(http.StatusOK)
			a.lookUp(s)
			a.wantHeld(s.TransactionID)
		},

		"another order, or another try in the same API, is its own payment": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "NG", "flutterwave")
			s := a.Sale(provider.Sale{At: yesterday})
			a.Sale(provider.Sale{At: yesterday, Reference: s.Reference})
			apptest.Equal(t, "recovered", a.reconcile(yesterday, yesterday).Recovered, 2)
			s.Reference = "another"
			a.v4Callback(s, "chg_one")
			apptest.Equal(t, "successes", a.successes(), 3)
			a.wantGaps()
		},
	})
}

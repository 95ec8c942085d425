package reconcile_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/api"
	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/gap"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/reconcile"
	"github.com/pokea-gateway/pokea/app/reconcile/statement"
	"github.com/pokea-gateway/pokea/app/report"
	"github.com/pokea-gateway/pokea/app/server"
)

func hourly(n int, amount int64) sale {
	return sale{n, yesterday.Add(time.Duration(n) * time.Hour), amount}
}

func sample(tb testing.TB, name string) string {
	content, err := os.ReadFile("statement/testdata/" + name)
	apptest.Must(tb, err)
	return string(content)
}

// sampleDay is the day of the sample statements.
var sampleDay = time.Date(2026, time.March, 14, 0, 0, 0, 0, time.UTC)

// scenarios runs subtests side by side on one gateway, whose clock they must leave alone.
func scenarios(t *testing.T, all map[string]func(*testing.T, *apptest.Gateway)) {
	t.Parallel()
	g := gateway(t)
	for name, scenario := range all {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(t, g)
		})
	}
}

func TestStatements(t *testing.T) {
	scenarios(t, map[string]func(*testing.T, *apptest.Gateway){
		"40,000 unseen of 8,000,000 is a gap of 0.5% until accepted": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "SN", "wave")
			var sales []sale
			var seen []payment.Observation
			for n := range 400 {
				if sales = append(sales, sale{n, yesterday.Add(time.Duration(n) * time.Minute), 20_000}); n != 7 && n != 300 {
					seen = append(seen, sales[n].paid())
				}
			}
			a.learn(seen...)
			summary := func() report.GapFigure {
				return apptest.JSON[report.Summary](a.Shop.Get("/v1/reports/summary?from=2027-01-05&to=2027-01-05")).Gaps
			}
			apptest.Equal(t, "a rate with no statement", summary().Rate, nil)

			s := a.mustImport(waveFile(sales...))
			apptest.Equal(t, "the tally", s.Tally, reconcile.Tally{Lines: 400, Matched: 398, Gaps: 2})
			gaps := a.wantGaps("missing_here cos-7 20000", "missing_here cos-300 20000")
			a.wantEvents(398)
			figure := summary()
			apptest.Equal(t, "the figure", fmt.Sprint(figure.Count, *figure.Rate, figure.Amounts, figure.Books), "2 0.005 map[XOF:40000] map[XOF:8000000]")

			for range 2 {
				a.Shop.Post("/v1/gaps/resolve", apptest.Object{"ids": []gap.ID{gaps[0].ID, gaps[1].ID}, "action": "accept", "note": "in the wallet"}).Want(http.StatusOK)
			}
			a.wantEvents(398, "payment.succeeded cos-7 statement manual", "payment.succeeded cos-300 statement manual")
			a.Shop.Get("/v1/gaps/"+gaps[0].ID.String()).Want(http.StatusOK, `"accepted"`, "in the wallet", "API key", `"payment":"pay_`)
			a.mustImport(waveFile(sales...))
			a.wantGaps()
			apptest.Equal(t, "the rate", *summary().Rate, 0)
			apptest.Equal(t, "the tie-out", a.tieOut(yesterday, yesterday), "partial: 400 for 8000000 - 80000 - 0 = 7920000")
		},

		"the same or an overlapping file changes nothing, and each can be undone": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "SN", "wave")
			a.learn(hourly(1, 1000).paid(), hourly(3, 3000).paid(), hourly(4, 4000).paid(), hourly(6, 6000).paid())
			early := waveFile(hourly(0, 500), hourly(1, 1000), hourly(2, 2000), hourly(4, 4100))
			first := a.mustImport(early)
			both := []string{"missing_here cos-2 2000", "missing_at_provider cos-3 3000", "amount_differs cos-4 100"}
			before := a.wantGaps(append(both, "missing_here cos-0 500")...)
			apptest.Equal(t, "the second upload", a.mustImport(early).ID, first.ID)
			second := a.mustImport(waveFile(hourly(2, 2000), hourly(4, 4100), hourly(4, 4100), hourly(6, 6000)))
			apptest.Equal(t, "the latest gap", a.wantGaps(append(both, "missing_here cos-0 500")...)[0].ID, before[0].ID)
			apptest.Equal(t, "both files", a.tieOut(yesterday, yesterday), "partial: 5 for 13600 - 136 - 0 = 13464")

			a.undo(first)
			a.wantGaps(both...)
			apptest.Equal(t, "the second file", a.tieOut(yesterday, yesterday), "partial: 3 for 12100 - 121 - 0 = 11979")
			a.undo(second)
			a.wantGaps()
			apptest.Equal(t, "no file", a.tieOut(yesterday, yesterday), "none: ? for ? - ? - ? = ?")
			a.wantEvents(4)
			apptest.Equal(t, "files kept", g.Count(`SELECT count(*) FROM statement_parts WHERE connection_id = $1`, a.ID), 0)
		},

		"a gap closes when its cause goes, and a verdict stands": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "SN", "wave")
			a.learn(hourly(2, 2000).seen(payment.Failed), hourly(3, 3000).paid(), hourly(4, 4000).paid())
			file := waveFile(hourly(1, 1000), hourly(2, 2000), hourly(5, 5000), hourly(6, 6000))
			a.mustImport(file)
			a.learn(hourly(1, 1000).paid(), hourly(2, 2000).paid(), hourly(3, 3000).seen(payment.Reversed), hourly(5, 4500).paid())
			a.mustImport(waveFile(hourly(4, 4000)))
			for _, open := range a.wantGaps("amount_differs cos-5 500", "missing_here cos-6 6000") {
				a.resolve(open, gap.Dismiss).Want(http.StatusOK)
				a.resolve(open, gap.Accept).Want(http.StatusConflict)
			}
			a.mustImport(file)
			a.wantGaps()
			apptest.Equal(t, "successes", a.successes(), 5)
		},

		"accepting a status announces it": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "SN", "wave")
			a.learn(hourly(1, 1000).seen(payment.Expired), hourly(2, 2000).paid())
			reversal := func(s sale) string {
				return fmt.Sprintf("%s,T_%d,api_checkout_reversal,-%d,-%[3]d,0,XOF,,\n", s.at.Add(time.Hour).Format(time.DateTime), s.n, s.amount)
			}
			a.mustImport(waveFile(hourly(1, 1000), hourly(2, 2000), hourly(3, 3000)) + reversal(hourly(2, 2000)) + reversal(hourly(3, 3000)))
			for _, open := range a.wantGaps("status_differs cos-1 1000", "status_differs cos-2 2000") {
				a.resolve(open, gap.Accept).Want(http.StatusOK)
			}
			a.wantEvents(2, "payment.succeeded cos-1 statement manual", "payment.reversed cos-2 statement manual")
			apptest.Equal(t, "the tie-out", a.tieOut(yesterday, yesterday), "partial: 3 for 6000 - 60 - 5000 = 940")

			a.mustImport(waveHeader + reversal(hourly(1, 1000)))
			a.wantGaps("status_differs cos-1 1000")
			a.learn(hourly(1, 1000).seen(payment.Reversed))
			a.wantGaps()
		},

		"history makes no payment, event or gap": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "SN", "wave")
			a.startAt(hourly(3, 0).at)
			a.learn(hourly(1, 1000).seen(payment.Failed))
			s := a.mustImport(waveFile(hourly(1, 1000), hourly(2, 2000), hourly(3, 3000)))
			apptest.Equal(t, "the tally", s.Tally, reconcile.Tally{Lines: 3, Matched: 1, History: 1, Gaps: 1})
			a.startAt(apptest.Epoch.AddDate(-3, 0, 0))
			apptest.Equal(t, "past retention", a.mustImport(waveFile(sale{9, apptest.Epoch.AddDate(0, -14, 0), 9000})).History, 1)
			a.wantGaps("missing_here cos-3 3000")
			a.wantEvents(1)
		},

		"a payment across midnight waits for the next day's statement": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "SN", "wave")
			midnight := yesterday.Add(-12 * time.Hour)
			crossing, lost := sale{1, midnight.Add(-5 * time.Minute), 1000}, sale{2, midnight.Add(-4 * time.Minute), 2000}
			last := sale{3, midnight.Add(-time.Second), 3000}
			a.learn(crossing.paid(), lost.paid(), last.paid(), hourly(-20, 500).paid(), hourly(4, 4000).paid())
			a.mustImport(waveFile(hourly(-20, 500), last))
			a.wantGaps()
			crossing.at = midnight.Add(2 * time.Minute)
			a.mustImport(waveFile(crossing, hourly(4, 4000)))
			a.wantGaps("missing_at_provider cos-2 2000")
		},

		"a row of unknown meaning could be any payment": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "SN", "wave")
			a.learn(hourly(1, 1000).paid(), hourly(2, 2000).paid(), hourly(3, 3000).paid())
			s := a.mustImport(waveFile(hourly(1, 1000), hourly(3, 3000)) + strings.Replace(hourly(2, 2000).row(), "api_checkout", "novelty", 1))
			apptest.Equal(t, "complete", s.Complete, false)
			a.wantGaps()
		},

		"a line is never a second success for a push with no receipt": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "KE", "mpesa", provider.Settings{"shortcode": "600123"})
			a.startAt(sampleDay)
			push := func(id string, shillings int64, clock time.Duration) payment.Observation {
				return payment.Observation{Status: payment.Succeeded,
					TransactionID: payment.TransactionID(id), Amount: payment.Money{Minor: 100 * shillings, Currency: "KES"}, PaidAt: sampleDay.Add(clock - 3*time.Hour)}
			}
			a.learn(push("ws_CO_1", 1500, 10*time.Hour+15*time.Minute), push("ws_CO_2", 99, 15*time.Hour))
			a.mustImport(sample(t, "mpesa.xlsx"))
			gaps := a.wantGaps("missing_here UCE0TEST04 200000", "missing_here UCE0TEST05 25000")

			// This push is confirmed after the import, and further from its line than the ledger looks for twins.
			a.learn(push("ws_CO_3", 250, 12*time.Hour+25*time.Minute))
			a.resolve(gaps[0], gap.Accept).Want(http.StatusConflict)
			a.resolve(gaps[1], gap.Accept).Want(http.StatusOK)
			a.wantEvents(3, "payment.succeeded UCE0TEST04 statement manual")
			apptest.Equal(t, "the tie-out", a.tieOut(sampleDay, sampleDay), "whole: 4 for 445000 - ? - 70000 = 375000")
		},

		"each provider's layout is read in each format": func(t *testing.T, g *apptest.Gateway) {
			for _, c := range []struct{ country, provider, file, gap string }{
				{"CM", "orange-cameroon", "orange", "missing_here MP260314.1115.B00006 5000"},
				{"BJ", "moov-benin", "moov", "missing_here DCE0EXMPL2 5000"},
			} {
				a := connect(t, g, c.country, c.provider)
				a.startAt(sampleDay.Add(-day))
				for _, format := range []string{".csv", ".xls", ".xlsx"} {
					a.mustImport(sample(t, c.file+format))
					a.wantGaps(c.gap)
				}
				apptest.Equal(t, "the tie-out", a.tieOut(sampleDay, sampleDay), "whole: 1 for 5000 - ? - 0 = 5000")
				other := strings.NewReplacer("690000009", "690000777", "0100000009", "0100000777").Replace(sample(t, c.file+".csv"))
				apptest.Equal(t, "another account's refusal", strings.Contains(a.upload(other).Error, "is of account"), true)
			}
		},

		"an unknown layout is mapped once": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "CI", "mtn")
			known := payment.Facts{TransactionID: "11111111-2222-4333-8444-555555555555", Receipt: "7000001", Amount: francs(1500)}
			a.learn(payment.Observation{Status: payment.Succeeded, Facts: known})
			const header = "Numéro;Quand;Combien;Issue\n"
			s := a.upload(header + "7000001;2027-01-05 10:00;1 500;OK\n7000002;2027-01-05 11:00;2 500;OK\n7000003;2027-01-05 12:00;900;Échec\n")
			apptest.Equal(t, "the preview", fmt.Sprint(s.State, s.Preview.Columns), "failed[Numéro Quand Combien Issue]")
			path := "/v1/statements/" + s.ID.String() + "/mapping"
			a.Shop.Post(path, statement.Mapping{Receipt: "Numéro"}).Want(http.StatusUnprocessableEntity, "mapping.date")

			// The column holds receipts, whatever the user takes it for.
			s = a.after(a.Shop.Post(path, statement.Mapping{TransactionID: "Numéro", Date: "Quand", Gross: "Combien", Status: "Issue", Paid: []string{"OK"}}))
			apptest.Equal(t, "the tally", s.Tally, reconcile.Tally{Lines: 3, Matched: 1, Gaps: 1})
			a.mustImport(strings.ToUpper(header) + "7000004;2027-01-05 13:00;4 000;ok\n")
			gaps := a.wantGaps("missing_here 7000002 2500", "missing_here 7000004 4000")

			a.resolve(gaps[0], gap.Accept).Want(http.StatusOK)
			late := payment.Facts{TransactionID: "99999999-2222-4333-8444-555555555555", Receipt: "7000004", Amount: francs(4000)}
			a.learn(payment.Observation{Status: payment.Succeeded, Facts: late})
			apptest.Equal(t, "successes", a.successes(), 2)
		},

		"a bad file is refused whole, with the reason": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "SN", "wave")
			good := waveFile(hourly(1, 1000))
			for file, reason := range map[string]string{
				"%PDF-1.7\n":           "PDF",
				sample(t, "mpesa.csv"): "statement from M-Pesa",
				good + strings.Replace(hourly(2, 2000).row(), "XOF", "GHS", 1):     "not in XOF",
				good + strings.Replace(hourly(2, 2000).row(), "T_2", "5.1E+09", 1): "Row 3, column B",
			} {
				if s := a.upload(file); s.State != reconcile.Failed || !strings.Contains(s.Error, reason) {
					t.Errorf("got %s, %q; want a failure about %q", s.State, s.Error, reason)
				}
			}
			a.Shop.Post(a.Path()+"/statements", "").Want(http.StatusUnprocessableEntity, "empty")
			for size, want := range map[int64]string{statement.MaxBytes + 1<<20: "over 100 MB", 9999: "did not arrive whole"} {
				_, err := g.Reconcile.Upload(t.Context(), a.Connection, &reconcile.Upload{Content: strings.NewReader(good), Size: size})
				apptest.Equal(t, fmt.Sprint("the error ", err), strings.Contains(fmt.Sprint(err), want), true)
			}
			a.wantGaps()
			apptest.Equal(t, "lines", g.Count(`SELECT count(*) FROM book_lines WHERE connection_id = $1`, a.ID), 0)
		},

		"another tenant and the other mode see nothing": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "SN", "wave")
			s, run := a.mustImport(waveFile(hourly(1, 1000))), a.reconcile(apptest.Epoch, apptest.Epoch)
			open := a.wantGaps("missing_here cos-1 1000")[0]
			for _, other := range []*apptest.Shop{g.Shop("SN"), a.Shop.OtherMode()} {
				other.Get("/v1/statements/" + s.ID.String()).Want(http.StatusNotFound)
				other.Get("/v1/reconciliations/" + run.ID.String()).Want(http.StatusNotFound)
				other.Get("/v1/reports/tie-out?connection="+a.ID.String()).Want(http.StatusOK, `"accounts":[]`)
				other.Post("/v1/statements/"+s.ID.String()+"/undo", nil).Want(http.StatusNotFound)
				other.Post(a.Path()+"/statements", waveFile()).Want(http.StatusNotFound)
				other.Post(a.Path()+"/reconcile", nil).Want(http.StatusNotFound)
				other.Post("/v1/gaps/"+open.ID.String()+"/resolve", apptest.Object{"action": "accept"}).Want(http.StatusNotFound)
				other.Post("/v1/gaps/resolve", apptest.Object{"ids": []gap.ID{open.ID}, "action": "accept"}).Want(http.StatusOK, `"resolved":0`)
			}
			a.wantGaps("missing_here cos-1 1000")
		},
	})
}

func TestAnotherWorkerFinishesTheImportOfOneThatWasKilled(t *testing.T) {
	t.Parallel()
	g := gateway(t)
	g.Restart(server.Web)
	a := connect(t, g, "SN", "wave")
	// The blank rows spread the file over several stored parts.
	file := waveFile(hourly(1, 1000)) + string(bytes.Repeat([]byte(strings.Repeat(" ", 2000)+"\n"), 600)) + hourly(2, 2000).row()
	s := apptest.JSON[api.Statement](a.Shop.Post(a.Path()+"/statements", file).Want(http.StatusCreated, `"queued"`))
	a.Shop.Post("/v1/statements/"+s.ID.String()+"/undo", nil).Want(http.StatusConflict)
	_, err := g.DB.Pool.Exec(t.Context(), `UPDATE runs SET state = 'running', attempts = 1, leased_until = now()`)
	apptest.Must(t, err)

	g.Sibling(server.Worker)
	a.settle()
	a.wantGaps("missing_here cos-1 1000", "missing_here cos-2 2000")
}

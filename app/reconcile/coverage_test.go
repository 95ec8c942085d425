package reconcile_test

import (
	"bytes"
	"context"
	"fmt"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/api"
	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/reconcile"
	"github.com/pokea-gateway/pokea/app/server"
)

const wholeDecember = "from=2026-12-01&to=2026-12-31"

func december(date, hour int) time.Time {
	return time.Date(2026, time.December, date, hour, 0, 0, 0, time.UTC)
}

func (a account) uploadFor(period, file string) api.Statement {
	a.tb.Helper()
	return a.after(a.Shop.Post(a.Path()+"/statements?"+period, file))
}

func (a account) wantStanding(from, to time.Time, want string) {
	a.tb.Helper()
	got, _, _ := strings.Cut(a.tieOut(from, to), ":")
	apptest.Equal(a.tb, "the standing", got, want)
}

func TestAnUploadCanGiveItsPeriod(t *testing.T) {
	first, last := sale{1, december(4, 10), 1000}, sale{2, december(27, 15), 2000}
	file, start, end := waveFile(first, last), december(1, 0), december(31, 0)
	wave := func(t *testing.T, g *apptest.Gateway, more ...payment.Observation) account {
		a := connect(t, g, "SN", "wave")
		a.learn(append(more, first.paid(), last.paid())...)
		return a
	}
	scenarios(t, map[string]func(*testing.T, *apptest.Gateway){
		"a month with quiet ends is whole, and the latest period stands": func(t *testing.T, g *apptest.Gateway) {
			crossing := sale{3, december(32, 0).Add(-time.Minute), 3000} // Wave books it in January.
			a := wave(t, g, crossing.paid(), sale{4, december(0, 12), 4000}.paid(), sale{5, december(10, 12), 5000}.paid())
			a.mustImport(file)
			a.wantStanding(start, end, "partial")
			s := a.uploadFor(wholeDecember, file)
			apptest.Equal(t, "the period", fmt.Sprint(s.From.UTC(), s.To.UTC(), s.Beyond), fmt.Sprint(start, december(32, 0), 0))
			a.wantGaps("missing_at_provider cos-5 5000")
			a.mustImport(file)
			a.Shop.Post(a.Path()+"/statements?from=2026-11-01&to=2026-11-30", file).Want(http.StatusUnprocessableEntity, "rows run from")
			apptest.Equal(t, "the month", a.tieOut(start, end), "whole: 2 for 3000 - 30 - 0 = 2970")

			a.uploadFor("from=2026-12-01&to=2026-12-28", file)
			a.wantStanding(start, december(28, 0), "whole")
			a.wantStanding(december(29, 0), end, "none")
			a.undo(s)
			a.wantStanding(start, end, "none")
		},

		"an export that is shorter than was said calls no payment missing": func(t *testing.T, g *apptest.Gateway) {
			a := wave(t, g, sale{3, last.at.Add(10 * time.Minute), 3000}.paid(), sale{4, december(30, 9), 4000}.paid())
			apptest.Equal(t, "beyond the rows", a.uploadFor(wholeDecember, file).Beyond, 2)
			a.wantGaps()
			a.wantStanding(start, december(26, 0), "whole")
			a.wantStanding(december(28, 0), end, "none")
		},

		"a month with no sale": func(t *testing.T, g *apptest.Gateway) {
			quiet, busy := connect(t, g, "SN", "wave"), wave(t, g)
			quiet.uploadFor(wholeDecember, waveHeader)
			quiet.wantStanding(start, end, "whole")
			apptest.Equal(t, "beyond the rows", busy.uploadFor(wholeDecember, waveHeader).Beyond, 2)
			busy.wantStanding(start, end, "none")
			busy.wantGaps()
		},

		"today is not over": func(t *testing.T, g *apptest.Gateway) {
			a := wave(t, g, sale{3, apptest.Epoch.Add(-2 * time.Hour), 3000}.paid())
			a.uploadFor("from=2026-12-01&to=2027-01-06", file)
			a.wantStanding(start, yesterday, "whole")
			a.wantStanding(apptest.Epoch, apptest.Epoch, "none")
			a.wantGaps()
		},

		"rows that have only a date fill their days": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "SN", "wave")
			s := a.uploadFor(wholeDecember, strings.ReplaceAll(waveFile(sale{1, start, 1000}, sale{2, end, 2000}), " 00:00:00", ""))
			apptest.Equal(t, "the import ("+s.Error+")", s.State, reconcile.Done)
			a.wantStanding(start, end, "whole")
		},

		"a file's own period stands": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "BJ", "moov-benin")
			a.startAt(sampleDay.Add(-5 * day))
			a.uploadFor("from=2026-03-01&to=2026-03-31", sample(t, "moov.csv"))
			a.wantStanding(sampleDay, sampleDay, "whole")
			a.wantStanding(sampleDay.Add(day), sampleDay.Add(9*day), "none")
		},

		"a form gives it before or after its file": func(t *testing.T, g *apptest.Gateway) {
			a := wave(t, g)
			var body bytes.Buffer
			form := multipart.NewWriter(&body)
			apptest.Must(t, form.WriteField("from", "2026-12-01"))
			part, err := form.CreateFormFile("file", "décembre.csv")
			apptest.Must(t, err)
			_, _ = part.Write([]byte(file))
			apptest.Must(t, form.WriteField("to", " 2026-12-31 "))
			apptest.Must(t, form.Close())
			send := func(content []byte) (reconcile.Run, error) {
				return g.Reconcile.Upload(t.Context(), a.Connection, &reconcile.Upload{Content: bytes.NewReader(content), Type: form.FormDataContentType()})
			}
			_, err = send(body.Bytes()[:body.Len()-20])
			apptest.Equal(t, fmt.Sprint("the error ", err), strings.Contains(fmt.Sprint(err), "did not arrive whole"), true)
			run, err := send(body.Bytes())
			apptest.Must(t, err)
			apptest.Equal(t, "the name", run.Name, "décembre.csv")
			a.settle()
			a.wantStanding(start, end, "whole")
		},

		"a wrong period is refused, with the reason": func(t *testing.T, g *apptest.Gateway) {
			a := wave(t, g)
			for period, reason := range map[string]string{
				"from=2026-12-01": "both the first and the last", "to=2026-12-31": "both the first and the last",
				"from=2026-12-31&to=2026-12-01": "before the start", "from=01/12/2026&to=31/12/2026": "year first",
				"from=2026-12-01&to=2027-01-07": "still to come",
			} {
				a.Shop.Post(a.Path()+"/statements?"+period, file).Want(http.StatusUnprocessableEntity, reason)
			}
			s := a.uploadFor("from=2026-12-01&to=2026-12-20", file)
			if s.State != reconcile.Failed || !strings.HasPrefix(s.Error, "Row 3, column A") || !strings.Contains(s.Error, "outside the period") {
				t.Errorf("got %s, %q", s.State, s.Error)
			}
			a.wantStanding(start, end, "none")
			a.mustImport(file)
		},
	})
}

func TestAStatementOfAnotherAccount(t *testing.T) {
	theirs := waveFile(sale{901, hourly(0, 0).at, 1000}, sale{902, hourly(9, 0).at, 2000})
	wantRefused := func(a account, reason string) {
		a.tb.Helper()
		if s := a.upload(theirs); s.State != reconcile.Failed || !strings.Contains(s.Error, reason) {
			a.tb.Errorf("got %s, %q; want a failure about %q", s.State, s.Error, reason)
		}
		a.wantGaps()
	}
	scenarios(t, map[string]func(*testing.T, *apptest.Gateway){
		"is refused by a busy connection, whose books stay as they were": func(t *testing.T, g *apptest.Gateway) {
			a := connect(t, g, "SN", "wave")
			var own []sale
			for n := range 5 {
				own = append(own, hourly(n+1, 1000))
				a.learn(own[n].paid())
			}
			wantRefused(a, "has none of them")
			a.wantStanding(yesterday, yesterday, "none")
			a.mustImport(waveFile(own...))
			wantRefused(a, "has none of them")
			apptest.Equal(t, "the day", a.tieOut(yesterday, yesterday), "partial: 5 for 5000 - 50 - 0 = 4950")
		},

		"is not told by ids that are only spelt alike": func(t *testing.T, g *apptest.Gateway) {
			a, file := connect(t, g, "BJ", "moov-benin"), "Receipt No.,Completion Time,Transaction Status,Paid In,Reason Type,Remark\n"
			for n := range 5 {
				at := hourly(n, 0).at
				a.learn(payment.Observation{TransactionID: payment.TransactionID(fmt.Sprint(100 + n)), Status: payment.Succeeded, Amount: francs(1000), PaidAt: at})
				file += fmt.Sprintf("%d,%s,Completed,1000,Merchants Online Payment,\n", 200+n, a.local(at))
			}
			a.mustImport(file)
			for _, open := range a.gaps() {
				apptest.Equal(t, "the gap", open.Kind, payment.GapPossibleDuplicate)
			}
			apptest.Equal(t, "gaps", len(a.gaps()), 5)
		},

		"is sent to the shop's connection that has its payments, and to no other shop's": func(t *testing.T, g *apptest.Gateway) {
			a, stranger := connect(t, g, "SN", "wave"), connect(t, g, "SN", "wave")
			sibling := account{a.Shop.Connect("wave"), t, g}
			a.Shop.Call(http.MethodPatch, sibling.Path(), apptest.Object{"name": "Thiès"}).Want(http.StatusOK)
			sibling.learn(sale{902, hourly(9, 0).at, 2000}.paid())
			wantRefused(a, "Thiès")
			stranger.mustImport(theirs)
			stranger.wantEvents(0)
		},
	})
}

func TestAnImportShowsItsProgress(t *testing.T) {
	t.Parallel()
	g := gateway(t)
	g.Restart(server.Web)
	a, file := connect(t, g, "SN", "wave"), []byte(waveHeader)
	a.startAt(apptest.Epoch) // The lines are history, which is quick.
	for n := range 4500 {
		file = append(file, sale{n, yesterday.Add(time.Duration(n) * time.Second), 1000}.row()...)
	}
	path := "/statements/" + apptest.JSON[api.Statement](a.Shop.Post(a.Path()+"/statements", file)).ID.String()
	a.Shop.Post(a.Path()+"/statements?from=2027-01-05&to=2027-01-05", file).Want(http.StatusConflict, "another period")
	var seen []string
	look := func() {
		s := apptest.JSON[api.Statement](a.Shop.Get("/v1" + path))
		seen = append(seen, fmt.Sprintf("%s %d/%d", s.State, s.Lines, s.TotalLines))
		if s.Lines == 2000 {
			a.Shop.Visitor().Get(path).Want(http.StatusOK, "2 000 lignes comparées sur 4 500")
		}
	}
	// The import gives way before it records each batch, and waits there while the test looks at what is new.
	paused, ended := make(chan struct{}), make(chan error, 1)
	worker, shown := *g.Reconcile, -1
	worker.GiveWay = func(ctx context.Context) {
		before := shown
		if shown = g.Count(`SELECT coalesce((result->>'lines')::int, 0) FROM runs WHERE kind = 'statement'`); shown == before {
			return
		}
		for range 2 {
			select {
			case paused <- struct{}{}:
			case <-ctx.Done():
			}
		}
	}
	look()
	go func() {
		ended <- worker.Import(t.Context())
		close(paused)
	}()
	for range paused {
		look()
		<-paused
	}
	apptest.Must(t, <-ended)
	look()
	apptest.Equal(t, "the progress", strings.Join(seen, ", "), "queued 0/0, running 0/0, running 2000/4500, running 4000/4500, running 4500/4500, done 4500/4500")
}
